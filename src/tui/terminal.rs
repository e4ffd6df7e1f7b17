//! The terminal: taken over, read from, and given back on every way out.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use parking_lot::Mutex;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;

use super::frames::Frames;
use crate::platform;
use crate::platform::signals::{self, Signal};

/// How soon the reader of keys lets go of the terminal, or notices that it is gone.
const KEY_POLL: Duration = Duration::from_millis(200);

/// The status with which Rust ends a program that panics.
const PANIC_STATUS: i32 = 101;

pub struct Screen {
    /// Never dropped: if the terminal is gone, its drop prints a complaint, and panics when that fails too.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Frames>>>,
    /// Held by whoever may read keys.
    keyboard: Arc<Mutex<()>>,
    /// Another program has the terminal, so its keys' signals are not for us.
    is_lent: Arc<AtomicBool>,
}

pub enum FromTerminal {
    Input(event::Event),
    Suspend,
    /// The terminal is gone, or a signal says to end with this status.
    End(u8),
}

pub fn is_possible() -> bool {
    let is_dumb = std::env::var("TERM").is_ok_and(|term| term == "dumb");
    if !io::stdout().is_terminal() || is_dumb {
        return false;
    }
    io::stdin().is_terminal() || platform::terminal::keyboard().is_ok()
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

fn give_back() {
    let _ = execute!(
        io::stdout(),
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}

fn give_back_on_panic() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // What was read before a source's panic can still be explored.
        if crate::source::reports_panic(&panic.to_string()) {
            return;
        }
        give_back();
        print_panic(panic);
        // A worker's panic would otherwise leave the explorer waiting for it.
        std::process::exit(PANIC_STATUS);
    }));
}

fn new_terminal() -> io::Result<Terminal<CrosstermBackend<Frames>>> {
    Terminal::new(CrosstermBackend::new(Frames::default()))
}

impl Screen {
    pub fn open(deliver: impl Fn(FromTerminal) + Clone + Send + 'static) -> io::Result<Self> {
        give_back_on_panic();
        let screen = Self {
            terminal: ManuallyDrop::new(new_terminal()?),
            keyboard: Arc::default(),
            is_lent: Arc::default(),
        };
        forward_signals(deliver.clone(), screen.is_lent.clone())?;
        // The theme has already taken out the colours that are not wanted.
        crossterm::style::force_color_output(true);
        take_over()?;

        let keyboard = screen.keyboard.clone();
        std::thread::spawn(move || read_keys(&keyboard, deliver));
        Ok(screen)
    }

    pub fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.terminal.draw(|frame| draw(frame.buffer_mut()))?;
        Ok(())
    }

    /// Makes the next frame be drawn in full.
    pub fn clear(&mut self) -> io::Result<()> {
        *self.terminal = new_terminal()?;
        execute!(io::stdout(), Clear(ClearType::All))
    }

    /// Gives the terminal back for as long as `work` takes.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        let keyboard = self.keyboard.clone();
        let _turn = keyboard.try_lock_for(5 * KEY_POLL);
        self.is_lent.store(true, Ordering::Release);
        give_back();
        let result = work();
        take_over()?;
        self.clear()?;
        self.is_lent.store(false, Ordering::Release);
        Ok(result)
    }

    /// Stops as a job, with any producer in the same pipeline.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.lend(signals::stop_job)?
    }
}

fn read_keys(keyboard: &Mutex<()>, deliver: impl Fn(FromTerminal)) {
    loop {
        let turn = keyboard.lock();
        let input = next_input();
        parking_lot::MutexGuard::unlock_fair(turn);
        match input {
            Ok(Some(event::Event::Mouse(mouse))) if mouse.kind == event::MouseEventKind::Moved => {}
            Ok(Some(input)) => deliver(FromTerminal::Input(input)),
            Ok(None) if io::stdout().is_terminal() => {}
            _ => return deliver(FromTerminal::End(Signal::HangUp.exit_status())),
        }
    }
}

fn next_input() -> io::Result<Option<event::Event>> {
    if !event::poll(KEY_POLL)? {
        return Ok(None);
    }
    event::read().map(Some)
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn forward_signals(
    deliver: impl Fn(FromTerminal) + Send + 'static,
    is_lent: Arc<AtomicBool>,
) -> io::Result<()> {
    use Signal::{HangUp, Interrupt, Quit, Suspend, Terminate};
    signals::on(
        &[HangUp, Interrupt, Quit, Terminate, Suspend],
        move |signal| {
            let is_lent_now = is_lent.load(Ordering::Acquire);
            match signal {
                Suspend if is_lent_now => signals::stop_self(),
                Suspend => deliver(FromTerminal::Suspend),
                Interrupt | Quit if is_lent_now => {}
                _ => deliver(FromTerminal::End(signal.exit_status())),
            }
        },
    )
}
