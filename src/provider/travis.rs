//! A Travis CI log: each timed command is a step.

use super::names::commit_after;
use super::steps::{Steps, any_has};
use super::{End, Line, Next, Outline, Provider, Reader, pattern};
use crate::model::{Job, LogId, Status, StatusFrom, Time};

pub const PROVIDER: Provider = Provider {
    name: "Travis CI",
    detect: |head| {
        head.has("travis_fold:start:")
            || head.has("travis_time:start:")
            || head.has_line("Done. Your build exited")
    },
    words: &[
        "travis_time:",
        "exited with",
        "Your build has been",
        "No output has been",
        "has been terminated",
        "checkout -qf",
    ],
    one_job: true,
    reader: |log| {
        Box::new(Travis {
            log,
            steps: Steps::new(log, Status::Unknown),
            job: Job::default(),
            commit: None,
            ended: None,
        })
    },
};

struct Travis {
    log: LogId,
    steps: Steps,
    job: Job,
    commit: Option<String>,
    ended: Option<Time>,
}

impl Travis {
    fn conclude(&mut self, status: Status) {
        (self.job.status, self.job.status_from) = (status, StatusFrom::Ci);
    }
}

impl Reader for Travis {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        let has = |mark: &str| memchr::memmem::find(line.raw, mark.as_bytes());
        if let Some(at) = has("travis_time:end:") {
            let mark = String::from_utf8_lossy(&line.raw[at..line.raw.len().min(at + 120)]);
            let time = |name: &str| {
                Some(
                    mark.split_once(name)?
                        .1
                        .split(',')
                        .next()?
                        .parse::<u64>()
                        .ok()? as Time
                        / 1e9,
                )
            };
            let (start, finish) = (time("start="), time("finish="));
            (self.job.started, self.ended) = (self.job.started.or(start), finish.or(self.ended));
            if let Some(step) = self.steps.current() {
                step.seconds = step.seconds.or(super::steps::between(start, finish));
            }
        }

        if text.contains("exited with")
            && let Some(found) =
                pattern!(r#"" (failed and )?exited with (\d+)( during \S+ ?)?\.?\s*$"#)
                    .captures(text)
        {
            self.steps.mark(if &found[2] == "0" {
                Status::Passed
            } else {
                Status::Failed
            });
            // What follows, such as an upload of artifacts, may have no command line of its own.
            self.steps.end(
                0,
                End {
                    line: line.number,
                    time: None,
                },
            );
        } else if let Some(command) = text
            .strip_prefix("$ ")
            .filter(|_| has("travis_time:start:").is_some())
        {
            self.steps.start(0, command, line).header = 1;
        } else if let Some((_, code)) = text.split_once("Done. Your build exited with ") {
            self.conclude(if code.starts_with('0') {
                Status::Passed
            } else {
                Status::Failed
            });
        } else if text.starts_with("Your build has been stopped") {
            self.conclude(Status::Failed);
        } else if text.starts_with("No output has been received")
            || text.trim_end().ends_with("has been terminated.")
        {
            self.steps.mark(Status::Failed);
            self.conclude(Status::Failed);
        }
        if self.commit.is_none() {
            self.commit = commit_after(text, "$ git checkout -qf ");
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let mut job = Job {
            steps: self.steps.finish(end, Status::Unknown),
            ..self.job.clone()
        };
        // A command before the script prints a verdict only if it fails, and one after the script never does.
        let judged = job
            .steps
            .iter()
            .rposition(|step| step.status != Status::Unknown)
            .unwrap_or(0);
        job.steps[..judged]
            .iter_mut()
            .filter(|step| step.status == Status::Unknown)
            .for_each(|step| step.status = Status::Passed);
        if job.status == Status::Unknown && any_has(&job.steps, Status::Failed) {
            job.status = Status::Failed;
        }
        let outline = Outline::of_job(
            job,
            self.log,
            End {
                time: self.ended,
                ..end
            },
            self.commit.clone(),
        );
        Outline {
            unlisted_steps: self.steps.unlisted,
            ..outline
        }
    }
}
