//! Chooses the text for the clipboard, and the location for the editor.

use super::Effect;
use crate::model::Span;
use crate::text::secrets::mask;
use crate::text::{count, sanitized};
use crate::tui::actions::{Direction, Pane};
use crate::tui::content::detail::selected_frame;
use crate::tui::log::{View, ViewContext, location_in};
use crate::tui::state::State;

/// The most bytes to copy. Terminals drop longer requests.
const MOST_COPIED: usize = 70_000;

#[derive(Default)]
struct Copied {
    text: String,
    lines: u64,
    is_cut: bool,
}

/// Copies the selection, or else the finding under the cursor, or else the cursor's line or fold.
pub fn copy(state: &mut State) -> Option<Effect> {
    let item = state.cursor_item()?;
    let mut span = Span {
        log: state.cursor()?.log,
        first: item.first,
        last: item.last,
    };
    let anchor = state.selection_anchor.take();
    if let Some(anchor) = anchor {
        span.first = span.first.min(anchor);
        span.last = span.last.max(anchor);
    } else if let Some(under_cursor) = state.finding_here(state.report()) {
        span = under_cursor.extent;
    }
    let is_selection = anchor.is_some();
    let copied = state.read_view(|view, context| read(view, context, span, is_selection))?;
    let mut what = count(copied.lines, "line");
    if copied.is_cut {
        what += ": a terminal takes no more";
    }
    Some(copy_masked(state, &copied.text, &what))
}

fn copy_masked(state: &mut State, text: &str, what: &str) -> Effect {
    let masked = mask(text);
    let remark = if masked == text {
        ""
    } else {
        ", with secrets masked"
    };
    state.notify(format!("copied {what}{remark}"));
    Effect::Copy(masked)
}

pub fn copy_command(state: &mut State) -> Option<Effect> {
    let Some(finding) = state.detail_finding().or(state.primary_finding()) else {
        state.notify(if state.report().complete {
            "there is no finding here"
        } else {
            "still scanning: the command is not known yet"
        });
        return None;
    };
    let Some(reproduce) = &finding.reproduce else {
        state.notify("the log does not show what command printed this");
        return None;
    };
    let command = reproduce.to_string();
    let lines: Vec<_> = command.lines().map(sanitized).collect();
    Some(copy_masked(state, &lines.join("\n"), "the command"))
}

pub fn copy_report(state: &mut State) -> Option<Effect> {
    if state.log().is_some_and(|log| log.is_only_cached()) {
        state.notify("still scanning");
        return None;
    }
    let Some(failure) = state.failure_here() else {
        state.notify("there is no failure here");
        return None;
    };
    Some(Effect::CopyReport {
        signature: failure.signature,
        cell: state.cell,
    })
}

/// A selection leaves out the lines that a filter hides. A finding is read whole.
fn read(view: &View, context: &ViewContext, span: Span, is_selection: bool) -> Copied {
    let first_from = |line: u64| {
        if is_selection {
            return context.nearest_shown(line, Direction::Forward);
        }
        Some(line)
    };
    let mut copied = Copied::default();
    let mut next = first_from(span.first);
    while let Some(line) = next
        && line <= span.last
    {
        let text = view.reader.text(context.log, line);
        if copied.lines > 0 && copied.text.len() + text.len() > MOST_COPIED {
            copied.is_cut = true;
            break;
        }
        copied.text.extend([text.trim_end(), "\n"]);
        copied.lines += 1;
        next = first_from(line + 1);
    }
    copied
}

pub fn edit(state: &mut State) -> Option<Effect> {
    let effect = edit_effect(state);
    if effect.is_none() {
        state.notify("this line names no source file");
    }
    effect
}

/// On a headline or a frame, opens the selected frame. On another line, prefers the location that the line names.
fn edit_effect(state: &State) -> Option<Effect> {
    let line = state.cursor()?.line;
    let named =
        state.read_view(|view, context| location_in(&view.reader.text(context.log, line)))?;
    if let Some(frame) = selected_frame(state) {
        let is_on_headline = state
            .detail_finding()
            .is_some_and(|finding| finding.line == line);
        let is_on_frame = frame.line == line || state.panes.focus == Pane::Detail;
        if named.is_none() || is_on_headline || is_on_frame {
            return Some(Effect::Edit {
                location: frame.location.clone(),
                function: frame.function.clone(),
            });
        }
    }
    let location = match named {
        Some(location) => location,
        None => {
            let finding = state.detail_finding().or(state.primary_finding())?;
            finding.location.clone()?
        }
    };
    Some(Effect::Edit {
        location,
        function: None,
    })
}
