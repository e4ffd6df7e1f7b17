//! The explorer. It draws from the analysis's latest report, draws only visible rows, and sleeps when idle.

mod app;
mod keys;
mod log;
mod outside;
mod panes;
mod prompt;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use crate::analysis::{Engine, Update};
use crate::source::Catalog;
use crate::source::build::Build;
use app::{App, Effect};
use terminal::Screen;

pub use keys::help_rows;

/// News from the workers is drawn no more often than this. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(16);

pub struct Options {
    pub colour: bool,
    pub ascii: bool,
    pub bell: bool,
    /// Where to open, in place of the cause.
    pub line: Option<u64>,
    pub build: Option<Arc<Build>>,
}

enum Event {
    Input(crossterm::event::Event),
    /// A worker has news.
    Wake,
    Suspend,
    /// The terminal is gone, or a signal says to end with this status.
    End(u8),
}

/// Tells the event loop that there is something new to draw. Many calls before a frame make one event.
#[derive(Clone)]
struct Waker {
    sender: mpsc::Sender<Event>,
    pending: Arc<AtomicBool>,
}

impl Waker {
    fn wake(&self) {
        if !self.pending.swap(true, Ordering::AcqRel) {
            let _ = self.sender.send(Event::Wake);
        }
    }
}

pub fn is_possible() -> bool {
    let has_keys = || {
        cfg!(not(unix)) || std::io::stdin().is_terminal() || std::fs::File::open("/dev/tty").is_ok()
    };
    std::io::stdout().is_terminal()
        && std::env::var("TERM").map_or(true, |term| term != "dumb")
        && has_keys()
}

pub fn explore(mut engine: Engine, catalog: Arc<Catalog>, options: Options) -> Result<u8> {
    let (sender, events) = mpsc::channel();
    let waker = Waker {
        sender: sender.clone(),
        pending: Arc::default(),
    };
    let latest = Arc::new(Mutex::new(None::<Update>));
    let (own_catalog, own_waker, slot) = (catalog.clone(), waker.clone(), latest.clone());
    std::thread::spawn(move || {
        engine.watch(&own_catalog, |update| {
            *slot.lock() = Some(update);
            own_waker.wake();
            ControlFlow::Continue(())
        });
    });

    let mut screen = Screen::open(sender)?;
    let mut app = App::new(catalog, options, waker.clone());
    // `None` while there is nothing to draw.
    let (mut due, mut drawn) = (Some(Instant::now() + FRAME), None::<Instant>);
    loop {
        let wait = due.map_or(Duration::MAX, |due| {
            due.saturating_duration_since(Instant::now())
        });
        let first = events.recv_timeout(wait).ok();
        for event in first.into_iter().chain(events.try_iter()) {
            let now = Instant::now();
            let at = match event {
                Event::Wake => drawn.map_or(now, |drawn| drawn + FRAME),
                Event::End(status) => return Ok(status),
                Event::Suspend => screen.suspend().map(|()| now)?,
                Event::Input(input) => {
                    app.input(input);
                    now
                }
            };
            due = Some(due.map_or(at, |due| due.min(at)));
        }
        if due.is_none_or(|due| due > Instant::now()) {
            continue;
        }

        waker.pending.store(false, Ordering::Release);
        if let Some(update) = latest.lock().take() {
            if let Some(fatal) = update
                .sources
                .fatal
                .as_ref()
                .filter(|_| update.sources.entries.is_empty())
            {
                bail!("{fatal}");
            }
            app.absorb(update);
        }
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Quit => {
                    return app
                        .update
                        .sources
                        .fatal
                        .as_ref()
                        .map_or(Ok(0), |fatal| bail!("{fatal}"));
                }
                Effect::Suspend => screen.suspend()?,
                Effect::Redraw => screen.clear()?,
                Effect::Write(bytes) => screen.write(&bytes)?,
                Effect::Run(mut command) => {
                    if let Err(error) = screen.lend(|| command.status())? {
                        app.message = Some(format!(
                            "cannot run {}: {}",
                            command.get_program().display(),
                            crate::source::reason(&error)
                        ));
                    }
                }
            }
        }
        screen.draw(|frame| panes::draw(&mut app, frame))?;
        drawn = app.view.is_some().then(Instant::now);
        // A running build's clock ticks.
        due = app
            .is_running()
            .then(|| Instant::now() + Duration::from_secs(1));
    }
}
