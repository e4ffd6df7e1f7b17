//! Finds a step of one run of a job in another.

use std::collections::HashMap;

use crate::line::Position;
use crate::model::{Job, Status, Step};

/// What a step is known by from one run to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct StepKey {
    name: String,
    earlier_namesakes: usize,
}

/// The steps of one job.
pub struct StepIndex {
    statuses: HashMap<StepKey, Status>,
    /// By their logs and first lines, and their names.
    keys: HashMap<(Position, String), StepKey>,
}

impl StepIndex {
    pub fn of(job: &Job) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let mut statuses = HashMap::new();
        let mut keys = HashMap::new();
        for step in Step::walk(&job.steps) {
            let count = counts.entry(&step.name).or_default();
            let key = StepKey {
                name: step.name.clone(),
                earlier_namesakes: *count,
            };
            *count += 1;
            statuses.insert(key.clone(), step.status);
            if let Some(span) = step.span {
                keys.insert((Position::start_of(span), step.name.clone()), key);
            }
        }
        Self { statuses, keys }
    }

    pub fn status_of(&self, step: &StepKey) -> Option<Status> {
        self.statuses.get(step).copied()
    }

    pub fn key_of(&self, step: &Step) -> Option<&StepKey> {
        let start = Position::start_of(step.span?);
        self.keys.get(&(start, step.name.clone()))
    }
}
