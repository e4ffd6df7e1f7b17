//! Reads a job's lines and hits back.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::BlockScanner;
use super::hits::Hits;
use super::job_hits::JobHit;
use crate::buffer::{Buffer, LineStart, Lines};
use crate::line::{BlockText, Envelope, JobLines, LogText};
use crate::model::{Job, LogId, Span, Status};
use crate::rules::matcher::WindowReach;
use crate::rules::rule::Rule;
use crate::rules::set::Rules;
use crate::text::redraw::Overwritten;

/// The input of a diagnosis: a job's steps and verdict, and the logs that hold its lines.
#[derive(Clone, Copy)]
pub struct JobText<'a> {
    pub job: &'a Job,
    pub logs: &'a dyn ScannedLogs,
}

#[derive(Clone, Copy)]
pub struct ScannedLog<'a> {
    pub text: LogText<'a>,
    pub hits: &'a Hits,
}

/// The logs that jobs' lines are in.
pub trait ScannedLogs: Sync {
    fn scanned(&self, log: LogId) -> ScannedLog<'_>;
}

impl<'a> JobText<'a> {
    pub fn lines(self, rules: &'a Rules) -> JobLines<'a> {
        let text_of = move |log| self.logs.scanned(log).text;
        JobLines::new(text_of, &self.job.spans, &rules.wording().prefixes)
    }

    /// Runs `map` on the text of each block of `span`, in parallel. `reduce` gets the results in order, each with the
    /// number of its block's first line.
    pub fn scan_blocks<T: Send>(
        self,
        span: Span,
        map: impl Fn(&BlockText) -> T + Sync,
        mut reduce: impl FnMut(u64, T),
    ) {
        let log = self.logs.scanned(span.log).text;
        Lines::new(log.buffer.clone()).scan(
            span.first..=span.last,
            BlockText::default,
            |block_text, block| {
                block_text.fill(block.bytes, log.envelope);
                map(block_text)
            },
            |first_line, result| {
                reduce(first_line, result);
                ControlFlow::Continue(())
            },
        );
    }

    /// The span, with no end if it reaches the job's last line in its log. The result stays the same as the log grows.
    pub fn with_open_end(self, span: Span) -> Span {
        let is_open = span.last >= self.last_line_in(span.log);
        let last = if is_open { Span::FAR } else { span.last };
        Span { last, ..span }
    }

    pub fn last_line_in(self, log: LogId) -> u64 {
        let spans = &self.job.spans;
        let up_to_log = &spans[..spans.partition_point(|span| span.log <= log)];
        up_to_log.last().map_or(Span::FAR, |span| span.last)
    }

    /// Calls `visit` with each hit in `span` whose rule `is_wanted` and has no window, in order. Unlike `JobHits`,
    /// this includes the steps' headers.
    pub fn visit_scanned(
        self,
        rules: &Rules,
        span: Span,
        is_wanted: impl Fn(&Rule) -> bool,
        mut visit: impl FnMut(JobHit),
    ) {
        let log = span.log;
        let scanned = self.logs.scanned(log);
        let lines = span.first..=span.last;
        scanned
            .hits
            .in_lines(lines, &rules.unwindowed(is_wanted))
            .for_each(|hit| {
                let is_shown = scanned.text.overwritten.around(hit.line).is_none();
                if is_shown && self.job.holds(log, hit.line) {
                    visit(JobHit::new(log, hit, WindowReach::Far));
                }
            });
    }
}

/// A short text scanned as a log of its own, for rules' samples and for tests.
pub struct SampleLog {
    buffer: Arc<Buffer>,
    hits: Hits,
    envelope: Envelope,
    overwritten: Overwritten,
}

impl SampleLog {
    pub fn scan(text: &[u8], rules: &Rules) -> io::Result<Self> {
        let buffer = Arc::new(Buffer::spool());
        buffer.append(text)?;
        buffer.close();
        let envelope = Envelope::default();
        let mut hits = Hits::default();
        let progress = buffer.advance(
            LineStart::START,
            u64::MAX,
            || BlockScanner::new(rules),
            |scanner, block| scanner.hits(block.bytes, &envelope),
            |start, in_block| hits.add_block(start.line, in_block),
        );
        hits.set_end_line(progress.next.line);
        Ok(Self {
            buffer,
            hits,
            envelope,
            overwritten: Overwritten::default(),
        })
    }

    /// All of the log as one job with no steps.
    pub fn job(&self, status: Status) -> Job {
        let whole = Span {
            log: 0,
            first: 1,
            last: self.buffer.extent().lines(),
        };
        Job {
            status,
            spans: vec![whole],
            ..Job::default()
        }
    }
}

impl ScannedLogs for SampleLog {
    fn scanned(&self, _: LogId) -> ScannedLog<'_> {
        let text = LogText {
            buffer: &self.buffer,
            envelope: &self.envelope,
            overwritten: &self.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }
}
