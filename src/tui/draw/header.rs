//! The top line, which sums up the run. On a narrow screen, the segments of lowest priority are dropped.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Canvas;
use crate::engine::Grouping;
use crate::model::{DiagnosedJob, Role, Run, Status};
use crate::render::waiting::whole_duration;
use crate::render::{StatusIcon, run_delta, words};
use crate::search::times::usual_seconds;
use crate::text::width::{clip_middle, fit, width};
use crate::text::{count, duration, sanitized};
use crate::tui::actions::{Action, Pane};
use crate::tui::layout::{Layout, has_content};
use crate::tui::state::{BuildState, ExplorerSettings, State};
use crate::tui::theme::PLAIN;

/// How many of the last lines are searched for a live build's progress.
const PROGRESS_LINES: u64 = 200;
const HISTORY_RUNS: usize = 10;
const SHORTEST_NAME: usize = 12;
/// The width limit for a commit, the base's name and a build's progress.
const WIDEST_FACT: usize = 20;
const WIDEST_READ_ERROR: usize = 33;

pub fn draw(state: &State, layout: &Layout, canvas: &mut Canvas) {
    let room = usize::from(layout.header.width);
    let run = state.report().runs.get(state.cell.run);
    let mut segments = Segments {
        settings: &state.settings,
        list: Vec::new(),
    };
    if let Some(run) = run {
        add_run(state, run, &mut segments);
        add_build(state, &mut segments);
        add_clock(state, run, &mut segments);
        add_counts(state, &mut segments);
        add_history(state, layout, &mut segments);
    }
    add_input(state, room, &mut segments);
    if !state.panes.focus.fills_screen() {
        add_hidden_panes(state, layout, &mut segments);
    }
    segments.add_key(Action::Help, "help", canvas.theme.faint, Priority::Required);

    let name = sanitized(run.map_or("whyred", |run| &run.name));
    // The name has a space on each side.
    let room = room.saturating_sub(2);
    let least_for_name = width(&name).min(SHORTEST_NAME);
    segments.shrink_to(room.saturating_sub(least_for_name));
    let name = clip_middle(&name, room.saturating_sub(segments.width()));
    let mut left = Line::from(Span::styled(format!(" {name}"), canvas.theme.strong));
    let mut right = Line::default();
    for segment in segments.list {
        match segment.alignment {
            Alignment::Left => left.extend(segment.spans),
            Alignment::Right => right.extend(segment.spans),
        }
    }
    canvas.both_ends(left, right, layout.header);
}

fn add_run(state: &State, run: &Run<DiagnosedJob>, segments: &mut Segments) {
    let report = state.report();
    let own_runs = report.runs.own().len();
    if run.is_base() {
        segments.add_left("the base", PLAIN, Priority::Required);
    } else if own_runs > 1 {
        let position = words::run_among_all(report, state.cell.run);
        // What a running job has shown needs the room more.
        let priority = if state.is_running() {
            Priority::Medium
        } else {
            Priority::Required
        };
        segments.add_left(&position, PLAIN, priority);
    }
    if let Some(commit) = words::short_commit(run) {
        let commit = fit(&commit, WIDEST_FACT);
        segments.add_left(&commit, state.settings.theme.faint, Priority::Medium);
    }
    if !report.complete {
        return;
    }
    add_verdict(state, run, segments);
    if !run.is_base() {
        add_other_runs(state, segments);
    }
}

fn add_verdict(state: &State, run: &Run<DiagnosedJob>, segments: &mut Segments) {
    let theme = &state.settings.theme;
    let is_red_now = state.report().runs.is_red_now(state.cell.run);
    for (status, jobs) in words::status_counts(run) {
        let icon = StatusIcon::of_status(status, is_red_now);
        let text = if run.jobs.len() > 1 {
            format!("{jobs} {}", status.word())
        } else if status == Status::Unknown {
            "no verdict".into()
        } else {
            format!("{} {}", icon.sign(), status.word())
        };
        let priority = if status == run.status() {
            Priority::Required
        } else {
            Priority::High
        };
        segments.add_left(&text, theme.of_icon(icon), priority);
    }
    if let Some(remark) = words::verdict_remark(run) {
        let icon = StatusIcon::of_run(state.report(), state.cell.run);
        segments.add_left(&remark, theme.of_icon(icon), Priority::Required);
    }
}

/// Adds the base's status, and the newest run's status if that run is not on screen and did not fail.
fn add_other_runs(state: &State, segments: &mut Segments) {
    let report = state.report();
    let theme = &state.settings.theme;
    if let Some(base) = report.runs.base_runs().checked_sub(1) {
        let icon = StatusIcon::of_run(report, base);
        let name = fit(report.runs.base_name().unwrap_or_default(), WIDEST_FACT);
        let text = format!("{name} {}", icon.sign());
        segments.add_left(&text, theme.of_icon(icon), Priority::High);
    }
    if state.cell.run + 1 < report.runs.len()
        && let Some(status @ (Status::Passed | Status::Unknown | Status::Cancelled)) =
            report.runs.last().map(Run::status)
    {
        let icon = StatusIcon::Status(status);
        let text = format!("newest run {}", icon.sign());
        segments.add_left(&text, theme.of_icon(icon), Priority::High);
    }
}

