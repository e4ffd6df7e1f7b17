//! A GitHub check page with annotations, as Azure Pipelines posts it: one job, with a step for each annotation.

use super::{Tables, duration};
use crate::model::{Job, LogId, Span, Status, StatusFrom};
use crate::provider::steps::{Steps, any_has, tidy_name};
use crate::provider::{End, Line, Next, Outline, Provider, Reader, pattern};

pub const PROVIDER: Provider = Provider {
    name: "check page",
    detect: |head| {
        head.has_line("Check failure on line ") || head.has_line("Check warning on line ")
    },
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(Page {
            log,
            job: Job::default(),
            steps: Steps::new(log, Status::Unknown),
            tables: Tables::default(),
        })
    },
};

struct Page {
    log: LogId,
    job: Job,
    steps: Steps,
    tables: Tables,
}

impl Reader for Page {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim();
        if text.starts_with("Check ")
            && let Some(found) =
                pattern!(r"^Check (failure|warning|notice) on line \d+ in (.*)").captures(text)
        {
            let step = self.steps.start(0, &found[2], line);
            step.header = 1;
            if &found[1] == "failure" {
                step.status = Status::Failed;
            }
        } else if text.starts_with("View more details on ") {
            self.steps.end(
                0,
                End {
                    line: line.number - 1,
                    time: None,
                },
            );
        } else if self.steps.depth() == 0 {
            if let Some(found) =
                pattern!(r"^(.+ / .+) (failed|succeeded|cancelled) .* in (\d.*)$").captures(text)
            {
                self.job.status = match &found[2] {
                    "failed" => Status::Failed,
                    "succeeded" => Status::Passed,
                    _ => Status::Cancelled,
                };
                (self.job.name, self.job.seconds, self.job.status_from) =
                    (tidy_name(&found[1]), duration(&found[3]), StatusFrom::Ci);
            }
            self.tables.read(line);
        }
        Next::Any
    }

    fn outline(&self, end: End) -> Outline {
        let mut job = Job {
            log: self.log,
            steps: self.steps.finish(end, Status::Unknown),
            ..self.job.clone()
        };
        let bounds = job
            .steps
            .first()
            .and_then(|step| step.span)
            .zip(job.steps.last().and_then(|step| step.span));
        job.spans.extend(bounds.map(|(first, last)| Span {
            last: last.last,
            ..first
        }));
        if job.status == Status::Unknown && any_has(&job.steps, Status::Failed) {
            job.status = Status::Failed;
        }
        Outline {
            unlisted_steps: self.steps.unlisted,
            ..self.tables.outline(vec![job])
        }
    }
}
