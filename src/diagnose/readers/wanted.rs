//! What a job says of the tests that failed in its other runs.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnose::lines::Position;
use crate::model::Target;

/// How some targets fared in a job.
#[derive(Default)]
pub struct Fates {
    /// With the line that says so.
    pub passed: FxHashMap<Target, Position>,
    /// These were skipped, or may have been, so it says nothing of them that their step passed.
    pub left_out: FxHashSet<Target>,
}

#[derive(Default)]
struct Said {
    passed: Option<Position>,
    scope_passed: Option<Position>,
    is_skipped: bool,
}

#[derive(Default)]
pub struct WantedTests {
    tests: BTreeMap<Target, Said>,
    /// A runner left out some tests, and did not name them.
    has_deselected: bool,
}

impl WantedTests {
    pub fn new(ids: &[Target]) -> Self {
        Self {
            tests: ids.iter().map(|id| (id.clone(), Said::default())).collect(),
            has_deselected: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn note_pass(&mut self, id: &str, at: Position) {
        if let Some(said) = self.tests.get_mut(id) {
            said.passed = Some(at);
        }
    }

    /// A test is skipped with its subtests.
    pub fn note_skip(&mut self, id: &str) {
        self.visit_starting_with(id, |rest, said| {
            if rest.is_empty() || rest.starts_with('/') || rest.starts_with(" › ") {
                said.is_skipped = true;
            }
        });
    }

    pub fn note_deselection(&mut self) {
        self.has_deselected = true;
    }

    /// Notes that no test of a file, class or package failed.
    pub fn note_scope_passed(&mut self, scope: &str, at: Position) {
        self.visit_starting_with(scope, |rest, said| {
            if rest.starts_with([':', '.', ' ', '#']) {
                said.scope_passed.get_or_insert(at);
            }
        });
    }

    /// `visit` is given the rest of each id.
    fn visit_starting_with(&mut self, start: &str, mut visit: impl FnMut(&str, &mut Said)) {
        for (id, said) in self.tests.range_mut(Target::from(start)..) {
            let Some(rest) = id.strip_prefix(start) else {
                break;
            };
            visit(rest, said);
        }
    }

    pub fn fates(&self) -> Fates {
        let mut fates = Fates::default();
        for (id, said) in &self.tests {
            if let Some(at) = said.passed {
                fates.passed.insert(id.clone(), at);
            } else if said.is_skipped || self.has_deselected {
                fates.left_out.insert(id.clone());
            } else if let Some(at) = said.scope_passed {
                fates.passed.insert(id.clone(), at);
            }
        }
        fates
    }
}
