//! Whether a job's failed tests were run again in the same log, and passed.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::diagnose::lines::Position;
use crate::model::{Counts, Target};

/// What the rest of a log says of its failed tests.
#[derive(Debug, PartialEq, Eq)]
pub enum Sequel {
    /// Each of them passed, on these lines.
    Retried(Vec<Position>),
    /// Other tests passed, and one of these did not.
    OtherTests,
    Unknown,
}

/// A failed test, and what was said of it after its last failure.
pub struct Failed {
    at: Position,
    /// A runner's event gave its id, so a pass would have the same.
    has_full_id: bool,
    passed: Option<Position>,
    scope_passed: Option<Position>,
    /// Its scope ran again, and the log may not say how it fared.
    may_have_passed: bool,
    is_skipped: bool,
}

impl Failed {
    pub fn new(at: Position, has_full_id: bool) -> Self {
        Self {
            at,
            has_full_id,
            passed: None,
            scope_passed: None,
            may_have_passed: false,
            is_skipped: false,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct RunSize {
    total: Option<u64>,
    failed: u64,
}

#[derive(Default)]
pub struct Retries {
    tests: BTreeMap<Target, Failed>,
    last_named_pass: Option<Position>,
    /// The failed runs that no passing run has matched in size.
    unrepeated: FxHashSet<RunSize>,
    has_last_run_passed: bool,
}

impl Retries {
    pub fn new(tests: BTreeMap<Target, Failed>) -> Self {
        Self {
            tests,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn note_pass(&mut self, id: &str, at: Position) {
        self.last_named_pass = self.last_named_pass.max(Some(at));
        // A file that could not be loaded fails under its own name.
        let file = id.split_once("::").map(|(file, _)| file);
        for id in file.into_iter().chain([id]) {
            if let Some(test) = self.tests.get_mut(id)
                && test.at < at
            {
                test.passed = Some(at);
            }
        }
    }

    pub fn note_skip(&mut self, id: &str) {
        if let Some(test) = self.tests.get_mut(id) {
            test.is_skipped = true;
        }
    }

    /// Notes that a file, class or package ran. With `has_passed`, all of its tests passed.
    pub fn note_scope(&mut self, scope: &str, at: Position, has_passed: bool) {
        self.last_named_pass = self.last_named_pass.max(Some(at));
        for (id, test) in self.tests.range_mut(Target::from(scope)..) {
            let Some(rest) = id.strip_prefix(scope) else {
                break;
            };
            let is_inside = rest.is_empty() || rest.starts_with([':', '.', ' ', '#']);
            if is_inside && test.at < at && has_passed {
                test.scope_passed = Some(at);
            } else if is_inside && test.at < at {
                test.may_have_passed = true;
            }
        }
    }

    /// A retry runs all of a failed run's tests, or those that failed.
    pub fn note_run(&mut self, counts: Counts) {
        if self.is_empty() {
            return;
        }
        let total = counts.total();
        let failed = counts.failed;
        self.has_last_run_passed = failed == 0;
        if failed > 0 {
            self.unrepeated.insert(RunSize { total, failed });
        } else {
            self.unrepeated
                .retain(|run| run.total != total && Some(run.failed) != counts.passed);
        }
    }

    /// With `has_deselected`, a runner left out some tests and did not name them.
    pub fn sequel(&self, has_deselected: bool) -> Sequel {
        let mut passes = Vec::new();
        for test in self.tests.values() {
            let has_run = !test.is_skipped && !has_deselected;
            match test.passed.or(test.scope_passed.filter(|_| has_run)) {
                Some(at) => passes.push(at),
                None if self.was_passed_over(test) => return Sequel::OtherTests,
                None => {}
            }
        }
        if passes.len() == self.tests.len() {
            Sequel::Retried(passes)
        } else {
            Sequel::Unknown
        }
    }

    /// Whether tests passed after `test` failed, and it was not among them. Where no names tell, the runs' sizes do.
    fn was_passed_over(&self, test: &Failed) -> bool {
        if test.may_have_passed && !test.is_skipped {
            return false;
        }
        let are_others_named = test.has_full_id
            && self.last_named_pass > Some(test.at)
            && (test.scope_passed.is_none() || test.is_skipped);
        are_others_named || (self.has_last_run_passed && !self.unrepeated.is_empty())
    }
}
