//! Where a build's output goes. Whatever is wrong with one copy, the others go on.

use std::io::{self, Write};
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::source::record::{Keep, Record, Recorder, Store};
use crate::source::{Catalog, reason};

pub struct Output {
    /// A copy that has failed is replaced by its error.
    buffer: io::Result<Arc<Buffer>>,
    /// `None` if runs are not recorded.
    recorder: Option<io::Result<Recorder>>,
    echoes: bool,
}

impl Output {
    pub fn new(buffer: Arc<Buffer>, keep: Option<Keep>, echoes: bool) -> Self {
        Self {
            buffer: Ok(buffer),
            recorder: keep.map(|keep| Recorder::start(Store::open()?, keep)),
            echoes,
        }
    }

    pub fn take(&mut self, bytes: &[u8]) {
        if self.echoes {
            let mut out = io::stdout();
            self.echoes = out.write_all(bytes).is_ok() && out.flush().is_ok();
        }
        if let Ok(buffer) = &self.buffer
            && let Err(error) = buffer.append(bytes)
        {
            self.buffer = Err(error);
        }
        if let Some(Ok(recorder)) = &mut self.recorder {
            recorder.write(bytes);
        }
    }

    /// Records the run, and tells of what went wrong.
    pub fn finish(self, record: &Record, catalog: &Catalog) {
        let command = record.command_line();
        if let Err(error) = self.buffer {
            let message = format!("the rest of the output is not shown: {}", reason(&error));
            catalog.unreadable(&command, message);
        }
        let Some(recorder) = self.recorder else {
            return;
        };
        let message = match recorder.and_then(|recorder| recorder.finish(record.clone())) {
            Ok(stored) => stored.note_of_lost_log(),
            Err(error) => Some(format!("this run was not recorded: {}", reason(&error))),
        };
        if let Some(message) = message {
            catalog.remark(&command, message);
        }
    }
}
