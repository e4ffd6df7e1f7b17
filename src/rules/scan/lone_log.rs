//! A short text as a log of its own, for a rule's samples and for tests.

use std::io;
use std::sync::Arc;

use super::block::BlockScanner;
use super::hits::Hits;
use super::job_text::{Logs, ScannedLog};
use crate::buffer::{Buffer, Mark};
use crate::line::{Envelope, LogText};
use crate::model::{Job, LogId, Span, Status};
use crate::rules::set::Rules;
use crate::text::redraw::Overwritten;

pub struct LoneLog {
    buffer: Arc<Buffer>,
    hits: Hits,
    envelope: Envelope,
    overwritten: Overwritten,
}

impl LoneLog {
    pub fn scan(text: &[u8], rules: &Rules) -> io::Result<Self> {
        let buffer = Arc::new(Buffer::spool());
        buffer.append(text)?;
        buffer.close();
        let envelope = Envelope::default();
        let mut hits = Hits::default();
        buffer.advance(
            Mark::START,
            u64::MAX,
            || BlockScanner::new(rules),
            |scanner, block| scanner.hits(block.bytes, &envelope),
            |start, in_block| hits.add_block(start.line, in_block),
        );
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

impl Logs for LoneLog {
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
