//! A child process whose output we read, and the group of processes that it starts.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{connect, group_exists, shell_status, signal_group};
#[cfg(windows)]
pub use windows::{connect, group_exists, shell_status, signal_group};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Interrupt,
    Terminate,
    Kill,
}
