//! Picking lines out of logs: by a pattern, or by being new.

mod pattern;
mod running;
mod scope;

pub use pattern::{Case, Pattern, Query};
pub use running::{Lookup, Search};
pub use scope::{Region, Scope, pattern_for};

use super::Log;
use crate::buffer::blocks::Block;

/// A test of lines that can be run on any block by itself.
pub trait Sieve: Send + Sync {
    /// Calls `keep` with the index in the block and the visible text of each line that passes.
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str));
}
