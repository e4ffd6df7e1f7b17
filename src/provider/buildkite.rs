//! A Buildkite job's log: flat groups with no end marks, and a verdict only on failure.

use super::commit::commit_after;
use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{StepTree, set_verdict};
use crate::line::envelope::ci;
use crate::model::{Job, LogId, Span, Status};

pub const PROVIDER: Provider = Provider {
    name: "Buildkite",
    detect: |head| head.strength(&MARKS),
    trigger_words: &["--- ", "+++ ", "~~~ ", "🚨 Error: ", "git checkout -f "],
    one_job: true,
    reader: |log| Box::new(BuildkiteReader::new(log)),
};

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Anywhere(ci::BUILDKITE_TIME_START),
        LogMark::Start("~~~ Preparing working directory"),
        LogMark::Start("~~~ Running "),
    ],
    later: &[],
    supporting: &[],
};

const GROUP_MARKS: [&str; 3] = ["--- ", "+++ ", "~~~ "];

/// The agent's titles for the job's own command.
const COMMAND_TITLES: [&str; 2] = ["Running commands", "Running script"];

/// Diffs and test runners print lines that look like group headers, such as `--- FAIL` and `+++ b/file`.
const TOOL_OUTPUT: [&str; 10] = [
    "FAIL", "PASS", "SKIP", "BENCH", "a/", "b/", "/", "./", "Expected", "Actual",
];

#[derive(Default)]
struct BuildkiteReader {
    log: LogId,
    steps: StepTree,
    job: Job,
    /// Where the pre-exit hooks start, if the job has passed.
    hooks_start: Option<u64>,
    commit: Option<String>,
}

impl BuildkiteReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Passed),
            ..Self::default()
        }
    }

    /// The agent runs the pre-exit hooks last, so reaching them with no error means a pass. As the first group, they
    /// prove nothing.
    fn read_group(&mut self, title: &str, line: &ProviderLine) {
        let is_first = self.steps.depth() == 0;
        self.steps.start_with_header(0, title, line);
        if title.ends_with("pre-exit hook") && !is_first && self.job.status == Status::Unknown {
            self.job.status = Status::Passed;
            self.hooks_start = Some(line.number);
        } else if COMMAND_TITLES.contains(&title) && self.job.status == Status::Passed {
            self.job.status = Status::Unknown;
            self.hooks_start = None;
        }
    }

    /// A failed hook, checkout, plugin or upload fails the job as its command would.
    fn read_error(&mut self, message: &str) {
        // The agent retries a failed removal.
        if message.starts_with("Failed to remove") {
            return;
        }
        let is_cancelled = self.job.status == Status::Cancelled
            || message.starts_with("The command was interrupted");
        let status = if is_cancelled {
            Status::Cancelled
        } else {
            Status::Failed
        };
        self.hooks_start = None;
        self.steps.mark(status);
        set_verdict(&mut self.job, status);
    }
}

impl OutlineReader for BuildkiteReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text;
        self.job.started = self.job.started.or_else(|| line.time());
        if let Some(title) = group_title(text) {
            self.read_group(title, line);
        } else if let Some(message) = text.strip_prefix("🚨 Error: ") {
            self.read_error(message);
        } else if self.commit.is_none() {
            self.commit = commit_after(text, "$ git checkout -f ");
        }
        NextLine::Marked
    }

    /// Nothing marks the end of the hooks' output.
    fn closing(&self) -> Option<Span> {
        Some(Span {
            first: self.hooks_start?,
            ..Span::all_of(self.log)
        })
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let mut job = self.job.clone();
        let open_status = if job.status == Status::Passed {
            Status::Passed
        } else {
            Status::Unknown
        };
        job.steps = self.steps.finish(end, open_status);
        self.steps.outline(job, end, self.commit.clone())
    }
}

/// Matches: "--- Running tests"
fn group_title(text: &str) -> Option<&str> {
    let title = GROUP_MARKS
        .iter()
        .find_map(|mark| text.strip_prefix(mark))?;
    if title.contains('\t') || TOOL_OUTPUT.iter().any(|start| title.starts_with(start)) {
        return None;
    }
    Some(title)
}
