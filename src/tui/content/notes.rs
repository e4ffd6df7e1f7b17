//! The notes on the input: how it was read, why the cause was chosen, and what went wrong.

use ratatui::text::Line;

use super::paragraphs::Paragraphs;
use crate::model::DiagnosedJob;
use crate::text::count;
use crate::tui::state::State;
use crate::tui::theme::{PLAIN, Theme};

const MOST_ROWS_EACH: usize = 4;
const MOST_PROBLEMS: usize = 1000;

pub fn lines(state: &State, columns: usize) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let mut notes = Paragraphs::new(columns, MOST_ROWS_EACH);
    if let Some(log) = state.log() {
        let text = format!("{}, read as a {} log", log.source, log.provider);
        notes.add(&text, theme.strong);
    }
    if let Some(job) = state.job() {
        add_job(job, theme, &mut notes);
    }
    for problem in state.report().problems.iter().take(MOST_PROBLEMS) {
        notes.add(&problem.source, theme.place);
        let style = if problem.unreadable {
            theme.warning
        } else {
            theme.faint
        };
        notes.add(&format!("  {}", problem.message), style);
    }
    notes.lines
}

fn add_job(job: &DiagnosedJob, theme: &Theme, notes: &mut Paragraphs) {
    if let Some(text) = &job.note {
        notes.add(text, PLAIN);
    }
    if job.diagnosis.omitted > 0 {
        let omitted = count(job.diagnosis.omitted, "more finding");
        notes.add(&format!("{omitted} counted but not kept"), PLAIN);
    }
    let Some(cause) = job.cause() else {
        return;
    };
    let text = format!(
        "The cause, on line {}, matched the rule {}",
        cause.line, cause.rule
    );
    notes.add(&text, PLAIN);
    for reason in &cause.score.reasons {
        let text = format!("  {}  {}", reason.effect(), reason.text);
        notes.add(&text, theme.faint);
    }
}
