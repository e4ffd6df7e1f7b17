//! A Buildbot step's log, with or without `@@@` annotations.

use super::steps::{Steps, any_has};
use super::{End, Line, Next, Outline, Provider, Reader};
use crate::model::{Job, LogId, Status, StatusFrom};

pub const PROVIDER: Provider = Provider {
    name: "Buildbot",
    detect: |head| {
        head.has_line("@@@BUILD_STEP")
            || head.has_line(" using PTY: ")
            || head.has_line("program finished with exit code")
    },
    words: &[
        "@@@",
        "program finished with exit code",
        " using PTY: ",
        "elapsedTime=",
    ],
    one_job: true,
    reader: |log| {
        Box::new(Buildbot {
            log,
            steps: Steps::new(log, Status::Passed),
            job: Job::default(),
            header: 0,
        })
    },
};

struct Buildbot {
    log: LogId,
    steps: Steps,
    job: Job,
    /// The last line of the worker's account of the command and its environment.
    header: u64,
}

impl Reader for Buildbot {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim_end();
        if let Some(annotation) = text
            .strip_prefix("@@@")
            .and_then(|rest| rest.strip_suffix("@@@"))
        {
            if let Some(name) = annotation.strip_prefix("BUILD_STEP") {
                self.steps
                    .start(0, name.trim_start_matches('@'), line)
                    .header = 1;
            } else if [
                "STEP_FAILURE",
                "STEP_EXCEPTION",
                "BUILD_FAILED",
                "BUILD_EXCEPTION",
            ]
            .contains(&annotation)
            {
                self.steps.mark(Status::Failed);
            }
        } else if text.starts_with(" using PTY: ") && self.header == 0 {
            self.header = line.number;
            self.steps
                .start_at(
                    0,
                    "command",
                    End {
                        line: 1,
                        time: None,
                    },
                )
                .header = line.number;
        } else if let Some(code) = text.strip_prefix("program finished with exit code ") {
            self.job.status = if code == "0" {
                Status::Passed
            } else {
                Status::Failed
            };
            self.job.status_from = StatusFrom::Exit;
        } else if let Some(seconds) = text.strip_prefix("elapsedTime=") {
            self.job.seconds = seconds
                .parse()
                .ok()
                .filter(|seconds: &f64| seconds.is_finite());
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let mut job = Job {
            steps: self.steps.finish(end, Status::Unknown),
            ..self.job.clone()
        };
        if any_has(&job.steps, Status::Failed) {
            (job.status, job.status_from) = (Status::Failed, StatusFrom::Ci);
        } else if let Some(last) = job.steps.last_mut() {
            last.status = job.status;
        }
        Outline {
            unlisted_steps: self.steps.unlisted,
            ..Outline::of_job(job, self.log, end, None)
        }
    }
}
