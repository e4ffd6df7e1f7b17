//! The top line, which sums up the run. On a narrow screen, the segments of lowest priority are dropped.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Canvas;
use crate::engine::Grouping;
use crate::model::{DiagnosedJob, Run, Status};
use crate::render::{StatusIcon, run_delta, words};
use crate::text::width::{clip_middle, fit, width};
use crate::text::{count, duration, sanitized};
use crate::tui::actions::{Action, Pane};
use crate::tui::layout::{Layout, has_content};
use crate::tui::state::{BuildState, Settings, State};
use crate::tui::theme::PLAIN;

/// How far back from the end a live build's progress is looked for.
const PROGRESS_LINES: u64 = 200;
const SHORTEST_NAME: usize = 12;
/// For a commit, the base's name and a build's progress.
const WIDEST_FACT: usize = 20;
const WIDEST_FAULT: usize = 33;

pub fn draw(state: &State, layout: &Layout, canvas: &mut Canvas) {
    let room = usize::from(layout.header.width);
    let run = state.report().runs.get(state.cell.run);
    let mut pieces = Pieces {
        settings: &state.settings,
        list: Vec::new(),
    };
    if let Some(run) = run {
        add_run(state, run, &mut pieces);
        add_build(state, &mut pieces);
        add_clock(state, run, &mut pieces);
    }
    add_input(state, room, &mut pieces);
    add_hidden_panes(state, layout, &mut pieces);
    pieces.add_key(Action::Help, "help", canvas.theme.faint, Worth::Vital);

    let name = sanitized(run.map_or("whyred", |run| &run.name));
    // The name has a space on each side.
    let room = room.saturating_sub(2);
    let least_for_name = width(&name).min(SHORTEST_NAME);
    pieces.shrink_to(room.saturating_sub(least_for_name));
    let name = clip_middle(&name, room.saturating_sub(pieces.width()));
    let mut left = Line::from(Span::styled(format!(" {name}"), canvas.theme.strong));
    let mut right = Line::default();
    for piece in pieces.list {
        match piece.end {
            End::Left => left.extend(piece.spans),
            End::Right => right.extend(piece.spans),
        }
    }
    canvas.both_ends(left, right, layout.header);
}

fn add_run(state: &State, run: &Run<DiagnosedJob>, pieces: &mut Pieces) {
    let report = state.report();
    let own_runs = report.runs.own().len();
    if run.is_base() {
        pieces.add_left("the base", PLAIN, Worth::Vital);
    } else if own_runs > 1 {
        let position = words::run_among_all(report, state.cell.run);
        pieces.add_left(&position, PLAIN, Worth::Vital);
    }
    if let Some(commit) = words::short_commit(run) {
        let commit = fit(&commit, WIDEST_FACT);
        pieces.add_left(&commit, state.settings.theme.faint, Worth::Useful);
    }
    if !report.complete {
        return;
    }
    add_verdict(state, run, pieces);
    if !run.is_base() {
        add_other_runs(state, pieces);
    }
}

fn add_verdict(state: &State, run: &Run<DiagnosedJob>, pieces: &mut Pieces) {
    let theme = &state.settings.theme;
    let is_red_now = state.report().runs.is_red_now(state.cell.run);
    for (status, jobs) in words::tally(run) {
        let look = StatusIcon::of_status(status, is_red_now);
        let text = if run.jobs.len() > 1 {
            format!("{jobs} {}", status.word())
        } else if status == Status::Unknown {
            "no verdict".into()
        } else {
            format!("{} {}", look.sign(), status.word())
        };
        let worth = if status == run.status() {
            Worth::Vital
        } else {
            Worth::Needed
        };
        pieces.add_left(&text, theme.of_look(look), worth);
    }
    if let Some(remark) = words::verdict_remark(run) {
        let look = StatusIcon::of_run(state.report(), state.cell.run);
        pieces.add_left(&remark, theme.of_look(look), Worth::Vital);
    }
}

