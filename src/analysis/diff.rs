//! What is new in a job against another run of it. Lines are compared as a set, so order is no change.

use std::hash::BuildHasher;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::search::Sieve;
use super::{Log, Report};
use crate::buffer::blocks::{self, Block};
use crate::buffer::{Lines, Mark};
use crate::diagnose::{self, volatile};
use crate::model::{Job, Role, Span};

pub struct Novelty {
    known: FxHashSet<u64>,
    verbatim: Verbatim,
    /// The bytes of new findings, which are shown whole. Each comes with the address of its buffer.
    whole: Vec<(usize, Range<u64>)>,
}

/// Lines that were seen to the letter, and so need no masking. It forgets some, which only costs time.
struct Verbatim(Vec<AtomicU64>);

impl Verbatim {
    fn new(lines: u64) -> Self {
        Self(
            (0..(2 * lines.min(1 << 20)).next_power_of_two())
                .map(|_| AtomicU64::new(0))
                .collect(),
        )
    }

    fn slot(&self, text: &str) -> (&AtomicU64, u64) {
        let hash = FxBuildHasher.hash_one(text);
        (&self.0[hash as usize & (self.0.len() - 1)], hash)
    }

    /// Says whether the line is new here.
    fn insert(&self, text: &str) -> bool {
        let (slot, hash) = self.slot(text);
        let is_new = slot.load(Ordering::Relaxed) != hash;
        if is_new {
            slot.store(hash, Ordering::Relaxed);
        }
        is_new
    }

    fn contains(&self, text: &str) -> bool {
        let (slot, hash) = self.slot(text);
        slot.load(Ordering::Relaxed) == hash
    }
}

/// Calls `visit` with the index, offset and visible text of each line.
fn each_line(log: &Log, block: &Block, mut visit: impl FnMut(u32, u64, &str)) {
    let (mut text, mut start) = (String::new(), 0);
    let unterminated = (!block.bytes.ends_with(b"\n")).then_some(block.bytes.len());
    for (index, end) in (0..).zip(memchr::memchr_iter(b'\n', block.bytes).chain(unterminated)) {
        log.envelope.text(&block.bytes[start..end], &mut text);
        visit(index, block.range.start + start as u64, &text);
        start = end + 1;
    }
}

/// What is left of a line without all that varies, unless that is nothing.
fn fingerprint(text: &str, masked: &mut Vec<u8>) -> Option<u64> {
    volatile::mask(diagnose::spoken(text), masked);
    masked
        .iter()
        .any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        .then(|| FxBuildHasher.hash_one(masked))
}

/// Runs `map` on each block of a span's lines, and `reduce` on the results with the number of the block's first line.
pub fn scan_span<T: Send>(
    log: &Log,
    span: Span,
    map: impl Fn(&Block) -> T + Sync,
    mut reduce: impl FnMut(u64, T) -> ControlFlow<()>,
) {
    let (mut lines, next) = (Lines::new(log.buffer.clone()), log.buffer.extent().next);
    let mut start_of = |line: u64| {
        if line < next.line {
            lines.range(line).start
        } else {
            next.offset
        }
    };
    let (from, stop) = (
        Mark {
            line: span.first,
            offset: start_of(span.first),
        },
        start_of(span.last + 1),
    );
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
    pub fn new(
        before: (&Report, &Job),
        after: (&Report, &Job),
        cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let (mut known, verbatim) = (
            FxHashSet::default(),
            Verbatim::new(before.1.spans.iter().map(Span::lines).sum()),
        );
        for &span in &before.1.spans {
            let log = &before.0.logs[span.log];
            let hashes = |block: &Block| {
                let (mut hashes, mut masked) = (Vec::new(), Vec::new());
                each_line(log, block, |_, _, text| {
                    hashes.extend(
                        verbatim
                            .insert(text)
                            .then(|| fingerprint(text, &mut masked))
                            .flatten(),
                    )
                });
                hashes
            };
            scan_span(log, span, hashes, |_, hashes| {
                known.extend(hashes);
                if cancelled() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
        }

        let old: FxHashSet<_> = before
            .1
            .findings
            .iter()
            .map(|finding| finding.signature)
            .collect();
        let new = after.1.findings.iter().filter(|finding| {
            finding.role != Role::Warning
                && !finding.is_incidental()
                && !old.contains(&finding.signature)
        });
        let bytes = |extent: Span| {
            let log = &after.0.logs[extent.log];
            let mut lines = Lines::new(log.buffer.clone());
            (
                address(log),
                lines.range(extent.first).start..lines.range(extent.last).end + 1,
            )
        };
        let extents = new.flat_map(|finding| {
            finding
                .repeats
                .iter()
                .map(|(_, extent)| *extent)
                .chain([finding.extent])
        });
        Self {
            known,
            verbatim,
            whole: extents.map(bytes).collect(),
        }
    }
}

impl Sieve for Novelty {
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let overlaps = |(own, range): &&(usize, Range<u64>)| {
            *own == address(log) && range.start < block.range.end && block.range.start < range.end
        };
        let whole: Vec<_> = self
            .whole
            .iter()
            .filter(overlaps)
            .map(|(_, range)| range)
            .collect();
        let mut masked = Vec::new();
        each_line(log, block, |index, offset, text| {
            let is_new = !self.verbatim.contains(text)
                && fingerprint(text, &mut masked).is_some_and(|hash| !self.known.contains(&hash));
            if is_new || whole.iter().any(|range| range.contains(&offset)) {
                keep(index, text);
            }
        });
    }
}
