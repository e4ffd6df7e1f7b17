//! The footer's key hints for the current state, most useful first.

use super::detail;
use crate::model::{Role, Status};
use crate::tui::actions::Direction::{Back, Forward};
use crate::tui::actions::{Action, Move, Pane, Switch};
use crate::tui::state::{BuildState, State};

pub struct Hint {
    pub keys: String,
    pub word: &'static str,
}

struct Hints<'a> {
    state: &'a State,
    list: Vec<Hint>,
}

pub fn hints(state: &State) -> Vec<Hint> {
    let list = Vec::new();
    let mut hints = Hints { state, list };
    if state.panes.focus.fills_screen() {
        hints.add_for_view();
        return hints.list;
    }
    hints.add_for_modes();
    hints.add_for_build();
    hints.add_for_focused_pane();
    hints.add_for_jumps();
    hints.add_for_other_places();
    hints.add_for_finding();
    hints.list
}

impl Hints<'_> {
    fn add(&mut self, actions: &[Action]) {
        self.add_as(actions, actions[0].hint());
    }

    fn add_as(&mut self, actions: &[Action], word: &'static str) {
        let keys = self.state.settings.keymap.label(actions);
        if !keys.is_empty() && self.list.iter().all(|hint| hint.keys != keys) {
            self.list.push(Hint { keys, word });
        }
    }

    fn has_mark(&self, is_wanted: fn(Role) -> bool) -> bool {
        let mut marks = self.state.log().into_iter().flat_map(|log| &log.marks);
        marks.any(|mark| is_wanted(mark.role))
    }

    fn add_for_view(&mut self) {
        self.add_as(&[Action::Open], "to the log");
        if self.state.panes.focus == Pane::Triage {
            self.add_as(&[Action::Search], "filter");
            self.add(&[Action::Sort]);
            self.add_as(&[Action::Cancel], "back");
            self.add(&[Action::SideBySide]);
            self.add(&[Action::Attribution]);
            return;
        }
        self.add_as(&[Action::Match(Forward), Action::Match(Back)], "difference");
        self.add_as(&[Action::Cancel], "back");
        self.add_as(&[Action::Run(Back), Action::Run(Forward)], "left run");
        self.add_as(&[Action::Job(Back), Action::Job(Forward)], "left job");
        self.add(&[
            Action::Move(Move::Sideways(Back)),
            Action::Move(Move::Sideways(Forward)),
        ]);
        self.add(&[Action::Cause]);
    }

    /// Hints for an active selection, search or filter.
    fn add_for_modes(&mut self) {
        let state = self.state;
        if state.selection_anchor.is_some() {
            self.add(&[Action::Copy]);
            self.add(&[Action::Save, Action::Pipe]);
        }
        if state.search.active.is_some() {
            self.add(&[Action::Match(Forward), Action::Match(Back)]);
        }
        if state.selection_anchor.is_some() || state.search.active.is_some() {
            self.add(&[Action::Cancel]);
        }
        match state.filters() {
            [] => {}
            [_] => self.add(&[Action::Cancel]),
            _ => self.add_as(&[Action::Cancel], "last filter off"),
        }
        if state.picked.is_some_and(|picked| picked != state.cell) {
            self.add(&[Action::SideBySide]);
        }
        if state.filter.is_some() {
            self.add(&[Action::Context(Forward), Action::Context(Back)]);
        }
    }

    fn add_for_build(&mut self) {
        let state = self.state;
        if state.waiting.is_some() && state.is_running() {
            self.add(&[Action::Times]);
        }
        if state.is_running() && !state.placement.is_at_end() {
            self.add(&[Action::Follow]);
        }
        match state.build {
            Some(BuildState::Running) => self.add(&[Action::Interrupt]),
            Some(BuildState::Ended) => {
                self.add(&[Action::Rerun]);
                let tests = state.job().and_then(|job| job.tests());
                if tests.is_some_and(|tests| tests.counts.failed > 0) {
                    self.add(&[Action::RerunFailed]);
                }
            }
            None => {}
        }
    }

    fn add_for_focused_pane(&mut self) {
        let state = self.state;
        let report = state.report();
        match state.panes.focus {
            Pane::Matrix if state.has_several_jobs() => {
                if state.has_steps() {
                    self.add_as(&[Action::Open], "steps");
                }
                self.add(&[Action::OnlyFailed]);
                if report.runs.is_long_history() {
                    self.add(&[Action::RedRun(Back), Action::RedRun(Forward)]);
                }
                if report.runs.len() == 1 && report.runs.cells().any(|(_, job)| job.axes.len() > 1)
                {
                    self.add(&[Action::Grid]);
                }
            }
            Pane::Failures => {
                let failure = state.selected_failure();
                if failure.is_some_and(|failure| failure.targets.len() > 1) {
                    self.add_as(&[Action::Open], "targets");
                }
            }
            Pane::Tests => {
                self.add_as(&[Action::Open], "its output");
                self.add_as(&[Action::Search], "filter by name");
            }
            Pane::Warnings => self.add_as(&[Action::Open], "open"),
            Pane::Detail => {
                self.add_as(&[Action::Open], "open");
                if detail::selected_frame(state).is_some() {
                    self.add(&[Action::Edit]);
                }
            }
            _ => {}
        }
    }

    fn add_for_jumps(&mut self) {
        let state = self.state;
        if state.primary_finding().is_some() && state.is_running() {
            self.add_as(&[Action::Cause], "first error");
        } else if state
            .primary_finding()
            .or(state.provisional_cause())
            .is_some()
        {
            self.add(&[Action::Cause]);
        }
        if self.has_mark(|role| role <= Role::Error) {
            self.add(&[Action::Error(Forward)]);
        }
        if let Some(failure) = state.failure_here()
            && (failure.claims.since.is_some() || state.report().runs.base_name().is_some())
        {
            self.add(&[Action::Attribution]);
        }
        self.add(&[Action::Search]);
    }

    /// Hints for moving to other runs, jobs, frames and panes.
    fn add_for_other_places(&mut self) {
        let state = self.state;
        let report = state.report();
        if report.runs.len() > 1 {
            self.add(&[Action::Run(Back), Action::Run(Forward)]);
        }
        if let Some(run) = report.runs.get(state.cell.run)
            && run.jobs.len() > 1
        {
            self.add(&[Action::Job(Back), Action::Job(Forward)]);
        }
        if let Some(finding) = state.detail_finding()
            && finding.frames.len() > 1
        {
            self.add(&[Action::Frame(Back), Action::Frame(Forward)]);
        }
        if state.has_several_jobs() || state.has_steps() || report.history.failures.len() > 1 {
            self.add(&[Action::Focus(Forward)]);
        }
        let has_failed = state.job().is_some_and(|job| job.status == Status::Failed);
        if has_failed && report.runs.passing_run_of(state.cell).is_some() {
            self.add(&[Action::Diff]);
            self.add(&[Action::SideBySide]);
        }
    }

    fn add_for_finding(&mut self) {
        let state = self.state;
        let is_in_log = state.panes.focus == Pane::Log;
        if is_in_log && state.filter.is_none() {
            self.add(&[Action::Open]);
        }
        if let Some(finding) = state.detail_finding() {
            if finding.location.is_some() {
                self.add(&[Action::Edit]);
            }
            self.add(&[Action::Copy]);
        }
        if state.failure_here().is_some() {
            self.add(&[Action::CopyReport]);
        }
        if self.has_mark(|role| role == Role::Warning) {
            self.add(&[Action::Warning(Forward)]);
            self.add(&[Action::Toggle(Pane::Warnings)]);
        }
        if state.cursor().is_some_and(|here| state.is_shared(here.log)) {
            self.add(&[Action::Switch(Switch::WholeFile)]);
        }
        if is_in_log {
            self.add(&[Action::Switch(Switch::Wrap)]);
        }
    }
}
