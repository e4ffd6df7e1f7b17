//! An Azure Pipelines log: a whole job, whose bracket holds its steps, or one step.

use super::names::commit_after;
use super::steps::{Groups, Steps, any_has};
use super::{End, Line, Next, Outline, Provider, Reader, pattern};
use crate::model::{Job, LogId, Status, Step, Time};

pub const PROVIDER: Provider = Provider {
    name: "Azure Pipelines",
    detect: |head| {
        head.has_line("##[section]Starting: ") || head.has_line("Current agent version: ")
    },
    words: &[
        "##[g",
        "##[e",
        "##[s",
        "HEAD is now at",
        "RetryHelper",
        "Starting Command Output",
    ],
    one_job: true,
    reader: |log| {
        let steps = Steps::new(log, Status::Passed);
        Box::new(Azure {
            log,
            started: None,
            commit: None,
            steps,
            groups: Groups::default(),
            last_error: None,
        })
    },
};

/// A task that fails reports an error just before it finishes.
const TRAILING_LINES: u64 = 3;

struct Azure {
    log: LogId,
    started: Option<Time>,
    commit: Option<String>,
    steps: Steps,
    groups: Groups,
    last_error: Option<u64>,
}

impl Reader for Azure {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        self.started = self.started.or_else(|| line.time());
        if let Some(name) = text.strip_prefix("##[section]Starting: ") {
            self.steps.start(self.steps.depth().min(1), name, line);
            self.groups.abandon();
        } else if text.starts_with("##[section]Finishing: ") {
            let undecided = self
                .steps
                .current()
                .is_some_and(|step| step.status == Status::Unknown);
            if self
                .last_error
                .take()
                .is_some_and(|error| undecided && line.number - error <= TRAILING_LINES)
            {
                self.steps.mark(Status::Failed);
            }
            self.steps.end(
                self.steps.depth().saturating_sub(1),
                End {
                    line: line.number,
                    time: line.time(),
                },
            );
        } else if let Some(message) = text.strip_prefix("##[error]") {
            self.last_error = Some(line.number);
            if message.starts_with("The operation was cancel") {
                self.steps.mark(Status::Cancelled);
            } else if pattern!(
                r"exited with code|failed with (exit|return) code|timed out|stopped hearing from"
            )
            .is_match(message)
            {
                self.steps.mark(Status::Failed);
            }
        } else if text.contains("RetryHelper encountered task failure, will retry") {
            self.last_error = None;
            self.steps.mark(Status::Unknown);
        } else if text.contains("== Starting Command Output ==") {
            if let Some(step) = self.steps.current().filter(|step| step.header == 0) {
                step.header = step.span.map_or(0, |span| line.number + 1 - span.first);
            }
        } else if let Some(title) = text.strip_prefix("##[group]") {
            self.groups.open(line.number, title);
        } else if text.starts_with("##[endgroup]") {
            self.groups.close(line.number);
        } else if self.commit.is_none() {
            self.commit = commit_after(text, "HEAD is now at ");
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let mut steps = self.steps.finish(end, Status::Unknown);
        let complete = self.steps.depth() == 0 && !steps.is_empty();
        let mut name = String::new();
        if let [outermost] = &mut steps[..]
            && !outermost.steps.is_empty()
        {
            let job: Step = std::mem::take(outermost);
            (name, steps) = (job.name, job.steps);
        }
        let status = [Status::Failed, Status::Cancelled]
            .into_iter()
            .find(|&status| any_has(&steps, status));
        let status = status.unwrap_or(if complete {
            Status::Passed
        } else {
            Status::Unknown
        });
        let job = Job {
            name,
            status,
            started: self.started,
            steps,
            ..Job::default()
        };
        let outline = Outline::of_job(job, self.log, end, self.commit.clone());
        Outline {
            folds: self.groups.done.clone(),
            unlisted_steps: self.steps.unlisted,
            ..outline
        }
    }
}
