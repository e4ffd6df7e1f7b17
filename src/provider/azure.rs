//! An Azure Pipelines log: a whole job, whose section holds its steps, or one step.

use super::commit::{add_checkout, commit_after};
use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{LogGroups, StepTree, end_header, infer_status};
use crate::line::Tag;
use crate::model::{Checkout, CheckoutPlace, Job, LogId, Span, Status, Time};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Azure Pipelines",
    detect: |head| head.strength(&MARKS),
    trigger_words: &[
        "##[g",
        "##[e",
        "##[s",
        "]git ",
        "HEAD is now at",
        "RetryHelper",
        "Starting Command Output",
    ],
    one_job: true,
    reader: |log| Box::new(AzureReader::new(log)),
};

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Start("##[section]Starting: "),
        LogMark::Start("Current agent version: "),
    ],
    later: &[],
    supporting: &[LogMark::Start("##[section]Finishing: ")],
};

/// The steps that Azure Pipelines adds to every job.
pub const FIRST_STEP: &str = "Initialize job";
pub const LAST_STEP: &str = "Finalize Job";

/// An error fails its task only if the task finishes within this many lines.
const TRAILING_LINES: u64 = 3;

#[derive(Default)]
struct AzureReader {
    log: LogId,
    started: Option<Time>,
    checkouts: Vec<Checkout>,
    /// False after any git command but a checkout, since a reset or a submodule update prints `HEAD is now at` too.
    checkout_may_follow: bool,
    steps: StepTree,
    groups: LogGroups,
    last_error_line: Option<u64>,
    closing: Option<Span>,
}

impl AzureReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Passed),
            ..Self::default()
        }
    }

    fn read_section(&mut self, text: &str, line: &ProviderLine) {
        if let Some(name) = text.strip_prefix("Starting: ") {
            let depth = self.steps.depth().min(1);
            self.steps.start(depth, name, line);
            self.groups.abandon();
            self.closing = None;
        } else if text.starts_with("Finishing: ") {
            self.finish_step(line);
            self.closing = (self.steps.depth() == 0).then(|| line.span(self.log));
        }
    }

    fn finish_step(&mut self, line: &ProviderLine) {
        if let Some(error_line) = self.last_error_line.take()
            && line.number - error_line <= TRAILING_LINES
            && let Some(step) = self.steps.current()
            && step.status == Status::Unknown
        {
            self.steps.mark(Status::Failed);
        }
        self.steps.end_innermost(line.line_and_time());
    }

    fn read_git(&mut self, text: &str) {
        if let Some(arguments) = text.strip_prefix("##[command]git") {
            self.checkout_may_follow = arguments.contains(" checkout ");
        } else if self.checkout_may_follow
            && let Some(commit) = commit_after(text, "HEAD is now at ")
        {
            self.checkout_may_follow = false;
            let place = self.checkout_place();
            add_checkout(&mut self.checkouts, commit, place);
        }
    }

    /// A checkout's step is named `Checkout REPOSITORY to FOLDER`, and `s` is the root of the sources.
    fn checkout_place(&mut self) -> CheckoutPlace {
        match self.steps.current() {
            Some(step) if step.name.ends_with(" to s") => CheckoutPlace::Root,
            _ => CheckoutPlace::Folder,
        }
    }

    fn read_error(&mut self, message: &str, line: &ProviderLine) {
        let failure = pattern!(
            r"exited with code|failed with (exit|return) code|timed out|stopped hearing from|ran longer than the maximum"
        );
        self.last_error_line = Some(line.number);
        if message.starts_with("The operation was cancel") {
            self.steps.mark(Status::Cancelled);
        } else if failure.is_match(message) {
            self.steps.mark(Status::Failed);
        }
    }
}

impl OutlineReader for AzureReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text;
        self.started = self.started.or_else(|| line.time());
        if let Some(section) = line.after(Tag::Section) {
            self.read_section(section, line);
        } else if let Some(message) = line.after(Tag::Error) {
            self.read_error(message, line);
        } else if text.contains("RetryHelper encountered task failure, will retry") {
            self.last_error_line = None;
            self.steps.mark(Status::Unknown);
        } else if text.contains("== Starting Command Output ==") {
            if let Some(step) = self.steps.current()
                && step.header == 0
            {
                end_header(step, line.number);
            }
        } else if let Some(title) = line.after(Tag::Group) {
            self.groups.open(line.number, title);
        } else if line.after(Tag::EndGroup).is_some() {
            self.groups.close(line.number);
        } else {
            self.read_git(text);
        }
        NextLine::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let mut job = Job {
            started: self.started,
            checkouts: self.checkouts.clone(),
            steps: self.steps.finish(end, Status::Unknown),
            ..Job::default()
        };
        let is_complete = self.steps.depth() == 0 && !job.steps.is_empty();
        // A single section around all the others is the job itself.
        if job.steps.len() == 1 && !job.steps[0].steps.is_empty() {
            let outermost = job.steps.remove(0);
            job.name = outermost.name;
            job.steps = outermost.steps;
        }
        job.status = infer_status(&job.steps, is_complete);

        let commit = Checkout::own_commit(&self.checkouts);
        let mut outline = self.steps.outline(job, end, commit);
        outline.folds = self.groups.done.clone();
        outline
    }
}
