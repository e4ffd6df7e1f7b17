//! Ties candidates to the tests that they are about, so that each failed test has one reason.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::repeats::{Added, FindingId};
use crate::diagnose::extract::{Candidate, TestContext};
use crate::diagnose::runners::{LineOwner, RunnerResults, TestIndex, TestState, tidy_id};
use crate::line::Position;
use crate::model::{Kind, Role, Target, TestError};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId, Severity};

/// With up to this many tests of one short name, a candidate's frames are used to pick among them.
const FEW_NAMESAKES: usize = 32;

pub struct TestLinker {
    pub results: RunnerResults,
    reasons: FxHashMap<TestIndex, BestReason>,
    /// By package and short name, the tests that the name may mean. Failure reports are assigned to them in turn.
    namesakes: FxHashMap<(Option<Arc<str>>, String), Namesakes>,
}

struct Namesakes {
    tests: Vec<TestIndex>,
    next: usize,
}

/// The candidate that explains a test best so far.
#[derive(Clone, Copy)]
struct BestReason {
    finding_id: FindingId,
    rule: RuleId,
    quality: ReasonQuality,
    hit: Position,
}

/// How well a candidate explains a test's failure. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReasonQuality {
    /// A tool's own rule found the error, so it is no guess.
    is_sure: bool,
    /// A serious or fatal error with a reason, not a summary line.
    is_full: bool,
    precedence: u8,
}

impl ReasonQuality {
    fn of(candidate: &Candidate, rule: &Rule) -> Self {
        let only_names_test =
            candidate.test.is_some() && candidate.finding.reason.is_none() && !rule.is_custom;
        let is_serious = matches!(rule.severity, Severity::Fatal | Severity::Serious);
        Self {
            is_sure: !rule.is_guess(),
            is_full: is_serious && !rule.summary && !only_names_test,
            precedence: rule.precedence,
        }
    }
}

/// How a candidate compares with its test's best reason so far.
enum Comparison {
    Worse,
    Better,
    /// The test has no reason yet, or this is one more error of the same form.
    Additional,
}

/// Says that a finding is no longer the reason for the test `target`.
pub struct Retraction {
    pub finding_id: FindingId,
    pub signature: u64,
    pub target: Target,
    pub headline: Position,
}

pub enum TestLink {
    /// The candidate is about no test.
    NoTest,
    /// The candidate's test passed in the end, or has a better reason.
    Dropped { has_failed: bool },
    Test {
        test: TestIndex,
        replaces: Vec<Retraction>,
    },
}

impl TestLinker {
    pub fn new(results: RunnerResults) -> Self {
        Self {
            results,
            reasons: FxHashMap::default(),
            namesakes: FxHashMap::default(),
        }
    }

    fn owners(&self, hit: JobHit) -> impl Iterator<Item = LineOwner> + use<> {
        let inner = self.results.outputs.inner_owner(hit.at, hit.stream);
        let outer = self.results.outputs.outer_owner(hit.at, hit.stream);
        inner.into_iter().chain(outer)
    }

    /// Whether a line was printed by a test that passed, at once or on a retry.
    pub fn is_from_passed_test(&self, hit: JobHit) -> bool {
        self.owners(hit).any(|owner| match owner {
            LineOwner::Harmless => true,
            LineOwner::Test(test) | LineOwner::Wrapper(test) => {
                self.results.tests[test].state == TestState::Flaky
            }
            LineOwner::CrashOnly(_) => false,
        })
    }

