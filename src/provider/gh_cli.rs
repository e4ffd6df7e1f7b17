//! The output of `gh run view --log`: GitHub Actions jobs one after another, each line led by its job and step.

use super::github::GitHub;
use super::steps::between;
use super::{End, Line, Next, Outline, Provider, Reader};
use crate::model::{Fold, Job, LogId, Run, Span};
use crate::text;

pub const PROVIDER: Provider = Provider {
    name: "gh run view",
    detect: |head| head.envelope.columns,
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(GhCli {
            log,
            current: None,
            run: Run::default(),
            folds: Vec::new(),
            unlisted_steps: 0,
        })
    },
};

const MOST_JOBS: usize = 4096;

#[derive(Clone)]
struct GhCli {
    log: LogId,
    current: Option<Current>,
    run: Run,
    folds: Vec<Fold>,
    unlisted_steps: u64,
}

#[derive(Clone)]
struct Current {
    job: Vec<u8>,
    step: Vec<u8>,
    first: u64,
    /// The latest line, whose stamp is only read if the job ends on it.
    last: Vec<u8>,
    envelope: super::Envelope,
    reader: GitHub,
}

impl GhCli {
    fn end_job(&mut self, last: u64) {
        let Some(current) = self.current.take() else {
            return;
        };
        let end = End {
            line: last,
            time: current.envelope.time(&current.last),
        };
        let job = current.reader.job(end);
        self.run.started = self.run.started.or(job.started);
        self.run.commit = self.run.commit.take().or(current.reader.commit);
        self.folds.extend(current.reader.groups.done);
        self.unlisted_steps += current.reader.steps.unlisted;
        self.run.jobs.push(Job {
            name: text::visible(&current.job),
            log: self.log,
            seconds: between(job.started, end.time),
            spans: vec![Span {
                log: self.log,
                first: current.first,
                last,
            }],
            ..job
        });
    }
}

impl Reader for GhCli {
    fn read(&mut self, line: &Line) -> Next {
        let mut columns = line.raw.splitn(3, |&byte| byte == b'\t');
        let (Some(job), Some(step), Some(_)) = (columns.next(), columns.next(), columns.next())
        else {
            return Next::Any;
        };
        if self
            .current
            .as_ref()
            .is_some_and(|current| current.job != job)
            && self.run.jobs.len() < MOST_JOBS
        {
            self.end_job(line.number - 1);
        }
        let current = self.current.get_or_insert_with(|| Current {
            job: job.to_vec(),
            step: b"UNKNOWN STEP".to_vec(),
            first: line.number,
            last: Vec::new(),
            envelope: line.envelope,
            reader: GitHub::new(self.log),
        });
        if current.step != step {
            current.step = step.to_vec();
            current.reader.start_named_step(&text::visible(step), line);
        }
        line.raw.clone_into(&mut current.last);
        current.reader.read(line);
        Next::Any
    }

    fn outline(&self, end: End) -> Outline {
        let mut all = self.clone();
        all.end_job(end.line);
        Outline {
            runs: vec![all.run],
            folds: all.folds,
            unlisted_steps: all.unlisted_steps,
        }
    }
}
