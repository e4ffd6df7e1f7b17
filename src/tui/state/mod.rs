//! All that the explorer knows. Only `update` changes it.

pub mod detail;
mod findings;
pub mod layers;
pub mod panes;
pub mod placement;
pub mod prompt;
pub mod search;
mod viewing;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use ratatui::layout::Size;

use super::colours::Abilities;
use super::keymap::Keymap;
use super::log::{Display, TextSize, View};
use super::syntax::Quotes;
use super::theme::Theme;
use super::waker::Waker;
use crate::engine::{Log, Report, Update};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, LogId, Status};
use crate::search::SearchScope;
use crate::source::LogActivity;
use detail::{Detail, Previews};
use layers::Layer;
use panes::Panes;
use placement::{NamedLine, Placement};
use prompt::Prompt;
use search::{Filter, FilterKind, Searching};

pub struct Settings {
    pub keymap: Keymap,
    pub theme: Theme,
    pub abilities: Abilities,
    /// The bell rings at a live build's first error.
    pub bell: bool,
    /// The build is run again whenever a file is saved.
    pub reruns_on_save: bool,
}

/// The command of `whyred run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildState {
    Running,
    Ended,
}

/// A log that was seen while its job ran.
pub struct Watched {
    pub since: Instant,
    pub has_rung: bool,
}

pub struct State {
    pub settings: Settings,
    past_theme: Theme,
    pub waker: Waker,
    pub screen: Size,

    /// The latest from the analysis.
    pub news: Update,
    pub build: Option<BuildState>,
    /// With reruns on save: the newest run that has had something to show, by its log.
    pub latest_result: Option<LogId>,
    pub watched: HashMap<LogId, Watched>,
    /// The deferred logs that have been asked for.
    pub asked_for: HashSet<LogId>,
    pub previews: Previews,
    quotes: Quotes,

    /// The selected job.
    pub cell: Cell,
    /// That job has no lines, so none are shown for it.
    pub is_blank: bool,
    pub view: Option<View>,
    pub placement: Placement,
    pub text_size: TextSize,
    pub display: Display,
    /// How many lines a live log had when it was last followed.
    pub paused_at: u64,
    /// The other end of the selection.
    pub anchor: Option<u64>,

    pub searching: Searching,
    pub filter: Option<Filter>,
    /// How many lines a filter shows around each of its own.
    pub context: u64,

    pub panes: Panes,
    pub detail: Detail,
    pub layers: Vec<Layer>,
    pub message: Option<String>,
}

impl State {
    pub fn new(settings: Settings, line: Option<NamedLine>, waker: Waker) -> Self {
        Self {
            past_theme: settings.theme.for_past(),
            settings,
            quotes: Quotes::new(waker.clone()),
            waker,
            screen: Size::default(),
            news: Update::default(),
            build: None,
            latest_result: None,
            watched: HashMap::new(),
            asked_for: HashSet::new(),
            previews: Previews::default(),
            cell: Cell::default(),
            is_blank: false,
            view: None,
            placement: match line {
                Some(line) => Placement::Named(line),
                None => Placement::Automatic(None),
            },
            text_size: TextSize::SMALLEST,
            display: Display::default(),
            paused_at: 0,
            anchor: None,
            searching: Searching::default(),
            filter: None,
            context: 0,
            panes: Panes::default(),
            detail: Detail::default(),
            layers: Vec::new(),
            message: None,
        }
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.message = Some(message.into());
    }

    pub fn report(&self) -> &Report {
        &self.news.report
    }

    pub fn job(&self) -> Option<&DiagnosedJob> {
        self.report().runs.job(self.cell)
    }

    /// The log on screen.
    pub fn log(&self) -> Option<&Log> {
        self.report().logs.get(self.view.as_ref()?.log)
    }

    /// Where the log's cursor is.
    pub fn here(&self) -> Option<Position> {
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
        let activity = self.log().map(|log| log.activity);
        matches!(activity, Some(LogActivity::Writing | LogActivity::Quiet))
    }

    /// The selected job, if it holds this line. A line newer than the report goes with the one before it.
    pub fn job_holding(&self, log: LogId, line: u64) -> Option<&DiagnosedJob> {
        let line = line.min(self.report().logs[log].lines);
        self.job().filter(|job| job.holds(log, line))
    }

    pub fn prompt(&self) -> Option<&Prompt> {
        match self.layers.last()? {
            Layer::Prompt(prompt) => Some(prompt),
            Layer::Overlay(_) => None,
        }
    }

    /// One file is searched whole, as in a pager. Among many, the search starts with the job at hand.
    pub fn scope(&self) -> SearchScope {
        match self.searching.scope {
            Some(chosen) => chosen,
            None if self.report().logs.len() == 1 => SearchScope::All,
            None => SearchScope::Job,
        }
    }

    /// Has the search and the filter take in new lines, new logs and a new scope.
    pub fn extend_searches(&mut self) {
        let scope = self.scope();
        let on_screen = self.here().map(|here| here.log);
        let report = &self.news.report;
        if let Some(active) = &mut self.searching.active {
            active.regions = scope.regions(report, self.cell);
            let mut logs = Vec::from_iter(on_screen);
            logs.extend(active.logs());
            active.search.cover(report, logs);
        }
        // A diff is of one log's lines, so it ends when another log is shown.
        if let Some(filter) = &self.filter
            && let FilterKind::New(span) = filter.kind
            && Some(span.log) != on_screen
        {
            self.filter = None;
        }
        if let Some(filter) = &self.filter {
            filter.search.cover(report, Vec::from_iter(on_screen));
        }
    }
}
