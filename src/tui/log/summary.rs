//! The one row of a closed fold.

use ratatui::text::{Line, Span};

use super::folds::{Fold, Folds, Item, TELLING_BYTES};
use super::lens::Lens;
use super::reader::Reader;
use crate::diagnose::folds::{self, FoldClass, FoldedRun};
use crate::engine::Log;
use crate::text::count;
use crate::text::width::{fit, width};

const SIGN: &str = "▸ ";
const PASSED: &str = "✓ ";

pub fn row(lens: &Lens, reader: &Reader, folds: &Folds, item: Item, fold: Fold) -> Line<'static> {
    let mut length = String::new();
    let title = match fold {
        Fold::Listed { level, index } => {
            length = format!(" · {}", count(item.last - item.first + 1, "line"));
            lens.log.folds[level][index].summary.clone()
        }
        Fold::Run(class) => of_run(lens.log, reader, folds, item, class),
    };
    let room = lens
        .size
        .columns
        .saturating_sub(width(SIGN) + width(&length));
    let mut title = fit(&title, room);

    let theme = lens.theme;
    let mut spans = vec![Span::styled(SIGN, theme.place)];
    if title.starts_with(PASSED) {
        title.drain(..PASSED.len());
        spans.push(Span::styled(PASSED, theme.good));
    }
    spans.push(Span::styled(title, theme.fold));
    spans.push(Span::styled(length, theme.faint));
    Line::from(spans)
}

/// The title of a run of like lines.
fn of_run(log: &Log, reader: &Reader, folds: &Folds, item: Item, class: FoldClass) -> String {
    let lines_at_each_end = match class {
        FoldClass::Frame | FoldClass::Aside { .. } => 40,
        _ => 2,
    };
    // A command's subject is at its end.
    let most_bytes = match class {
        FoldClass::Command => usize::MAX,
        _ => 4 * TELLING_BYTES,
    };
    let mut run = FoldedRun {
        class,
        lines: item.last - item.first + 1,
        asides: 0,
        ends: Vec::new(),
    };
    for line in item.first..=item.last {
        if matches!(class, FoldClass::Aside { .. }) && folds.class(log, reader, line).starts_aside()
        {
            run.asides += 1;
        }
        if line - item.first < lines_at_each_end || item.last - line < lines_at_each_end {
            run.ends.push(start_of_line(log, reader, line, most_bytes));
        }
    }
    folds::summary(log.wording(), &run)
}

fn start_of_line(log: &Log, reader: &Reader, line: u64, most_bytes: usize) -> String {
    let mut text = String::new();
    reader.with_raw(line, |raw| {
        let start = &raw[..raw.len().min(most_bytes)];
        log.envelope.text(start, &mut text);
    });
    text
}
