//! A build's process: in a group of its own, with nothing to read and nobody to ask.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use crate::platform::{child, programs};

const ENVIRONMENT: [(&str, &str); 7] = [
    // Nobody is there to page or to answer.
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // On a terminal these pad, break, collapse or paint over their lines.
    ("NEXTEST_HIDE_PROGRESS_BAR", "1"),
    ("MSBUILDTERMINALLOGGER", "off"),
    ("TURBO_UI", "false"),
    ("pnpm_config_reporter", "append-only"),
];

/// Once the command has exited, what it left running may keep writing. That is read until it is silent for this long,
/// or until one of the two limits below is reached.
const IDLE_TIMEOUT: Duration = Duration::from_millis(200);
const LONGEST_WAIT_AFTER_EXIT: Duration = Duration::from_secs(2);
const MOST_BYTES_AFTER_EXIT: usize = 16 << 20;
const CHUNK: usize = 64 * 1024;
const MOST_WAITING_CHUNKS: usize = 16;

pub struct CommandProcess {
    child: Child,
    output: Receiver<Vec<u8>>,
}

impl CommandProcess {
    pub fn spawn(words: &[OsString], columns: u16) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = programs::command(program);
        command
            .args(arguments)
            .stdin(Stdio::null())
            .envs(ENVIRONMENT);
        // pnpm up to 10 reads npm's variables, but npm warns of one that it does not know.
        if Path::new(program)
            .file_stem()
            .is_some_and(|name| name == "pnpm")
        {
            command.env("npm_config_reporter", "append-only");
        }
        let reader = child::connect(&mut command, columns)?;
        let child = command.spawn()?;
        // A read cannot be given a time limit on every platform.
        let (sender, output) = mpsc::sync_channel(MOST_WAITING_CHUNKS);
        std::thread::spawn(move || forward_output(reader, &sender));
        Ok(Self { child, output })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Gives the output to `on_output` until the command exits. Returns its status, as a shell would give it.
    pub fn wait(&mut self, mut on_output: impl FnMut(&[u8])) -> u8 {
        while let Ok(None) = self.child.try_wait() {
            match self.output.recv_timeout(IDLE_TIMEOUT) {
                Ok(bytes) => on_output(&bytes),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.child.wait().map_or(1, child::shell_status)
    }

    /// Gives the rest of the output to `on_output`. Says whether something that the command started could still write more.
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

/// Reads on when nobody takes the output, so that a daemon is not broken by a closed terminal.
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
