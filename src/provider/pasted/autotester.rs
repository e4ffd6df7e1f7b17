//! A pull request's thread with an AutoTester bot: each round is a run, and each console excerpt a job.

use super::{MOST_ITEMS, Tables};
use crate::model::{Job, LogId, Run, Span, Status, StatusFrom};
use crate::provider::names::is_commit;
use crate::provider::steps::tidy_name;
use crate::provider::{End, Line, Next, Outline, Provider, Reader, jenkins, pattern};

pub const PROVIDER: Provider = Provider {
    name: "AutoTester thread",
    detect: |head| {
        head.in_full().has_line_where("Status Flag '", |line| {
            line.trim_start_matches('*').starts_with("Status Flag '") && line.contains("AutoTester")
        })
    },
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(Thread {
            log,
            runs: Vec::new(),
            has_results: true,
            job: None,
            in_console: false,
            tables: Tables::default(),
        })
    },
};

struct Thread {
    log: LogId,
    runs: Vec<Run>,
    /// The latest round has been reported on, so the next report starts another.
    has_results: bool,
    job: Option<usize>,
    in_console: bool,
    tables: Tables,
}

impl Thread {
    fn select(&mut self, name: &str) {
        let (name, log) = (tidy_name(name), self.log);
        self.job = self.runs.last_mut().and_then(|run| {
            run.jobs
                .iter()
                .position(|job| job.name == name)
                .or_else(|| {
                    let has_room = run.jobs.len() < MOST_ITEMS;
                    has_room
                        .then(|| {
                            run.jobs.push(Job {
                                name,
                                log,
                                ..Job::default()
                            })
                        })
                        .map(|()| run.jobs.len() - 1)
                })
        });
    }

    fn job(&mut self) -> Option<&mut Job> {
        self.runs.last_mut()?.jobs.get_mut(self.job?)
    }

    fn flag(&mut self, text: &str) {
        let (starts, reports) = (
            text.contains("Testing Jenkins Projects"),
            text.contains("Jenkins Testing:"),
        );
        if (starts || (reports && self.has_results)) && self.runs.len() < MOST_ITEMS {
            let number = self.runs.len() as u64 + 1;
            self.runs.push(Run {
                name: format!("round {number}"),
                ..Run::default()
            });
        }
        self.has_results = reports || (self.has_results && !starts);
        (self.job, self.in_console) = (None, false);
    }
}

impl Reader for Thread {
    fn read(&mut self, line: &Line) -> Next {
        // The same thread comes as rendered text or as Markdown.
        let text = line.text.trim_matches([' ', '*', '•', '-', '#', '|']);
        if text.starts_with("Status Flag '") {
            self.flag(text);
        } else if text.contains("Console Output (")
            && let Some(found) =
                pattern!(r"Console Output \(last \d+ lines\) : (.*?) # \d+").captures(text)
        {
            self.tables.end();
            self.select(&found[1]);
            self.in_console = true;
            let span = Span {
                log: self.log,
                first: line.number,
                last: line.number,
            };
            self.job().into_iter().for_each(|job| job.spans.push(span));
        } else if self.in_console {
            let verdict = text.strip_prefix("Finished: ").and_then(jenkins::result);
            if let Some(job) = self.job() {
                job.spans
                    .last_mut()
                    .into_iter()
                    .for_each(|span| span.last = line.number);
                if let Some(status) = verdict.filter(|_| job.status == Status::Unknown) {
                    (job.status, job.status_from) = (status, StatusFrom::Ci);
                }
            }
            self.in_console = verdict.is_none();
        } else if let Some(name) = text.strip_prefix("Test Name: ") {
            self.select(name);
        } else if let Some((word, job)) = text.strip_prefix("Status: ").zip(self.job()) {
            job.status = match word {
                "PASSED" => Status::Passed,
                "FAILED" | "ERROR" => Status::Failed,
                _ => return Next::Any,
            };
            job.status_from = StatusFrom::Ci;
        } else if let Some((_, commit)) = text.split_once("SOURCE_SHA") {
            let commit = commit.trim_matches([' ', '|', '\t']);
            if let Some(run) = self.runs.last_mut().filter(|_| is_commit(commit)) {
                run.commit = Some(commit.to_owned());
            }
        } else {
            self.tables.read(line);
        }
        Next::Any
    }

    fn outline(&self, _: End) -> Outline {
        let runs = self
            .runs
            .iter()
            .filter(|run| !run.jobs.is_empty())
            .cloned()
            .collect();
        Outline {
            runs,
            folds: self.tables.folds(),
            unlisted_steps: 0,
        }
    }
}
