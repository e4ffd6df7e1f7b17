//! The terminal: enters raw mode, reads input, writes frames, and restores the terminal on every exit.

use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{Command as _, cursor, execute, queue};
use parking_lot::Mutex;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;

use crate::platform;
use crate::platform::signals::{self, Signal};

/// How soon the input thread releases the keyboard, or notices that the terminal is gone.
const KEY_POLL: Duration = Duration::from_millis(200);
/// The status with which Rust ends a program that panics.
const PANIC_STATUS: i32 = 101;
const ESCAPE: &str = "\x1b[";
// An SGR colour is a plane, a form, and an index or three channels: "38;5;9" or "48;2;255;0;0".
const FOREGROUND: u16 = 38;
const BACKGROUND: u16 = 48;
const INDEXED: u16 = 5;
const RGB: u16 = 2;

pub struct Screen {
    /// Never dropped: if the terminal is gone, ratatui's drop prints an error, and panics when that fails too.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<FrameWriter>>>,
    /// The thread that holds this lock may read keys.
    keyboard: Arc<Mutex<()>>,
    /// Set while another program has the terminal. Signals from the keyboard are then meant for that program.
    is_lent: Arc<AtomicBool>,
}

pub enum TerminalEvent {
    Input(event::Event),
    Suspend,
    /// The terminal is gone, or a signal arrived. Holds the exit status.
    End(u8),
}

/// Some runners give a job a terminal at which nobody sits. `CI` is not among these, since people set it by hand.
const CI_VARIABLES: [&str; 8] = [
    "GITHUB_ACTIONS",
    "GITLAB_CI",
    "BUILDKITE",
    "CIRCLECI",
    "TRAVIS",
    "TF_BUILD",
    "TEAMCITY_VERSION",
    "BITBUCKET_BUILD_NUMBER",
];

pub fn is_available() -> bool {
    let is_dumb = std::env::var("TERM").is_ok_and(|term| term == "dumb");
    let is_ci_job = CI_VARIABLES
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    if !io::stdout().is_terminal() || is_dumb || is_ci_job {
        return false;
    }
    io::stdin().is_terminal() || platform::terminal::keyboard().is_ok()
}

fn enter_full_screen() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

fn restore() {
    let _ = execute!(
        io::stdout(),
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}

fn restore_on_panic() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // A source's panic is reported, and the lines read so far can still be explored.
        if crate::source::reports_panic(&panic.to_string()) {
            return;
        }
        restore();
        print_panic(panic);
        // A worker's panic would otherwise leave the explorer waiting for it.
        std::process::exit(PANIC_STATUS);
    }));
}

fn new_terminal() -> io::Result<Terminal<CrosstermBackend<FrameWriter>>> {
    Terminal::new(CrosstermBackend::new(FrameWriter::default()))
}

impl Screen {
    pub fn open(deliver: impl Fn(TerminalEvent) + Clone + Send + 'static) -> io::Result<Self> {
        restore_on_panic();
        let screen = Self {
            terminal: ManuallyDrop::new(new_terminal()?),
            keyboard: Arc::default(),
            is_lent: Arc::default(),
        };
        forward_signals(deliver.clone(), screen.is_lent.clone())?;
        // `Capabilities::downgrade` has already removed unwanted colours.
        crossterm::style::force_color_output(true);
        enter_full_screen()?;

        let keyboard = screen.keyboard.clone();
        std::thread::spawn(move || read_keys(&keyboard, deliver));
        Ok(screen)
    }

    pub fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    /// The frame is marked as one update, so that a terminal never shows half of it.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| draw(frame.buffer_mut()))?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// Forces a full redraw of the next frame.
    pub fn clear(&mut self) -> io::Result<()> {
        *self.terminal = new_terminal()?;
        execute!(io::stdout(), Clear(ClearType::All))
    }

