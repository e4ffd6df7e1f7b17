//! Applies each event to the state. I/O is returned as effects, which the event loop performs.

mod copy;
mod detail;
mod export;
mod filters;
mod jumps;
mod live;
mod mouse;
mod navigate;
mod overlay;
mod panes;
mod places;
mod prompt;
mod provisional;
mod search;
mod side_by_side;
mod triage;
mod warnings;

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::layout::Size;

use crate::engine::{Report, Update};
use crate::history::Cell;
use crate::model::{Commit, Location, LogId, Partial, Since, Time, Work};
use crate::search::export::Export;
use crate::search::times::Times;
use crate::search::warnings::Warnings;
use crate::source::LogActivity;
use crate::source::preview::PreviewRequest;
use crate::tui::actions::{Action, Move, Pane, Switch};
use crate::tui::layout::layout;
use crate::tui::state::layers::{OverlayKind, PromptKind, Question};
use crate::tui::state::panes::PreviewState;
use crate::tui::state::views::ComparedJobs;
use crate::tui::state::{SilenceKey, State};
use jumps::MarkKind;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Input(input) => effects.extend(handle_input(state, input)),
        Event::Analysis(update) => effects = live::apply_update(state, update),
        Event::Source { request, source } => {
            state.previews.cache.insert(request, source);
        }
        Event::Commits { since, commits } => overlay::set_commits(state, since, commits),
        Event::Times {
            report,
            cell,
            times,
        } => {
            let is_stale = !Arc::ptr_eq(&report, &state.analysis.report);
            overlay::set_times(state, cell, times, is_stale);
        }
        Event::Unfinished { silence, list } => live::set_unfinished(state, silence, list),
        Event::Tick(now) => {
            state.now = now;
            // Only a running job changes with the time.
            if !state.is_running() {
                return effects;
            }
        }
        Event::FileExists { export, path } => {
            state.question = Some(Question::Overwrite { export, path })
        }
        Event::ReportWritten(report) => {
            state.notify("copied this failure's report, as Markdown");
            effects.push(Effect::Copy(report));
        }
        Event::Message(message) => state.notify(message),
        Event::Warnings { report, run, list } => {
            let is_stale = !Arc::ptr_eq(&report, &state.analysis.report);
            warnings::set_list(state, run, list, is_stale);
        }
        Event::Compared(compared) => side_by_side::set_compared(state, compared),
        Event::Wake => search::count_matches(state),
    }
    effects.extend(reconcile(state));
    effects.extend(overlay::refresh_attribution(state));
    effects
}

pub enum Event {
    Input(crossterm::event::Event),
    Analysis(Update),
    Source {
        request: PreviewRequest,
        source: PreviewState,
    },
    /// `report` is what the times were read from.
    Times {
        report: Arc<Report>,
        cell: Cell,
        times: Times,
    },
    Unfinished {
        silence: SilenceKey,
        list: Vec<Work>,
    },
    /// The time, before each frame.
    Tick(Time),
    /// A file was not saved, since it would replace another.
    FileExists {
        export: Export,
        path: PathBuf,
    },
    Commits {
        since: Since,
        commits: Vec<Commit>,
    },
    /// `run` is as in the effect that asked for the list, and `report` is what it was read from.
    Warnings {
        report: Arc<Report>,
        run: Option<usize>,
        list: Warnings,
    },
    Compared(ComparedJobs),
    /// A failure's Markdown report, to be copied.
    ReportWritten(String),
    /// An effect's outcome, to show in the footer.
    Message(String),
    /// A background search or highlighter has made progress.
    Wake,
}

pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    /// Rings the bell, and sends this text as a notification.
    Alert(String),
    Copy(String),
    Edit {
        location: Location,
        function: Option<String>,
    },
    /// Fetches a deferred log.
    Fetch(LogId),
    ReadSource(PreviewRequest),
    FindTimes(Cell),
    FindUnfinished(SilenceKey),
    Save {
        export: Export,
        path: PathBuf,
        may_replace: bool,
    },
    /// Gives the lines to a shell command.
    Pipe {
        export: Export,
        command: String,
    },
    /// Copies the Markdown report of a failure in one job.
    CopyReport {
        signature: u64,
        cell: Cell,
    },
    FindCommits(Since),
    /// Lists the warnings of `cells`, for the pane of `run`.
    FindWarnings {
        run: Option<usize>,
        cells: Vec<Cell>,
    },
    CompareJobs([Cell; 2]),
    /// Runs the command again: all of it, or only some tests.
    Rerun(Option<Partial>),
    Interrupt,
}

fn handle_input(state: &mut State, input: Input) -> Option<Effect> {
    match input {
        Input::Key(key) if key.kind != KeyEventKind::Release => return handle_key(state, key),
        Input::Mouse(mouse) => {
            state.places.departure = None;
            mouse::handle(state, mouse);
        }
        Input::Paste(text) => return prompt::edit(state, |prompt, _| prompt.paste(&text)),
        Input::Resize(width, height) => state.screen = Size { width, height },
        _ => {}
    }
    None
}

fn handle_key(state: &mut State, key: KeyEvent) -> Option<Effect> {
    state.message = None;
    state.search.awaits_diff = false;
    provisional::note_key(state);
    if state.prompt.is_some() {
        return prompt::edit(state, |prompt, history| prompt.key(key, history));
    }
    if let Some(question) = state.question.take() {
        return answer(state, question, key);
    }
    state.places.departure = None;
    filters::settle_cursor(state);
    let action = state.settings.keymap.action(key);
    if state.overlay.is_none() {
        return handle_action(state, action?);
    }
    match action {
        Some(Action::Move(movement)) => overlay::move_in(state, movement),
        Some(Action::Open) => overlay::open_selected(state),
        _ => state.overlay = None,
    }
    None
}

/// Any key that is no answer withdraws the question.
fn answer(state: &mut State, question: Question, key: KeyEvent) -> Option<Effect> {
    let is_mark_key = state.settings.keymap.action(key) == Some(Action::ToMark);
    let letter = match key.code {
        KeyCode::Char(typed) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => Some(typed),
        _ => None,
    };
    match (question, letter.filter(char::is_ascii_alphabetic)) {
        (Question::MarkToGoTo, _) if is_mark_key => places::to_last_left(state),
        (Question::MarkToGoTo, Some(letter)) => places::to_mark(state, letter),
        (Question::MarkToSet, Some(letter)) => places::set_mark(state, letter),
        (Question::Overwrite { export, path }, Some('y' | 'Y')) => {
            let may_replace = true;
            return Some(Effect::Save {
                export,
                path,
                may_replace,
            });
        }
        (Question::Overwrite { .. }, _) => state.notify("nothing was saved"),
        (_, None) => {}
    }
    None
}

