//! A program in a pseudo-terminal: keys in, a screen out.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::waiting::eventually;

const FRAME_START: &[u8] = b"\x1b[?2026h";
const FRAME_END: &[u8] = b"\x1b[?2026l";

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Arc<Mutex<Output>>,
}

/// What the program has written so far.
struct Output {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
}

impl Terminal {
    pub fn start(command: CommandBuilder, columns: u16, rows: u16) -> Self {
        let size = pty_size(columns, rows);
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();

        let output = Arc::new(Mutex::new(Output {
            emulator: vt100::Parser::new(at_least_two(rows), at_least_two(columns), 0),
            bytes: Vec::new(),
        }));
        let reader = pair.master.try_clone_reader().unwrap();
        let shared_output = output.clone();
        std::thread::spawn(move || collect_output(reader, &shared_output));
        Self {
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            output,
        }
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> vt100::Screen {
        self.output.lock().emulator.screen().clone()
    }

    /// The screen's rows, without their trailing blanks.
    pub fn text(&self) -> String {
        let screen = self.screen();
        let (_, columns) = screen.size();
        let rows: Vec<_> = screen
            .rows(0, columns.get())
            .map(|row| row.trim_end().to_owned())
            .collect();
        rows.join("\n")
    }

    /// The text of the red cells, row after row.
    pub fn red_text(&self) -> String {
        let screen = self.screen();
        let (rows, columns) = screen.size();
        let places =
            (0..rows.get()).flat_map(|row| (0..columns.get()).map(move |column| (row, column)));
        let cells = places.filter_map(|(row, column)| screen.cell(row, column));
        let red = cells.filter(|cell| cell.fgcolor() == vt100::Color::Idx(1));
        red.map(vt100::Cell::contents).collect()
    }

    /// All that the program has written, escapes included.
    pub fn bytes(&self) -> Vec<u8> {
        self.output.lock().bytes.clone()
    }

    /// What the program last asked the terminal to copy.
    pub fn copied(&self) -> String {
        let written = String::from_utf8_lossy(&self.bytes()).into_owned();
        let Some((_, request)) = written.rsplit_once("\x1b]52;c;") else {
            return String::new();
        };
        let encoded = request.split(['\x07', '\x1b']).next().unwrap();
        let decoded = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        String::from_utf8(decoded).unwrap_or_default()
    }

    /// Waits until `test` holds. `what` names it if it never does.
    #[track_caller]
    pub fn until(&mut self, what: &str, test: impl Fn(&Self) -> bool) -> &mut Self {
        let came = eventually(|| test(self));
        assert!(came, "waited in vain for {what}:\n{}", self.text());
        self
    }

    /// Waits until `text` is on the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| terminal.text().contains(text))
    }

    /// Waits until `text` is not on the screen.
    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        let what = format!("the end of {text}");
        self.until(&what, |terminal| !terminal.text().contains(text))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        let mut output = self.output.lock();
        let screen = output.emulator.screen_mut();
        screen.set_size(at_least_two(rows), at_least_two(columns));
        drop(output);
        self.master.resize(pty_size(columns, rows)).unwrap();
        self
    }

    /// Waits for the program's exit status.
    #[track_caller]
    pub fn status(&mut self) -> u32 {
        let mut status = None;
        let ended = eventually(|| {
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        assert!(ended, "still running:\n{}", self.text());
        status.unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

/// The emulator gets a frame only when it is whole, so that no test sees half of one.
fn collect_output(mut reader: impl Read, output: &Mutex<Output>) {
    let mut chunk = [0; 8192];
    let mut unshown = Vec::new();
    while let Ok(count @ 1..) = reader.read(&mut chunk) {
        unshown.extend_from_slice(&chunk[..count]);
        let last_start = memmem::rfind(&unshown, FRAME_START);
        let unended =
            last_start.filter(|&start| memmem::find(&unshown[start..], FRAME_END).is_none());
        let whole = unended.unwrap_or(unshown.len());
        let mut output = output.lock();
        output.emulator.process(unshown.drain(..whole).as_slice());
        output.bytes.extend_from_slice(&chunk[..count]);
    }
}

fn pty_size(columns: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols: columns,
        ..PtySize::default()
    }
}

/// The emulator's side for a terminal's side of so many cells.
fn at_least_two(cells: u16) -> NonZeroU16 {
    cells.max(2).try_into().unwrap()
}
