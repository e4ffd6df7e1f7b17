//! The text of each overlay: help, notes on the input, a failure's attribution, and times.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::times;
use crate::history::Cell;
use crate::model::{Claim, Commit, DiagnosedJob, Failure};
use crate::render::{attribution, words};
use crate::text::width::wrap;
use crate::text::{count, sanitized};
use crate::tui::keymap::HelpLine;
use crate::tui::state::State;
use crate::tui::state::layers::{Attribution, OverlayKind, TimesOverlay};
use crate::tui::theme::{PLAIN, Theme};

const NARROWEST_HELP_COLUMN: usize = 39;
const WIDEST_HELP_COLUMN: usize = 47;
const MOST_HELP_COLUMNS: usize = 4;
const WIDEST_OVERLAY: usize = 110;
const KEYS_COLUMN: usize = 7;
const MOST_ROWS_PER_NOTE: usize = 4;
const MOST_PROBLEMS: usize = 1000;
const MOST_ROWS_PER_CLAIM: usize = 3;

pub struct OverlayContent {
    pub title: &'static str,
    pub columns: Vec<Vec<Line<'static>>>,
    pub column_width: usize,
    pub selected_row: Option<usize>,
}

impl OverlayContent {
    /// `room` is the available width.
    pub fn new(state: &State, kind: &OverlayKind, room: usize) -> Self {
        let capped = room.min(WIDEST_OVERLAY);
        match kind {
            OverlayKind::Help => help_content(state, room),
            OverlayKind::Notes => Self::one_column("Notes", notes_lines(state, room), room),
            OverlayKind::Attribution(shown) => {
                let lines = attribution_lines(state, shown, capped);
                Self::one_column("Is it mine?", lines, capped)
            }
            OverlayKind::Times(times) => times_content(state, times, capped),
        }
    }

    fn one_column(title: &'static str, lines: Vec<Line<'static>>, column_width: usize) -> Self {
        Self {
            title,
            columns: vec![lines],
            column_width,
            selected_row: None,
        }
    }

    pub fn height(&self) -> usize {
        self.columns.iter().map(Vec::len).max().unwrap_or(0)
    }
}

fn help_content(state: &State, room: usize) -> OverlayContent {
    let column_count = (room / NARROWEST_HELP_COLUMN).clamp(1, MOST_HELP_COLUMNS);
    OverlayContent {
        title: "Keys",
        columns: help_columns(state, column_count),
        column_width: (room / column_count).min(WIDEST_HELP_COLUMN),
        selected_row: None,
    }
}

fn times_content(state: &State, times: &TimesOverlay, room: usize) -> OverlayContent {
    let rows = times::rows(times);
    let selected_row = times::selected_row(&rows, times);
    let lines = times::lines(&rows, selected_row, room, &state.settings.theme);
    OverlayContent {
        selected_row,
        ..OverlayContent::one_column("Time", lines, room)
    }
}

/// Splits the groups of keys, in order, into columns that are as short as they can be.
fn help_columns(state: &State, column_count: usize) -> Vec<Vec<Line<'static>>> {
    let lines = state.settings.keymap.help();
    let columns_within = |height: usize| {
        let mut columns = vec![Vec::new()];
        for group in lines.chunk_by(|a, b| a.group == b.group) {
            let heading = Line::styled(format!(" {}", group[0].group), state.settings.theme.strong);
            let mut rows = vec![heading];
            rows.extend(group.iter().map(|line| help_line(state, line)));
            match columns.last_mut() {
                Some(column) if column.is_empty() || column.len() + rows.len() <= height => {
                    column.extend(rows)
                }
                _ => columns.push(rows),
            }
        }
        columns
    };
    let mut splits = (lines.len() / column_count..).map(columns_within);
    splits
        .find(|columns| columns.len() <= column_count)
        .unwrap_or_default()
}

fn help_line(state: &State, line: &HelpLine) -> Line<'static> {
    let mut keys = line.keys.join(" ");
    if keys.len() > KEYS_COLUMN {
        keys = keys.replace("Ctrl-", "^").replace(" Shift-Tab", "");
    }
    let keys = Span::styled(format!(" {keys:KEYS_COLUMN$} "), state.settings.theme.key);
    Line::from(vec![keys, Span::raw(line.help)])
}

fn notes_lines(state: &State, columns: usize) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let mut notes = Paragraphs::new(columns, MOST_ROWS_PER_NOTE);
    if let Some(log) = state.log() {
        let text = format!("{}, read as a {} log", log.source, log.provider);
        notes.add(&text, theme.strong);
    }
    if let Some(job) = state.job() {
        add_job_notes(job, theme, &mut notes);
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

fn add_job_notes(job: &DiagnosedJob, theme: &Theme, notes: &mut Paragraphs) {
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

fn attribution_lines(state: &State, shown: &Attribution, columns: usize) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let mut text = Paragraphs::new(columns, MOST_ROWS_PER_CLAIM);
    let mut failures = state.report().history.failures.iter();
    let Some(failure) = failures.find(|failure| failure.signature == shown.signature) else {
        text.add("This failure is gone.", theme.faint);
        return text.lines;
    };
    text.add(&failure.message, theme.strong);
    if let Some(known) = attribution::known(failure) {
        text.add(&format!("It is known: {known}"), theme.place);
    }
    text.add("", PLAIN);
    add_base(state, failure, &mut text);
    add_history(state, failure, shown.commits.as_deref(), &mut text);
    if !failure.suspects.is_empty() {
        text.add("", PLAIN);
        text.add("Shared by its jobs, beyond chance", theme.strong);
    }
    for suspect in &failure.suspects {
        text.add(&format!("  {}", attribution::suspect(suspect)), theme.place);
    }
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

/// `commits` is `None` until the worker has found them.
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

/// Collects paragraphs, wrapping each to the overlay's width.
struct Paragraphs {
    lines: Vec<Line<'static>>,
    columns: usize,
    most_rows_each: usize,
}

impl Paragraphs {
    fn new(columns: usize, most_rows_each: usize) -> Self {
        Self {
            lines: Vec::new(),
            columns,
            most_rows_each,
        }
    }

    fn add(&mut self, text: &str, style: Style) {
        let indented = format!(" {}", sanitized(text));
        for row in wrap(&indented, self.columns, self.most_rows_each) {
            self.lines.push(Line::styled(row, style));
        }
    }
}
