//! The explorer's state, and queries on it. Only `update` changes the state.

pub mod filters;
pub mod layers;
pub mod panes;
pub mod places;
pub mod search;
pub mod views;

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Size;
use rustc_hash::FxHashSet;

use crate::engine::{Log, Report, Update};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, Failure, Finding, LogId, Role, Span, Status, Time, Work};
use crate::render::alerts::Alerts;
use crate::search::times::waiting::Waiting;
use crate::search::{SearchPattern, SearchScope};
use crate::source::LogActivity;
use crate::tui::colours::Capabilities;
use crate::tui::keymap::Keymap;
use crate::tui::log::{
    DisplayOptions, Highlight, ShownLines, TextSize, View, ViewContext, ViewItem,
};
use crate::tui::syntax::SnippetHighlighter;
use crate::tui::theme::Theme;
use crate::tui::waker::Waker;
use filters::{Filter, FilterStack};
use layers::{Overlay, OverlayKind, Prompt, Question};
use panes::{DetailState, FindingKey, Panes, Previews};
use places::Places;
use search::SearchState;
use views::{ComparedJobs, SideBySide};

pub struct ExplorerSettings {
    pub keymap: Keymap,
    pub theme: Theme,
    pub capabilities: Capabilities,
    /// The bell rings at a live build's first error, and at its end.
    pub bell: bool,
    /// The build is run again whenever a file is saved.
    pub reruns_on_save: bool,
}

pub struct State {
    pub settings: ExplorerSettings,
    theme_without_red: Theme,
    pub waker: Waker,
    pub screen: Size,

    /// The engine's latest report and progress.
    pub analysis: Update,
    pub build: Option<BuildState>,
    /// With reruns on save, the log of the newest run that has ended or has an error.
    pub latest_result: Option<LogId>,
    /// When each log's job was first seen running.
    pub watched: HashMap<LogId, Time>,
    /// The time of the latest tick.
    pub now: Time,
    pub alerts: Alerts,
    pub unfinished: Option<UnfinishedWork>,
    /// Set while the selected job is silent, or if it ended with something still out.
    pub waiting: Option<Waiting>,
    /// The deferred logs for which a fetch was requested.
    pub requested_logs: FxHashSet<LogId>,
    pub previews: Previews,
    snippets: SnippetHighlighter,

    /// The selected job.
    pub cell: Cell,
    /// The selected job has no lines, so the log pane shows a note instead.
    pub job_has_no_lines: bool,
    pub view: Option<View>,
    pub placement: Placement,
    pub text_size: TextSize,
    pub display: DisplayOptions,
    /// How many lines a live log had when it was last followed.
    pub paused_at: u64,
    /// The line where the selection started. The cursor is the other end.
    pub selection_anchor: Option<u64>,

    pub search: SearchState,
    pub filter: Option<FilterStack>,
    pub highlights: Vec<Highlight>,
    pub places: Places,
    /// How many lines a filter shows around each match.
    pub context_lines: u64,

    pub panes: Panes,
    pub detail: DetailState,
    /// The job that the user chose to compare others with.
    pub picked: Option<Cell>,
    pub side_by_side: Option<SideBySide>,
    pub prompt: Option<Prompt>,
    pub question: Option<Question>,
    pub overlay: Option<Overlay>,
    pub message: Option<String>,
}

impl State {
    pub fn new(settings: ExplorerSettings, line: Option<RequestedLine>, waker: Waker) -> Self {
        Self {
            theme_without_red: settings.theme.without_red(),
            settings,
            snippets: SnippetHighlighter::new(waker.clone()),
            waker,
            screen: Size::default(),
            analysis: Update::default(),
            build: None,
            latest_result: None,
            watched: HashMap::new(),
            now: 0.0,
            alerts: Alerts::default(),
            unfinished: None,
            waiting: None,
            requested_logs: FxHashSet::default(),
            previews: Previews::default(),
            cell: Cell::default(),
            job_has_no_lines: false,
            view: None,
            placement: match line {
                Some(line) => Placement::Requested(line),
                None => Placement::Automatic(None),
            },
            text_size: TextSize::SMALLEST,
            display: DisplayOptions::default(),
            paused_at: 0,
            selection_anchor: None,
            search: SearchState::default(),
            filter: None,
            highlights: Vec::new(),
            places: Places::default(),
            context_lines: 0,
            panes: Panes::default(),
            detail: DetailState::default(),
            picked: None,
            side_by_side: None,
            prompt: None,
            question: None,
            overlay: None,
            message: None,
        }
    }

