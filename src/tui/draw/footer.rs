//! The bottom line: the prompt, a question, a message, or the keys that apply.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;

use super::Canvas;
use crate::search::SearchScope;
use crate::text::width::{fit, wrap_words};
use crate::text::{count, sanitized};
use crate::tui::actions::Action;
use crate::tui::content::hints::{Hint, hints};
use crate::tui::content::results::Results;
use crate::tui::layout::parts::take_left;
use crate::tui::state::State;
use crate::tui::state::layers::{Prompt, PromptKind, Question};

const WIDEST_PATTERN: usize = 20;
const MOST_MESSAGE_ROWS: usize = 4;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    if let Some(prompt) = &state.prompt {
        draw_prompt(state, prompt, area, canvas);
    } else if let Some(question) = &state.question {
        draw_message(&question_text(state, question), area, canvas);
    } else if let Some(message) = &state.message {
        draw_message(message, area, canvas);
    } else {
        draw_hints(state, area, canvas);
    }
}

/// A message that does not fit covers the rows above too, so that the panes stay where they are.
fn draw_message(message: &str, area: Rect, canvas: &mut Canvas) {
    let most_rows = MOST_MESSAGE_ROWS.min(area.bottom().into()).max(1);
    let rows = wrap_words(
        &format!(" {}", sanitized(message)),
        area.width.into(),
        most_rows,
    );
    for (above, text) in (0..).zip(rows.into_iter().rev()) {
        let row = Rect {
            y: area.y.saturating_sub(above),
            ..area
        };
        canvas.put(Clear, row);
        canvas.put(Span::styled(text, canvas.theme.warning), row);
    }
}

fn question_text(state: &State, question: &Question) -> String {
    match question {
        Question::MarkToSet => "mark this line with which letter?".into(),
        Question::MarkToGoTo => {
            let key = state.settings.keymap.label(&[Action::ToMark]);
            let letters = state.places.marks.keys().map(char::to_string);
            let marks = match Vec::from_iter(letters).join(" ") {
                none if none.is_empty() => "no mark is set".to_owned(),
                letters => format!("go to which mark: {letters}"),
            };
            format!("{marks}; {key} goes back to before the last jump")
        }
        Question::Overwrite { path, .. } => {
            format!(
                "{} exists. y replaces it, and any other key keeps it",
                path.display()
            )
        }
    }
}

/// The text at the right of the prompt: the pattern's error, or the search's progress and the mode that Tab changes.
fn prompt_status(state: &State, prompt: &Prompt, columns: usize) -> Line<'static> {
    let theme = &state.settings.theme;
    let mut status = Line::default();
    if let Some(error) = &prompt.error {
        let text = format!(" unfinished: {} ", fit(error, columns / 2));
        status.push_span(Span::styled(text, theme.warning));
        return status;
    }
    if prompt.kind == PromptKind::Search
        && let Some(progress) = search_progress(state)
    {
        status.push_span(format!(" {progress} "));
    }
    let switch = match prompt.kind {
        PromptKind::Search if state.has_several_jobs() => format!(" in {} ", state.scope().word()),
        PromptKind::Filter if prompt.is_inverted => " lines that do not match ".into(),
        PromptKind::Filter => " lines that match ".into(),
        PromptKind::Highlight if prompt.text().is_empty() => {
            return Line::styled(
                match (&state.search.active, &state.highlights[..]) {
                    (Some(_), _) => " Enter takes the search's pattern ",
                    (None, [_, ..]) => " Enter removes them all ",
                    (None, []) => "",
                },
                theme.faint,
            );
        }
        PromptKind::FileName | PromptKind::Command => {
            return Line::styled(
                match state.selection_anchor {
                    Some(_) => " the selection ",
                    None => " all lines of the view ",
                },
                theme.faint,
            );
        }
        _ => return status,
    };
    status.push_span(Span::styled(switch, theme.strong));
    status.push_span(Span::styled("Tab ", theme.key));
    status
}

fn draw_prompt(state: &State, prompt: &Prompt, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let right = prompt_status(state, prompt, area.width.into());
    let sign = match prompt.kind {
        PromptKind::Search => "/",
        PromptKind::Filter => "&",
        PromptKind::TestName => "test: ",
        PromptKind::FailureText => "failures with: ",
        PromptKind::Line => ":",
        PromptKind::Highlight => "highlight: ",
        PromptKind::FileName => "save to: ",
        PromptKind::Command => "| ",
    };
    let before_right = take_left(area, area.width.saturating_sub(right.width() as u16)).taken;
    let typed = take_left(before_right, sign.len() as u16).rest;
    canvas.both_ends(Line::styled(sign, theme.key), right, area);
    if typed.width > 1 {
        canvas.put(&prompt.input, typed);
    }
}

fn search_progress(state: &State) -> Option<String> {
    let matches = match Results::new(state)?.matches() {
        0 if state.prompt.is_none() && state.scope() != SearchScope::All => {
            format!("no matches in {}", state.scope().word())
        }
        0 => "no matches".into(),
        matches => count(matches, "match"),
    };
    let matches = match state.filter {
        Some(_) => format!("{matches} shown"),
        None => matches,
    };
    let progress = state.search.active.as_ref()?.progress?;
    if progress.is_done() {
        return Some(matches);
    }
    Some(format!("{matches} so far, {}%", progress.percent()))
}

fn draw_hints(state: &State, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let mut right = Line::default();
    if let Some(active) = &state.search.active
        && let Some(progress) = search_progress(state)
    {
        let pattern = fit(&active.text, WIDEST_PATTERN);
        right.push_span(format!(" /{pattern}: {progress} "));
    }
    let hint_line = |hint: Hint| {
        let keys = Span::styled(format!(" {}", hint.keys), theme.key);
        let word = Span::styled(format!(" {} ", hint.word), theme.faint);
        Line::from(vec![keys, word])
    };
    let quit = hint_line(Hint {
        keys: state.settings.keymap.label(&[Action::Quit]),
        word: Action::Quit.hint(),
    });
    let room = usize::from(area.width).saturating_sub(right.width() + quit.width());
    let mut left = Line::default();
    for hint in hints(state).into_iter().map(hint_line) {
        if left.width() + hint.width() <= room {
            left.extend(hint.spans);
        }
    }
    left.extend(quit.spans);
    canvas.both_ends(left, right, area);
}
