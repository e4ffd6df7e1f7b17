//! A child process whose output we read, and its descendants.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{ProcessTree, connect, shell_status};
#[cfg(windows)]
pub use windows::{ProcessTree, connect, shell_status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopRequest {
    Interrupt,
    Terminate,
    Kill,
}

pub struct LiveProcess {
    pub id: i32,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The name of its nearest ancestor in the build that is no shell.
    pub under: Option<String>,
    /// How long ago it started.
    pub seconds: f64,
}
