//! Which processes a local build is waiting for.

use std::time::{Duration, Instant};

use crate::buffer::arrivals;
use crate::model::Process;
use crate::platform::child::{LiveProcess, ProcessTree};
use crate::text::path::file_name;
use crate::text::secrets::mask;
use crate::text::shell;
use crate::text::width::clip;

const INTERVAL: Duration = Duration::from_secs(1);
const MOST_PROCESSES: usize = 100;
const LONGEST_COMMAND: usize = 4000;

#[derive(Default)]
pub struct Census {
    /// The oldest first.
    pub processes: Vec<Process>,
    taken: Option<Instant>,
}

impl Census {
    pub fn is_due(&self) -> bool {
        self.taken.is_none_or(|taken| taken.elapsed() >= INTERVAL)
    }

    /// Whether the processes were still there a moment ago.
    pub fn is_recent(&self) -> bool {
        self.taken
            .is_some_and(|taken| taken.elapsed() < 2 * INTERVAL)
    }

    /// Returns whether the processes are others than before.
    pub fn take(&mut self, tree: &mut ProcessTree) -> bool {
        let innermost = tree.innermost().into_iter().take(MOST_PROCESSES);
        let processes = Vec::from_iter(innermost.map(describe));
        let is_same =
            |(one, other): (&Process, &Process)| one.id == other.id && one.command == other.command;
        let is_changed = processes.len() != self.processes.len()
            || !processes.iter().zip(&self.processes).all(is_same);
        self.processes = processes;
        self.taken = Some(Instant::now());
        is_changed
    }
}

fn describe(mut process: LiveProcess) -> Process {
    if let Some(program) = process.words.first_mut()
        && program.starts_with('/')
    {
        *program = file_name(program).to_owned();
    }
    let command = mask(&shell::command_line(&process.words));
    Process {
        id: process.id,
        command: clip(&command, LONGEST_COMMAND),
        started: arrivals::now() - process.seconds,
    }
}
