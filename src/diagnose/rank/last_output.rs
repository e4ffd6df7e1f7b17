//! The fallback for a tool that no rule knows: the last meaningful output before the failure.

use crate::diagnose::extract::{Extractor, unmatched_error};
use crate::diagnose::lines::{JobLines, LinePart, Position, Prefixes, Voice};
use crate::diagnose::rules::{Matcher, Meaning, Rules, Sight};
use crate::diagnose::scan::JobText;
use crate::model::{Finding, Role, Span};

/// How many lines with no meaning are passed over.
const MOST_SKIPPED: usize = 200;
const FEWEST_LETTERS: usize = 3;
/// A paragraph up to this long is one message.
const LONGEST_PARAGRAPH: u64 = 6;
/// How far above a line the warning that holds it may start.
const LONGEST_WARNING: u64 = 400;

pub struct LastOutput {
    pub finding: Finding,
    pub voice: Voice,
    /// It is part of a warning, so any error is a better guess.
    pub is_in_warning: bool,
}

/// Where a failing step's own output ends: at its first consequence since anything passed.
#[derive(Clone, Copy)]
pub struct OutputEnd {
    pub line: u64,
    pub voice: Voice,
}

/// The last output in `step`, above `end` if it has one. A step that ends on a progress line has none.
pub fn last_output(
    text: JobText,
    rules: &Rules,
    step: Span,
    end: Option<OutputEnd>,
) -> Option<LastOutput> {
    let wording = rules.wording();
    let prefixes = &wording.prefixes;
    let mut lines = text.lines();
    let mut matcher = Matcher::new(rules);
    let mut at = LinePart::start_of(end.map_or(step.last + 1, |end| end.line));
    let voice = match end {
        Some(end) => end.voice,
        None => lines.voice(step.log, LinePart::start_of(step.last), prefixes),
    };
    for _ in 0..MOST_SKIPPED {
        at = lines.above(step, at)?;
        if voice.is_apart_from(lines.voice(step.log, at, prefixes)) {
            continue;
        }
        let whole = lines.get(step.log, at).to_owned();
        let matches = matcher.all_matches(&whole, Sight::Far);
        let best = matches.first().map(|matched| rules.get(matched.rule));
        if best.is_some_and(|rule| rule.role == Meaning::Noise) {
            continue;
        }
        let content = prefixes.content(&whole);
        if wording.is_progress(content) {
            return None;
        }
        let letters = content.chars().filter(|next| next.is_alphabetic());
        let is_meaningless = wording.is_frame(content) || wording.is_cleanup(content);
        if is_meaningless || letters.count() < FEWEST_LETTERS {
            continue;
        }
        let extent = Span {
            log: step.log,
            first: paragraph_start(&mut lines, prefixes, step, at).unwrap_or(at.line),
            last: at.line,
        };
        let mut finding = unmatched_error(content, extent, rules.wording());
        finding.stream = lines.voice_name(step.log, at, prefixes);
        return Some(LastOutput {
            finding,
            voice: lines.voice(step.log, at, prefixes),
            is_in_warning: is_in_warning(text, rules, Position::end_of(extent)),
        });
    }
    None
}

/// The first line of the paragraph that ends on `last`, unless it is a long one.
fn paragraph_start(
    lines: &mut JobLines,
    prefixes: &Prefixes,
    step: Span,
    last: LinePart,
) -> Option<u64> {
    let voice = lines.voice(step.log, last, prefixes);
    let mut first = last;
    for _ in 0..LONGEST_PARAGRAPH {
        let Some(above) = lines.above(step, first) else {
            return Some(first.line);
        };
        let is_in_voice = !voice.is_apart_from(lines.voice(step.log, above, prefixes));
        if !is_in_voice || lines.get(step.log, above).trim().is_empty() {
            return Some(first.line);
        }
        first = above;
    }
    None
}

fn is_in_warning(text: JobText, rules: &Rules, at: Position) -> bool {
    let above = Span {
        log: at.log,
        first: at.line.saturating_sub(LONGEST_WARNING),
        last: at.line,
    };
    let mut nearest = None;
    text.visit_scanned(above, |hit| {
        if rules.get(hit.rule).role == Meaning::Warning {
            nearest = Some(hit);
        }
    });
    let Some(hit) = nearest else {
        return false;
    };
    let Some(candidate) = Extractor::new(text, rules).read(hit) else {
        return false;
    };
    candidate.finding.role == Role::Warning && at.is_in(candidate.finding.extent)
}
