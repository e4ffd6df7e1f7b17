//! Picking lines out of logs: by a pattern, or by being new.

mod background;
pub mod diff;
mod pattern;
pub mod silences;

use crate::buffer::blocks::Block;
use crate::engine::Log;

pub use background::{Lookup, Region, Search, SearchScope};
pub use pattern::{Case, Query, SearchPattern, pattern_for};

/// A test of lines that can be run on any block by itself.
pub trait LineFilter: Send + Sync {
    /// Calls `keep` with the index in the block and the visible text of each line that passes.
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str));
}

pub struct StreamFilter {
    pub name: String,
}

impl StreamFilter {
    /// The stream of a raw line, if it has one.
    pub fn of(log: &Log, raw: &[u8]) -> Option<Self> {
        let opened = log.envelope.unwrap_line(raw);
        let mut text = String::new();
        opened.tagged_text(&mut text);
        let outer = opened.stream_name();
        let mut names = Vec::from_iter(outer.as_deref());
        names.extend(log.wording().prefixes.stream_names(&text));
        if names.is_empty() {
            return None;
        }
        let name = names.join(" ");
        Some(Self { name })
    }
}

impl LineFilter for StreamFilter {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let mut text = String::new();
        block.each_line(|index, raw| {
            if Self::of(log, raw).is_some_and(|stream| stream.name == self.name) {
                log.envelope.text(raw, &mut text);
                keep(index, &text);
            }
        });
    }
}