/// Adds the state of `whyred run`: the delta from the last run, and whether a rerun is under way or awaited.
fn add_build(state: &State, segments: &mut Segments) {
    let theme = &state.settings.theme;
    if let Some(partial) = state.job().and_then(words::partial) {
        segments.add_left(&partial, theme.warning, Priority::Required);
    }
    let Some(build) = state.build else {
        return;
    };
    if let Some(delta) = run_delta::since_last_run(state.report(), state.cell) {
        segments.add_left(&delta, theme.strong, Priority::Required);
    }
    // The analysis ends a little after the build.
    let is_analysed = state.report().complete && !state.is_running();
    if build == BuildState::Running && !state.is_running() {
        let icon = StatusIcon::Status(Status::Running);
        let text = format!("{} running again", icon.sign());
        segments.add_left(&text, theme.of_icon(icon), Priority::Required);
    } else if build == BuildState::Ended && state.settings.reruns_on_save && is_analysed {
        let mut priority = Priority::Medium;
        if let Some(ignored) = &state.analysis.sources.ignored_changes {
            priority = Priority::High;
            segments.add_left(&sanitized(ignored), theme.warning, priority);
        }
        segments.add_left("waiting for a save", theme.faint, priority);
    }
}

fn add_clock(state: &State, run: &Run<DiagnosedJob>, segments: &mut Segments) {
    let theme = &state.settings.theme;
    let Some(job) = state.job() else {
        return;
    };
    if let Some(watched_since) = state.watched.get(&job.log)
        && job.status == Status::Running
        && !state.job_has_no_lines
    {
        let mut time = whole_duration((state.now - watched_since).max(job.seconds.unwrap_or(0.0)));
        if let Some(usual) = usual_seconds(state.report(), state.cell) {
            time += &format!(" of ~{}", whole_duration(usual.ceil()));
        }
        segments.add_left(&time, theme.faint, Priority::High);
        if let Some(progress) = build_progress(state) {
            segments.add_left(&format!("[{progress}]"), theme.key, Priority::High);
        }
    } else if let Some(seconds) = job.seconds
        && run.jobs.len() == 1
    {
        segments.add_left(&duration(seconds), theme.faint, Priority::Low);
    }
}

/// Adds what a running job has shown so far.
fn add_counts(state: &State, segments: &mut Segments) {
    let theme = &state.settings.theme;
    let Some(job) = state.job().filter(|job| job.status == Status::Running) else {
        return;
    };
    let own_errors = job
        .findings()
        .iter()
        .filter(|finding| job.is_failed_by(finding) && !finding.is_of_tests());
    let errors =
        own_errors.map(|error| error.count).sum::<u64>() + job.diagnosis.unlisted.len() as u64;
    if errors > 0 {
        segments.add_left(&count(errors, "error"), theme.error, Priority::High);
    }
    if let Some(counts) = job
        .tests()
        .map(|tests| tests.counts)
        .filter(|counts| counts.ran() > 0)
    {
        let all = count(counts.ran(), "test");
        let (text, style) = match (counts.failed, counts.passed) {
            (0, _) => (format!("{all} ✓"), theme.good),
            (failed, None) => (format!("{} ✗", count(failed, "test")), theme.error),
            (failed, Some(_)) => (format!("{failed} of {all} ✗"), theme.error),
        };
        segments.add_left(&text, style, Priority::High);
    }
    let headlines = job.diagnosis.headlines.iter();
    let warnings = headlines
        .filter(|headline| headline.role == Role::Warning)
        .count();
    if warnings > 0 {
        segments.add_left(&count(warnings, "warning"), theme.warning, Priority::High);
    }
}

/// Adds a sign for each run near the one on screen, where a lone job's matrix is hidden.
fn add_history(state: &State, layout: &Layout, segments: &mut Segments) {
    let report = state.report();
    let is_covered = layout.shows(Pane::Matrix) || state.panes.focus.fills_screen();
    if report.runs.len() < 2 || report.runs.has_several_jobs() || is_covered {
        return;
    }
    let theme = &state.settings.theme;
    let end = (state.cell.run + HISTORY_RUNS / 2)
        .max(HISTORY_RUNS)
        .min(report.runs.len());
    let mut spans = vec![Span::raw("  ")];
    for run in end.saturating_sub(HISTORY_RUNS)..end {
        let icon = StatusIcon::of(report, report.runs.counterpart(state.cell, run));
        let emphasis = if run == state.cell.run {
            theme.selected
        } else {
            PLAIN
        };
        spans.push(Span::styled(
            icon.sign(),
            theme.of_icon(icon).patch(emphasis),
        ));
    }
    segments.list.push(Segment {
        spans,
        priority: if state.is_running() {
            Priority::Low
        } else {
            Priority::High
        },
        alignment: Alignment::Left,
    });
}

