//! A child that writes to a pipe.

use std::io::{self, PipeReader};
use std::process::{Command, ExitStatus};

use super::{LiveProcess, StopRequest};

/// Sends the command's output to a pipe, so most tools leave out their colours. Returns the end to read from.
pub fn connect(command: &mut Command, _columns: Option<u16>) -> io::Result<PipeReader> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    Ok(reader)
}

pub fn shell_status(status: ExitStatus) -> u8 {
    status
        .code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}

/// A child and its descendants.
pub struct ProcessTree {
    child: u32,
}

impl ProcessTree {
    pub fn new(child: u32) -> Self {
        Self { child }
    }

    /// Windows cannot ask a process to exit, so any request kills the tree.
    pub fn signal(&mut self, _request: StopRequest) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &self.child.to_string()])
            .output();
    }

    /// Always empty: processes are not listed.
    pub fn innermost(&mut self) -> Vec<LiveProcess> {
        Vec::new()
    }

    /// Always false: processes that outlive the command cannot be traced to it.
    pub fn is_alive(&mut self) -> bool {
        false
    }
}
