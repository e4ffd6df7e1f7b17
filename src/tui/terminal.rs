//! The terminal: taken over, read from, and given back on every way out.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use parking_lot::Mutex;
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::Event;

/// How soon the reader of keys lets go of the terminal, or notices that it is gone.
const KEY_POLL: Duration = Duration::from_millis(200);
const HUNG_UP: u8 = 129;

pub struct Screen {
    /// Never dropped: if the terminal is gone, its drop prints a complaint, and panics when that fails too.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Frames>>>,
    /// Held by whoever may read keys.
    keyboard: Arc<Mutex<()>>,
    /// Another program has the terminal, so its keys' signals are not for us.
    lent: Arc<AtomicBool>,
}

/// Writes a frame at once. crossterm spells even the first sixteen colours in the 256-colour form, which a terminal
/// with only sixteen does not know, so they are respelled here.
#[derive(Default)]
struct Frames(Vec<u8>);

impl Write for Frames {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = String::from_utf8_lossy(&self.0);
        let mut parts = frame.split("\x1b[");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (codes, rest) = part.split_at(
                part.find(|next: char| !next.is_ascii_digit() && next != ';')
                    .unwrap_or(0),
            );
            text.extend([
                "\x1b[",
                &if rest.starts_with('m') {
                    respell(codes)
                } else {
                    codes.into()
                },
                rest,
            ]);
        }
        self.0.clear();
        io::stdout()
            .write_all(text.as_bytes())
            .and_then(|()| io::stdout().flush())
    }
}

fn respell(codes: &str) -> String {
    let codes: Vec<u16> = codes
        .split(';')
        .map(|code| code.parse().unwrap_or(0))
        .collect();
    let (mut rest, mut spelled) = (&codes[..], Vec::new());
    while !rest.is_empty() {
        let length = match *rest {
            [_, 5, _, ..] => 3,
            [_, 2, _, _, _, ..] => 5,
            _ => 1,
        };
        match rest[..length] {
            [plane @ (38 | 48), 5, index @ 0..16] => {
                spelled.push(plane - 8 + index % 8 + index / 8 * 60)
            }
            _ => spelled.extend(&rest[..length]),
        }
        rest = &rest[length..];
    }
    spelled
        .iter()
        .map(u16::to_string)
        .collect::<Vec<_>>()
        .join(";")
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

fn new_terminal() -> io::Result<Terminal<CrosstermBackend<Frames>>> {
    Terminal::new(CrosstermBackend::new(Frames::default()))
}

impl Screen {
    pub fn open(events: mpsc::Sender<Event>) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // A worker's panic would otherwise leave the explorer waiting for it.
            std::process::exit(101);
        }));
        let screen = Self {
            terminal: ManuallyDrop::new(new_terminal()?),
            keyboard: Arc::default(),
            lent: Arc::default(),
        };
        #[cfg(unix)]
        forward_signals(events.clone(), screen.lent.clone())?;
        // The theme has already taken out the colours that are not wanted.
        crossterm::style::force_color_output(true);
        take_over()?;

        let keyboard = screen.keyboard.clone();
        std::thread::spawn(move || {
            loop {
                let turn = keyboard.lock();
                let input = event::poll(KEY_POLL).and_then(|ready| {
                    if ready {
                        event::read().map(Some)
                    } else {
                        Ok(None)
                    }
                });
                parking_lot::MutexGuard::unlock_fair(turn);
                match input {
                    Ok(Some(event::Event::Mouse(mouse)))
                        if mouse.kind == event::MouseEventKind::Moved => {}
                    Ok(Some(input)) => drop(events.send(Event::Input(input))),
                    Ok(None) if io::IsTerminal::is_terminal(&io::stdout()) => {}
                    _ => return drop(events.send(Event::End(HUNG_UP))),
                }
            }
        });
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(draw).map(drop)
    }

    /// Makes the next frame be drawn in full.
    pub fn clear(&mut self) -> io::Result<()> {
        *self.terminal = new_terminal()?;
        execute!(io::stdout(), Clear(ClearType::All))
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        io::stdout()
            .write_all(bytes)
            .and_then(|()| io::stdout().flush())
    }

    /// Gives the terminal back for as long as `work` takes.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        let keyboard = self.keyboard.clone();
        let _turn = keyboard.try_lock_for(5 * KEY_POLL);
        self.lent.store(true, Ordering::Release);
        give_back();
        let result = work();
        take_over()?;
        self.clear()?;
        self.lent.store(false, Ordering::Release);
        Ok(result)
    }

    /// Stops as a job, with any producer in the same pipeline.
    pub fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        self.lend(|| rustix::process::kill_current_process_group(rustix::process::Signal::STOP))??;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

#[cfg(unix)]
fn forward_signals(events: mpsc::Sender<Event>, lent: Arc<AtomicBool>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            match (signal, lent.load(Ordering::Acquire)) {
                (SIGTSTP, true) => drop(signal_hook::low_level::emulate_default_handler(SIGTSTP)),
                (SIGTSTP, false) => drop(events.send(Event::Suspend)),
                (SIGINT | SIGQUIT, true) => {}
                _ => drop(events.send(Event::End(128 + signal as u8))),
            }
        }
    });
    Ok(())
}
