//! A log with no CI's marks: one job, with no steps and no verdict.

use super::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::model::{Job, LogId, Time};

pub const PROVIDER: Provider = Provider {
    name: "plain",
    detect: |_| None,
    words: &[],
    one_job: true,
    reader: |log| Box::new(PlainLog { log, started: None }),
};

struct PlainLog {
    log: LogId,
    started: Option<Time>,
}

impl Reader for PlainLog {
    fn read(&mut self, line: &Line) -> Next {
        self.started = line.time();
        Next::Marked
    }

    fn outline(&self, end: Edge) -> Outline {
        let job = Job {
            started: self.started,
            ..Job::default()
        };
        Outline::of_job(job, self.log, end, None)
    }
}