fn handle_action(state: &mut State, action: Action) -> Option<Effect> {
    let is_handled = match state.panes.focus {
        Pane::Triage => triage::handle(state, action),
        Pane::SideBySide => side_by_side::handle(state, action),
        _ => false,
    };
    if is_handled {
        return None;
    }
    if state.panes.focus.fills_screen() && is_about_log(action) {
        state.panes.focus = Pane::Log;
    }
    if is_jump(action) || may_jump(action) {
        state.places.departure = state.cursor();
    }
    if is_jump(action) {
        navigate::set_manual(state);
    }
    // Source files may change while the user is in an editor or a shell.
    if matches!(action, Action::Edit | Action::Redraw | Action::Suspend) {
        state.previews.cache.clear();
    }
    match action {
        Action::Move(Move::Sideways(direction)) if state.panes.focus == Pane::Detail => {
            detail::scroll_values(state, direction)
        }
        Action::Move(movement) => panes::move_in(state, state.panes.focus, movement),
        Action::GoTo => prompt::open(state, PromptKind::Line),
        Action::SetMark => state.question = Some(Question::MarkToSet),
        Action::ToMark => state.question = Some(Question::MarkToGoTo),
        Action::Retrace(direction) => places::retrace(state, direction),
        Action::Cause => jumps::to_cause(state),
        Action::FirstError => jumps::to_first_error(state),
        Action::Error(direction) => jumps::to_next_mark(state, MarkKind::Errors, direction),
        Action::Warning(direction) => jumps::to_next_mark(state, MarkKind::Warnings, direction),
        Action::Frame(direction) => detail::to_frame(state, direction),
        Action::Attribution => return overlay::show_attribution(state),
        Action::Times => overlay::show_times(state),
        Action::Search | Action::Filter if state.panes.focus == Pane::Tests => {
            prompt::open(state, PromptKind::TestName)
        }
        Action::Search => prompt::open(state, PromptKind::Search),
        Action::Match(direction) => search::to_match(state, direction),
        Action::SearchFailure => search::search_for_failure(state),
        Action::Filter => prompt::open(state, PromptKind::Filter),
        Action::Context(direction) => filters::change_context(state, direction),
        Action::Stream => filters::toggle_stream(state),
        Action::HideAlike => filters::hide_alike(state),
        Action::Highlight => prompt::open(state, PromptKind::Highlight),
        Action::Diff => return filters::toggle_diff(state),
        Action::SideBySide => side_by_side::open(state),
        Action::Pick => side_by_side::toggle_pick(state),
        Action::Sort => {
            let key = state.settings.keymap.label(&[Action::Toggle(Pane::Triage)]);
            state.notify(format!("the order is for the triage table: {key} opens it"));
        }
        Action::Cancel => cancel(state),
        Action::Open => panes::open_selected(state),
        Action::Switch(switch) => toggle_option(state, switch),
        Action::Focus(direction) => panes::change_focus(state, direction),
        Action::Toggle(Pane::Triage) => triage::open(state),
        Action::Toggle(pane) => panes::toggle(state, pane),
        Action::Zoom => state.panes.is_zoomed = !state.panes.is_zoomed,
        Action::Job(direction) => jumps::to_job(state, direction),
        Action::Run(direction) => jumps::to_run(state, direction),
        Action::RedRun(direction) => jumps::to_red_run(state, direction),
        Action::Grid if state.report().runs.len() > 1 => {
            state.notify("with several runs, the matrix is jobs by runs")
        }
        Action::Grid => state.panes.matrix.as_list = !state.panes.matrix.as_list,
        Action::OnlyFailed => state.panes.matrix.only_failed = !state.panes.matrix.only_failed,
        Action::Follow => panes::follow(state),
        Action::Rerun | Action::RerunFailed if state.build.is_none() => {
            live::explain_no_build(state, action)
        }
        Action::Rerun => return Some(live::rerun(state, None)),
        Action::RerunFailed => return live::rerun_failed(state),
        Action::Interrupt => return Some(live::interrupt(state)),
        Action::Select if state.selection_anchor.is_some() => state.selection_anchor = None,
        Action::Select => state.selection_anchor = state.cursor().map(|here| here.line),
        Action::Copy => return copy::copy(state),
        Action::CopyCommand => return copy::copy_command(state),
        Action::CopyReport => return copy::copy_report(state),
        Action::Save => prompt::open(state, PromptKind::FileName),
        Action::Pipe => prompt::open(state, PromptKind::Command),
        Action::Edit => return copy::edit(state),
        Action::Notes => state.open_overlay(OverlayKind::Notes),
        Action::Help => state.open_overlay(OverlayKind::Help),
        Action::Redraw => return Some(Effect::Redraw),
        Action::Suspend => return Some(Effect::Suspend),
        Action::Quit => return Some(Effect::Quit),
    }
    None
}

fn is_jump(action: Action) -> bool {
    use Action::{Cause, Error, FirstError, Frame, Job, RedRun, Run, Warning};
    matches!(
        action,
        Cause | FirstError | Error(_) | Warning(_) | Frame(_) | Job(_) | Run(_) | RedRun(_)
    )
}

/// Whether an action that moves the view in its own way counts as a jump, for the way back.
fn may_jump(action: Action) -> bool {
    use Action::{Follow, Match, Search};
    matches!(
        action,
        Follow | Match(_) | Search | Action::Move(Move::Edge(_))
    )
}

