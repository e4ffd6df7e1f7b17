//! A GitHub Actions job's log. It marks neither the end of a step nor the job's conclusion, so both are inferred.

use super::commit::{add_checkout, as_commit};
use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{LogGroups, StepTree, end_header, infer_status};
use crate::line::Tag;
use crate::model::{Checkout, CheckoutPlace, Job, LogId, Span, Status, Time};

pub const PROVIDER: Provider = Provider {
    name: "GitHub Actions",
    detect: |head| head.strength(&MARKS),
    trigger_words: &[
        "##[g",
        "##[e",
        "job cleanup.",
        "job name: ",
        "up orphan",
        "-1 --format",
    ],
    one_job: true,
    reader: |log| Box::new(GitHubReader::new(log)),
};

pub const RUNNER_BANNER: LogMark = LogMark::Start("Current runner version: ");
/// Older logs open with the scheduler's lines.
pub const SCHEDULER_BANNER: LogMark = LogMark::Start("Job defined at: ");

const MARKS: LogMarks = LogMarks {
    opening: &[
        RUNNER_BANNER,
        SCHEDULER_BANNER,
        LogMark::Start("##[group]Run "),
    ],
    later: &[
        LogMark::Start("Complete job name: "),
        LogMark::Start("##[error]Process completed"),
    ],
    supporting: &[LogMark::Start("Cleaning up orphan processes")],
};

pub const FIRST_STEP: &str = "Set up job";
const CLEANUP_STEP: &str = "Post job cleanup";
pub const LAST_STEP: &str = "Complete job";

/// A log calls each step `Run` and its command, whatever name the workflow gave it.
const RUN: &str = "Run ";

/// A failing action prints its error and stops. Up to this many more messages may follow as it exits.
const TRAILING_MESSAGES: u32 = 2;

/// Errors with which the runner stops the whole job.
const JOB_STOPPED: [&str; 3] = [
    "has timed out after",
    "received a shutdown signal",
    "exceeded the maximum execution time",
];

/// Errors with which the runner reports a failed step.
const STEP_FAILED: [&str; 6] = [
    "The process '",
    "Process completed with exit code",
    "An error occurred trying to start process",
    "Unable to process file command",
    "Can't find 'action.yml'",
    "The template is not valid",
];

/// Whether a step runs a shell script or an action.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum StepKind {
    Script,
    #[default]
    Action,
    /// The title fits both. The step counts as an action unless its header names a shell.
    Ambiguous,
}

#[derive(Clone, Default)]
pub struct GitHubReader {
    log: LogId,
    name: String,
    started: Option<Time>,
    checkouts: Vec<Checkout>,
    /// Where the current step puts its repository, if the step is `actions/checkout`.
    checkout_place: Option<CheckoutPlace>,
    pub steps: StepTree,
    pub groups: LogGroups,
    /// `gh`'s step column starts the steps, so the log's own `Run` groups only nest inside them.
    has_named_steps: bool,
    in_header: bool,
    step_kind: StepKind,
    commit_follows: bool,
    /// How many messages have followed the last `##[error]` of the current action.
    messages_since_error: Option<u32>,
    /// The runner was lost or timed out, so a cancellation is a failure.
    was_stopped: bool,
    /// The runner's last line, unless a step has started since.
    closing: Option<Span>,
}