    /// Restores the terminal while `work` runs.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        let keyboard = self.keyboard.clone();
        let _turn = keyboard.try_lock_for(5 * KEY_POLL);
        self.is_lent.store(true, Ordering::Release);
        restore();
        let result = work();
        enter_full_screen()?;
        self.clear()?;
        self.is_lent.store(false, Ordering::Release);
        Ok(result)
    }

    /// Suspends the shell job, including any producer in the same pipeline.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.lend(signals::stop_job)?
    }
}

fn read_keys(keyboard: &Mutex<()>, deliver: impl Fn(TerminalEvent)) {
    loop {
        let turn = keyboard.lock();
        let input = next_input();
        parking_lot::MutexGuard::unlock_fair(turn);
        match input {
            Ok(Some(event::Event::Mouse(mouse))) if mouse.kind == event::MouseEventKind::Moved => {}
            Ok(Some(input)) => deliver(TerminalEvent::Input(input)),
            Ok(None) if io::stdout().is_terminal() => {}
            _ => return deliver(TerminalEvent::End(Signal::HangUp.exit_status())),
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
        restore();
    }
}

fn forward_signals(
    deliver: impl Fn(TerminalEvent) + Send + 'static,
    is_lent: Arc<AtomicBool>,
) -> io::Result<()> {
    use Signal::{HangUp, Interrupt, Quit, Suspend, Terminate};
    signals::on(
        &[HangUp, Interrupt, Quit, Terminate, Suspend],
        move |signal| {
            let is_lent_now = is_lent.load(Ordering::Acquire);
            match signal {
                Suspend if is_lent_now => signals::stop_self(),
                Suspend => deliver(TerminalEvent::Suspend),
                Interrupt | Quit if is_lent_now => {}
                _ => deliver(TerminalEvent::End(signal.exit_status())),
            }
        },
    )
}

/// Writes each frame at once, with short codes for the 16 ANSI colours. crossterm writes even those in the 256-colour
/// form, which a 16-colour terminal does not support.
#[derive(Default)]
struct FrameWriter {
    unwritten: Vec<u8>,
}

impl Write for FrameWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unwritten.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = std::mem::take(&mut self.unwritten);
        let frame = String::from_utf8_lossy(&frame);
        let mut parts = frame.split(ESCAPE);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|next: char| next.is_ascii_digit() || next == ';');
            text += ESCAPE;
            if rest.starts_with('m') {
                text += &shorten_colour_codes(&part[..part.len() - rest.len()]);
                text += rest;
            } else {
                text += part;
            }
        }
        write_now(text.as_bytes())
    }
}

pub fn write_now(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// Rewrites the codes of one SGR escape: "1;38;5;9" becomes "1;91".
fn shorten_colour_codes(codes: &str) -> String {
    let codes: Vec<u16> = codes
        .split(';')
        .map(|code| code.parse().unwrap_or(0))
        .collect();
    let mut rest = &codes[..];
    let mut shortened = Vec::new();
    while !rest.is_empty() {
        let length = match *rest {
            [_, INDEXED, _, ..] => 3,
            [_, RGB, _, _, _, ..] => 5,
            _ => 1,
        };
        match rest[..length] {
            [plane @ (FOREGROUND | BACKGROUND), INDEXED, index @ 0..16] => {
                shortened.push(short_code(plane, index))
            }
            _ => shortened.extend(&rest[..length]),
        }
        rest = &rest[length..];
    }
    let words: Vec<String> = shortened.iter().map(u16::to_string).collect();
    words.join(";")
}

/// The basic colours are 30 to 37 (40 to 47 as a background), and the bright ones 60 higher.
fn short_code(plane: u16, index: u16) -> u16 {
    let basic = plane - 8 + index % 8;
    let is_bright = index >= 8;
    if is_bright { basic + 60 } else { basic }
}

/// The OSC 52 escape, which asks the terminal to copy `text`. Works over SSH too.
pub fn clipboard_escape(text: &str) -> Vec<u8> {
    let mut escape = String::new();
    let _ = CopyToClipboard::to_clipboard_from(text).write_ansi(&mut escape);
    escape.into_bytes()
}
