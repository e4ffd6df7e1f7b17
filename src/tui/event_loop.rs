//! The event loop: feeds events to `update`, performs the effects, and draws. The loop sleeps while idle.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossterm::event::Event as Input;
use parking_lot::Mutex;

use super::draw::draw;
use super::layout::layout;
use super::state::{BuildState, ExplorerSettings, RequestedLine, State};
use super::terminal::{Screen, TerminalEvent, clipboard_escape, write_now};
use super::update::{Effect, Event, update};
use super::waker::Waker;
use super::workers::Workers;
use super::{editor, export};
use crate::buffer::arrivals;
use crate::engine::{Engine, Report, Update};
use crate::history::Cell;
use crate::model::Location;
use crate::render::alerts;
use crate::source::build::LocalBuild;
use crate::source::{Catalog, reason};

/// The least time between redraws for background updates. Input is drawn at once.
const FRAME: Duration = Duration::from_millis(16);
/// The interval at which a running build's clock is redrawn.
const TICK: Duration = Duration::from_secs(1);

pub struct ExplorerOptions {
    pub settings: ExplorerSettings,
    /// The line to open on, instead of the cause.
    pub line: Option<RequestedLine>,
    pub build: Option<Arc<LocalBuild>>,
    pub on_report: ReportHook,
}

/// Called with each report, on the engine's thread, before the explorer gets it.
pub type ReportHook = Box<dyn FnMut(&Report) + Send>;

pub enum ExplorerExit {
    /// `cell` is the job that was on screen.
    Quit {
        report: Arc<Report>,
        cell: Cell,
    },
    Signal {
        status: u8,
    },
}

enum Message {
    Terminal(TerminalEvent),
    Worker(Box<Event>),
    /// There is something new to draw.
    Wake,
}

/// The engine's latest update, until the event loop takes it.
#[derive(Default)]
struct PendingUpdate {
    latest: Mutex<Option<Update>>,
    /// A `Message::Wake` has been sent, so further wakes before the next frame need not send one.
    is_announced: AtomicBool,
}

struct Explorer {
    // Fields drop in order, so the terminal is restored before the workers are joined.
    screen: Screen,
    workers: Workers,
    state: State,
    catalog: Arc<Catalog>,
    build: Option<Arc<LocalBuild>>,
    pending: Arc<PendingUpdate>,
    ending: Option<ExplorerExit>,
}

pub fn explore(
    engine: Engine,
    catalog: Arc<Catalog>,
    options: ExplorerOptions,
) -> Result<ExplorerExit> {
    let (sender, messages) = mpsc::channel();
    let pending = Arc::new(PendingUpdate::default());
    let waker = new_waker(sender.clone(), pending.clone());
    start_analysis(
        engine,
        catalog.clone(),
        options.on_report,
        pending.clone(),
        waker.clone(),
    );

    let mut state = State::new(options.settings, options.line, waker);
    if options.build.is_some() {
        state.build = Some(BuildState::Running);
    }
    // A send fails only once the explorer has ended.
    let terminal_sender = sender.clone();
    let screen = Screen::open(move |event| {
        let _ = terminal_sender.send(Message::Terminal(event));
    })?;
    let workers = Workers::new(move |event| {
        let _ = sender.send(Message::Worker(Box::new(event)));
    });
    let explorer = Explorer {
        screen,
        workers,
        state,
        catalog,
        build: options.build,
        pending,
        ending: None,
    };
    explorer.run(&messages)
}

fn new_waker(sender: mpsc::Sender<Message>, pending: Arc<PendingUpdate>) -> Waker {
    Waker::new(move || {
        if !pending.is_announced.swap(true, Ordering::AcqRel) {
            let _ = sender.send(Message::Wake);
        }
    })
}

fn start_analysis(
    mut engine: Engine,
    catalog: Arc<Catalog>,
    mut on_report: ReportHook,
    pending: Arc<PendingUpdate>,
    waker: Waker,
) {
    std::thread::spawn(move || {
        engine.watch(&catalog, |update| {
            on_report(&update.report);
            *pending.latest.lock() = Some(update);
            waker.wake();
            ControlFlow::Continue(())
        });
    });
}

impl Explorer {
    fn run(mut self, messages: &mpsc::Receiver<Message>) -> Result<ExplorerExit> {
        // The time of the next frame. `None` while there is nothing to draw.
        let mut due = Some(Instant::now() + FRAME);
        // Updates are not throttled until a log is on screen.
        let mut earliest_redraw = Instant::now();
        self.take_size()?;
        loop {
            let wait = match due {
                Some(due) => due.saturating_duration_since(Instant::now()),
                None => Duration::MAX,
            };
            let first = messages.recv_timeout(wait).ok();
            for message in first.into_iter().chain(messages.try_iter()) {
                let wanted = match message {
                    Message::Wake => earliest_redraw,
                    _ => Instant::now(),
                };
                if due.is_none_or(|due| wanted < due) {
                    due = Some(wanted);
                }
                self.handle(message)?;
                if let Some(ending) = self.ending.take() {
                    return Ok(ending);
                }
            }
            if due.is_none_or(|due| due > Instant::now()) {
                continue;
            }

            self.draw_frame()?;
            if self.state.view.is_some() {
                earliest_redraw = Instant::now() + FRAME;
            }
            due = None;
            if self.state.is_running() {
                due = Some(Instant::now() + TICK);
            }
        }
    }

