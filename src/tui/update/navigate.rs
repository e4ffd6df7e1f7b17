//! Moves the log view to a line or a job, on request or automatically.

use super::{filters, provisional};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, Finding, LogId, Role, Span, Status};
use crate::tui::actions::{Direction, Pane};
use crate::tui::layout::layout;
use crate::tui::log::{LogReader, View};
use crate::tui::state::filters::Filter;
use crate::tui::state::panes::{DetailState, FindingKey, own_frame};
use crate::tui::state::{AutomaticPosition, Placement, RequestedLine, State};

/// A line to put the cursor on. The view also shows as many of the lines up to `last` as fit.
#[derive(Clone, Copy)]
pub struct Destination {
    pub position: Position,
    pub last: u64,
}

impl Destination {
    pub fn line(position: Position) -> Self {
        Self {
            position,
            last: position.line,
        }
    }

    pub fn span(span: Span) -> Self {
        Self {
            position: Position::start_of(span),
            last: span.last,
        }
    }

    pub fn finding(finding: &Finding) -> Self {
        Self {
            position: Position::of_headline(finding),
            last: finding.extent.last,
        }
    }

    /// A line, with the rest of the finding that contains it, if any.
    pub fn marked(state: &State, position: Position) -> Self {
        let extent = state.report().logs[position.log].extent_at(position.line);
        let last = extent.map_or(position.line, |extent| extent.last);
        Self { position, last }
    }

    /// The line that best explains a job's status: an error, or else the end of the failed step or of the job.
    pub fn in_job(report: &Report, cell: Cell) -> Option<Self> {
        let job = report.runs.job(cell)?;
        let first = |role| job.findings().iter().find(|finding| finding.role == role);
        let finding = match job.status {
            Status::Failed => report
                .leading_error(cell)
                .or_else(|| first(Role::Consequence)),
            Status::Unknown | Status::Running => first(Role::Error),
            _ => None,
        };
        if let Some(finding) = finding {
            return Some(Self::finding(finding));
        }
        if !matches!(job.status, Status::Failed | Status::Cancelled) {
            return None;
        }
        let failed_step = job.failed_steps().find_map(|step| step.span);
        let ending = failed_step.or(job.spans.last().copied())?;
        Some(Self::line(Position::end_of(ending)))
    }
}

/// Ends automatic placement and any pending jump, because the user has moved.
pub fn set_manual(state: &mut State) {
    state.placement = Placement::Manual;
    state.search.pending = None;
}

/// Goes to a line that the user picked.
pub fn jump_to_line(state: &mut State, position: Position) {
    state.places.departure = state.cursor();
    set_manual(state);
    go(state, Destination::line(position));
}

pub fn open_log(state: &mut State, log: LogId) {
    if state.view.as_ref().is_some_and(|view| view.log == log) {
        return;
    }
    let opened = &state.analysis.report.logs[log];
    state.view = Some(View::new(log, opened));
    state.paused_at = opened.lines;
    state.selection_anchor = None;
    state.extend_searches();
}

pub fn go(state: &mut State, to: Destination) {
    put_cursor(state, to.position);
    state.move_view(|view, context| view.scroll_to_cursor(context, to.last));
    go_on_to_reason(state, to);
}

/// Like `go`, but does not scroll if the destination is already visible.
pub fn go_nearby(state: &mut State, to: Destination) {
    put_cursor(state, to.position);
    state.move_view(|view, context| {
        if !view.is_visible(context, to.last) {
            view.scroll_to_cursor(context, to.last);
        }
    });
    go_on_to_reason(state, to);
}

/// A headline may be a mere banner. If the line with the finding's reason is then below the pane, the cursor goes there.
fn go_on_to_reason(state: &mut State, from: Destination) {
    let finding = state
        .detail_finding()
        .filter(|finding| finding.line == from.position.line);
    let Some(line) = finding.and_then(|finding| line_of_reason(state, finding)) else {
        return;
    };
    let is_below_pane = state.read_view(|view, context| view.is_below_pane(context, line));
    if line <= from.last && is_below_pane == Some(true) && state.filter.is_none() {
        go(
            state,
            Destination::line(Position {
                line,
                ..from.position
            }),
        );
    }
}

/// The first line from a finding's headline on that has the start of its reason.
pub fn line_of_reason(state: &State, finding: &Finding) -> Option<u64> {
    const SOUGHT_CHARACTERS: usize = 24;
    const MOST_LINES: u64 = 2000;
    let reason = finding.reason.as_ref()?;
    let start: String = reason.chars().take(SOUGHT_CHARACTERS).collect();
    let log = &state.report().logs[finding.extent.log];
    let reader = LogReader::new(log);
    let mut lines = finding.line..=finding.extent.last.min(finding.line + MOST_LINES);
    lines.find(|&line| reader.text(log, line).contains(&start))
}

/// The job, the folds and the pane's size depend on the cursor, so they are updated before the view scrolls.
fn put_cursor(state: &mut State, position: Position) {
    open_log(state, position.log);
    state.placement.leave_end();
    filters::uncover(state, position);
    set_cursor(state, position.line);
    state.move_view(View::reveal);
    select_job_of_cursor(state);
    fit_view(state);
}

