//! A Buildkite job log: flat groups with no end marks, and a verdict only on failure.

use super::names::commit_after;
use super::steps::Steps;
use super::{End, Line, Next, Outline, Provider, Reader};
use crate::model::{Job, LogId, Status, StatusFrom};

pub const PROVIDER: Provider = Provider {
    name: "Buildkite",
    detect: |head| {
        head.has("\x1b_bk;t=")
            || head.has_line("~~~ Preparing working directory")
            || head.has_line("~~~ Running ")
    },
    words: &[
        "--- ",
        "+++ ",
        "~~~ ",
        "Error: The command",
        "git checkout -f ",
    ],
    one_job: true,
    reader: |log| {
        Box::new(Buildkite {
            log,
            steps: Steps::new(log, Status::Passed),
            job: Job::default(),
            commit: None,
        })
    },
};

struct Buildkite {
    log: LogId,
    steps: Steps,
    job: Job,
    commit: Option<String>,
}

/// Diffs and test runners print lines that look like group headers.
fn is_tool_output(title: &str) -> bool {
    [
        "FAIL", "PASS", "SKIP", "BENCH", "a/", "b/", "/", "./", "Expected", "Actual",
    ]
    .iter()
    .any(|start| title.starts_with(start))
        || title.contains('\t')
}

impl Reader for Buildkite {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        self.job.started = self.job.started.or_else(|| line.time());
        let title = ["--- ", "+++ ", "~~~ "]
            .iter()
            .find_map(|mark| text.strip_prefix(mark));
        if let Some(title) = title.filter(|title| !is_tool_output(title)) {
            self.steps.start(0, title, line).header = 1;
            // The agent's last act, unless it was lost.
            if title.ends_with("pre-exit hook") && self.job.status == Status::Unknown {
                self.job.status = Status::Passed;
            }
        } else if let Some(what) = text.strip_prefix("🚨 Error: The command ") {
            let status = if what.starts_with("was interrupted") {
                Status::Cancelled
            } else {
                Status::Failed
            };
            self.steps.mark(status);
            (self.job.status, self.job.status_from) = (status, StatusFrom::Ci);
        } else if self.commit.is_none() {
            self.commit = commit_after(text, "$ git checkout -f ");
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let open = if self.job.status == Status::Passed {
            Status::Passed
        } else {
            Status::Unknown
        };
        let job = Job {
            steps: self.steps.finish(end, open),
            ..self.job.clone()
        };
        Outline {
            unlisted_steps: self.steps.unlisted,
            ..Outline::of_job(job, self.log, end, self.commit.clone())
        }
    }
}
