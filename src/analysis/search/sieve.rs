//! What a search, a filter and the diff have in common.

use crate::analysis::Log;
use crate::buffer::blocks::Block;

/// A test of lines that can be run on any block by itself.
pub trait Sieve: Send + Sync {
    /// Calls `keep` with the index in the block and the visible text of each line that passes.
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str));
}
