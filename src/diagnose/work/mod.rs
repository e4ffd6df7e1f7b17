//! Reads from the `work`, `opening` and `closing` wording which targets a build worked on, and whether it is over.

mod closing;
mod pieces;
#[cfg(test)]
mod tests;
mod tracker;

use crate::buffer::Lines;
use crate::line::LogText;
use crate::model::{Span, Work};
use crate::rules::{JobText, PhraseRole, Rules, has_match};
use tracker::{WorkLine, WorkTracker};

pub use closing::has_closed;

/// Targets that have not ended are sought in this many of a job's last bytes.
const TAIL_BYTES: u64 = 8 << 20;

/// Calls `visit` with each target and test that the wording tells of.
pub fn read_work(text: JobText, rules: &Rules, visit: impl FnMut(Work)) {
    read_in(text, rules, &text.job.spans, visit)
}

/// The targets that began and have not ended. The last may be an estimate: all that is known is that it began last.
pub fn unended_targets(text: JobText, rules: &Rules) -> Vec<Work> {
    let Some(last) = text.job.log_spans().next_back() else {
        return Vec::new();
    };
    let tail = tail_of(text.logs.scanned(last.log).text, last);
    let mut unended = Vec::new();
    read_in(text, rules, &[tail], |work| {
        unended.extend(work.ended.is_none().then_some(work))
    });
    unended.sort_by_key(|work| work.is_estimate);
    unended
}

fn read_in(text: JobText, rules: &Rules, spans: &[Span], mut visit: impl FnMut(Work)) {
    let wording = rules.wording();
    let read = |content: &str| {
        let phrases = wording.likely(PhraseRole::Work, content);
        let mut allowed = phrases.filter(|phrase| !has_match(&phrase.unless, content));
        WorkLine::of(&allowed.find_map(|phrase| phrase.pattern.groups(content))?)
    };
    let mut tracker = WorkTracker::default();
    for &span in spans {
        let log = text.logs.scanned(span.log).text;
        pieces::scan(log, span, wording, read, |piece, line| {
            tracker.add(piece, line);
            tracker.settled.drain(..).for_each(&mut visit);
        });
    }
    tracker.into_open().for_each(visit);
}

/// The lines of `span` that end in its last `TAIL_BYTES`.
fn tail_of(log: LogText, span: Span) -> Span {
    let mut lines = Lines::new(log.buffer.clone());
    let end = lines.range(span.last).end;
    let first = lines
        .line_at(end.saturating_sub(TAIL_BYTES))
        .max(span.first);
    Span { first, ..span }
}