impl GitHubReader {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Passed),
            ..Self::default()
        }
    }

    pub fn start_named_step(&mut self, name: &str, line: &ProviderLine) {
        self.leave_step();
        self.has_named_steps = true;
        self.steps.start(0, name, line);
    }

    pub fn job(&self, end: LineAndTime) -> Job {
        let mut steps = self.steps.clone();
        if self.error_is_recent() {
            steps.mark(Status::Failed);
        }
        let is_complete = self.closing.is_some();
        let open_status = if is_complete {
            Status::Passed
        } else {
            Status::Unknown
        };
        let steps = steps.into_finished(end, open_status);
        Job {
            name: self.name.clone(),
            status: infer_status(&steps, is_complete),
            started: self.started,
            checkouts: self.checkouts.clone(),
            steps,
            ..Job::default()
        }
    }

    fn error_is_recent(&self) -> bool {
        self.messages_since_error
            .is_some_and(|messages| messages <= TRAILING_MESSAGES)
    }

    /// An `##[error]` fails its step only if the action stopped on it.
    fn leave_step(&mut self) {
        if self.error_is_recent() {
            self.steps.mark(Status::Failed);
        }
        self.messages_since_error = None;
    }

    /// The lines before the first `Run` have no mark of their own.
    fn start_first_step(&mut self, line: &ProviderLine) {
        let mut start = line.line_and_time();
        if !self.has_named_steps {
            start.line = 1;
        }
        self.steps.start_at(0, FIRST_STEP, start);
    }

    fn start_run_step(&mut self, title: &str, command: &str, line: &ProviderLine) {
        self.leave_step();
        if !self.has_named_steps {
            self.steps.start(0, title, line);
        } else if !self.step_starts_on(line) {
            self.steps.start(1, title, line);
        }
        self.closing = None;
        self.in_header = true;
        self.checkout_place = None;
        if command.starts_with("actions/checkout@") {
            self.checkout_place = Some(CheckoutPlace::Root);
        }
        // An action is named by one word: owner/name@ref, or a path. A script prints its shell further down.
        self.step_kind = if command.trim().contains(' ') || !command.contains('/') {
            StepKind::Script
        } else {
            StepKind::Ambiguous
        };
    }

    fn step_starts_on(&mut self, line: &ProviderLine) -> bool {
        let span = self.steps.current().and_then(|step| step.span);
        span.is_some_and(|span| span.first == line.number)
    }

    fn start_cleanup_step(&mut self, name: &str, line: &ProviderLine) {
        // Only clean-up ran after the error, so the error ended the job.
        if self.messages_since_error.take().is_some() {
            self.steps.mark(Status::Failed);
        }
        self.groups.abandon();
        self.in_header = false;
        self.step_kind = StepKind::Action;
        if !self.has_named_steps {
            self.steps.start(0, name, line);
        }
    }

    fn end_group(&mut self, line: &ProviderLine) {
        self.groups.close(line.number);
        if self.in_header
            && let Some(step) = self.steps.current()
        {
            end_header(step, line.number);
        }
        self.in_header = false;
    }

    fn read_error(&mut self, message: &str) {
        if JOB_STOPPED.iter().any(|words| message.contains(words)) {
            self.was_stopped = true;
            self.steps.mark(Status::Failed);
        } else if STEP_FAILED.iter().any(|words| message.starts_with(words)) {
            self.steps.mark(Status::Failed);
        } else if message.starts_with("The operation was cancel") {
            let status = if self.was_stopped {
                Status::Failed
            } else {
                Status::Cancelled
            };
            self.messages_since_error = None;
            self.steps.mark(status);
        } else if self.step_kind != StepKind::Script {
            self.messages_since_error = Some(0);
        }
    }

    /// Reads the line after `git log -1 --format`.
    fn read_commit(&mut self, text: &str) {
        self.commit_follows = false;
        if let Some(commit) = as_commit(text.trim().trim_matches('\'')) {
            let place = self.checkout_place.unwrap_or(CheckoutPlace::Folder);
            add_checkout(&mut self.checkouts, commit, place);
        }
    }

    /// Reads a line of the group in which a step lists its settings.
    fn read_header(&mut self, text: &str) {
        if self.step_kind == StepKind::Ambiguous && text.starts_with("shell: ") {
            self.step_kind = StepKind::Script;
        } else if self.step_kind == StepKind::Ambiguous
            && matches!(text.trim_end(), "with:" | "env:")
        {
            // The shell is listed before `with:` and `env:`, whose values may hold a line that starts `shell: `.
            self.step_kind = StepKind::Action;
        } else if self.checkout_place.is_some() && text.starts_with("  path: ") {
            self.checkout_place = Some(CheckoutPlace::Folder);
        }
    }

    fn read_untagged(&mut self, line: &ProviderLine) {
        let text = line.text;
        if text == "Post job cleanup." {
            self.start_cleanup_step(CLEANUP_STEP, line);
        } else if text == "Cleaning up orphan processes" {
            self.start_cleanup_step(LAST_STEP, line);
            self.closing = Some(line.span(self.log));
        } else if self.name.is_empty()
            && let Some(name) = text.strip_prefix("Complete job name: ")
        {
            self.name = name.trim().to_owned();
        } else if self.in_header {
            self.read_header(text);
        } else if let Some(messages) = &mut self.messages_since_error {
            // The later lines of one message have no stamp.
            if !text.trim().is_empty() && line.time().is_some() {
                *messages = messages.saturating_add(1);
            }
        } else {
            self.commit_follows =
                text.starts_with("[command]") && text.contains(" log -1 --format");
        }
    }
}

impl OutlineReader for GitHubReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let group_title = line.after(Tag::Group);
        let command = group_title.and_then(|title| title.strip_prefix(RUN));
        self.started = self.started.or_else(|| line.time());
        if self.steps.depth() == 0 && command.is_none() {
            self.start_first_step(line);
        }
        if self.commit_follows {
            self.read_commit(line.text);
        }

        if let Some(title) = group_title {
            if let Some(command) = command {
                self.start_run_step(title, command, line);
            }
            self.groups.open(line.number, title);
        } else if line.after(Tag::EndGroup).is_some() {
            self.end_group(line);
        } else if let Some(message) = line.after(Tag::Error) {
            self.read_error(message);
        } else {
            self.read_untagged(line);
        }

        // An action's header says where a checkout goes, and whether the step is really a script.
        let in_action_header = self.in_header && self.step_kind != StepKind::Script;
        if self.error_is_recent() || self.commit_follows || in_action_header {
            NextLine::Any
        } else {
            NextLine::Marked
        }
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let commit = Checkout::own_commit(&self.checkouts);
        let mut outline = self.steps.outline(self.job(end), end, commit);
        outline.folds = self.groups.done.clone();
        outline
    }
}

/// Whether the step name that the log shows should be replaced by the name that the CI lists.
pub fn is_placeholder_step(shown: &str, listed: &str) -> bool {
    if shown.starts_with(RUN) {
        return !listed.starts_with(RUN);
    }
    shown.starts_with("Post job")
}

/// A reusable workflow's job is `caller / callee`, and either part may have matrix values.
pub fn workflow_parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(" / ")
}

/// The list in `test (linux, 3.11)`. GitHub cuts a long name and ends it with `...`.
pub fn matrix_values(name: &str) -> Option<&str> {
    let (_, rest) = name.split_once(" (")?;
    rest.strip_suffix(')').or(rest.strip_suffix("..."))
}
