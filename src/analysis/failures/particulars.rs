//! What a signature leaves out, and what tells two errors with one signature apart: values and quoted source.

use crate::analysis::{Cell, Report};
use crate::buffer::Lines;
use crate::diagnose::volatile;
use crate::model::{Finding, Kind, Target};

/// How many of a diagnostic's lines are looked at for its quoted source.
const MOST_LINES: u64 = 12;

/// Whether each error with a signature in the job `own` has a match of its own in the job `other`.
pub fn are_all_in(
    report: &Report,
    own: Cell,
    other: Cell,
    signature: u64,
    target: Option<&Target>,
) -> bool {
    let mut unmatched = particulars_in(report, other, signature, target);
    // Past the limit of a job's findings, the signature is all that is known.
    if unmatched.is_empty() {
        return true;
    }
    for particulars in particulars_in(report, own, signature, target) {
        let agrees = |other: &Option<Vec<u8>>| {
            particulars.is_none() || other.is_none() || *other == particulars
        };
        let Some(position) = unmatched.iter().position(agrees) else {
            return false;
        };
        unmatched.swap_remove(position);
    }
    true
}

fn particulars_in(
    report: &Report,
    cell: Cell,
    signature: u64,
    target: Option<&Target>,
) -> Vec<Option<Vec<u8>>> {
    let findings = report.job(cell).into_iter().flat_map(|job| &job.findings);
    let is_wanted = |finding: &&Finding| {
        let is_of_target = finding.targets.is_empty()
            || target.is_none_or(|target| finding.targets.contains(target));
        finding.signature == signature && is_of_target
    };
    findings
        .filter(is_wanted)
        .map(|finding| particulars(report, finding, target))
        .collect()
}

/// `None` if the finding has none.
fn particulars(report: &Report, finding: &Finding, target: Option<&Target>) -> Option<Vec<u8>> {
    let text = if matches!(finding.kind, Kind::Compile | Kind::Lint) {
        quoted_source(report, finding)?
    } else if target.is_none() || finding.targets.first() == target {
        // A finding has only its first target's values.
        let values = finding.values.as_ref()?;
        let both = format!("{}\n{}", values.expected, values.actual);
        // Elsewhere a bare number varies. Here it is the point.
        if values.actual.parse::<f64>().is_ok() {
            return Some(both.into_bytes());
        }
        both
    } else {
        return None;
    };
    let mut masked = Vec::new();
    volatile::mask(&text, &mut masked);
    Some(masked)
}

/// What stands right of a gutter. The line's number is left out, since it moves.
fn quoted_source(report: &Report, finding: &Finding) -> Option<String> {
    let log = &report.logs[finding.extent.log];
    let mut lines = Lines::new(log.buffer.clone());
    let mut source = String::new();
    for line in finding.line + 1..=finding.extent.last.min(finding.line + MOST_LINES) {
        let mut text = String::new();
        log.envelope.text(lines.get(line), &mut text);
        if let Some((_, quoted)) = text.split_once(" | ") {
            source += quoted.trim();
        }
    }
    if source.is_empty() {
        None
    } else {
        Some(source)
    }
}
