//! Picking lines out of logs: by a pattern, or by being new.

mod pattern;

pub use pattern::{Case, Pattern, Query};

use super::Log;
use crate::buffer::blocks::Block;

/// A test of lines that can be run on any block by itself.
pub trait Sieve: Send + Sync {
    /// Calls `keep` with the index in the block and the visible text of each line that passes.
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str));
}
