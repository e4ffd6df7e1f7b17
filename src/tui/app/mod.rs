//! The explorer's state, and how news from the analysis changes it.

mod actions;
mod input;
mod jumps;
pub mod searching;

use std::collections::HashMap;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use super::keys::Way;
use super::log::{Display, Lens, Syntax, View};
use super::panes::{Layout, Matrix};
use super::prompt::Prompt;
use super::theme::Abilities;
use super::{Options, Waker};
use crate::analysis::{Cell, Log, Report, Update};
use crate::model::{Finding, Job, LogId, Status};
use crate::source::{Activity, Catalog, STANDARD_INPUT};
use searching::{Filter, Searching};

/// What only the event loop can do.
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    Write(Vec<u8>),
    Run(Command),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Log,
    Matrix,
    Failures,
    Results,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlay {
    Help,
    Notes,
}

pub struct App {
    catalog: Arc<Catalog>,
    pub options: Options,
    pub abilities: Abilities,
    waker: Waker,
    syntax: Syntax,
    pub update: Update,
    pub effects: Vec<Effect>,

    pub cell: Cell,
    pub view: Option<View>,
    /// The job has no lines, so none are shown for it.
    pub blank: bool,
    pub display: Display,
    /// The user has not moved, so the view goes where the analysis says.
    automatic: bool,
    /// The cause that the view was last put on by itself, and the pane's size then.
    shown: Option<(LogId, u64, (usize, usize))>,
    pub following: bool,
    /// How many lines a live log had when it was last followed.
    pub paused_at: u64,
    /// The other end of the selection.
    pub anchor: Option<u64>,

    pub focus: Pane,
    pub layout: Layout,
    pub matrix: Matrix,
    /// The selected rows of the failures and results panes.
    pub failure: usize,
    pub result: usize,
    /// With how far it is scrolled.
    pub overlay: Option<(Overlay, usize)>,
    pub message: Option<String>,

    pub prompt: Option<Prompt>,
    pub searching: Searching,
    pub filter: Option<Filter>,

    /// When each live log was first seen running, and whether the bell has rung for it.
    pub live: HashMap<LogId, (Instant, bool)>,
}

impl App {
    pub(super) fn new(catalog: Arc<Catalog>, options: Options, waker: Waker) -> Self {
        Self {
            catalog,
            automatic: options.line.is_none(),
            abilities: Abilities::new(options.colour, options.ascii),
            options,
            syntax: Syntax::new(waker.clone()),
            waker,
            update: Update::default(),
            effects: Vec::new(),
            cell: Cell::default(),
            view: None,
            blank: false,
            display: Display::default(),
            shown: None,
            following: false,
            paused_at: 0,
            anchor: None,
            focus: Pane::Log,
            layout: Layout::default(),
            matrix: Matrix::default(),
            failure: 0,
            result: 0,
            overlay: None,
            message: None,
            prompt: None,
            searching: Searching::default(),
            filter: None,
            live: HashMap::new(),
        }
    }

    pub fn report(&self) -> Arc<Report> {
        self.update.report.clone()
    }

    pub fn job(&self) -> Option<&Job> {
        self.update.report.job(self.cell)
    }

    pub fn is_running(&self) -> bool {
        self.job().is_some_and(|job| job.status == Status::Running)
    }

    /// Whether more lines may come in the log on screen.
    pub fn is_live(&self) -> bool {
        self.view.as_ref().is_some_and(|view| {
            matches!(
                self.update.report.logs[view.log].activity,
                Activity::Writing | Activity::Quiet
            )
        })
    }

    pub fn here(&self) -> Option<(LogId, u64)> {
        self.view.as_ref().map(|view| (view.log, view.cursor))
    }

    /// The job's cause, or while it runs its first error.
    pub fn pinned(&self) -> Option<&Finding> {
        let job = self.job()?;
        let errors = job
            .findings
            .iter()
            .filter(|finding| job.status == Status::Running && job.is_troubled_by(finding));
        job.cause()
            .or_else(|| errors.min_by_key(|finding| finding.line))
    }

    pub fn with_view<T>(&mut self, work: impl FnOnce(&mut View, &Lens) -> T) -> Option<T> {
        let (view, report) = (self.view.as_mut()?, &*self.update.report);
        let (width, height) = self.layout.text_size;
        let lens = Lens {
            report,
            log: &report.logs[view.log],
            display: self.display,
            filter: self
                .filter
                .as_ref()
                .map(|filter| (&filter.search, filter.span(view.log))),
            pattern: self.searching.pattern().or(self
                .filter
                .as_ref()
                .and_then(|filter| filter.pattern.as_deref())),
            syntax: &self.syntax,
            width: width.max(4),
            height: height.max(1),
        };
        Some(work(view, &lens))
    }

