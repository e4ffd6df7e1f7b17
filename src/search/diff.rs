//! Finds the lines of a job that another run of it lacks. Lines are compared as a set, so their order does not matter.

use std::hash::BuildHasher;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::LineFilter;
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines};
use crate::diagnose::{Baseline, diagnose, volatile};
use crate::engine::{Log, Report, stop_if};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Finding, Role, Span};

/// One of the two jobs that are compared.
#[derive(Clone, Copy)]
pub struct DiffSide<'a> {
    pub report: &'a Report,
    pub cell: Cell,
}

impl<'a> DiffSide<'a> {
    pub fn job(self) -> &'a DiagnosedJob {
        self.report.runs.at(self.cell)
    }
}

/// Selects the lines that are new in the later job.
pub struct NewLineFilter {
    /// The fingerprints of the earlier job's lines.
    known: FxHashSet<u64>,
    exact_lines: ExactLines,
    /// New findings, which are shown whole.
    whole: Vec<ByteRange>,
    /// Lines that were painted over, which are left out. They are sorted within each log.
    redrawn: Vec<ByteRange>,
}

impl NewLineFilter {
    /// Reads all of `before`, unless `cancelled`.
    pub fn new(before: DiffSide, after: DiffSide, cancelled: &dyn Fn() -> bool) -> Self {
        let mut known = FxHashSet::default();
        let exact_lines = ExactLines::new(before.job().spans.iter().map(Span::lines).sum());
        for &span in &before.job().spans {
            let log = &before.report.logs[span.log];
            let take = |_, hashes: Vec<u64>| {
                known.extend(hashes);
                stop_if(cancelled())
            };
            log.scan(span, |block| fingerprints(log, block, &exact_lines), take);
        }

        let findings = new_findings(before, after);
        let extents = findings.iter().flat_map(Finding::extents);
        let whole = extents
            .map(|extent| ByteRange::of(after.report, extent))
            .collect();
        Self {
            known,
            exact_lines,
            whole,
            redrawn: redrawn_stretches(after),
        }
    }

    fn is_new(&self, log: &Log, text: &str, masked: &mut Vec<u8>) -> bool {
        if self.exact_lines.contains(text) {
            return false;
        }
        fingerprint(log, text, masked).is_some_and(|hash| !self.known.contains(&hash))
    }
}

impl LineFilter for NewLineFilter {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let is_in_block = |bytes: &&ByteRange| bytes.overlaps(log, block);
        let whole: Vec<&ByteRange> = self.whole.iter().filter(is_in_block).collect();
        let mut redrawn = self.redrawn.iter().filter(is_in_block).peekable();
        let mut masked = Vec::new();
        each_line(log, block, |index, offset, text| {
            while redrawn.next_if(|bytes| bytes.range.end <= offset).is_some() {}
            let holds_line = |bytes: &&ByteRange| bytes.range.contains(&offset);
            if redrawn.peek().is_some_and(holds_line) {
                return;
            }
            let is_in_new_finding = whole.iter().any(holds_line);
            if is_in_new_finding || self.is_new(log, text, &mut masked) {
                keep(index, text);
            }
        });
    }
}

/// A range of bytes in one log.
struct ByteRange {
    buffer: Arc<Buffer>,
    range: Range<u64>,
}

impl ByteRange {
    /// Includes the line break after the span's last line.
    fn of(report: &Report, span: Span) -> Self {
        let mut lines = Lines::new(report.logs[span.log].buffer.clone());
        Self::of_lines(&mut lines, span.first..=span.last)
    }

    fn of_lines(lines: &mut Lines, wanted: RangeInclusive<u64>) -> Self {
        let buffer = lines.buffer().clone();
        let range = lines.range(*wanted.start()).start..lines.range(*wanted.end()).end + 1;
        Self { buffer, range }
    }

    fn overlaps(&self, log: &Log, block: &Block) -> bool {
        Arc::ptr_eq(&self.buffer, &log.buffer)
            && self.range.start < block.range.end
            && block.range.start < self.range.end
    }
}

