//! The code that differs between Linux, macOS and Windows.

pub mod child;
pub mod files;
pub mod processes;
pub mod programs;
pub mod signals;
pub mod terminal;
