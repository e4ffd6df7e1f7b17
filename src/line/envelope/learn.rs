//! Finds the wrappings that are still around some lines of text.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rustc_hash::FxHashMap;

use super::fixed_prefix::FixedPrefix;
use super::record::Record;
use super::wrapping::Wrapping;
use super::{prefix, unescape};
use crate::text::padding;

/// The first line of the text that whyred makes of a JUnit file. The `<passed> ` that starts its lines is no envelope.
pub const REPORT_BANNER: &str = "<test report>";

/// With fewer records in a row, they may be data that a program printed, and not a log's envelope.
const FEWEST_RECORDS: usize = 5;
/// After a line is probed, up to this many lines that start alike are skipped, since the probe covered them.
const MOST_SKIPPED: usize = 8;
/// How many bytes at the start of a line can show a prefix.
const PREFIX_WITHIN: usize = 64;
/// Lines start alike if they agree in this many bytes, with all digits taken as equal.
const COMPARED_BYTES: usize = 8;
/// Of the lines that start alike, the first this many are always probed.
const ALWAYS_CHECKED: u32 = 4;

/// Learns the outermost wrapping of a whole log from its first lines.
pub fn learn_from_start(lines: &[&str]) -> Option<Wrapping> {
    let mut lines = lines.to_vec();
    lines.retain(|line| !line.is_empty());
    let first = lines.first().filter(|&&first| first != REPORT_BANNER)?;
    if unescape::starts_html(first) {
        return Some(Wrapping::Html);
    }
    if let Some(record) = record_of_most(&lines) {
        return Some(Wrapping::Record(record));
    }
    if lines.iter().all(|line| is_literal(line)) {
        return Some(Wrapping::BytesLiteral);
    }
    let prefix = prefix::of_whole_log(&lines).or_else(|| prefix::common_indentation(&lines))?;
    Some(Wrapping::Prefix(prefix))
}

fn record_of_most(lines: &[&str]) -> Option<Record> {
    let middle = lines[lines.len() / 2];
    if let Some(record) = Record::of_tool(middle) {
        return Some(record);
    }
    let record = Record::with_usual_field(middle).or_else(|| Record::with_wordiest_field(lines))?;
    let fitting = lines.iter().filter(|line| record.fits(line)).count();
    if 2 * fitting <= lines.len() {
        return None;
    }
    Some(record)
}

fn is_literal(line: &str) -> bool {
    unescape::bytes_literal(line.as_bytes()).is_some()
}

/// Learns the wrappings that only some stretches of `lines` have. An empty line stands for any number of blank lines.
pub fn learn_from_stretches(lines: &[&str]) -> Vec<Wrapping> {
    dispatch!(Level::new(), simd => probe_lines(simd, lines))
}

#[inline(always)]
fn probe_lines<S: Simd>(simd: S, lines: &[&str]) -> Vec<Wrapping> {
    let mut wrappings: Vec<Wrapping> = Vec::new();
    let mut probes = ProbeCounts::default();
    let mut index = 0;
    while let Some(&line) = lines.get(index) {
        let wrapping = if let Some(fixed) = FixedPrefix::shown_by(line.as_bytes()) {
            Some(Wrapping::FixedPrefix(fixed))
        } else if may_be_record_or_literal(line) {
            record_or_literal(&lines[index..], &wrappings)
        } else if let Some(width) = padding::width_shown_by(line.as_bytes()) {
            Some(Wrapping::Padding(width))
        } else if may_show_prefix(simd, line.as_bytes()) && probes.is_worth_checking(line) {
            prefix::of_stretch(lines, index).map(Wrapping::Prefix)
        } else {
            index += 1;
            continue;
        };
        if let Some(wrapping) = wrapping
            && !wrappings.contains(&wrapping)
        {
            wrappings.push(wrapping);
        }
        index += 1 + alike_after(&lines[index..]);
    }
    wrappings
}

/// Counts the lines that seem to have a prefix, by how they start.
#[derive(Default)]
struct ProbeCounts {
    counts: FxHashMap<[u8; COMPARED_BYTES], u32>,
}

impl ProbeCounts {
    /// Lines that start alike mostly give the same answer, so they are probed at doubling intervals.
    fn is_worth_checking(&mut self, line: &str) -> bool {
        let mut start = [0; COMPARED_BYTES];
        for (kept, byte) in start.iter_mut().zip(line.bytes()) {
            *kept = if byte.is_ascii_digit() { b'0' } else { byte };
        }
        let count = self.counts.entry(start).or_default();
        *count += 1;
        *count <= ALWAYS_CHECKED || count.is_power_of_two()
    }
}

/// How many of the next few lines start as the first one does.
fn alike_after(lines: &[&str]) -> usize {
    let start = lines[0].as_bytes().get(..2);
    let next = lines[1..].iter().take(MOST_SKIPPED);
    next.take_while(|line| line.as_bytes().get(..2) == start)
        .count()
}

#[inline]
fn may_be_record_or_literal(line: &str) -> bool {
    let starts = ["{\"", "b'", "b\"", "time=", "ts=", "level="];
    line.starts_with(['{', 'b', 't', 'l']) && starts.iter().any(|start| line.starts_with(start))
}

/// The record or bytes literal around the first of `lines`. A logger's record that is `known` is not checked again.
fn record_or_literal(lines: &[&str], known: &[Wrapping]) -> Option<Wrapping> {
    let line = lines[0];
    if is_literal(line) {
        let is_output = line.contains("\\n") || lines.get(1).is_some_and(|next| is_literal(next));
        if !is_output {
            return None;
        }
        return Some(Wrapping::BytesLiteral);
    }
    if let Some(record) = Record::of_tool(line) {
        return Some(Wrapping::Record(record));
    }
    let first_lines = lines.get(..FEWEST_RECORDS)?;
    let record = Record::with_usual_field(line)?;
    if known.contains(&Wrapping::Record(record.clone())) {
        return None;
    }
    if !first_lines.iter().all(|line| record.fits(line)) {
        return None;
    }
    Some(Wrapping::Record(record))
}

/// Whether a line has a clock near its start, or is blank or indented after a separator. This runs on nearly every line.
#[inline(always)]
fn may_show_prefix<S: Simd>(simd: S, line: &[u8]) -> bool {
    let mut padded = [b' '; PREFIX_WITHIN + 3];
    let start = line.first_chunk().unwrap_or_else(|| {
        padded[..line.len()].copy_from_slice(line);
        &padded
    });
    let bytes = u8x64::from_slice(simd, &start[..PREFIX_WITHIN]);
    let second = u8x64::from_slice(simd, &start[1..=PREFIX_WITHIN]);
    let third = u8x64::from_slice(simd, &start[2..PREFIX_WITHIN + 2]);
    let fourth = u8x64::from_slice(simd, &start[3..]);
    let colons = bytes.simd_eq(b':');
    let separators = colons | bytes.simd_eq(b'|') | bytes.simd_eq(b'>') | bytes.simd_eq(b']');
    let margins = second.simd_eq(b' ') & third.simd_eq(b' ');
    let clocks = colons & fourth.simd_eq(b':');
    ((separators & margins) | clocks).any_true()
}