    pub fn notify(&mut self, message: impl Into<String>) {
        self.message = Some(message.into());
    }

    pub fn report(&self) -> &Report {
        &self.analysis.report
    }

    pub fn job(&self) -> Option<&DiagnosedJob> {
        self.report().runs.job(self.cell)
    }

    /// The log on screen.
    pub fn log(&self) -> Option<&Log> {
        self.report().logs.get(self.view.as_ref()?.log)
    }

    /// Where the log's cursor is.
    pub fn cursor(&self) -> Option<Position> {
        let view = self.view.as_ref()?;
        Some(Position {
            log: view.log,
            line: view.cursor,
        })
    }

    pub fn has_several_jobs(&self) -> bool {
        self.report().runs.has_several_cells()
    }

    pub fn has_steps(&self) -> bool {
        self.job().is_some_and(|job| !job.steps.is_empty())
    }

    pub fn is_running(&self) -> bool {
        self.job().is_some_and(|job| job.status == Status::Running)
    }

    /// Whether more lines may come in the log on screen.
    pub fn is_live(&self) -> bool {
        self.log().is_some_and(|log| log.activity.is_live())
    }

    /// The selected job, if it contains this line. A line newer than the report counts as the report's last.
    pub fn job_holding(&self, log: LogId, line: u64) -> Option<&DiagnosedJob> {
        let line = line.min(self.report().logs[log].lines);
        self.job().filter(|job| job.holds(log, line))
    }

    pub fn open_overlay(&mut self, kind: OverlayKind) {
        self.overlay = Some(Overlay { kind, offset: 0 });
    }

    pub fn selected_failure(&self) -> Option<&Failure> {
        let selected = self.panes.failures.selected;
        self.report().history.failures.get(selected.failure)
    }

    /// The search's scope. By default a single file is searched whole, as in a pager, and otherwise the selected job.
    pub fn scope(&self) -> SearchScope {
        match self.search.scope {
            Some(chosen) => chosen,
            None if self.report().logs.len() == 1 => SearchScope::All,
            None => SearchScope::Job,
        }
    }

    /// Extends the search and the filter to new lines, new logs and a changed scope.
    pub fn extend_searches(&mut self) {
        let scope = self.scope();
        let on_screen = self.cursor().map(|here| here.log);
        // A diff is of one log's lines, so it ends when another log is shown.
        let diffed = self.filter.as_ref().and_then(FilterStack::diffed_span);
        if diffed.is_some_and(|span| Some(span.log) != on_screen) {
            let others = self.filters().iter().filter(|filter| !filter.is_diff());
            self.filter = FilterStack::new(others.cloned().collect(), &self.waker);
        }
        let filters = self.shared_filters();
        let report = &self.analysis.report;
        // A deferred log's envelope is not known, so its lines cannot be matched yet.
        let is_read = |&log: &LogId| report.logs[log].activity != LogActivity::Deferred;
        if let Some(active) = &mut self.search.active {
            active.set_filters(filters, &self.waker);
            active.set_scope(report, scope, self.cell);
            let mut logs = Vec::from_iter(on_screen);
            logs.extend(&active.scope.logs);
            logs.retain(is_read);
            active.search.cover(report, logs);
        }
        if let Some(filter) = &self.filter {
            filter
                .search
                .cover(report, Vec::from_iter(on_screen.filter(is_read)));
        }
    }

    /// The job's cause. For a running job that has none yet, its first error.
    pub fn primary_finding(&self) -> Option<&Finding> {
        let job = self.job()?;
        if job.status != Status::Running || job.cause().is_some() {
            return job.cause();
        }
        let errors = job
            .findings()
            .iter()
            .filter(|finding| job.is_failed_by(finding));
        errors.min_by_key(|finding| finding.line)
    }

