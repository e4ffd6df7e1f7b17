//! Ties candidates to the tests that they are about, so that each failed test has one reason.

use std::num::NonZeroU32;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnose::extract::Candidate;
use crate::diagnose::runners::{
    LineOwner, RunnerResults, TestIndex, TestOwners, TestState, tidy_id,
};
use crate::line::Position;
use crate::model::{Kind, TestError};
use crate::rules::{Rule, RuleId, Severity};

/// With up to this many tests of one short name, a candidate's frames are used to pick among them.
const FEW_NAMESAKES: usize = 32;

#[derive(Clone)]
pub struct TestLinker {
    pub results: RunnerResults,
    pub superseded: Superseded,
    reasons: FxHashMap<TestIndex, BestReason>,
    next_reason: NonZeroU32,
    /// The latest line that says that a failed command is tried again.
    latest_retry: Position,
    /// The digest of the tests as the runners listed them. Taken when a candidate first depends on them.
    listed_digest: Option<u64>,
    /// By package and short name, the tests that the name may mean. Failure reports are assigned to them in turn.
    namesakes: FxHashMap<(Option<Arc<str>>, String), Namesakes>,
}

#[derive(Clone)]
struct Namesakes {
    tests: Vec<TestIndex>,
    next: usize,
}

/// The candidate that explains a test best so far.
#[derive(Clone, Copy)]
struct BestReason {
    id: ReasonId,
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

/// Names one candidate in its part as a test's reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReasonId(NonZeroU32);

/// The reasons that a better one has replaced.
#[derive(Clone, Default)]
pub struct Superseded(FxHashSet<NonZeroU32>);

impl Superseded {
    pub fn holds(&self, reason: Option<ReasonId>) -> bool {
        reason.is_some_and(|ReasonId(number)| self.0.contains(&number))
    }
}

pub enum TestLink {
    /// The candidate is about no test.
    NoTest,
    /// The candidate's test passed in the end, or has a better reason.
    Dropped {
        has_failed: bool,
    },
    Test(TestIndex),
}

impl TestLinker {
    pub fn new(results: RunnerResults) -> Self {
        Self {
            results,
            superseded: Superseded::default(),
            reasons: FxHashMap::default(),
            next_reason: NonZeroU32::MIN,
            latest_retry: Position::FIRST,
            namesakes: FxHashMap::default(),
            listed_digest: None,
        }
    }

    /// Whether the links so far would be the same with `newer`, the results of a longer log.
    pub fn holds_for(&self, newer: &RunnerResults) -> bool {
        self.listed_digest
            .is_none_or(|digest| digest == newer.digest_of_tests())
    }

    /// Goes on with results that this linker `holds_for`.
    pub fn update(&mut self, newer: RunnerResults) {
        let older = std::mem::replace(&mut self.results, newer);
        if self.listed_digest.is_some() {
            self.results.take_links_from(older);
        }
    }

    pub fn add_retry(&mut self, at: Position) {
        self.latest_retry = at;
    }

    /// Finds the candidate's test and makes it the target. After a `TestLink::Test`, the caller must call `confirm`.
    pub fn link(
        &mut self,
        candidate: &mut Candidate,
        rule: &Rule,
        owners: &TestOwners,
    ) -> TestLink {
        if !candidate.may_fail_test(owners) {
            return TestLink::NoTest;
        }
        self.listed_digest
            .get_or_insert_with(|| self.results.digest_of_tests());
        let quality = ReasonQuality::of(candidate, rule);
        self.results.enter_package(candidate.hit);
        let Some(mut test) = self.test_of(candidate, quality, owners) else {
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

        match self.compare_with_reason(test, candidate, quality) {
            Comparison::Worse => return TestLink::Dropped { has_failed: true },
            Comparison::Better => self.supersede_reason(test),
            Comparison::Additional => {}
        }
        if let Some(LineOwner::Wrapper(wrapper)) = owners.outer(candidate.hit)
            && wrapper != test
        {
            self.results.tests[wrapper].state = TestState::ReplacedBy(test);
            self.supersede_reason(wrapper);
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
        TestLink::Test(test)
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
        let are_full = quality.is_full && known.quality.is_full;
        // The error of an earlier attempt is excused, so it cannot stand for this one.
        let fails_again = known.hit < self.latest_retry && quality == known.quality;
        if (are_full || fails_again) && known.rule == candidate.rule {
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

    /// Records a linked candidate as its test's reason. `None` if the test has one, and this is a further error.
    pub fn confirm(
        &mut self,
        test: TestIndex,
        candidate: &Candidate,
        rule: &Rule,
    ) -> Option<ReasonId> {
        let finding = &candidate.finding;
        let listed = &mut self.results.tests[test];
        if self.reasons.contains_key(&test) {
            // A retry prints the same error again.
            if let Some(error) = &mut listed.error
                && error.fingerprint != finding.fingerprint
            {
                Arc::make_mut(error).fingerprint =
                    error.fingerprint.wrapping_add(finding.fingerprint);
            }
            return None;
        }
        listed.error = Some(Arc::new(TestError::of(finding)));
        listed.at = Position::of_headline(finding);
        let reason = BestReason {
            id: ReasonId(self.next_reason),
            rule: candidate.rule,
            quality: ReasonQuality::of(candidate, rule),
            hit: candidate.hit.at,
        };
        self.next_reason = self.next_reason.saturating_add(1);
        self.reasons.insert(test, reason);
        Some(reason.id)
    }

    /// Gives a test the signature of the finding that its reason became.
    pub fn sign(&mut self, test: TestIndex, signature: u64) {
        self.results.tests[test].signature = Some(signature);
    }

    fn supersede_reason(&mut self, test: TestIndex) {
        if let Some(reason) = self.reasons.remove(&test) {
            self.superseded.0.insert(reason.id.0);
        }
    }

    fn test_of(
        &mut self,
        candidate: &Candidate,
        quality: ReasonQuality,
        owners: &TestOwners,
    ) -> Option<TestIndex> {
        let may_end_a_test = matches!(candidate.finding.kind, Kind::Crash | Kind::Timeout);
        let mut wrapper = None;
        for owner in owners.of(candidate.hit) {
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