    fn draw_frame(&mut self) -> Result<()> {
        self.take_size()?;
        self.update(Event::Tick(arrivals::now()))?;
        self.take_update()?;
        let layout = layout(&self.state);
        self.screen
            .draw(|buffer| draw(&self.state, &layout, buffer))?;
        Ok(())
    }

    fn handle(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Terminal(TerminalEvent::Input(input)) => self.update(Event::Input(input))?,
            Message::Terminal(TerminalEvent::Suspend) => self.screen.suspend()?,
            Message::Terminal(TerminalEvent::End(status)) => {
                self.ending = Some(ExplorerExit::Signal { status })
            }
            Message::Worker(event) => self.update(*event)?,
            Message::Wake => {}
        }
        Ok(())
    }

    /// Polls the size, since no resize event arrives while another program has the terminal.
    fn take_size(&mut self) -> Result<()> {
        let size = self.screen.size()?;
        if size != self.state.screen {
            self.update(Event::Input(Input::Resize(size.width, size.height)))?;
        }
        Ok(())
    }

    fn take_update(&mut self) -> Result<()> {
        if !self.pending.is_announced.swap(false, Ordering::AcqRel) {
            return Ok(());
        }
        let Some(update) = self.pending.latest.lock().take() else {
            return self.update(Event::Wake);
        };
        if let Some(fatal) = &update.sources.fatal
            && update.sources.entries.is_empty()
        {
            bail!("{fatal}");
        }
        self.update(Event::Analysis(update))
    }

    fn update(&mut self, event: Event) -> Result<()> {
        for effect in update(&mut self.state, event) {
            self.perform(effect)?;
        }
        Ok(())
    }

    fn perform(&mut self, effect: Effect) -> Result<()> {
        let report = self.state.analysis.report.clone();
        match effect {
            Effect::Quit => {
                if let Some(fatal) = &self.state.analysis.sources.fatal {
                    bail!("{fatal}");
                }
                let cell = self.state.cell;
                self.ending = Some(ExplorerExit::Quit { report, cell });
            }
            Effect::Suspend => self.screen.suspend()?,
            Effect::Redraw => self.screen.clear()?,
            Effect::Alert(text) => write_now(alerts::escape(&text).as_bytes())?,
            Effect::Copy(text) => write_now(&clipboard_escape(&text))?,
            Effect::Edit { location, function } => {
                if let Some(message) = self.edit(&location, function.as_deref())? {
                    self.update(Event::Message(message))?;
                }
            }
            Effect::Fetch(log) => self.catalog.want([log]),
            Effect::ReadSource(request) => self.workers.read_source(request),
            Effect::FindCommits(since) => self.workers.find_commits(report, since),
            Effect::FindTimes(cell) => self.workers.find_times(report, cell),
            Effect::FindUnfinished(silence) => self.workers.find_unfinished(report, silence),
            Effect::Save {
                export,
                path,
                may_replace,
            } => self.workers.save(report, export, path, may_replace),
            Effect::Pipe { export, command } => {
                let message = self
                    .screen
                    .lend(|| export::pipe(&report, &export, &command))?;
                self.update(Event::Message(message))?;
            }
            Effect::FindWarnings { run, cells } => self.workers.find_warnings(report, run, cells),
            Effect::CompareJobs(cells) => self.workers.compare_jobs(report, cells),
            Effect::CopyReport { signature, cell } => {
                self.workers.write_report(report, signature, cell)
            }
            Effect::Rerun(partial) => {
                if let Some(build) = &self.build {
                    self.workers.rerun(build.clone(), partial);
                }
            }
            Effect::Interrupt => {
                if let Some(build) = &self.build {
                    build.interrupt();
                }
            }
        }
        Ok(())
    }

    /// Runs the editor. Returns a message for the bottom line, if there is one.
    fn edit(&mut self, location: &Location, function: Option<&str>) -> Result<Option<String>> {
        let mut launch = match editor::prepare(location, function) {
            Ok(launch) => launch,
            Err(why) => return Ok(Some(why)),
        };
        if let Err(error) = self.screen.lend(|| launch.command.status())? {
            let program = launch.command.get_program().display();
            return Ok(Some(format!("cannot run {program}: {}", reason(&error))));
        }
        Ok(launch.note)
    }
}
