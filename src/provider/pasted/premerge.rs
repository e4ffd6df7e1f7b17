//! A pre-merge bot's comment: a job for each "Test Results" heading, with its counts and a block for each failure.

use super::{MOST_ITEMS, Tables};
use crate::model::{Job, LogId, Span, Status, StatusFrom, Step};
use crate::provider::steps::tidy_name;
use crate::provider::{End, Line, Next, Outline, Provider, Reader, pattern};

pub const PROVIDER: Provider = Provider {
    name: "pre-merge comment",
    detect: |head| {
        head.has_line_where(" Test Results", |line| title(line).is_some())
            && head.has_line_where(" test", |line| count(line).is_some())
    },
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(Comment {
            log,
            jobs: Vec::new(),
            in_block: false,
            fenced: false,
            tables: Tables::default(),
        })
    },
};

fn title(text: &str) -> Option<&str> {
    let name = text
        .trim_end()
        .strip_suffix(" Test Results")?
        .strip_prefix('#')?
        .trim_start_matches(['#', ' ']);
    // An emoji's short name may lead.
    Some(
        name.strip_prefix(':')
            .and_then(|rest| rest.split_once(": "))
            .map_or(name, |(_, name)| name),
    )
}

fn count(text: &str) -> Option<&str> {
    text.strip_prefix("* ")
        .filter(|rest| pattern!(r"^\d+ tests? (passed|skipped|failed)\s*$").is_match(rest))
}

struct Comment {
    log: LogId,
    jobs: Vec<Job>,
    in_block: bool,
    fenced: bool,
    tables: Tables,
}

impl Reader for Comment {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim_end();
        self.fenced ^= text.starts_with("```");
        if let Some(name) = title(text).filter(|_| !self.fenced && self.jobs.len() < MOST_ITEMS) {
            self.jobs.push(Job {
                name: tidy_name(name),
                log: self.log,
                ..Job::default()
            });
            self.in_block = false;
        }
        let Some(job) = self.jobs.last_mut() else {
            self.tables.read(line);
            return Next::Any;
        };
        let summary = text
            .strip_prefix("<summary>")
            .and_then(|rest| rest.strip_suffix("</summary>"));
        if let Some(name) = summary.filter(|_| !self.fenced && job.steps.len() < MOST_ITEMS) {
            let span = Span {
                log: self.log,
                first: line.number,
                last: line.number,
            };
            job.steps.push(Step {
                name: tidy_name(name),
                status: Status::Failed,
                span: Some(span),
                header: 1,
                ..Step::default()
            });
            job.spans.push(span);
            (job.status, job.status_from, self.in_block) = (Status::Failed, StatusFrom::Ci, true);
        } else if self.in_block {
            self.in_block = self.fenced || text != "</details>";
            let spans = job
                .spans
                .last_mut()
                .into_iter()
                .chain(job.steps.last_mut().and_then(|step| step.span.as_mut()));
            spans.for_each(|span| span.last = line.number);
        } else if let Some(count) = count(text) {
            job.note = Some(job.note.take().map_or(count.to_owned(), |counts| {
                tidy_name(&format!("{counts}, {count}"))
            }));
            if count.ends_with("failed") {
                (job.status, job.status_from) = (Status::Failed, StatusFrom::Ci);
            }
        } else if text.contains("build **failed**") || text.contains("The build failed") {
            (job.status, job.status_from) = (Status::Failed, StatusFrom::Ci);
        } else if text.contains("The build succeeded") {
            (job.status, job.status_from) = (Status::Passed, StatusFrom::Ci);
        }
        Next::Any
    }

    fn outline(&self, _: End) -> Outline {
        self.tables.outline(self.jobs.clone())
    }
}
