//! The steps and groups that a reader collects, of bounded number, and the rules that give them a status.

use super::reader::{LineAndTime, Outline, ProviderLine};
use crate::line::timestamp::seconds_between;
use crate::model::{Fold, Job, LogId, Span, Status, StatusFrom, Step};
use crate::text::width::clip;

/// Past this many steps, only failed steps are listed, up to twice as many.
const MOST_STEPS: u64 = 10_000;
const MOST_GROUPS: usize = 50_000;
const MOST_DEPTH: usize = 12;
const LONGEST_NAME: usize = 200;

/// The tree of steps that a reader builds.
#[derive(Clone, Default)]
pub struct StepTree {
    log: LogId,
    done: Vec<Step>,
    /// The open steps, outermost first.
    open: Vec<Step>,
    /// The status of a step that ends without having been given one.
    default_status: Status,
    listed: u64,
    pub unlisted: u64,
}

impl StepTree {
    pub fn new(log: LogId, default_status: Status) -> Self {
        Self {
            log,
            default_status,
            ..Self::default()
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn current(&mut self) -> Option<&mut Step> {
        self.open.last_mut()
    }

    /// Starts a step on `line` at `depth`. Open steps at that depth or deeper end on the line before.
    pub fn start(&mut self, depth: usize, name: &str, line: &ProviderLine) -> &mut Step {
        self.start_at(depth, name, line.line_and_time())
    }

    /// Like `start`, for a line that only announces the step and so is its header.
    pub fn start_with_header(
        &mut self,
        depth: usize,
        name: &str,
        line: &ProviderLine,
    ) -> &mut Step {
        let step = self.start(depth, name, line);
        step.header = 1;
        step
    }

    /// Like `start`, for a step whose first line or time is not that of the line being read.
    pub fn start_at(&mut self, depth: usize, name: &str, start: LineAndTime) -> &mut Step {
        let line_before = LineAndTime {
            line: start.line.saturating_sub(1),
            time: start.time,
        };
        self.end(depth.min(MOST_DEPTH), line_before);
        let span = Span {
            log: self.log,
            first: start.line,
            last: start.line,
        };
        self.open.push_mut(Step {
            name: tidy_name(name),
            started: start.time,
            span: Some(span),
            ..Step::default()
        })
    }

    /// Ends the open steps at `depth` or deeper.
    pub fn end(&mut self, depth: usize, end: LineAndTime) {
        while self.open.len() > depth
            && let Some(mut step) = self.open.pop()
        {
            if let Some(span) = &mut step.span {
                span.last = end.line.max(span.first);
            }
            step.seconds = step.seconds.or(seconds_between(step.started, end.time));
            if step.status == Status::Unknown {
                step.status = self.default_status;
            }
            self.list(step);
        }
    }

    pub fn end_innermost(&mut self, end: LineAndTime) {
        self.end(self.depth().saturating_sub(1), end);
    }

    fn list(&mut self, step: Step) {
        let limit = if step.status == Status::Failed {
            2 * MOST_STEPS
        } else {
            MOST_STEPS
        };
        if self.listed >= limit {
            self.unlisted += 1;
            return;
        }
        self.listed += 1;
        match self.open.last_mut() {
            Some(parent) => parent.steps.push(step),
            None => self.done.push(step),
        }
    }

    /// Sets the status of the innermost open step. A failure or a cancellation also goes to the enclosing steps.
    pub fn mark(&mut self, status: Status) {
        if matches!(status, Status::Failed | Status::Cancelled) {
            for step in &mut self.open {
                step.status = status;
            }
        } else if let Some(step) = self.open.last_mut() {
            step.status = status;
        }
    }

    /// All steps so far. Open steps end at `end`, and get `open_status` unless they have a status.
    pub fn finish(&self, end: LineAndTime, open_status: Status) -> Vec<Step> {
        self.clone().into_finished(end, open_status)
    }

    pub fn into_finished(mut self, end: LineAndTime, open_status: Status) -> Vec<Step> {
        self.default_status = open_status;
        // The steps still open are listed even past the cap.
        self.listed = 0;
        self.end(0, end);
        self.done.shrink_to_fit();
        self.done
    }

    /// The outline of a log that is all one `job`, whose steps these are.
    pub fn outline(&self, job: Job, end: LineAndTime, commit: Option<String>) -> Outline {
        let mut outline = Outline::of_job(job, self.log, end, commit);
        outline.unlisted_steps = self.unlisted;
        outline
    }
}

/// The groups of lines that a log asks to have folded. Groups do not nest, and an unclosed group is dropped.
#[derive(Clone, Default)]
pub struct LogGroups {
    pub done: Vec<Fold>,
    open: Option<Fold>,
}

impl LogGroups {
    pub fn open(&mut self, line: u64, title: &str) {
        if self.done.len() < MOST_GROUPS {
            self.open = Some(Fold {
                first: line,
                last: line,
                summary: tidy_name(title),
            });
        }
    }

    pub fn close(&mut self, last: u64) {
        if let Some(fold) = self.open.take()
            && last > fold.first
        {
            self.done.push(Fold { last, ..fold });
        }
    }

    pub fn abandon(&mut self) {
        self.open = None;
    }
}

/// Records a status that the CI itself states.
pub fn set_verdict(job: &mut Job, status: Status) {
    job.status = status;
    job.status_from = StatusFrom::Ci;
}

pub fn status_of_exit_code(code: &str) -> Status {
    if code == "0" {
        Status::Passed
    } else {
        Status::Failed
    }
}

/// The status of a job whose CI states none. `is_complete` says that the log reached its normal end.
pub fn infer_status(steps: &[Step], is_complete: bool) -> Status {
    if any_has(steps, Status::Failed) {
        Status::Failed
    } else if any_has(steps, Status::Cancelled) {
        Status::Cancelled
    } else if is_complete {
        Status::Passed
    } else {
        Status::Unknown
    }
}

pub fn any_has(steps: &[Step], status: Status) -> bool {
    steps.iter().any(|step| step.status == status)
}

/// Fails a job that has a failed step and no verdict.
pub fn fail_if_any_step_did(job: &mut Job) {
    if job.status == Status::Unknown && any_has(&job.steps, Status::Failed) {
        job.status = Status::Failed;
    }
}

/// Fails the last step that `can_fail`, then does the same among its children. For CIs that name no failed step.
pub fn fail_last(steps: &mut [Step], can_fail: fn(&Step) -> bool) {
    if let Some(step) = steps.iter_mut().rfind(|step| can_fail(step)) {
        step.status = Status::Failed;
        fail_last(&mut step.steps, can_fail);
    }
}

pub fn tidy_name(name: &str) -> String {
    let name = name.trim();
    if name.len() <= LONGEST_NAME {
        name.to_owned()
    } else {
        clip(name, LONGEST_NAME)
    }
}

/// Makes the lines of `step` up to and including `last` its header.
pub fn end_header(step: &mut Step, last: u64) {
    if let Some(span) = step.span {
        step.header = Span { last, ..span }.lines();
    }
}