    /// The two jobs that are side by side, once they have been compared.
    pub fn compared_jobs(&self) -> Option<&ComparedJobs> {
        self.side_by_side.as_ref()?.compared.as_ref()
    }

    /// The provisional cause, if it is the selected job's.
    pub fn provisional_cause(&self) -> Option<&Finding> {
        let cause = self.analysis.provisional_cause.as_deref()?;
        self.job()?
            .holds(cause.extent.log, cause.line)
            .then_some(cause)
    }

    /// The selected job's findings, and the findings that belong to no job.
    fn findings<'a>(&self, report: &'a Report) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let job = report.runs.job(self.cell);
        let of_job = job.into_iter().flat_map(|job| job.findings());
        of_job.chain(&report.unattributed)
    }

    /// The innermost marked finding that contains the cursor. The result borrows `report` instead of the state, so that
    /// the caller can change the state.
    pub fn finding_here<'a>(&self, report: &'a Report) -> Option<FindingHere<'a>> {
        if self.job_has_no_lines {
            return None;
        }
        let here = self.cursor()?;
        let log = self.log()?;
        let mut around = Vec::new();
        for finding in self.findings(report) {
            let is_marked = !finding.guess || log.mark_at(finding.line).is_some();
            for extent in finding.extents() {
                if is_marked && here.is_in(extent) {
                    around.push(FindingHere { finding, extent });
                }
            }
        }
        around.into_iter().min_by_key(|candidate| {
            let is_off_headline = candidate.finding.line != here.line;
            // A link error's later symbols are repeats inside the finding's own extent.
            let is_repeat = candidate.extent != candidate.finding.extent;
            (is_off_headline, is_repeat, candidate.extent.lines())
        })
    }

    /// The finding that the detail pane shows.
    pub fn detail_finding(&self) -> Option<&Finding> {
        let key = self.detail.finding?;
        self.findings(self.report())
            .find(|finding| FindingKey::new(finding) == key)
    }

    /// The failure of the finding under the cursor, or else of the job's cause.
    pub fn failure_here(&self) -> Option<&Failure> {
        let mut findings = self
            .detail_finding()
            .into_iter()
            .chain(self.primary_finding());
        findings.find_map(|finding| self.report().history.failure_of(self.cell, finding))
    }

    /// The line or the closed fold that the cursor is on.
    pub fn cursor_item(&self) -> Option<ViewItem> {
        self.read_view(View::cursor_item)?
    }

    /// Calls `read` with the view and its context. `None` before a log is open.
    pub fn read_view<T>(&self, read: impl FnOnce(&View, &ViewContext) -> T) -> Option<T> {
        let view = self.view.as_ref()?;
        Some(read(view, &self.view_context(view)))
    }

    pub fn move_view(&mut self, change: impl FnOnce(&mut View, &ViewContext)) {
        // The context borrows the state, so the view is taken out during the change.
        if let Some(mut view) = self.view.take() {
            let context = self.view_context(&view);
            change(&mut view, &context);
            self.view = Some(view);
        }
    }

    /// The theme for the selected job's lines and findings.
    pub fn job_theme(&self) -> &Theme {
        if self.job().is_some() && !self.report().runs.is_current(self.cell) {
            return &self.theme_without_red;
        }
        &self.settings.theme
    }

    /// The theme for one of the selected job's findings.
    pub fn finding_theme(&self, finding: &Finding) -> &Theme {
        if self.is_in_passed_step(finding) {
            return &self.theme_without_red;
        }
        self.job_theme()
    }

    pub fn is_in_passed_step(&self, finding: &Finding) -> bool {
        let has_passed = |job: &DiagnosedJob| job.has_passed_at(finding.extent.log, finding.line);
        finding.role != Role::Cause && self.job().is_some_and(has_passed)
    }

    fn view_context(&self, view: &View) -> ViewContext<'_> {
        let log = view.log;
        let shown_lines = self.shown_lines(log, view.cursor);
        ViewContext {
            report: self.report(),
            log: &self.report().logs[log],
            display: self.display,
            shown_lines,
            pattern: self.highlighted_pattern(),
            highlights: &self.highlights,
            snippets: &self.snippets,
            job: self.job().map(|job| &job.job),
            theme: self.job_theme(),
            theme_without_red: &self.theme_without_red,
            size: TextSize {
                columns: self.text_size.columns.max(TextSize::SMALLEST.columns),
                rows: self.text_size.rows.max(TextSize::SMALLEST.rows),
            },
        }
    }

    fn highlighted_pattern(&self) -> Option<&SearchPattern> {
        if let Some(active) = &self.search.active {
            return Some(&active.pattern);
        }
        self.filter.as_ref()?.latest_pattern()
    }

    fn shown_lines(&self, log: LogId, cursor: u64) -> ShownLines<'_> {
        if let Some(filter) = &self.filter {
            return ShownLines::Filter {
                search: &filter.search,
                within: self.filtered_span(filter, log, cursor),
                context_lines: self.context_lines,
            };
        }
        match self.clipped_to(log, cursor) {
            Some(spans) => ShownLines::Job(spans),
            None => ShownLines::All,
        }
    }

    /// The lines of a log that a filter chooses from.
    pub fn filtered_span(&self, filter: &FilterStack, log: LogId, cursor: u64) -> Span {
        if let Some(span) = filter.diffed_span()
            && span.log == log
        {
            return span;
        }
        let spans = self.clipped_to(log, cursor).unwrap_or_default();
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else {
            return Span::all_of(log);
        };
        let all = Span {
            first: first.first,
            ..*last
        };
        self.report().logs[log].with_later_lines(all)
    }

    pub fn shared_filters(&self) -> Arc<[Filter]> {
        let filters = self.filter.as_ref().map(|stack| stack.filters.clone());
        filters.unwrap_or_default()
    }

    pub fn filters(&self) -> &[Filter] {
        self.filter.as_ref().map_or(&[], |stack| &stack.filters)
    }

    /// The selected job's lines in a log, if the view is clipped to those.
    pub fn clipped_to(&self, log: LogId, cursor: u64) -> Option<&[Span]> {
        let job = self.job_holding(log, cursor)?;
        if self.display.whole_file || !self.is_shared(log) {
            return None;
        }
        let first = job.spans.partition_point(|span| span.log < log);
        let end = job.spans.partition_point(|span| span.log <= log);
        Some(&job.spans[first..end])
    }

    /// Whether a log contains lines of a job other than the selected one.
    pub fn is_shared(&self, log: LogId) -> bool {
        let spans = self.report().runs.job_spans(log);
        spans.iter().any(|other| other.cell != self.cell)
    }
}