fn add_input(state: &State, room: usize, segments: &mut Segments) {
    let report = state.report();
    let theme = &state.settings.theme;
    match report.grouping {
        Some(Grouping::Runs) => segments.add_left("files as reruns", theme.faint, Priority::Low),
        Some(Grouping::Jobs) => segments.add_left("files as jobs", theme.faint, Priority::Low),
        None => {}
    }
    if let Some(progress) = state.analysis.progress {
        segments.add_right(&format!("scanning {}%", progress.percent()), theme.matched);
    } else if let Some(task) = &state.analysis.sources.current_task {
        segments.add_right(&fit(task, room / 3), theme.warning);
    }
    // The buffer's read error may be newer than the report.
    if let Some(read_error) = state.log().and_then(|log| log.buffer.read_error()) {
        segments.add_right(&fit(read_error, WIDEST_READ_ERROR), theme.error);
    }
    if !report.problems.is_empty() {
        let is_serious = report.problems.iter().any(|problem| problem.unreadable);
        let style = if is_serious {
            theme.warning
        } else {
            theme.faint
        };
        let text = count(report.problems.len(), "note");
        segments.add_key(Action::Notes, &text, style, Priority::Required);
    }
}

/// Adds a key hint for each hidden pane that has content. The count of jobs already stands for the matrix.
fn add_hidden_panes(state: &State, layout: &Layout, segments: &mut Segments) {
    let faint = state.settings.theme.faint;
    let is_hidden = |pane| !layout.shows(pane) && has_content(state, pane);
    if state.report().runs.is_long_history() && !state.report().history.failures.is_empty() {
        segments.add_key(
            Action::Toggle(Pane::Triage),
            "triage",
            PLAIN,
            Priority::Required,
        );
    } else if is_hidden(Pane::Failures) {
        let text = count(state.report().history.failures.len(), "failure");
        segments.add_key(
            Action::Toggle(Pane::Failures),
            &text,
            PLAIN,
            Priority::Required,
        );
    }
    let tests = state.panes.tests.rows.len();
    if is_hidden(Pane::Tests) && (state.report().runs.len() > 1 || tests > 1) {
        let text = count(tests, "test");
        segments.add_key(Action::Toggle(Pane::Tests), &text, faint, Priority::Medium);
    }
    if is_hidden(Pane::Detail) {
        let text = match state
            .detail_finding()
            .map_or(0, |finding| finding.frames.len())
        {
            0 | 1 => "detail".into(),
            frames => count(frames, "frame"),
        };
        segments.add_key(Action::Toggle(Pane::Detail), &text, faint, Priority::High);
    }
}

/// The latest progress count that ninja, make or cargo printed: "12/340" in "[12/340] Building".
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

/// Segments are dropped lowest priority first. A `Required` one is never dropped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Low,
    Medium,
    High,
    Required,
}

enum Alignment {
    Left,
    Right,
}

struct Segment {
    spans: Vec<Span<'static>>,
    priority: Priority,
    alignment: Alignment,
}

struct Segments<'a> {
    settings: &'a ExplorerSettings,
    list: Vec<Segment>,
}

impl Segments<'_> {
    fn add_left(&mut self, text: &str, style: Style, priority: Priority) {
        self.list.push(Segment {
            spans: vec![Span::styled(format!("  {text}"), style)],
            priority,
            alignment: Alignment::Left,
        });
    }

    fn add_right(&mut self, text: &str, style: Style) {
        self.list.push(Segment {
            spans: vec![Span::styled(format!(" {text} "), style)],
            priority: Priority::Required,
            alignment: Alignment::Right,
        });
    }

    /// A digit key goes in brackets, so that it is not read as part of a count: "[2] 3 failures".
    fn add_key(&mut self, action: Action, text: &str, style: Style, priority: Priority) {
        let mut key = self.settings.keymap.label(&[action]);
        if key.starts_with(|first: char| first.is_ascii_digit()) {
            key = format!("[{key}]");
        }
        let spans = vec![
            Span::styled(format!(" {key}"), self.settings.theme.key),
            Span::styled(format!(" {text} "), style),
        ];
        self.list.push(Segment {
            spans,
            priority,
            alignment: Alignment::Right,
        });
    }

    fn width(&self) -> usize {
        let spans = self.list.iter().flat_map(|segment| &segment.spans);
        spans.map(Span::width).sum()
    }

    /// Among segments of equal priority, the last is dropped first.
    fn shrink_to(&mut self, room: usize) {
        for priority in [Priority::Low, Priority::Medium, Priority::High] {
            while self.width() > room
                && let Some(position) = self
                    .list
                    .iter()
                    .rposition(|segment| segment.priority == priority)
            {
                self.list.remove(position);
            }
        }
    }
}