/// Whether an action leaves a view that fills the screen.
fn is_about_log(action: Action) -> bool {
    use Action::{Help, Interrupt, Notes, Quit, Redraw, Sort, Suspend};
    !matches!(
        action,
        Action::Move(_) | Help | Interrupt | Notes | Quit | Redraw | Sort | Suspend
    )
}

/// Each press cancels one thing: the test filter, the selection, the search, the last filter, or a pane's focus.
fn cancel(state: &mut State) {
    let tests = &mut state.panes.tests;
    if state.panes.focus == Pane::Tests && !tests.filter.is_empty() {
        tests.set_filter("");
    } else if state.selection_anchor.is_some() {
        state.selection_anchor = None;
    } else if state.search.active.is_some() {
        state.search.active = None;
    } else if state.filter.is_some() {
        filters::remove_last(state);
    } else {
        state.panes.focus = Pane::Log;
    }
}

fn toggle_option(state: &mut State, switch: Switch) {
    let display = &mut state.display;
    let (setting, name) = match switch {
        Switch::AllFolds => (&mut display.unfolded, "all folds open"),
        Switch::Wrap => (&mut display.wrap, "wrapping"),
        Switch::Stamps => (&mut display.stamps, "timestamps"),
        Switch::Symbols => (&mut display.unshortened, "full paths and symbols"),
        Switch::Raw => (&mut display.raw, "raw text"),
        Switch::WholeFile => (&mut display.whole_file, "other jobs' lines"),
    };
    *setting = !*setting;
    let word = if *setting { "on" } else { "off" };
    state.notify(format!("{name}: {word}"));
    navigate::fit_view(state);
    state.move_view(|view, context| {
        if switch == Switch::AllFolds {
            view.reset_folds();
        }
        view.left = 0;
        view.keep_cursor_visible(context);
    });
}

/// Runs after each event: places the view, updates the lists to match, and requests missing logs and source.
fn reconcile(state: &mut State) -> Vec<Effect> {
    state.panes.tests.refresh(&state.analysis.report);
    if state.panes.focus == Pane::Triage {
        // The pointer takes the first column.
        let columns = usize::from(state.screen.width).saturating_sub(1);
        state.panes.triage.refresh(&state.analysis.report, columns);
    }
    let mut effects = Vec::from_iter(live::note_waiting(state));
    let size_before = state.text_size;
    navigate::fit_view(state);
    navigate::place_automatically(state);
    search::resume_jumps(state);
    if state.placement.is_at_end() {
        navigate::stay_at_end(state);
    } else if state.text_size != size_before {
        state.move_view(|view, context| view.recover_cursor(context));
    }

    places::note_jump(state);
    let layout = layout(state);
    if !layout.shows(state.panes.focus) {
        state.panes.focus = Pane::Log;
    }
    panes::select_rows_of_cursor(state, &layout);
    for placed in &layout.panes {
        panes::scroll_to_selection(state, placed.pane, placed.rows);
    }
    overlay::scroll_to_selection(state, &layout);

    effects.extend(side_by_side::request(state));
    effects.extend(overlay::request_times(state));
    effects.extend(warnings::request(state));
    effects.extend(fetches(state));
    effects.extend(detail::look_for_source(state).map(Effect::ReadSource));
    effects
}

/// Requests the deferred logs that are on screen, or being searched or compared.
fn fetches(state: &mut State) -> Vec<Effect> {
    let mut logs = Vec::from_iter(state.cursor().map(|here| here.log));
    if let Some(active) = &state.search.active {
        logs.extend(&active.scope.logs);
    }
    logs.extend(side_by_side::needed_logs(state));
    logs.extend(warnings::needed_logs(state));
    logs.extend(overlay::needed_logs(state));
    let mut effects = Vec::new();
    for log in logs {
        if state.report().logs[log].activity != LogActivity::Deferred {
            state.requested_logs.remove(&log);
        } else if state.requested_logs.insert(log) {
            effects.push(Effect::Fetch(log));
        }
    }
    effects
}
