//! A GitHub Actions job log. It marks neither the end of a step nor the job's conclusion, so both are inferred.

use super::names::is_commit;
use super::steps::{Groups, Steps, any_has};
use super::{End, Line, Next, Outline, Provider, Reader};
use crate::model::{Job, LogId, Status, Time};

const WORDS: &[&str] = &[
    "##[g",
    "##[e",
    "job cleanup.",
    "job name: ",
    "up orphan",
    "-1 --format",
];

pub const PROVIDER: Provider = Provider {
    name: "GitHub Actions",
    detect: |head| {
        [
            "Current runner version: ",
            "Complete job name: ",
            "Job defined at: ",
        ]
        .iter()
        .any(|mark| head.has_line(mark))
    },
    words: WORDS,
    one_job: true,
    reader: |log| Box::new(GitHub::new(log)),
};

/// A part of a log, such as one step, that lacks the runner's opening lines.
pub const EXCERPT: Provider = Provider {
    detect: |head| head.has_line("##[group]Run ") || head.has_line("##[error]Process completed"),
    ..PROVIDER
};

/// An action that fails says why and stops. Up to this many more messages may come from its way out.
const TRAILING_MESSAGES: u32 = 2;

#[derive(Clone)]
pub struct GitHub {
    log: LogId,
    name: String,
    started: Option<Time>,
    pub commit: Option<String>,
    pub steps: Steps,
    pub groups: Groups,
    /// Steps are started from outside, by name, and the log's own marks only nest in them.
    named_steps: bool,
    in_header: bool,
    is_script: bool,
    wants_commit: bool,
    /// How many messages have followed the last `##[error]` of the current action.
    since_error: Option<u32>,
    /// The runner was lost or timed out, so a cancellation is a failure.
    stopped: bool,
    complete: bool,
}

impl GitHub {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            name: String::new(),
            started: None,
            commit: None,
            steps: Steps::new(log, Status::Passed),
            groups: Groups::default(),
            named_steps: false,
            in_header: false,
            is_script: false,
            wants_commit: false,
            since_error: None,
            stopped: false,
            complete: false,
        }
    }

    pub fn start_named_step(&mut self, name: &str, line: &Line) {
        self.settle_error(false);
        self.named_steps = true;
        self.steps.start(0, name, line);
    }

    fn start_step(&mut self, name: &str, line: &Line, is_cleanup: bool) {
        self.settle_error(is_cleanup);
        self.groups.abandon();
        (self.in_header, self.is_script) = (false, false);
        let on_first_line = self
            .steps
            .current()
            .and_then(|step| step.span)
            .is_some_and(|span| span.first == line.number);
        if !self.named_steps {
            self.steps.start(0, name, line);
        } else if !on_first_line && !is_cleanup {
            self.steps.start(1, name, line);
        }
    }

    /// An `##[error]` is no verdict, unless the action stopped on it or nothing but clean-up ran after it.
    fn settle_error(&mut self, cleanup_follows: bool) {
        let stopped_on_it = |messages: u32| messages <= TRAILING_MESSAGES || cleanup_follows;
        if self.since_error.take().is_some_and(stopped_on_it) {
            self.steps.mark(Status::Failed);
        }
    }

    fn error(&mut self, message: &str) {
        let ends_job = [
            "has timed out after",
            "received a shutdown signal",
            "exceeded the maximum execution time",
        ];
        if ends_job.iter().any(|words| message.contains(words)) {
            self.stopped = true;
            self.steps.mark(Status::Failed);
        } else if message.starts_with("Process completed with exit code") {
            self.steps.mark(Status::Failed);
        } else if message.starts_with("The operation was cancel") {
            self.since_error = None;
            self.steps.mark(if self.stopped {
                Status::Failed
            } else {
                Status::Cancelled
            });
        } else if !self.is_script {
            self.since_error = Some(0);
        }
    }

    pub fn job(&self, end: End) -> Job {
        let mut steps = self.steps.clone();
        if self
            .since_error
            .is_some_and(|messages| messages <= TRAILING_MESSAGES)
        {
            steps.mark(Status::Failed);
        }
        let steps = steps.into_finished(
            end,
            if self.complete {
                Status::Passed
            } else {
                Status::Unknown
            },
        );
        let status = [Status::Failed, Status::Cancelled]
            .into_iter()
            .find(|&status| any_has(&steps, status));
        let status = status.unwrap_or(if self.complete {
            Status::Passed
        } else {
            Status::Unknown
        });
        Job {
            name: self.name.clone(),
            status,
            started: self.started,
            steps,
            ..Job::default()
        }
    }
}

impl Reader for GitHub {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        if self.started.is_none() {
            self.started = line.time();
        }
        if self.steps.depth() == 0 && !text.starts_with("##[group]Run ") {
            self.steps.start_at(
                0,
                "Set up job",
                End {
                    line: if self.named_steps { line.number } else { 1 },
                    time: line.time(),
                },
            );
        }
        if std::mem::take(&mut self.wants_commit) {
            let commit = text.trim().trim_matches('\'');
            self.commit = is_commit(commit).then(|| commit.to_owned());
        }

        if let Some(title) = text.strip_prefix("##[group]") {
            if let Some(command) = title.strip_prefix("Run ") {
                self.start_step(title, line, false);
                self.in_header = true;
                // An action is named by one word: owner/name@ref, or a path. A script prints its shell further down.
                self.is_script = command.trim().contains(' ') || !command.contains('/');
            }
            self.groups.open(line.number, title);
        } else if text.starts_with("##[endgroup]") {
            self.groups.close(line.number);
            if std::mem::take(&mut self.in_header)
                && let Some(step) = self.steps.current()
            {
                step.header = step.span.map_or(0, |span| line.number + 1 - span.first);
            }
        } else if let Some(message) = text.strip_prefix("##[error]") {
            self.error(message);
        } else if text == "Post job cleanup." {
            self.start_step("Post job cleanup", line, true);
        } else if text == "Cleaning up orphan processes" {
            self.start_step("Complete job", line, true);
            self.complete = true;
        } else if let Some(name) = text
            .strip_prefix("Complete job name: ")
            .filter(|_| self.name.is_empty())
        {
            name.trim().clone_into(&mut self.name);
        } else if self.in_header {
            self.is_script |= text.starts_with("shell: ");
        } else if let Some(messages) = &mut self.since_error {
            // The later lines of one message have no stamp.
            *messages += u32::from(!text.trim().is_empty() && line.time().is_some());
        } else {
            self.wants_commit = self.commit.is_none()
                && text.starts_with("[command]")
                && text.contains(" log -1 --format");
        }

        let watching = self
            .since_error
            .is_some_and(|messages| messages <= TRAILING_MESSAGES);
        if watching || self.wants_commit {
            Next::Any
        } else {
            Next::Marked
        }
    }

    fn outline(&self, end: End) -> Outline {
        let outline = Outline::of_job(self.job(end), self.log, end, self.commit.clone());
        Outline {
            folds: self.groups.done.clone(),
            unlisted_steps: self.steps.unlisted,
            ..outline
        }
    }
}
