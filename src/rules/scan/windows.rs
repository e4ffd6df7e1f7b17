//! Windows: the lines before each stop, in which the broad rules apply too.

use super::job_text::JobText;
use crate::line::Position;
use crate::model::Span;
use crate::rules::matcher::WindowReach;
use crate::rules::set::Rules;

/// A span of lines, and the windowed rules that apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanWindow {
    pub span: Span,
    pub window_reach: WindowReach,
}

/// The windows before each stop in `steps` and before the end of each step, sorted. Windowed rules match too much to be
/// worth heeding further from where a build stopped.
pub fn windows_before_stops(text: JobText, rules: &Rules, steps: &[Span]) -> Vec<ScanWindow> {
    let sizes = rules.windows();
    let mut windows = Vec::new();
    for &step in steps {
        let mut first = step.first;
        let mut stop_at = |last: u64| {
            let until_stop = Span {
                first,
                last,
                ..step
            };
            add_windows(&mut windows, until_stop, &sizes);
            first = last + 1;
        };
        text.visit_scanned(rules, step, |rule| rule.stops, |hit| stop_at(hit.at.line));
        stop_at(step.last);
    }
    windows.sort_by_key(|window| Position::start_of(window.span));
    windows
}

/// Windows in which every rule applies to the whole job.
pub fn windows_over_all(text: JobText) -> Vec<ScanWindow> {
    let whole = |&span: &Span| ScanWindow {
        span,
        window_reach: WindowReach::EVERY_RULE,
    };
    text.job.spans.iter().map(whole).collect()
}

/// Adds a window for each of `sizes`, which are ascending. The last line of `until_stop` is a stop.
fn add_windows(windows: &mut Vec<ScanWindow>, until_stop: Span, sizes: &[u64]) {
    for (index, &size) in sizes.iter().enumerate().rev() {
        let first = until_stop.last.saturating_sub(size).max(until_stop.first);
        // The lines nearer to the stop are in the next smaller window.
        let last = match sizes[..index].last() {
            Some(smaller) => until_stop.last.saturating_sub(smaller + 1),
            None => until_stop.last,
        };
        if first > last {
            continue;
        }
        let window_reach = WindowReach::Within(size);
        let span = Span {
            first,
            last,
            ..until_stop
        };
        match windows.last_mut() {
            Some(before) if before.window_reach == window_reach && adjoins(before.span, span) => {
                before.span.last = last;
            }
            _ => windows.push(ScanWindow { span, window_reach }),
        }
    }
}

fn adjoins(before: Span, after: Span) -> bool {
    before.log == after.log && before.last + 1 == after.first
}

/// Walks along sorted windows.
pub(super) struct WindowCursor<'a> {
    ahead: &'a [ScanWindow],
}

impl<'a> WindowCursor<'a> {
    pub fn new(windows: &'a [ScanWindow], start: Position) -> Self {
        let passed = windows.partition_point(|window| Position::end_of(window.span) < start);
        let ahead = &windows[passed..];
        Self { ahead }
    }

    /// Positions must be given in ascending order.
    #[inline]
    pub fn reach_at(&mut self, at: Position) -> WindowReach {
        while let [window, later @ ..] = self.ahead {
            if at.is_in(window.span) {
                return window.window_reach;
            }
            if at < Position::start_of(window.span) {
                break;
            }
            self.ahead = later;
        }
        WindowReach::Far
    }
}
