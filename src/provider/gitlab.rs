//! A GitLab job trace: sections, with the script's commands as steps inside them.

use super::steps::{Steps, fail_last};
use super::{End, Line, Next, Outline, Provider, Reader, pattern};
use crate::model::{Job, LogId, Status, StatusFrom, Step, Time};

pub const PROVIDER: Provider = Provider {
    name: "GitLab CI",
    detect: |head| {
        head.has_line("Running with gitlab-")
            || head.has_line_where("section_start:", |line| !line.contains("section_start:"))
    },
    words: &[
        "section_start:",
        "section_end:",
        ";1m$ ",
        "Job succeeded",
        "Job failed",
        "Checking out ",
        "log exceeded limit",
    ],
    one_job: true,
    reader: |log| {
        let steps = Steps::new(log, Status::Passed);
        Box::new(GitLab {
            log,
            steps,
            sections: 0,
            job: Job::default(),
            commit: None,
            ended: None,
        })
    },
};

/// These run whether or not the script failed.
const CLEANUP: [&str; 5] = [
    "after_script",
    "archive_cache_on_failure",
    "upload_artifacts_on_failure",
    "cleanup_file_variables",
    "clear_working_directory",
];

struct GitLab {
    log: LogId,
    steps: Steps,
    sections: usize,
    job: Job,
    commit: Option<String>,
    ended: Option<Time>,
}

impl GitLab {
    fn sections(&mut self, line: &Line) {
        let raw = String::from_utf8_lossy(line.raw);
        for mark in
            pattern!(r"section_(start|end):(\d+):([\w.-]+)(\[[^\]]*\])?\r").captures_iter(&raw)
        {
            let time = mark[2].parse().ok();
            if &mark[1] == "start" {
                self.job.started = self.job.started.or(time);
                self.steps.start_at(
                    self.sections,
                    &mark[3],
                    End {
                        line: line.number,
                        time,
                    },
                );
                self.sections = self.steps.depth();
            } else {
                self.ended = time;
                self.sections = self.sections.saturating_sub(1);
                // A mark has no line of its own, so the text after it belongs to what comes next.
                self.steps.end(
                    self.sections,
                    End {
                        line: line.number - 1,
                        time,
                    },
                );
            }
        }
    }
}

impl Reader for GitLab {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text;
        if memchr::memmem::find(line.raw, b"section_").is_some() {
            self.sections(line);
        }
        let verdict = text
            .strip_prefix("ERROR: ")
            .or(text.strip_prefix("WARNING: "))
            .unwrap_or(text);
        if let Some(command) = text.strip_prefix("$ ") {
            self.steps.start(self.sections, command, line).header = 1;
        } else if text == "Job succeeded" {
            (self.job.status, self.job.status_from) = (Status::Passed, StatusFrom::Ci);
        } else if verdict.starts_with("Job failed") {
            let status = if verdict.ends_with("canceled") {
                Status::Cancelled
            } else {
                Status::Failed
            };
            (self.job.status, self.job.status_from) = (status, StatusFrom::Ci);
        } else if text.starts_with("Job's log exceeded limit") {
            self.job.truncated = true;
        } else if let Some(found) = pattern!(r"^Checking out ([0-9a-f]{7,40}) as ").captures(text) {
            self.commit.get_or_insert(found[1].to_owned());
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let status = self.job.status;
        let mut steps = self.steps.finish(
            end,
            if status == Status::Failed {
                Status::Unknown
            } else {
                status
            },
        );
        if status == Status::Failed {
            fail_last(&mut steps, &|step: &Step| {
                !CLEANUP.contains(&step.name.as_str())
            });
        }
        let job = Job {
            steps,
            ..self.job.clone()
        };
        let outline = Outline::of_job(
            job,
            self.log,
            End {
                time: end.time.or(self.ended.filter(|_| self.sections == 0)),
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