pub fn set_cursor(state: &mut State, line: u64) {
    if let Some(view) = &mut state.view {
        view.cursor = line;
    }
}

pub fn select_job_of_cursor(state: &mut State) {
    state.job_has_no_lines = false;
    if let Some(here) = state.cursor()
        && state.job_holding(here.log, here.line).is_none()
        && let Some(cell) = state.report().runs.cell_at(here.log, here.line)
    {
        state.cell = cell;
    }
}

/// Updates the detail pane for the cursor, and then the size of the log's text.
pub fn fit_view(state: &mut State) {
    bring_detail_to_cursor(state);
    state.text_size = layout(state).log.text_size;
}

fn bring_detail_to_cursor(state: &mut State) {
    let here = state.cursor();
    let is_following = state.placement.is_at_end() && state.is_running();
    if is_following {
        state.detail = DetailState::default();
        return;
    }
    if state.detail.cursor == here && state.detail_finding().is_some() {
        return;
    }
    let report = state.analysis.report.clone();
    let (Some(under_cursor), Some(here)) = (state.finding_here(&report), here) else {
        state.detail = DetailState::default();
        return;
    };
    let finding = under_cursor.finding;
    if state.detail.finding != Some(FindingKey::new(finding)) {
        state.detail = DetailState::new(finding);
        state.panes.set_first_row(Pane::Detail, 0);
    }
    let detail = &mut state.detail;
    detail.cursor = Some(here);
    detail.selected = None;
    if here.line == finding.line {
        detail.frame = own_frame(finding);
    } else if let Some(frame) = finding
        .frames
        .iter()
        .position(|frame| frame.line == here.line)
    {
        detail.frame = frame;
    }
}

/// Selects a job, and goes to the line that best explains it.
pub fn select_job(state: &mut State, cell: Cell) {
    let report = state.analysis.report.clone();
    let Some(job) = report.runs.job(cell) else {
        return;
    };
    state.cell = cell;
    state.panes.matrix.step = None;
    state.placement.leave_end();
    if job.status == Status::Running && !job.spans.is_empty() {
        watch_end(state, job);
    } else if let Some(destination) = Destination::in_job(state.report(), cell) {
        go(state, destination);
    } else if let Some(span) = job.spans.first() {
        open_log(state, span.log);
        filters::discard(state, Filter::is_diff);
        state.move_view(|view, _| view.show_from(span.first));
    } else {
        open_log(state, job.log);
    }
    state.cell = cell;
    state.job_has_no_lines = job.spans.is_empty();
}

/// Keeps the view at the end of a running job.
fn watch_end(state: &mut State, job: &DiagnosedJob) {
    match job.spans.last() {
        Some(span) => {
            open_log(state, span.log);
            set_cursor(state, span.last.max(1));
        }
        None => open_log(state, job.log),
    }
    state.job_has_no_lines = job.spans.is_empty();
    state.placement.stick_to_end();
}

pub fn place_automatically(state: &mut State) {
    let report = state.analysis.report.clone();
    let Some(job) = report.runs.job(state.cell) else {
        return;
    };
    if state.placement.is_automatic() && provisional::show(state) {
        return;
    }
    if state.view.is_none() || (state.placement.is_automatic() && !report.complete) {
        open_log(state, job.log);
        fit_view(state);
    }
    if let Placement::Requested(named) = state.placement {
        return go_to_named_line(state, named);
    }
    if !state.placement.is_automatic() || !report.complete {
        return;
    }
    if job.status == Status::Running {
        return watch_end(state, job);
    }
    // A build that was watched to its end stays there, unless it failed.
    let is_on_screen = state.cursor().is_some_and(|here| here.log == job.log);
    if state.placement == Placement::Watching && is_on_screen && job.status != Status::Failed {
        return;
    }
    show_explanation(state, job);
}

/// Does nothing if neither the line nor the pane's size has changed since the last automatic placement.
fn show_explanation(state: &mut State, job: &DiagnosedJob) {
    let position = match Destination::in_job(state.report(), state.cell) {
        Some(destination) => destination.position,
        None => Position {
            log: job.log,
            line: 0,
        },
    };
    let placement_in = |size| Placement::Automatic(Some(AutomaticPosition { position, size }));
    if state.placement != placement_in(state.text_size) {
        select_job(state, state.cell);
        fit_view(state);
        state.placement = placement_in(state.text_size);
    }
}

fn go_to_named_line(state: &mut State, named: RequestedLine) {
    let report = state.analysis.report.clone();
    let sources = &state.analysis.sources;
    let mut entries = sources.entries.iter().take(report.logs.len());
    let Some(log) = entries.position(|entry| entry.input_index == named.input) else {
        return;
    };
    let is_final = report.complete && sources.running_sources == 0;
    if report.complete || report.logs[log].lines_now() >= named.line {
        let line = named.line;
        go(state, Destination::line(Position { log, line }));
    }
    if is_final {
        state.placement = Placement::Manual;
    }
}

pub fn stay_at_end(state: &mut State) {
    state.move_view(|view, context| view.go_to_edge(context, Direction::Forward));
    fit_view(state);
    // The last line may have opened or closed the detail pane, which resizes the log.
    state.move_view(|view, context| view.go_to_edge(context, Direction::Forward));
    state.paused_at = state.log().map_or(0, |log| log.lines_now());
}
