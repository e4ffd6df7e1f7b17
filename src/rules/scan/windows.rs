//! The lines that the vague rules see. They match too much to be worth trying far from where a build stopped.

use super::job_text::{JobText, Window};
use crate::line::Position;
use crate::model::Span;
use crate::rules::matcher::Sight;
use crate::rules::set::Rules;

/// The windows before each line of `steps` on which a tool stopped, and before the end of each step. In order.
pub fn windows_before_stops(text: JobText, rules: &Rules, steps: &[Span]) -> Vec<Window> {
    let sizes = rules.windows();
    let mut windows = Vec::new();
    for &step in steps {
        let mut first = step.first;
        let mut stop_at = |last: u64| {
            let stretch = Span {
                first,
                last,
                ..step
            };
            add_windows(&mut windows, stretch, &sizes);
            first = last + 1;
        };
        text.visit_scanned(step, |hit| {
            if rules.get(hit.rule).stops {
                stop_at(hit.at.line);
            }
        });
        stop_at(step.last);
    }
    windows.sort_by_key(|window| Position::start_of(window.span));
    windows
}

/// Lets every rule see all of a job.
pub fn windows_over_all(text: JobText) -> Vec<Window> {
    let whole = |&span: &Span| Window {
        span,
        sight: Sight::EVERY_RULE,
    };
    text.job.spans.iter().map(whole).collect()
}

/// Adds the windows of `sizes`, which are in ascending order, in a stretch that ends with a stop.
fn add_windows(windows: &mut Vec<Window>, stretch: Span, sizes: &[u64]) {
    for (index, &size) in sizes.iter().enumerate().rev() {
        let first = stretch.last.saturating_sub(size).max(stretch.first);
        // The lines nearer to the stop are in the next smaller window.
        let last = match sizes[..index].last() {
            Some(smaller) => stretch.last.saturating_sub(smaller + 1),
            None => stretch.last,
        };
        if first > last {
            continue;
        }
        let sight = Sight::Within(size);
        let span = Span {
            first,
            last,
            ..stretch
        };
        match windows.last_mut() {
            Some(before) if before.sight == sight && adjoins(before.span, span) => {
                before.span.last = last;
            }
            _ => windows.push(Window { span, sight }),
        }
    }
}

fn adjoins(before: Span, after: Span) -> bool {
    before.log == after.log && before.last + 1 == after.first
}
