//! Stores all hits of one log. Past a few thousand they go to the spool, so memory stays flat and none is dropped.

use std::sync::Arc;

use crate::buffer::Buffer;
use crate::line::{Stream, StreamId};
use crate::rules::rule::RuleId;

/// How many hits are spooled at a time.
const CHUNK: usize = 4096;
const RECORD_BYTES: usize = 25;

/// A line, and the best rule that matches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    pub line: u64,
    pub part: u16,
    /// The rule matched the line with its learned envelope still on.
    pub is_wrapped: bool,
    pub stream: Stream,
    pub rule: RuleId,
    /// A hash of the line's text.
    pub key: u32,
}

impl Hit {
    /// Turns a line number in a block that starts on `first_line` into one in the log.
    pub(super) fn counted_from(self, first_line: u64) -> Self {
        let line = first_line + self.line;
        Self { line, ..self }
    }

    fn to_record(self) -> [u8; RECORD_BYTES] {
        let mut record = [0; RECORD_BYTES];
        record[..8].copy_from_slice(&self.line.to_le_bytes());
        record[8..10].copy_from_slice(&self.rule.to_le_bytes());
        record[10..14].copy_from_slice(&self.key.to_le_bytes());
        record[14..18].copy_from_slice(&self.stream.envelope.0.to_le_bytes());
        record[18..22].copy_from_slice(&self.stream.prefix.0.to_le_bytes());
        record[22..24].copy_from_slice(&self.part.to_le_bytes());
        record[24] = self.is_wrapped.into();
        record
    }

    fn from_record(record: &[u8; RECORD_BYTES]) -> Self {
        let stream = Stream {
            envelope: StreamId(u32::from_le_bytes(field(record, 14))),
            prefix: StreamId(u32::from_le_bytes(field(record, 18))),
        };
        Self {
            line: u64::from_le_bytes(field(record, 0)),
            rule: RuleId::from_le_bytes(field(record, 8)),
            key: u32::from_le_bytes(field(record, 10)),
            stream,
            part: u16::from_le_bytes(field(record, 22)),
            is_wrapped: record[24] != 0,
        }
    }
}

fn field<const N: usize>(record: &[u8; RECORD_BYTES], start: usize) -> [u8; N] {
    std::array::from_fn(|index| record[start + index])
}

/// A clone is a snapshot: it shares the spool, so only the original may be added to.
#[derive(Clone, Default)]
pub struct Hits {
    spool: Option<Arc<Buffer>>,
    /// The last line of each chunk in the spool.
    chunk_ends: Vec<u64>,
    /// The hits after the last spooled chunk.
    recent: Vec<Hit>,
}

impl Hits {
    /// Adds the hits of the next block, which starts on `first_line`.
    pub fn add_block(&mut self, first_line: u64, hits: Vec<Hit>) {
        for hit in hits {
            let hit = hit.counted_from(first_line);
            self.recent.push(hit);
            if self.recent.len() == CHUNK {
                self.spool_recent(hit.line);
            }
        }
    }

    /// If the spool cannot be written, these and all later hits stay in memory.
    fn spool_recent(&mut self, last_line: u64) {
        let records: Vec<_> = self.recent.iter().map(|hit| hit.to_record()).collect();
        let spool = self.spool.get_or_insert_with(|| Buffer::spool().into());
        if spool.append(records.as_flattened()).is_ok() {
            self.chunk_ends.push(last_line);
            self.recent.clear();
        }
    }

    /// Why some hits could not be read back, if so.
    pub fn read_error(&self) -> Option<&str> {
        self.spool.as_ref()?.read_error()
    }

    /// Calls `visit` with each hit from line `first` to line `last`, in order.
    pub fn visit(&self, first: u64, last: u64, mut visit: impl FnMut(Hit)) {
        let first_chunk = self.chunk_ends.partition_point(|&end| end < first);
        for chunk in first_chunk..self.chunk_ends.len() {
            let bytes = self.read_chunk(chunk);
            let (records, _) = bytes.as_chunks();
            let start = records.partition_point(|record| Hit::from_record(record).line < first);
            for hit in records[start..].iter().map(Hit::from_record) {
                if hit.line > last {
                    return;
                }
                visit(hit);
            }
        }
        let start = self.recent.partition_point(|hit| hit.line < first);
        for &hit in &self.recent[start..] {
            if hit.line > last {
                return;
            }
            visit(hit);
        }
    }

    fn read_chunk(&self, chunk: usize) -> Vec<u8> {
        const CHUNK_BYTES: usize = CHUNK * RECORD_BYTES;
        match &self.spool {
            Some(spool) => spool.read(chunk as u64 * CHUNK_BYTES as u64, CHUNK_BYTES),
            None => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_of_many_hits_is_read_back() {
        let hit_on = |line: u64| Hit {
            line,
            rule: line as RuleId,
            key: !(line as u32),
            part: (line % 7) as u16,
            is_wrapped: line.is_multiple_of(2),
            stream: Stream {
                envelope: StreamId(line as u32 + 1),
                prefix: StreamId(line as u32 + 2),
            },
        };
        let all: Vec<Hit> = (1..3 * CHUNK as u64)
            .map(|index| hit_on(3 * index))
            .collect();
        let mut hits = Hits::default();
        hits.add_block(0, all.clone());
        assert!(hits.recent.len() < CHUNK);

        let edge = 3 * CHUNK as u64;
        for (first, last) in [
            (1, u64::MAX),
            (edge, edge),
            (edge + 1, 2 * edge + 3),
            (7, 8),
        ] {
            let mut found = Vec::new();
            hits.visit(first, last, |hit| found.push(hit));
            let mut wanted = all.clone();
            wanted.retain(|hit| (first..=last).contains(&hit.line));
            assert_eq!(found, wanted);
        }
    }
}
