//! Spawns a build's command with no input, in a process group of its own, and reads its output.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use crate::platform::{child, programs};
use crate::source::reason;

const ENVIRONMENT: [(&str, &str); 7] = [
    // No user is there to scroll a pager or answer a prompt.
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // On a terminal, these tools pad, wrap, collapse or redraw their lines.
    ("NEXTEST_HIDE_PROGRESS_BAR", "1"),
    ("MSBUILDTERMINALLOGGER", "off"),
    ("TURBO_UI", "false"),
    ("pnpm_config_reporter", "append-only"),
];

/// Background processes may keep writing after the command has exited. Their output is read until it pauses for this
/// long, or one of the two limits below is reached.
const IDLE_TIMEOUT: Duration = Duration::from_millis(200);
const LONGEST_WAIT_AFTER_EXIT: Duration = Duration::from_secs(2);
const MOST_BYTES_AFTER_EXIT: usize = 16 << 20;
const CHUNK: usize = 64 * 1024;
const MOST_WAITING_CHUNKS: usize = 16;

pub struct CommandProcess {
    child: Child,
    output: Receiver<Vec<u8>>,
}

/// Why a command could not start, as a shell would tell it.
#[derive(Clone)]
pub struct StartFailure {
    pub message: String,
    pub status: u8,
}

impl CommandProcess {
    pub fn start(words: &[OsString], columns: Option<u16>) -> Result<Self, StartFailure> {
        Self::spawn(words, columns).map_err(|error| {
            let (why, status) = match error.kind() {
                io::ErrorKind::NotFound => ("command not found".to_owned(), 127),
                _ => (reason(&error), 126),
            };
            let program = words.first().map(|word| word.to_string_lossy());
            let message = format!("{}: {why}", program.unwrap_or_default());
            StartFailure { message, status }
        })
    }

    fn spawn(words: &[OsString], columns: Option<u16>) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = programs::command(program);
        command
            .args(arguments)
            .stdin(Stdio::null())
            .envs(ENVIRONMENT);
        // pnpm up to 10 reads npm's variables. Set this only for pnpm, since npm warns about unknown ones.
        if Path::new(program)
            .file_stem()
            .is_some_and(|name| name == "pnpm")
        {
            command.env("npm_config_reporter", "append-only");
        }
        let reader = child::connect(&mut command, columns)?;
        let child = command.spawn()?;
        // Read on a thread, since not every platform has reads with a timeout.
        let (sender, output) = mpsc::sync_channel(MOST_WAITING_CHUNKS);
        std::thread::spawn(move || forward_output(reader, &sender));
        Ok(Self { child, output })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Passes the output to `on_output` until the command exits, and calls `on_pause` several times a second while there
    /// is none. Returns the exit status as a shell reports it.
    pub fn wait(&mut self, mut on_output: impl FnMut(&[u8]), mut on_pause: impl FnMut()) -> u8 {
        while let Ok(None) = self.child.try_wait() {
            match self.output.recv_timeout(IDLE_TIMEOUT) {
                Ok(bytes) => on_output(&bytes),
                Err(RecvTimeoutError::Timeout) => on_pause(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.child.wait().map_or(1, child::shell_status)
    }

    /// Passes the remaining output to `on_output`. Returns whether a background process could still write more.
    pub fn drain(self, mut on_output: impl FnMut(&[u8])) -> bool {
        let mut waited = Duration::ZERO;
        let mut bytes_read = 0;
        while waited < LONGEST_WAIT_AFTER_EXIT && bytes_read < MOST_BYTES_AFTER_EXIT {
            let start = Instant::now();
            let bytes = match self.output.recv_timeout(IDLE_TIMEOUT) {
                Ok(bytes) => bytes,
                Err(error) => return error == RecvTimeoutError::Timeout,
            };
            waited += start.elapsed();
            bytes_read += bytes.len();
            on_output(&bytes);
        }
        true
    }
}

/// Keeps reading after the receiver is gone, so that a daemon's writes do not fail on a closed terminal.
fn forward_output(mut reader: impl Read, sender: &SyncSender<Vec<u8>>) {
    let mut chunk = vec![0; CHUNK];
    loop {
        match reader.read(&mut chunk) {
            Ok(0) => return,
            Ok(count) => {
                let _ = sender.send(chunk[..count].to_vec());
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return,
        }
    }
}
