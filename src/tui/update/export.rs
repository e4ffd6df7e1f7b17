//! Chooses the lines that are saved to a file or piped to a command.

use std::path::PathBuf;

use super::Effect;
use crate::model::Span;
use crate::search::export::{Export, ExportForm};
use crate::tui::state::State;

pub fn save(state: &mut State, name: &str) -> Option<Effect> {
    let export = chosen_lines(state, name)?;
    let in_home = name.strip_prefix("~/").zip(std::env::home_dir());
    Some(Effect::Save {
        export,
        path: in_home.map_or(PathBuf::from(name), |(rest, home)| home.join(rest)),
        may_replace: false,
    })
}

pub fn pipe(state: &mut State, command: &str) -> Option<Effect> {
    let export = chosen_lines(state, command)?;
    let command = command.to_owned();
    Some(Effect::Pipe { export, command })
}

/// The selection, or else all that the view can scroll to. `None` if nothing was `typed`, or no line is shown.
fn chosen_lines(state: &mut State, typed: &str) -> Option<Export> {
    if typed.is_empty() {
        return None;
    }
    let (Some(here), Some(item), false) =
        (state.cursor(), state.cursor_item(), state.job_has_no_lines)
    else {
        state.notify("no line is shown");
        return None;
    };
    let log = state.log()?;
    let whole = [Span::all_of(here.log)];
    let mut spans = match &state.filter {
        Some(stack) => vec![state.filtered_span(stack, here.log, here.line)],
        None => {
            let spans = state.clipped_to(here.log, here.line).unwrap_or(&whole);
            spans
                .iter()
                .map(|&span| log.with_later_lines(span))
                .collect()
        }
    };
    for span in &mut spans {
        span.last = span.last.min(log.lines_now());
    }
    let selection = state
        .selection_anchor
        .map(|anchor| item.first.min(anchor)..=item.last.max(anchor));
    Some(Export {
        log: here.log,
        spans,
        selection,
        filter: state
            .filter
            .as_ref()
            .and_then(|stack| stack.search.line_filter()),
        context_lines: state.context_lines,
        form: if state.display.raw {
            ExportForm::Raw
        } else {
            ExportForm::Clean
        },
    })
}