    pub fn test_context(&self, hit: JobHit) -> TestContext<'_> {
        let mut test_context = TestContext {
            scope: self.results.scope_at(hit.at, hit.stream),
            ..TestContext::default()
        };
        if let Some(LineOwner::Test(test) | LineOwner::Wrapper(test)) = self.owners(hit).next() {
            let listed = &self.results.tests[test];
            test_context.output = listed.output.filter(|output| output.log == hit.at.log);
            test_context.is_output_whole = listed.is_output_whole;
        }
        test_context
    }

    /// Finds the candidate's test and makes it the target. After a `TestLink::Test`, the caller must call `confirm`.
    pub fn link(&mut self, candidate: &mut Candidate, rule: &Rule) -> TestLink {
        if candidate.finding.role != Role::Error {
            return TestLink::NoTest;
        }
        let quality = ReasonQuality::of(candidate, rule);
        self.results.enter_package(candidate.hit);
        let Some(mut test) = self.test_of(candidate, quality) else {
            if let Some(name) = &candidate.test
                && !rule.is_guess()
            {
                candidate.finding.targets.push(tidy_id(name).into());
            }
            return TestLink::NoTest;
        };
        let listed = &mut self.results.tests[test];
        listed.last_error = listed.last_error.max(candidate.hit.at);
        match listed.state {
            TestState::Flaky => return TestLink::Dropped { has_failed: false },
            TestState::Parent => match self.owner_under_parent(test, candidate, quality) {
                Some(owner) => test = owner,
                None => return TestLink::Dropped { has_failed: true },
            },
            _ => {}
        }

        let mut replaces = Vec::new();
        match self.compare_with_reason(test, candidate, quality) {
            Comparison::Worse => return TestLink::Dropped { has_failed: true },
            Comparison::Better => replaces.extend(self.retract(test)),
            Comparison::Additional => {}
        }
        let hit = candidate.hit;
        let outer = self.results.outputs.outer_owner(hit.at, hit.stream);
        if let Some(LineOwner::Wrapper(wrapper)) = outer
            && wrapper != test
        {
            self.results.tests[wrapper].state = TestState::ReplacedBy(test);
            replaces.extend(self.retract(wrapper));
        }

        let id = self.results.tests[test].id.clone();
        if candidate.is_signed_by_test {
            candidate.sign_by_test(&id);
        }
        if let Some(package) = &self.results.tests[test].package {
            candidate.keep_within(package);
        }
        candidate.finding.targets = vec![id];
        candidate.fails_test = true;
        TestLink::Test { test, replaces }
    }

    fn compare_with_reason(
        &self,
        test: TestIndex,
        candidate: &Candidate,
        quality: ReasonQuality,
    ) -> Comparison {
        let Some(known) = self.reasons.get(&test) else {
            return Comparison::Additional;
        };
        // A JUnit file only repeats what the log has reported in full.
        if known.quality.is_full && known.hit.log != candidate.hit.at.log {
            return Comparison::Worse;
        }
        if quality.is_full && known.quality.is_full && known.rule == candidate.rule {
            return Comparison::Additional;
        }
        if quality > known.quality {
            Comparison::Better
        } else {
            Comparison::Worse
        }
    }

    /// The test that owns an error under a parent test's result. This may turn the parent into a failed test.
    fn owner_under_parent(
        &mut self,
        parent: TestIndex,
        candidate: &Candidate,
        quality: ReasonQuality,
    ) -> Option<TestIndex> {
        let finding = &candidate.finding;
        let has_stack = finding
            .frames
            .iter()
            .any(|frame| frame.function.is_some() || frame.line != candidate.hit.at.line);
        // Without a stack or values, an error cannot be told from a message that the parent only logged.
        if !quality.is_full || (!has_stack && finding.values.is_none()) {
            return None;
        }
        // A crash is printed after the results of all the tests that it ended.
        if has_stack
            && let Some(subtest) = self.results.tests[parent].last_subtest
            && let Some(reason) = self.reasons.get(&subtest)
            && !reason.quality.is_full
        {
            return Some(subtest);
        }
        self.results.tests[parent].state = TestState::Failed;
        Some(parent)
    }

    /// Records the finding that a linked candidate became as its test's reason, or as a further error of the test.
    pub fn confirm(&mut self, test: TestIndex, mut linked: LinkedError, added: &Added) {
        linked.reason.finding_id = added.finding_id;
        let listed = &mut self.results.tests[test];
        if self.reasons.contains_key(&test) {
            let further = linked.error.fingerprint;
            // A retry prints the same error again.
            if let Some(error) = &mut listed.error
                && error.fingerprint != further
            {
                Arc::make_mut(error).fingerprint = error.fingerprint.wrapping_add(further);
            }
            return;
        }
        self.reasons.insert(test, linked.reason);
        listed.error = Some(Arc::new(linked.error));
        listed.signature = Some(added.signature);
        listed.at = linked.headline;
    }

    fn retract(&mut self, test: TestIndex) -> Option<Retraction> {
        let finding_id = self.reasons.remove(&test)?.finding_id;
        let listed = &self.results.tests[test];
        Some(Retraction {
            finding_id,
            signature: listed.signature?,
            target: listed.id.clone(),
            headline: listed.at,
        })
    }

    fn test_of(&mut self, candidate: &Candidate, quality: ReasonQuality) -> Option<TestIndex> {
        let may_end_a_test = matches!(candidate.finding.kind, Kind::Crash | Kind::Timeout);
        let mut wrapper = None;
        for owner in self.owners(candidate.hit) {
            match owner {
                LineOwner::Test(test) => return Some(self.replacement_of(test)),
                LineOwner::CrashOnly(test) if may_end_a_test && quality.is_sure => {
                    return Some(test);
                }
                LineOwner::Wrapper(test) => wrapper = Some(self.replacement_of(test)),
                LineOwner::CrashOnly(_) | LineOwner::Harmless => {}
            }
        }
        let Some(name) = &candidate.test else {
            return wrapper;
        };
        if !quality.is_sure {
            return wrapper;
        }
        let name = tidy_id(name);
        if let Some(test) = self.test_named(&name, candidate, quality) {
            return Some(self.replacement_of(test));
        }
        if let Some(test) = self.results.claim_from_reports(&name) {
            return Some(test);
        }
        let in_short = self
            .results
            .announced_in_short(&name, &candidate.finding.tool);
        if let Some(test) = in_short.filter(|test| !self.has_full_reason(*test)) {
            return Some(test);
        }
        self.results
            .list(&name, TestState::Failed, candidate.hit.at)
    }

    fn has_full_reason(&self, test: TestIndex) -> bool {
        self.reasons
            .get(&test)
            .is_some_and(|reason| reason.quality.is_full)
    }

    fn replacement_of(&self, test: TestIndex) -> TestIndex {
        match self.results.tests[test].state {
            TestState::ReplacedBy(inner) => inner,
            _ => test,
        }
    }

    /// The test that a failure report calls `name`, which may be short for the id that the runner announced.
    fn test_named(
        &mut self,
        name: &str,
        candidate: &Candidate,
        quality: ReasonQuality,
    ) -> Option<TestIndex> {
        if let Some(test) = self.results.by_id(name) {
            return Some(test);
        }
        let key = (self.results.package_name(), name.to_owned());
        if !self.namesakes.contains_key(&key) {
            let tests = self.results.announced_as(name);
            if tests.len() < 2 {
                return tests.first().copied();
            }
            self.namesakes
                .insert(key.clone(), Namesakes { tests, next: 0 });
        }
        let namesakes = self.namesakes.get_mut(&key)?;
        let in_turn = namesakes.tests[namesakes.next % namesakes.tests.len()];
        if quality.is_full {
            namesakes.next += 1;
        }
        let is_in_frames =
            |&test: &TestIndex| has_frame_in(candidate, &self.results.tests[test].name);
        if is_in_frames(&in_turn) || namesakes.tests.len() > FEW_NAMESAKES {
            return Some(in_turn);
        }
        let by_frames = namesakes.tests.iter().copied().find(is_in_frames);
        Some(by_frames.unwrap_or(in_turn))
    }
}

/// Whether one of a candidate's frames is in the file that a test's `id` starts with.
fn has_frame_in(candidate: &Candidate, id: &str) -> bool {
    let frames = &candidate.finding.frames;
    let mut files = frames.iter().map(|frame| &frame.location.file);
    files.any(|file| id.starts_with(file.trim_start_matches("./")))
}

/// The parts of a linked candidate that `confirm` needs, copied because the shortlist takes the candidate.
pub struct LinkedError {
    reason: BestReason,
    headline: Position,
    error: TestError,
}

impl LinkedError {
    pub fn of(candidate: &Candidate, rule: &Rule) -> Self {
        Self {
            reason: BestReason {
                finding_id: FindingId::of(candidate),
                rule: candidate.rule,
                quality: ReasonQuality::of(candidate, rule),
                hit: candidate.hit.at,
            },
            headline: Position::of_headline(&candidate.finding),
            error: TestError::of(&candidate.finding),
        }
    }
}
