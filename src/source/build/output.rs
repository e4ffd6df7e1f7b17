//! Copies a run's output to its buffer, its recording and its echo. If one of them fails, the others go on.

use std::io::{self, Write};
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::buffer::arrivals::Arrivals;
use crate::source::catalog::Catalog;
use crate::source::reason;
use crate::source::record::{Recorder, Retention, RunRecord, RunStore, StoredRun};

/// Where the output is passed through to.
#[derive(Clone, Copy)]
pub enum Echo {
    None,
    StandardOutput,
    StandardError,
}

pub struct OutputTee {
    /// Replaced by the error once an append fails.
    buffer: io::Result<Arc<Buffer>>,
    /// `None` if runs are not recorded.
    recorder: Option<io::Result<Recorder>>,
    echo: Echo,
}

impl OutputTee {
    /// Call this when the command starts, since a silence may come before its first line.
    pub fn new(buffer: Arc<Buffer>, retention: Option<Retention>, echo: Echo) -> Self {
        buffer.note_arrival();
        Self {
            buffer: Ok(buffer),
            recorder: retention.map(|retention| Recorder::start(RunStore::open()?, retention)),
            echo,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if let Ok(buffer) = &self.buffer {
            buffer.note_arrival();
            if let Err(error) = buffer.append(bytes) {
                self.buffer = Err(error);
            }
        }
        let echoed = match self.echo {
            Echo::None => Ok(()),
            Echo::StandardOutput => io::stdout()
                .write_all(bytes)
                .and_then(|()| io::stdout().flush()),
            Echo::StandardError => io::stderr().write_all(bytes),
        };
        if echoed.is_err() {
            self.echo = Echo::None;
        }
        if let Some(Ok(recorder)) = &mut self.recorder {
            recorder.write(bytes);
        }
    }

    /// Ends the silence after the last line.
    pub fn note_end(&self) {
        if let Ok(buffer) = &self.buffer {
            buffer.note_arrival();
        }
    }

    /// Records the run, and reports any copy that failed.
    pub fn finish(self, record: &RunRecord, catalog: &Catalog) -> Option<StoredRun> {
        let command = record.command_line();
        let mut arrivals = Vec::new();
        match &self.buffer {
            Ok(buffer) => arrivals = buffer.arrivals().map(Arrivals::all).unwrap_or_default(),
            Err(error) => {
                let message = format!("the rest of the output is not shown: {}", reason(error));
                catalog.unreadable(&command, message);
            }
        }
        let stored = self
            .recorder?
            .and_then(|recorder| recorder.finish(record.clone(), &arrivals));
        let message = match &stored {
            Ok(stored) => stored.record.lost_log_message(),
            Err(error) => Some(format!("this run was not recorded: {}", reason(error))),
        };
        if let Some(message) = message {
            catalog.remark(&command, message);
        }
        stored.ok()
    }
}
