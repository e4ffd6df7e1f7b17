//! The lines of one producer, where several are interleaved.

use super::sieve::Sieve;
use crate::analysis::Log;
use crate::buffer::blocks::Block;

pub struct StreamFilter {
    pub name: String,
}

impl StreamFilter {
    /// The stream of a raw line, if it has one.
    pub fn of(log: &Log, raw: &[u8]) -> Option<Self> {
        let opened = log.envelope.open(raw);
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

impl Sieve for StreamFilter {
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let mut text = String::new();
        block.each_line(|index, raw| {
            if Self::of(log, raw).is_some_and(|stream| stream.name == self.name) {
                log.envelope.text(raw, &mut text);
                keep(index, &text);
            }
        });
    }
}
