//! The output of `gh run view --log`: GitHub Actions jobs one after another, each line prefixed with its job and step.

use super::github::GitHubReader;
use super::head::{LogHead, LogMark, LogMarks, Strength};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use crate::line::Envelope;
use crate::line::envelope::ci::{has_columns, split_columns};
use crate::line::timestamp::seconds_between;
use crate::model::{Checkout, Fold, LogId, Run, Span};
use crate::text;

pub const PROVIDER: Provider = Provider {
    name: "gh run view",
    detect,
    trigger_words: &[],
    one_job: false,
    reader: |log| {
        Box::new(GhCliReader {
            log,
            ..GhCliReader::default()
        })
    },
};

const MARKS: LogMarks = LogMarks {
    opening: &[LogMark::Raw("\t", has_columns)],
    later: &[],
    supporting: &[],
};

const MOST_JOBS: usize = 4096;

/// The step column of a job whose steps `gh` could not tell apart.
const UNKNOWN_STEP: &[u8] = b"UNKNOWN STEP";

fn detect(head: &LogHead) -> Option<Strength> {
    if !head.envelope.has_columns() {
        return None;
    }
    head.strength(&MARKS)
}

#[derive(Clone, Default)]
struct GhCliReader {
    log: LogId,
    current: Option<CurrentJob>,
    run: Run,
    folds: Vec<Fold>,
    unlisted_steps: u64,
}

#[derive(Clone)]
struct CurrentJob {
    name: Vec<u8>,
    step: Vec<u8>,
    first_line: u64,
    /// The job's last raw line so far. Its timestamp is parsed only when the job ends.
    latest_line: Vec<u8>,
    envelope: Envelope,
    reader: GitHubReader,
}

impl GhCliReader {
    fn end_job(&mut self, last_line: u64) {
        let Some(current) = self.current.take() else {
            return;
        };
        let end = LineAndTime {
            line: last_line,
            time: current.envelope.time(&current.latest_line),
        };
        let mut job = current.reader.job(end);
        job.name = text::visible(&current.name);
        job.log = self.log;
        job.seconds = seconds_between(job.started, end.time);
        job.spans = vec![Span {
            log: self.log,
            first: current.first_line,
            last: last_line,
        }];

        self.run.started = self.run.started.or(job.started);
        if self.run.commit.is_none() {
            self.run.commit = Checkout::own_commit(&job.checkouts);
        }
        self.run.jobs.push(job);
        self.folds.extend(current.reader.groups.done);
        self.unlisted_steps += current.reader.steps.unlisted;
    }
}

impl OutlineReader for GhCliReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let Some(columns) = split_columns(line.raw) else {
            return NextLine::Any;
        };
        if let Some(current) = &self.current
            && current.name != columns.job
            && self.run.jobs.len() < MOST_JOBS
        {
            self.end_job(line.number - 1);
        }
        let current = self.current.get_or_insert_with(|| CurrentJob {
            name: columns.job.to_vec(),
            step: UNKNOWN_STEP.to_vec(),
            first_line: line.number,
            latest_line: Vec::new(),
            envelope: line.envelope.clone(),
            reader: GitHubReader::new(self.log),
        });
        if current.step != columns.step {
            current.step = columns.step.to_vec();
            let name = text::visible(columns.step);
            current.reader.start_named_step(&name, line);
        }
        line.raw.clone_into(&mut current.latest_line);
        current.reader.read(line);
        NextLine::Any
    }

    fn closing(&self) -> Option<Span> {
        self.current.as_ref()?.reader.closing()
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let mut ended = self.clone();
        ended.end_job(end.line);
        Outline {
            runs: vec![ended.run],
            folds: ended.folds,
            unlisted_steps: ended.unlisted_steps,
        }
    }
}
