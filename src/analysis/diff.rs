//! What is new in a job against another run of it. Lines are compared as a set, so order is no change.

use std::hash::BuildHasher;
use std::ops::{ControlFlow, Range};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::search::Sieve;
use super::{Log, Report};
use crate::buffer::blocks::{self, Block};
use crate::buffer::{Lines, Mark};
use crate::diagnose::{self, volatile};
use crate::model::{Job, Role, Span};

pub struct Novelty {
    known: FxHashSet<u64>,
    /// The bytes of new findings, which are shown whole. Each comes with the address of its buffer.
    whole: Vec<(usize, Range<u64>)>,
}

/// Calls `visit` with the index, offset, text and fingerprint of each line that has anything that stays.
fn fingerprints(log: &Log, block: &Block, mut visit: impl FnMut(u32, u64, &str, Option<u64>)) {
    let (mut text, mut masked) = (String::new(), Vec::new());
    block.lines_with(Some, |index, line| {
        log.envelope.text(&block.bytes[line.clone()], &mut text);
        volatile::mask(diagnose::spoken(&text), &mut masked);
        let has_words =
            masked.iter().any(u8::is_ascii_alphanumeric) || !text.is_ascii() && text.contains(char::is_alphabetic);
        visit(index, block.range.start + line.start as u64, &text, has_words.then(|| FxBuildHasher.hash_one(&masked)));
    });
}

/// Runs `map` on each block of a span's lines, and `reduce` on the results with the number of the block's first line.
pub fn scan_span<T: Send>(
    log: &Log,
    span: Span,
    map: impl Fn(&Block) -> T + Sync,
    mut reduce: impl FnMut(u64, T) -> ControlFlow<()>,
) {
    let (mut lines, next) = (Lines::new(log.buffer.clone()), log.buffer.extent().next);
    let mut start_of = |line: u64| if line < next.line { lines.range(line).start } else { next.offset };
    let (from, stop) = (Mark { line: span.first, offset: start_of(span.first) }, start_of(span.last + 1));
    blocks::scan(
        &log.buffer,
        from,
        stop,
        || (),
        |(), block| map(block),
        |range, result| reduce(range.start.line, result),
    );
}

fn address(log: &Log) -> usize {
    std::sync::Arc::as_ptr(&log.buffer).addr()
}

impl Novelty {
    /// Reads all of `before`, unless `cancelled`. Each job comes with its report.
    pub fn new(before: (&Report, &Job), after: (&Report, &Job), cancelled: &dyn Fn() -> bool) -> Self {
        let mut known = FxHashSet::default();
        for &span in &before.1.spans {
            let log = &before.0.logs[span.log];
            let hashes = |block: &Block| {
                let mut hashes = Vec::new();
                fingerprints(log, block, |_, _, _, hash| hashes.extend(hash));
                hashes
            };
            scan_span(log, span, hashes, |_, hashes| {
                known.extend(hashes);
                if cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }

        let old: FxHashSet<_> = before.1.findings.iter().map(|finding| finding.signature).collect();
        let new = after.1.findings.iter().filter(|finding| {
            finding.role != Role::Warning && !finding.is_incidental() && !old.contains(&finding.signature)
        });
        let bytes = |extent: Span| {
            let log = &after.0.logs[extent.log];
            let mut lines = Lines::new(log.buffer.clone());
            (address(log), lines.range(extent.first).start..lines.range(extent.last).end + 1)
        };
        let extents = new.flat_map(|finding| finding.repeats.iter().map(|(_, extent)| *extent).chain([finding.extent]));
        Self { known, whole: extents.map(bytes).collect() }
    }
}

impl Sieve for Novelty {
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let overlaps = |(own, range): &&(usize, Range<u64>)| {
            *own == address(log) && range.start < block.range.end && block.range.start < range.end
        };
        let whole: Vec<_> = self.whole.iter().filter(overlaps).map(|(_, range)| range).collect();
        fingerprints(log, block, |index, offset, text, hash| {
            if hash.is_some_and(|hash| !self.known.contains(&hash)) || whole.iter().any(|range| range.contains(&offset))
            {
                keep(index, text);
            }
        });
    }
}
