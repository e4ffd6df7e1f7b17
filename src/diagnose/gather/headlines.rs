//! The lines that the explorer marks and jumps to.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::line::Position;
use crate::model::{Headline, Role};

/// For each role, in the failing steps and outside them.
const MOST: usize = 100_000;

#[derive(PartialEq, Eq, Hash)]
struct Class {
    role: Role,
    in_failing_step: bool,
}

#[derive(Default)]
pub struct Headlines {
    all: Vec<Headline>,
    counts: FxHashMap<Class, usize>,
    retracted: FxHashSet<Position>,
}

impl Headlines {
    pub fn add(&mut self, at: Position, role: Role, in_failing_step: bool) {
        let class = Class {
            role,
            in_failing_step,
        };
        let count = self.counts.entry(class).or_default();
        if *count < MOST {
            *count += 1;
            let Position { log, line } = at;
            self.all.push(Headline { log, line, role });
        }
    }

    pub fn retract(&mut self, at: Position) {
        self.retracted.insert(at);
    }

    pub fn into_list(mut self) -> Vec<Headline> {
        self.all.retain(|&Headline { log, line, .. }| {
            !self.retracted.contains(&Position { log, line })
        });
        self.all
    }
}