    pub fn absorb(&mut self, update: Update) {
        if update.sources.notice != self.update.sources.notice
            || update.sources.fatal != self.update.sources.fatal
        {
            self.message = update.sources.fatal.clone().or(update
                .sources
                .notice
                .clone()
                .map(|(_, notice)| notice));
        }
        let old = std::mem::replace(&mut self.update, update).report;
        let report = self.report();
        if !Arc::ptr_eq(&old, &report) {
            // Runs and jobs may have been added before the selected one.
            let identity = |report: &Report, cell: Cell| {
                report.job(cell).map(|job| {
                    (
                        job.log,
                        job.name.clone(),
                        job.spans.first().map(|span| span.first),
                    )
                })
            };
            let was = identity(&old, self.cell);
            if was != identity(&report, self.cell) {
                let same = report
                    .cells()
                    .map(|(cell, _)| cell)
                    .find(|&cell| identity(&report, cell) == was);
                self.cell = same
                    .or_else(|| {
                        self.here()
                            .and_then(|(log, line)| report.cell_at(log, line))
                    })
                    .or(report.opening())
                    .unwrap_or_default();
            }
            match &mut self.view {
                Some(view) if Arc::ptr_eq(view.lines.buffer(), &report.logs[view.log].buffer) => {
                    view.refresh()
                }
                Some(view) => *view = View::new(view.log, &report.logs[view.log]),
                None => {}
            }
            self.watch_live(&report);
            let has_ended = |(was, is): (&Log, &Log)| {
                was.activity == Activity::Writing && is.activity == Activity::Finished
            };
            if let Some((log, _)) = self.here().filter(|&(log, _)| {
                old.logs
                    .get(log)
                    .zip(report.logs.get(log))
                    .is_some_and(has_ended)
            }) {
                // A producer's error stream, if it was not piped, has been writing over the screen.
                self.effects.push(Effect::Redraw);
                let lacks_errors = report.logs[log].source == STANDARD_INPUT
                    && self.job().is_some_and(|job| {
                        job.status == Status::Unknown && job.findings.is_empty()
                    });
                self.message
                    .take_if(|message| message.starts_with("stopping"));
                self.message = self.message.take().or(lacks_errors.then(|| {
                    "no errors came through the pipe; 2>&1 sends a build's errors into it too"
                        .into()
                }));
            }
            let arrived = |log: LogId| {
                old.logs.get(log).is_some_and(|log| log.lines == 0) && report.logs[log].lines > 0
            };
            if self.automatic {
                // A build that was watched stays on screen when it passes.
                let is_watching = report.named.is_none()
                    && (self.options.build.is_some() || !self.live.is_empty());
                let opening = if is_watching {
                    report.opening_in(report.runs.len().saturating_sub(1))
                } else {
                    report.opening()
                };
                self.cell = opening.unwrap_or_default();
            } else if self.job().is_some_and(|job| arrived(job.log)) {
                self.select(self.cell);
            }
        }
        self.extend_searches();
    }

    fn watch_live(&mut self, report: &Report) {
        for (_, job) in report.cells() {
            if job.status == Status::Running {
                self.live.entry(job.log).or_insert((Instant::now(), false));
            }
            let has_error = job
                .findings
                .iter()
                .any(|finding| job.is_troubled_by(finding));
            if let Some((_, rung @ false)) = self
                .live
                .get_mut(&job.log)
                .filter(|_| has_error && self.options.bell)
            {
                *rung = true;
                self.effects.push(Effect::Write(b"\x07".into()));
            }
        }
    }

    /// Brings the view to where it is due. It is called before each frame, once the log pane's size is known.
    pub fn settle(&mut self) {
        let report = self.report();
        let Some(job) = report.job(self.cell) else {
            return;
        };
        if let Some(line) = self.options.line {
            self.open_log(0);
            if report.complete || report.logs[0].buffer.extent().lines() >= line {
                self.go(0, line, line);
                self.options.line = self.options.line.filter(|_| !report.complete);
            }
        } else if self.automatic && !report.complete {
            self.open_log(job.log);
        } else if self.automatic && job.status == Status::Running {
            self.open_log(job.spans.last().map_or(job.log, |span| span.log));
            (self.following, self.shown, self.blank) = (true, None, job.spans.is_empty());
        } else if self.automatic {
            let target = jumps::target(job)
                .map(|(span, line)| (span.log, line, self.layout.text_size))
                .or(Some((job.log, 0, self.layout.text_size)));
            let was_watched = self.following
                && job.status != Status::Failed
                && self.here().is_some_and(|(log, _)| log == job.log);
            if std::mem::replace(&mut self.shown, target) != target && !was_watched {
                self.select(self.cell);
            }
        }
        self.resume_jump();
        if self.following {
            self.with_view(|view, lens| view.go_to_edge(lens, Way::Forward));
            self.paused_at = self
                .here()
                .map_or(0, |(log, _)| report.logs[log].buffer.extent().lines());
        }
    }

    /// The user has taken over the view.
    fn moved(&mut self) {
        (self.automatic, self.following, self.options.line) = (false, false, None);
        self.searching.pending = None;
    }

    fn open_log(&mut self, log: LogId) {
        if self.view.as_ref().is_none_or(|view| view.log != log) {
            let own = &self.update.report.logs[log];
            (self.view, self.anchor, self.paused_at) = (Some(View::new(log, own)), None, own.lines);
            if own.activity == Activity::Deferred {
                self.catalog.want([log]);
            }
            self.extend_searches();
        }
    }
}
