//! The interface of a log format: its `Provider`, its `OutlineReader`, and the reader's input and output.

use serde::{Deserialize, Serialize};

use super::head::{LogHead, Strength};
use crate::line::timestamp::seconds_between;
use crate::line::{Envelope, Tag};
use crate::model::{Fold, Job, LogId, Run, Span, Time};

pub struct Provider {
    pub name: &'static str,
    pub(super) detect: fn(&LogHead) -> Option<Strength>,
    /// The reader is given the first line, each line that holds one of these, and the lines that it asks for.
    /// The scan is fastest when each has four bytes or more, and its first four are rare.
    pub trigger_words: &'static [&'static str],
    /// Each log is one job, and only the log's head can name that job.
    pub one_job: bool,
    pub reader: fn(LogId) -> Box<dyn OutlineReader>,
}

/// Builds the outline of one log from its lines, in order.
pub trait OutlineReader: Send + Sync {
    fn read(&mut self, line: &ProviderLine) -> NextLine;

    /// The outline of the lines read so far. Reading may continue afterwards.
    fn outline(&self, end: LineAndTime) -> Outline;

    /// The lines with which the CI ended the job, if any so far. If the build continues after them, they were only
    /// quoted.
    fn closing(&self) -> Option<Span> {
        None
    }
}

/// Which line a reader wants next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NextLine {
    /// The next line that holds one of the provider's `trigger_words`.
    Marked,
    Any,
}

pub struct ProviderLine<'a> {
    pub number: u64,
    pub raw: &'a [u8],
    /// The visible text without the envelope, except for a leading tag such as `##[error]`.
    pub text: &'a str,
    pub envelope: &'a Envelope,
}

impl<'a> ProviderLine<'a> {
    pub(super) fn time(&self) -> Option<Time> {
        self.envelope.time(self.raw)
    }

    /// This line as the start or end of a step.
    pub(super) fn line_and_time(&self) -> LineAndTime {
        LineAndTime {
            line: self.number,
            time: self.time(),
        }
    }

    /// The span of this line alone.
    pub(super) fn span(&self, log: LogId) -> Span {
        Span {
            log,
            first: self.number,
            last: self.number,
        }
    }

    /// The rest of the text, if it starts with `tag`.
    pub(super) fn after(&self, tag: Tag) -> Option<&'a str> {
        let leading = Tag::leading(self.text.as_bytes())?;
        if leading.tag != tag {
            return None;
        }
        self.text.get(leading.length..)
    }
}

/// A line and its time: the last line read, or the start or end of a step.
#[derive(Clone, Copy)]
pub struct LineAndTime {
    pub line: u64,
    pub time: Option<Time>,
}

impl LineAndTime {
    pub(super) fn untimed(line: u64) -> Self {
        Self { line, time: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub runs: Vec<Run>,
    /// Groups and tables, ordered by first line. They do not overlap.
    pub folds: Vec<Fold>,
    /// Steps past the cap, which are not listed.
    pub unlisted_steps: u64,
}

impl Outline {
    /// The outline of a log that is all one job.
    pub(super) fn of_job(
        mut job: Job,
        log: LogId,
        end: LineAndTime,
        commit: Option<String>,
    ) -> Self {
        job.log = log;
        job.seconds = job.seconds.or(seconds_between(job.started, end.time));
        job.spans = vec![Span {
            log,
            first: 1,
            last: end.line,
        }];
        let run = Run {
            commit,
            started: job.started,
            jobs: vec![job],
            ..Run::default()
        };
        Self {
            runs: vec![run],
            ..Self::default()
        }
    }
}
