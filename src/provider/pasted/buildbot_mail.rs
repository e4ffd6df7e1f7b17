//! Buildbot's failure mail or comment: a job for each builder named, with an excerpt for each failed step.

use super::{MOST_ITEMS, Tables};
use crate::model::{Job, LogId, Span, Status, StatusFrom, Step};
use crate::provider::steps::tidy_name;
use crate::provider::{End, Line, Next, Outline, Provider, Reader, pattern};

pub const PROVIDER: Provider = Provider {
    name: "Buildbot mail",
    detect: |head| head.has("Buildbot has detected a "),
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(Mail {
            log,
            jobs: Vec::new(),
            in_excerpt: false,
            tables: Tables::default(),
        })
    },
};

struct Mail {
    log: LogId,
    jobs: Vec<Job>,
    in_excerpt: bool,
    tables: Tables,
}

impl Reader for Mail {
    fn read(&mut self, line: &Line) -> Next {
        let (text, here) = (
            line.text.trim_end(),
            Span {
                log: self.log,
                first: line.number,
                last: line.number,
            },
        );
        if text.contains("Buildbot has detected a ")
            && self.jobs.len() < MOST_ITEMS
            && let Some(found) =
                pattern!(r"has detected a (.*?) on builder `?([^` ]+)").captures(text)
        {
            let status = if found[1].contains("pass") || found[1].contains("restored") {
                Status::Passed
            } else {
                Status::Failed
            };
            self.jobs.push(Job {
                name: tidy_name(&found[2]),
                status,
                status_from: StatusFrom::Ci,
                log: self.log,
                ..Job::default()
            });
            self.in_excerpt = false;
        } else if text.starts_with("Step ")
            && let Some(found) =
                pattern!(r"^Step \d+ \((.*?)\) (failure|exception|warnings?)\b").captures(text)
            && let Some(job) = self
                .jobs
                .last_mut()
                .filter(|job| job.steps.len() < MOST_ITEMS)
        {
            let status = if found[2].starts_with("warning") {
                Status::Unknown
            } else {
                Status::Failed
            };
            job.steps.push(Step {
                name: tidy_name(&found[1]),
                status,
                span: Some(here),
                header: 1,
                ..Step::default()
            });
            job.spans = vec![Span {
                last: line.number,
                ..job.spans.first().copied().unwrap_or(here)
            }];
            self.in_excerpt = true;
        } else if text == "```" || text == "</details>" {
            self.in_excerpt = false;
        } else if let Some(job) = self.jobs.last_mut().filter(|_| self.in_excerpt) {
            let spans = job
                .spans
                .iter_mut()
                .chain(job.steps.last_mut().and_then(|step| step.span.as_mut()));
            spans.for_each(|span| span.last = line.number);
        } else {
            self.tables.read(line);
        }
        Next::Any
    }

    fn outline(&self, _: End) -> Outline {
        self.tables.outline(self.jobs.clone())
    }
}
