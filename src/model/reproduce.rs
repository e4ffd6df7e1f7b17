//! How to see a finding again.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Time;
use crate::text::shell;

/// The command that shows a finding again. It is made of a log's text, so it is shown and copied but never run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reproduce {
    /// For a POSIX shell, unless it is a step's own script. That may have several lines.
    pub command: Arc<str>,
    /// Relative to the checkout's root.
    pub directory: Option<String>,
    /// The command does less than the command or the script in which the finding was printed.
    pub is_narrower: bool,
}

impl fmt::Display for Reproduce {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(directory) = &self.directory {
            write!(out, "cd {} && ", shell::quote(directory))?;
        }
        out.write_str(&self.command)
    }
}

/// A command that whyred ran itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalCommand {
    pub words: Vec<String>,
    pub directory: String,
    pub partial: Option<Partial>,
    /// A checksum of the environment and of the settings files that git ignores. `None` if there is none to compare.
    pub setup: Option<String>,
    /// The innermost processes: while the command runs, those of its latest silence, and then those that it was
    /// stopped in.
    pub processes: Vec<Process>,
}

/// A process of a local build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: i32,
    /// With its secrets masked, since the log need not show them.
    pub command: String,
    /// The program that started it, perhaps through a shell.
    pub under: Option<String>,
    pub started: Time,
}

/// A run of only some of a command's tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partial {
    /// The narrowed command, as it was run.
    pub command: Vec<String>,
    /// The ids of the chosen tests.
    pub tests: Vec<String>,
    /// The runner ends well even if no test matches, so only a count of as many tests shows that it passed.
    #[serde(default)]
    pub needs_count: bool,
}
