//! Stores all hits of one log. Past a thousand they go to the spool, so memory stays flat and none is dropped.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::buffer::Buffer;
use crate::line::Stream;
use crate::rules::rule::RuleId;

/// How many hits are spooled at a time.
const CHUNK: usize = 1024;
/// The hits in memory are cut into smaller parts, so that a short log is read on all cores too.
const RECENT_PART: usize = 32;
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
    /// For a rule that makes findings: a hash of the line's text.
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
        record[14..22].copy_from_slice(&self.stream.to_bits().to_le_bytes());
        record[22..24].copy_from_slice(&self.part.to_le_bytes());
        record[24] = self.is_wrapped.into();
        record
    }

    #[inline]
    fn from_record(record: &[u8; RECORD_BYTES]) -> Self {
        let stream = Stream::from_bits(u64::from_le_bytes(field(record, 14)));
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

#[inline]
fn field<const N: usize>(record: &[u8; RECORD_BYTES], start: usize) -> [u8; N] {
    std::array::from_fn(|index| record[start + index])
}

/// A clone is a snapshot: it shares the spool, so only the original may be added to.
#[derive(Clone)]
pub struct Hits {
    scan_id: u64,
    /// The line after the last one that was scanned.
    end_line: u64,
    spool: Option<Arc<Buffer>>,
    chunks: Vec<SpooledChunk>,
    /// The hits after the last spooled chunk.
    recent: Vec<Hit>,
}

#[derive(Clone)]
struct SpooledChunk {
    first_line: u64,
    last_line: u64,
    /// The rules that have a hit in the chunk. A reader that wants none of them skips it.
    rules: Arc<[RuleId]>,
}

impl Default for Hits {
    fn default() -> Self {
        static SCANS: AtomicU64 = AtomicU64::new(0);
        Self {
            scan_id: SCANS.fetch_add(1, Ordering::Relaxed),
            end_line: 1,
            spool: None,
            chunks: Vec::new(),
            recent: Vec::new(),
        }
    }
}

impl Hits {
    /// Tells the scans of one log apart. A scan that starts again may read every line differently, and gets a new id.
    pub fn scan_id(&self) -> u64 {
        self.scan_id
    }

    /// The first line whose hits may still be added.
    pub fn end_line(&self) -> u64 {
        self.end_line
    }

    pub fn set_end_line(&mut self, line: u64) {
        self.end_line = line;
    }

    /// Lines that cut `lines` into parts, each of whose hits are few enough to hold.
    pub fn part_ends(&self, lines: Range<u64>) -> impl Iterator<Item = u64> {
        let before = self
            .chunks
            .partition_point(|chunk| chunk.last_line < lines.start);
        let spooled = self.chunks[before..].iter().map(|chunk| chunk.last_line);
        let recent = self
            .recent
            .iter()
            .skip(RECENT_PART)
            .step_by(RECENT_PART)
            .map(|hit| hit.line);
        let ends = spooled
            .chain(recent)
            .skip_while(move |&end| end < lines.start);
        ends.take_while(move |&end| end < lines.end)
    }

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

    /// Frees the room that was kept for more hits.
    pub fn shrink_to_fit(&mut self) {
        self.recent.shrink_to_fit();
    }

    /// If the spool cannot be written, these and all later hits stay in memory.
    fn spool_recent(&mut self, last_line: u64) {
        let records: Vec<_> = self.recent.iter().map(|hit| hit.to_record()).collect();
        let spool = self.spool.get_or_insert_with(|| Buffer::spool().into());
        if spool.append(records.as_flattened()).is_ok() {
            let rules = rules_of(&self.recent);
            let first_line = self.recent[0].line;
            self.chunks.push(SpooledChunk {
                first_line,
                last_line,
                rules,
            });
            self.recent.clear();
        }
    }

    /// Why some hits could not be read back, if so.
    pub fn read_error(&self) -> Option<&str> {
        self.spool.as_ref()?.read_error()
    }

    /// The hits in `lines` whose rule `is_wanted`, in order.
    pub fn in_lines(
        &self,
        lines: RangeInclusive<u64>,
        is_wanted: impl Fn(RuleId) -> bool + Copy,
    ) -> impl Iterator<Item = Hit> {
        let (first, last) = lines.into_inner();
        let start = self.chunks.partition_point(|chunk| chunk.last_line < first);
        let end = self
            .chunks
            .partition_point(|chunk| chunk.first_line <= last);
        let has_wanted =
            move |&chunk: &usize| self.chunks[chunk].rules.iter().copied().any(is_wanted);
        let spooled = (start..end)
            .filter(has_wanted)
            .flat_map(move |chunk| self.read_chunk(chunk, first));
        let earlier = self.recent.partition_point(|hit| hit.line < first);
        let hits = spooled.chain(self.recent[earlier..].iter().copied());
        hits.take_while(move |hit| hit.line <= last)
            .filter(move |hit| is_wanted(hit.rule))
    }

    /// The hits of a chunk from `first_line` on.
    fn read_chunk(&self, chunk: usize, first_line: u64) -> Vec<Hit> {
        const CHUNK_BYTES: usize = CHUNK * RECORD_BYTES;
        let Some(spool) = &self.spool else {
            return Vec::new();
        };
        let bytes = spool.read(chunk as u64 * CHUNK_BYTES as u64, CHUNK_BYTES);
        let (records, _) = bytes.as_chunks();
        let earlier = records.partition_point(|record| Hit::from_record(record).line < first_line);
        records[earlier..].iter().map(Hit::from_record).collect()
    }
}

/// The distinct rules of some hits.
fn rules_of(hits: &[Hit]) -> Arc<[RuleId]> {
    let highest = hits.iter().map(|hit| hit.rule).max().unwrap_or(0);
    let mut is_among = vec![false; usize::from(highest) + 1];
    for hit in hits {
        is_among[usize::from(hit.rule)] = true;
    }
    (0..=highest)
        .filter(|&rule| is_among[usize::from(rule)])
        .collect()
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
            stream: Stream::from_bits((line << 32) + line + 2),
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
            let found = Vec::from_iter(hits.in_lines(first..=last, |rule| rule < 5000));

            let mut wanted = all.clone();
            wanted.retain(|hit| (first..=last).contains(&hit.line) && hit.rule < 5000);
            assert_eq!(found, wanted);
        }
    }
}