/// How the base did, and how the newest run ended if it did not fail.
fn add_other_runs(state: &State, pieces: &mut Pieces) {
    let report = state.report();
    let theme = &state.settings.theme;
    if let Some(base) = report.runs.base_runs().checked_sub(1) {
        let look = StatusIcon::of_run(report, base);
        let name = fit(report.runs.base_name().unwrap_or_default(), WIDEST_FACT);
        let text = format!("{name} {}", look.sign());
        pieces.add_left(&text, theme.of_look(look), Worth::Needed);
    }
    if state.cell.run + 1 < report.runs.len()
        && let Some(status @ (Status::Passed | Status::Unknown | Status::Cancelled)) =
            report.runs.last().map(Run::status)
    {
        let look = StatusIcon::Status(status);
        let text = format!("newest run {}", look.sign());
        pieces.add_left(&text, theme.of_look(look), Worth::Needed);
    }
}

/// For `whyred run`: what changed, and what goes on behind the result on screen.
fn add_build(state: &State, pieces: &mut Pieces) {
    let theme = &state.settings.theme;
    if let Some(partial) = state.job().and_then(words::partial) {
        pieces.add_left(&partial, theme.warning, Worth::Vital);
    }
    let Some(build) = state.build else {
        return;
    };
    if let Some(turnover) = run_delta::since_last_run(state.report(), state.cell) {
        pieces.add_left(&turnover, theme.strong, Worth::Vital);
    }
    // The analysis ends a little after the build.
    let is_analysed = state.report().complete && !state.is_running();
    if build == BuildState::Running && !state.is_running() {
        let look = StatusIcon::Status(Status::Running);
        let text = format!("{} running again", look.sign());
        pieces.add_left(&text, theme.of_look(look), Worth::Vital);
    } else if build == BuildState::Ended && state.settings.reruns_on_save && is_analysed {
        let mut worth = Worth::Useful;
        if let Some(ignored) = &state.news.sources.ignored_changes {
            worth = Worth::Needed;
            pieces.add_left(&sanitized(ignored), theme.warning, worth);
        }
        pieces.add_left("waiting for a save", theme.faint, worth);
    }
}

fn add_clock(state: &State, run: &Run<DiagnosedJob>, pieces: &mut Pieces) {
    let theme = &state.settings.theme;
    let Some(job) = state.job() else {
        return;
    };
    if let Some(watched) = state.watched.get(&job.log)
        && job.status == Status::Running
        && !state.is_blank
    {
        let watched_seconds = watched.since.elapsed().as_secs_f64().floor();
        let seconds = watched_seconds.max(job.seconds.unwrap_or(0.0));
        pieces.add_left(&duration(seconds), theme.faint, Worth::Needed);
        if let Some(progress) = build_progress(state) {
            pieces.add_left(&format!("[{progress}]"), theme.key, Worth::Needed);
        }
    } else if let Some(seconds) = job.seconds
        && run.jobs.len() == 1
    {
        pieces.add_left(&duration(seconds), theme.faint, Worth::Slight);
    }
}

fn add_input(state: &State, room: usize, pieces: &mut Pieces) {
    let report = state.report();
    let theme = &state.settings.theme;
    match report.reading {
        Some(Grouping::Runs) => pieces.add_left("files as reruns", theme.faint, Worth::Slight),
        Some(Grouping::Jobs) => pieces.add_left("files as jobs", theme.faint, Worth::Slight),
        None => {}
    }
    if let Some(progress) = state.news.progress {
        pieces.add_right(&format!("scanning {}%", progress.percent()), theme.matched);
    } else if let Some(doing) = &state.news.sources.current_task {
        pieces.add_right(&fit(doing, room / 3), theme.warning);
    }
    // The buffer is asked, since its fault may be newer than the report.
    if let Some(fault) = state.log().and_then(|log| log.buffer.fault()) {
        pieces.add_right(&fit(fault, WIDEST_FAULT), theme.error);
    }
    if !report.problems.is_empty() {
        let is_grave = report.problems.iter().any(|problem| problem.unreadable);
        let style = if is_grave { theme.warning } else { theme.faint };
        let text = count(report.problems.len(), "note");
        pieces.add_key(Action::Notes, &text, style, Worth::Vital);
    }
}

