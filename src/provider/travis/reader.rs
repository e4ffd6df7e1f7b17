//! A Travis CI log: each timed command is a step.

use crate::line::envelope::travis::{Timer, ended_timer, starts_timer};
use crate::line::stamp::seconds_between;
use crate::model::{Job, LogId, Span, Status, Step, Time};
use crate::provider::commit::commit_after;
use crate::provider::reader::{Edge, Line, Next, Outline, Reader};
use crate::provider::status::{self, any_has, set_verdict};
use crate::provider::steps::Steps;
use crate::text::pattern;

pub const WORDS: &[&str] = &[
    "travis_time:",
    "exited with",
    "Your build has been",
    "No output has been",
    "has been terminated",
    "checkout -qf",
];

pub struct Travis {
    log: LogId,
    steps: Steps,
    job: Job,
    closing: Option<Span>,
    commit: Option<String>,
    ended: Option<Time>,
}

impl Travis {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            steps: Steps::new(log, Status::Unknown),
            job: Job::default(),
            closing: None,
            commit: None,
            ended: None,
        }
    }

    fn record_times(&mut self, timer: Timer) {
        self.job.started = self.job.started.or(timer.start);
        self.ended = timer.finish.or(self.ended);
        if let Some(step) = self.steps.current()
            && step.seconds.is_none()
        {
            step.seconds = seconds_between(timer.start, timer.finish);
        }
    }
}

/// The status in `The command "make" exited with 2.`
fn command_status(text: &str) -> Option<Status> {
    if !text.contains("exited with") {
        return None;
    }
    let verdict =
        pattern!(r#"" (?:failed and )?exited with (?<code>\d+)(?: during \S+ ?)?\.?\s*$"#);
    let captures = verdict.captures(text)?;
    Some(status::of_exit_code(&captures["code"]))
}

fn tells_of_termination(text: &str) -> bool {
    text.starts_with("No output has been received")
        || text.trim_end().ends_with("has been terminated.")
}

/// A command before the script prints a verdict only if it fails, and one after the script never does.
fn pass_steps_before_last_verdict(steps: &mut [Step]) {
    let has_verdict = |step: &Step| step.status != Status::Unknown;
    let Some(last) = steps.iter().rposition(has_verdict) else {
        return;
    };
    for step in &mut steps[..last] {
        if step.status == Status::Unknown {
            step.status = Status::Passed;
        }
    }
}

impl Reader for Travis {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        if let Some(timer) = ended_timer(line.raw) {
            self.record_times(timer);
        }

        if let Some(status) = command_status(text) {
            self.steps.mark(status);
            // What follows, such as an upload of artifacts, may have no command line of its own.
            self.steps.end(0, Edge::untimed(line.number));
        } else if let Some(command) = text.strip_prefix("$ ")
            && starts_timer(line.raw)
        {
            self.steps.start_with_header(0, command, line);
        } else if let Some((_, code)) = text.split_once("Done. Your build exited with ") {
            let status = if code.starts_with('0') {
                Status::Passed
            } else {
                Status::Failed
            };
            set_verdict(&mut self.job, status);
            self.closing = Some(line.span(self.log));
        } else if text.starts_with("Your build has been stopped") {
            set_verdict(&mut self.job, Status::Failed);
        } else if tells_of_termination(text) {
            self.steps.mark(Status::Failed);
            set_verdict(&mut self.job, Status::Failed);
        }
        if self.commit.is_none() {
            self.commit = commit_after(text, "$ git checkout -qf ");
        }
        Next::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, mut end: Edge) -> Outline {
        let mut job = self.job.clone();
        job.steps = self.steps.finish(end, Status::Unknown);
        pass_steps_before_last_verdict(&mut job.steps);
        if job.status == Status::Unknown && any_has(&job.steps, Status::Failed) {
            job.status = Status::Failed;
        }
        end.time = self.ended;
        let mut outline = Outline::of_job(job, self.log, end, self.commit.clone());
        outline.unlisted_steps = self.steps.unlisted;
        outline
    }
}
