//! A child that writes to a pipe.

use std::io::{self, PipeReader};
use std::process::{Command, ExitStatus};

use super::StopRequest;

/// Output goes to a pipe, so most tools leave out their colours.
pub fn connect(command: &mut Command, _columns: u16) -> io::Result<PipeReader> {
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

/// A child and the processes below it.
pub struct ProcessTree {
    child: u32,
}

impl ProcessTree {
    pub fn new(child: u32) -> Self {
        Self { child }
    }

    /// A process cannot be asked to end, so any request kills them.
    pub fn signal(&mut self, _request: StopRequest) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &self.child.to_string()])
            .output();
    }

    /// Nothing ties the processes that outlive a command to it.
    pub fn is_alive(&mut self) -> bool {
        false
    }
}