/// The matrix needs no piece here, since the tally of jobs stands for it.
fn add_hidden_panes(state: &State, layout: &Layout, pieces: &mut Pieces) {
    let faint = state.settings.theme.faint;
    let is_hidden = |pane| !layout.shows(pane) && has_content(state, pane);
    if is_hidden(Pane::Failures) {
        let text = count(state.report().history.failures.len(), "failure");
        pieces.add_key(Action::Toggle(Pane::Failures), &text, PLAIN, Worth::Vital);
    }
    let tests = state.panes.tests.rows.len();
    if is_hidden(Pane::Tests) && (state.report().runs.len() > 1 || tests > 1) {
        let text = count(tests, "test");
        pieces.add_key(Action::Toggle(Pane::Tests), &text, faint, Worth::Useful);
    }
    if is_hidden(Pane::Detail) {
        let text = match state.detailed().map_or(0, |finding| finding.frames.len()) {
            0 | 1 => "detail".into(),
            frames => count(frames, "frame"),
        };
        pieces.add_key(Action::Toggle(Pane::Detail), &text, faint, Worth::Needed);
    }
}

/// The latest count that ninja, make or cargo printed.
fn build_progress(state: &State) -> Option<String> {
    let view = state.view.as_ref()?;
    let log = state.log()?;
    let wording = log.wording();
    let last = log.lines_now();
    let first = last.saturating_sub(PROGRESS_LINES) + 1;
    for line in (first..=last).rev() {
        let text = view.reader.latest_text(log, line);
        if let Some(reached) = wording.reached(wording.prefixes.content(&text)) {
            return Some(fit(&reached, WIDEST_FACT));
        }
    }
    None
}

/// The pieces of least worth give way first. A vital one never does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Slight,
    Useful,
    Needed,
    Vital,
}

enum End {
    Left,
    Right,
}

struct Piece {
    spans: Vec<Span<'static>>,
    worth: Worth,
    end: End,
}

struct Pieces<'a> {
    settings: &'a Settings,
    list: Vec<Piece>,
}

impl Pieces<'_> {
    fn add_left(&mut self, text: &str, style: Style, worth: Worth) {
        self.list.push(Piece {
            spans: vec![Span::styled(format!("  {text}"), style)],
            worth,
            end: End::Left,
        });
    }

    fn add_right(&mut self, text: &str, style: Style) {
        self.list.push(Piece {
            spans: vec![Span::styled(format!(" {text} "), style)],
            worth: Worth::Vital,
            end: End::Right,
        });
    }

    /// In brackets, a key that is a digit is not taken for part of a count.
    fn add_key(&mut self, action: Action, text: &str, style: Style, worth: Worth) {
        let mut key = self.settings.keymap.label(&[action]);
        if key.starts_with(|first: char| first.is_ascii_digit()) {
            key = format!("[{key}]");
        }
        let spans = vec![
            Span::styled(format!(" {key}"), self.settings.theme.key),
            Span::styled(format!(" {text} "), style),
        ];
        self.list.push(Piece {
            spans,
            worth,
            end: End::Right,
        });
    }

    fn width(&self) -> usize {
        let spans = self.list.iter().flat_map(|piece| &piece.spans);
        spans.map(Span::width).sum()
    }

    /// Between pieces of equal worth, the later one gives way.
    fn shrink_to(&mut self, room: usize) {
        for worth in [Worth::Slight, Worth::Useful, Worth::Needed] {
            while self.width() > room
                && let Some(position) = self.list.iter().rposition(|piece| piece.worth == worth)
            {
                self.list.remove(position);
            }
        }
    }
}
