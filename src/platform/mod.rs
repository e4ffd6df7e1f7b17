//! All that differs between Linux, macOS and Windows, in one file for each concern.

pub mod child;
pub mod files;
pub mod programs;
pub mod signals;
pub mod terminal;
