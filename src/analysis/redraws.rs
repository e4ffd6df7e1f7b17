//! Follows the cursor through a log, reading only the lines that move it up and those that it then writes over.

use std::sync::Arc;

use crate::buffer::Lines;
use crate::buffer::blocks::Block;
use crate::line::Envelope;
use crate::text::redraw::{self, Overwritten, Screen};

/// The indexes of a block's lines that move the cursor up.
pub fn moving_lines(block: &Block) -> Vec<u32> {
    let mut indexes = Vec::new();
    let find = |from: usize| Some(from + redraw::find_move_up(&block.bytes[from..])?);
    block.lines_with(find, |index, _| indexes.push(index));
    indexes
}

#[derive(Default)]
pub struct Redraws {
    screen: Screen,
    /// Reports hold on to what was known when they were made.
    pub overwritten: Arc<Overwritten>,
}

impl Redraws {
    pub fn read_block(
        &mut self,
        first_line: u64,
        moving: &[u32],
        lines: &mut Lines,
        envelope: &Envelope,
    ) {
        for &index in moving {
            let line = first_line + u64::from(index);
            self.catch_up(line, lines, envelope);
            self.read(line, lines, envelope);
        }
    }

    /// Reads the lines before `end` for as long as they land on earlier ones.
    pub fn catch_up(&mut self, end: u64, lines: &mut Lines, envelope: &Envelope) {
        while let Some(line) = self.screen.wants_next()
            && line < end
        {
            self.read(line, lines, envelope);
        }
    }

    /// What is known of the lines before this one is final, once all before `next` have been read.
    pub fn first_unsettled(&self, next: u64) -> u64 {
        self.screen.first_in_reach(next)
    }

    fn read(&mut self, line: u64, lines: &mut Lines, envelope: &Envelope) {
        let opened = envelope.open(lines.get(line));
        // A producer that shares the log does not own the rows above its line.
        let is_shared = !opened.stream().is_none();
        let bytes = if is_shared { b"shared" } else { opened.body() };
        self.screen
            .read(line, bytes, Arc::make_mut(&mut self.overwritten));
    }
}