fn redrawn_stretches(side: DiffSide) -> Vec<ByteRange> {
    let mut stretches = Vec::new();
    for spans in side.job().spans.chunk_by(|one, next| one.log == next.log) {
        let log = &side.report.logs[spans[0].log];
        let mut lines = Lines::new(log.buffer.clone());
        let runs = log.overwritten.runs();
        stretches.extend(runs.map(|run| ByteRange::of_lines(&mut lines, run)));
    }
    stretches
}

/// The errors and consequences that had a part in the failure of `after`, and that `before` does not have.
fn new_findings(before: DiffSide, after: DiffSide) -> Vec<Finding> {
    let mut findings = after.job().findings().to_vec();
    // A list that hit its limit may lack the errors that matter, so both logs are read again.
    if before.job().diagnosis.omitted > 0 || after.job().diagnosis.omitted > 0 {
        let rules = &after.report.logs[after.job().log].rules;
        let earlier_rules = &before.report.logs[before.job().log].rules;
        let baseline = Baseline::read(before.report.text_of(before.job()), earlier_rules);
        let again = diagnose(after.report.text_of(after.job()), rules, Some(&baseline));
        findings.extend(again.findings.into_iter().filter(|finding| !finding.guess));
        findings.retain(|finding| !baseline.has(finding.signature));
    }
    let listed = before.job().findings().iter();
    let old: FxHashSet<u64> = listed.map(|finding| finding.signature).collect();
    findings.retain(|finding| {
        finding.role != Role::Warning
            && !finding.is_incidental()
            && !old.contains(&finding.signature)
    });
    findings
}

/// Calls `visit` with the index, offset and visible text of each line.
pub(super) fn each_line(log: &Log, block: &Block, mut visit: impl FnMut(u32, u64, &str)) {
    let lines = block.bytes.strip_suffix(b"\n").unwrap_or(block.bytes);
    let ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
    let mut text = String::new();
    let mut start = 0;
    for (index, end) in (0..).zip(ends) {
        log.envelope.text(&lines[start..end], &mut text);
        visit(index, block.range.start + start as u64, &text);
        start = end + 1;
    }
}

/// The fingerprints of a block's lines, except those whose exact text is already in `exact_lines`.
fn fingerprints(log: &Log, block: &Block, exact_lines: &ExactLines) -> Vec<u64> {
    let mut hashes = Vec::new();
    let mut masked = Vec::new();
    each_line(log, block, |_, _, text| {
        if exact_lines.insert(text) {
            hashes.extend(fingerprint(log, text, &mut masked));
        }
    });
    hashes
}

/// The hash of a line without all that varies. `None` if no word is left.
pub(super) fn fingerprint(log: &Log, text: &str, masked: &mut Vec<u8>) -> Option<u64> {
    volatile::mask(log.wording().prefixes.line(text).after_prefixes(), masked);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    if !masked.iter().any(is_word) {
        return None;
    }
    Some(FxBuildHasher.hash_one(masked))
}

/// Hashes of the earlier job's exact lines, so that a repeated line needs no masking. A collision evicts a hash, which
/// only costs time.
struct ExactLines {
    hashes: Vec<AtomicU64>,
}

impl ExactLines {
    fn new(lines: u64) -> Self {
        const MOST_LINES: u64 = 1 << 20;
        let slots = (2 * lines.min(MOST_LINES)).next_power_of_two();
        let hashes = (0..slots).map(|_| AtomicU64::new(0)).collect();
        Self { hashes }
    }

    fn slot(&self, hash: u64) -> &AtomicU64 {
        &self.hashes[hash as usize & (self.hashes.len() - 1)]
    }

    /// Returns whether the line was absent.
    fn insert(&self, text: &str) -> bool {
        let hash = FxBuildHasher.hash_one(text);
        let is_new = self.slot(hash).load(Ordering::Relaxed) != hash;
        if is_new {
            self.slot(hash).store(hash, Ordering::Relaxed);
        }
        is_new
    }

    fn contains(&self, text: &str) -> bool {
        let hash = FxBuildHasher.hash_one(text);
        self.slot(hash).load(Ordering::Relaxed) == hash
    }
}
