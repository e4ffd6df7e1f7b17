//! The groups of lines that a log asks to have folded.

use super::steps::tidy_name;
use crate::model::Fold;

const MOST_GROUPS: usize = 50_000;

/// Groups do not nest, and one that is never closed is no group.
#[derive(Clone, Default)]
pub struct Groups {
    pub done: Vec<Fold>,
    open: Option<Fold>,
}

impl Groups {
    pub fn open(&mut self, line: u64, title: &str) {
        if self.done.len() < MOST_GROUPS {
            self.open = Some(Fold {
                first: line,
                last: line,
                summary: tidy_name(title),
            });
        }
    }

    pub fn close(&mut self, last: u64) {
        if let Some(fold) = self.open.take()
            && last > fold.first
        {
            self.done.push(Fold { last, ..fold });
        }
    }

    pub fn abandon(&mut self) {
        self.open = None;
    }
}