/// The state of the command of `whyred run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildState {
    Running,
    Ended,
}

/// The tests and targets that a silent job has not ended.
pub struct UnfinishedWork {
    pub silence: SilenceKey,
    /// Empty until a worker has read them.
    pub list: Vec<Work>,
}

/// Tells one silence from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SilenceKey {
    pub cell: Cell,
    pub log_bytes: u64,
}

/// The line in `LOG:LINE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestedLine {
    /// The index of the input that has the line.
    pub input: usize,
    pub line: u64,
}

/// The last automatic placement, and the pane's size at that time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AutomaticPosition {
    pub position: Position,
    pub size: TextSize,
}

/// Who controls the view's position: the analysis, the growing log, or the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At the line that the user asked for, once the scan has reached it.
    Requested(RequestedLine),
    /// The user has not moved, so the view follows the analysis to the cause.
    Automatic(Option<AutomaticPosition>),
    /// At the end of a running build. The view moves to the cause if the build fails.
    Watching,
    /// At the end of the log, even after a failure.
    Following,
    Manual,
}

impl Placement {
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Automatic(_) | Self::Watching)
    }

    pub fn is_at_end(self) -> bool {
        matches!(self, Self::Watching | Self::Following)
    }

    pub fn stick_to_end(&mut self) {
        *self = if self.is_automatic() {
            Self::Watching
        } else {
            Self::Following
        };
    }

    pub fn leave_end(&mut self) {
        match self {
            Self::Watching => *self = Self::Automatic(None),
            Self::Following => *self = Self::Manual,
            _ => {}
        }
    }
}

/// A finding, and the extent of the occurrence that contains the cursor.
#[derive(Clone, Copy)]
pub struct FindingHere<'a> {
    pub finding: &'a Finding,
    pub extent: Span,
}
