//! Whose a failure is: whether the base has it, where it began, and what else moved.

use ratatui::text::Line;

use super::paragraphs::Paragraphs;
use crate::history::Cell;
use crate::model::{Claim, Commit, Failure};
use crate::render::{attribution, words};
use crate::tui::state::State;
use crate::tui::state::layers::Whose;
use crate::tui::theme::PLAIN;

const MOST_ROWS_EACH: usize = 3;

pub fn lines(state: &State, shown: &Whose, columns: usize) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let mut text = Paragraphs::new(columns, MOST_ROWS_EACH);
    let mut failures = state.report().history.failures.iter();
    let Some(failure) = failures.find(|failure| failure.signature == shown.signature) else {
        text.add("This failure is gone.", theme.faint);
        return text.lines;
    };
    text.add(&failure.message, theme.strong);
    text.add("", PLAIN);
    add_base(state, failure, &mut text);
    add_history(state, failure, shown.commits.as_deref(), &mut text);
    if failure.seen.iter().any(|seen| Cell::of(seen) == state.cell) {
        add_versions(state, &mut text);
    }
    text.lines
}

fn add_base(state: &State, failure: &Failure, text: &mut Paragraphs) {
    let theme = &state.settings.theme;
    let Some(on_base) = attribution::on_base(state.report(), failure) else {
        let advice = "No base is loaded: --base or --against OTHER loads one.";
        return text.add(advice, theme.faint);
    };
    text.add(&format!("It is {on_base}."), theme.of_base(&failure.claims));
    add_evidence(state, failure, Claim::OnBase, text);
}

fn add_evidence(state: &State, failure: &Failure, claim: Claim, text: &mut Paragraphs) {
    let all = failure.claims.evidence.iter();
    for evidence in all.filter(|evidence| evidence.claim == claim) {
        let line = attribution::evidence_line(state.report(), evidence);
        text.add(&format!("  {line}"), state.settings.theme.faint);
    }
}

/// `commits` is `None` until they are known.
fn add_history(
    state: &State,
    failure: &Failure,
    commits: Option<&[Commit]>,
    text: &mut Paragraphs,
) {
    let theme = &state.settings.theme;
    let since = attribution::since(state.report(), failure);
    let (Some(history), Some(since)) = (words::history_of(failure), since) else {
        let advice = "No earlier run is loaded. If its CI has any, --history N loads them.";
        return text.add(advice, theme.faint);
    };
    text.add(&format!("It is {history}."), PLAIN);
    add_evidence(state, failure, Claim::History, text);
    text.add(&format!("Seen since {since}."), PLAIN);
    let Some(commits) = commits else {
        return text.add("  looking for the commits between…", theme.faint);
    };
    for commit in commits {
        text.add(
            &format!("  {}", attribution::commit_line(commit)),
            theme.place,
        );
    }
}

fn add_versions(state: &State, text: &mut Paragraphs) {
    let theme = &state.settings.theme;
    let report = state.report();
    let Some(changes) = &report.history.of_job(state.cell).changes else {
        return;
    };
    text.add("", PLAIN);
    let against = words::run_name(report, changes.against.run);
    let heading = format!("Versions that differ from {against}");
    text.add(&heading, theme.strong);
    for change in &changes.list {
        let style = if change.is_named {
            theme.warning
        } else {
            PLAIN
        };
        text.add(&format!("  {}", attribution::change_line(change)), style);
    }
}
