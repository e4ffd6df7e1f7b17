//! Decides whether a job ran and passed a test: from the test's name, from its file's, or from its runner's counts.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::outcome::{Outcome, OutcomeEvidence, OutcomeIndex, TrackedError};
use super::runs::Cell;
use crate::diagnose::{ANY_RUNNER, RunnerId, RunnerSummary, TargetOutcome, TargetOutcomes};
use crate::line::Position;
use crate::model::{DiagnosedJob, StatusFrom, TestError, TestResult, TestStatus};

/// Above this many failed tests, a job's reasons are cached, since each test of another run is looked up in them.
const FEW_FAILURES: usize = 100;

/// One runner's summary in the job that had the failure (`then`), and in another run of that job (`now`).
struct RunnerPair<'a> {
    id: &'a RunnerId,
    then: &'a RunnerSummary,
    now: &'a RunnerSummary,
}

/// What all runs of one job show of each of its runners.
pub struct RunnerHabits(FxHashMap<RunnerId, Habit>);

#[derive(Default)]
struct Habit {
    /// Some run has more than one failure.
    goes_on_after_failure: bool,
    /// How many tests ran in each run that has no failure.
    whole_counts: FxHashSet<u64>,
}

impl RunnerHabits {
    fn of(index: &OutcomeIndex, cells: &[Cell]) -> Self {
        let mut habits: FxHashMap<RunnerId, Habit> = FxHashMap::default();
        for (id, summary) in cells.iter().flat_map(|&cell| &index.of_job(cell).runners) {
            let habit = habits.entry(id.clone()).or_default();
            habit.goes_on_after_failure |= summary.counts.failed > 1;
            if summary.counts.failed == 0 {
                habit.whole_counts.insert(summary.ran());
            }
        }
        Self(habits)
    }
}

impl<'a> TrackedError<'a> {
    /// Whether the error is a test's whose runner names or counts its results, so that a pass would be visible.
    pub fn is_counted_test(&self) -> bool {
        self.test
            .is_some_and(|test| !self.runners(test, self.outcomes).is_empty())
    }

    pub(super) fn outcome_of_test(
        &self,
        test: &TestResult,
        cell: Cell,
        job: &DiagnosedJob,
    ) -> OutcomeEvidence {
        if let Some(result) = job.result_of(&test.id) {
            let evidence = match result.status {
                TestStatus::Failed => Outcome::Failed.because("the test failed with another error"),
                TestStatus::Flaky => Outcome::PassedOnRetry.because("the test passed on a retry"),
            };
            return evidence.at(Position::of_result(result));
        }
        let outcomes = self.index.of_job(cell);
        let stated = outcomes.by_target.get(&test.id).copied();
        match stated {
            Some(TargetOutcome::Passed(at)) => {
                return Outcome::Passed.because("the test passed").at(at);
            }
            Some(TargetOutcome::Skipped) => {
                return Outcome::LeftOut.because("the test was left out");
            }
            _ => {}
        }

        let runners = self.runners(test, outcomes);
        // Only a CI or `whyred run` shows that both jobs ran the same command, and so selected the same tests.
        let is_same_command = job.status_from != StatusFrom::Inferred || !job.steps.is_empty();
        if !is_same_command && runners.iter().any(|runner| runner.now.deselected > 0) {
            return Outcome::LeftOut.because("it deselected tests");
        }
        let may_be_unnamed =
            |runner: &RunnerPair| test.runner.is_none() || !runner.now.names_every_pass();
        let may_have_passed =
            runners.iter().all(may_be_unnamed) && !self.lacks_title(test, outcomes, &runners);
        if let Some(TargetOutcome::ScopePassed(at)) = stated
            && may_have_passed
            && runners.iter().all(RunnerPair::kept_its_tests)
        {
            let shows = "the test's file, class or package passed";
            return Outcome::Passed.because(shows).at(at);
        }
        if runners.iter().any(RunnerPair::omitted_more) {
            return Outcome::LeftOut.because("it skipped more tests, and does not name them");
        }

        let has_ended = !runners.is_empty()
            && runners.iter().all(RunnerPair::got_to_its_end)
            && job.tests().is_none_or(|tests| tests.names_every_failure);
        let is_whole = is_same_command && job.status.is_passed_or_failed();
        if has_ended && runners.iter().all(RunnerPair::reran_its_failures) {
            return Outcome::Passed
                .because("its runner ran the failed tests again, and all passed");
        }
        if has_ended && self.may_fail_under_another_name(test, cell) {
            return Outcome::Unknown.because("another test now fails in the same way");
        }
        let has_ended = has_ended && !runners.iter().any(|runner| self.may_have_bailed(runner));
        if has_ended
            && may_have_passed
            && (stated.is_some() || !self.lacks_scope(test, &runners))
            && runners.iter().all(|runner| runner.ran_same_tests(is_whole))
        {
            return Outcome::Passed
                .because("its runner ran as many tests, and it is not among the failed");
        }
        // A step may pass even though its runner stopped at a failure.
        let is_green = runners.iter().all(|runner| runner.now.counts.failed == 0);
        if is_green && self.pass_of_step(cell, job).is_some() {
            if let Some(at) = self.silent_pass(outcomes, &runners) {
                return Outcome::Passed
                    .because("its runner and its step passed")
                    .at(at);
            }
            if runners.iter().any(|runner| runner.now.ran() == 0) {
                return Outcome::SteppedOver.because("its step passed, and shows no such tests");
            }
            return Outcome::GotPast
                .because("its step passed, but nothing shows that the test ran");
        }
        if has_ended && runners.iter().all(|runner| runner.now.ran() > 0) {
            return Outcome::GotPast
                .because("its runner got to its end without the test's failure");
        }
        Outcome::Unknown.because("nothing shows that it got to the test")
    }

    /// The runner that reported `test`. If only a finding named the test, every runner that counted a failure.
    fn runners(&self, test: &TestResult, now: &'a TargetOutcomes) -> Vec<RunnerPair<'a>> {
        static ABSENT: LazyLock<RunnerSummary> = LazyLock::new(RunnerSummary::default);
        let mut runners = Vec::new();
        for (id, then) in &self.outcomes.runners {
            let may_have_run_it = match &test.runner {
                Some(runner) => *runner == id.tool,
                None => then.counts.failed > 0,
            };
            if may_have_run_it && (id.package.is_none() || id.package == test.package) {
                let now = now.runners.get(id).unwrap_or(&ABSENT);
                runners.push(RunnerPair { id, then, now });
            }
        }
        runners
    }

    fn may_fail_under_another_name(&self, test: &TestResult, cell: Cell) -> bool {
        let Some(error) = &test.error else {
            return false;
        };
        let job = self.runs.at(cell);
        if job.results().len() <= FEW_FAILURES {
            let mut new = reasons_of_new_failures(self.job, job);
            return new.any(|reason| reasons_of(error).contains(&reason));
        }
        let find = || reasons_of_new_failures(self.job, job).collect();
        let mut by_pair = self.index.new_failures.lock();
        let new = by_pair.entry([self.cell, cell]).or_insert_with(find);
        reasons_of(error).iter().any(|reason| new.contains(reason))
    }

    /// Whether the runner may have stopped at its first failure without saying so. Another run can show that it does
    /// not.
    fn may_have_bailed(&self, runner: &RunnerPair) -> bool {
        if runner.now.counts.failed != 1 || runner.now.found > 0 {
            return false;
        }
        let build = || RunnerHabits::of(self.index, self.runs.runs_of(self.cell));
        let RunnerHabits(habits) = self.index.habits[self.row].get_or_init(build);
        let rules_it_out = |habit: &Habit| {
            habit.goes_on_after_failure || habit.whole_counts.contains(&runner.now.ran())
        };
        !habits.get(runner.id).is_some_and(rules_it_out)
    }

    /// Whether the runner would have named the test's file or class if it had run them. Only for a job that does not.
    fn lacks_scope(&self, test: &TestResult, runners: &[RunnerPair]) -> bool {
        self.outcomes.by_target.get(&test.id) == Some(&TargetOutcome::ScopeRan)
            && runners.iter().any(|runner| runner.now.names_scopes)
    }

    /// Whether a job gives the title of every test that passed, and not this one's.
    fn lacks_title(&self, test: &TestResult, now: &TargetOutcomes, runners: &[RunnerPair]) -> bool {
        // A failed hook or a file that did not load is listed as a test, and has no title to pass under.
        let has_stopped = |runner: &RunnerPair| runner.then.has_stopped_early;
        let is_surely_test = !runners.is_empty() && !runners.iter().any(has_stopped);
        let titled = now.with_passed_title.as_ref();
        is_surely_test && titled.is_some_and(|titled| !titled.contains(&test.id))
    }

    /// The line that says that the tests passed, for a runner that prints no counts on success.
    fn silent_pass(&self, now: &TargetOutcomes, runners: &[RunnerPair]) -> Option<Position> {
        if runners.iter().any(|runner| runner.now.ran() > 0) {
            return None;
        }
        let mut tools = Vec::new();
        for runner in runners.iter().filter(|runner| runner.now.names_scopes) {
            tools.push(&*runner.id.tool);
        }
        for (id, summary) in &self.outcomes.runners {
            let skips = |summary: &RunnerSummary| summary.counts.skipped;
            let has_skipped_more = now.runners.get(id).map(skips) > Some(skips(summary));
            if summary.wraps_runners && !has_skipped_more {
                tools.push(&id.tool);
            }
        }
        if runners.is_empty() {
            let reports = self.like_findings(self.cell);
            tools.extend(reports.map(|own| &*own.tool));
            tools.push(ANY_RUNNER);
        }
        let mut lines = tools.iter().filter_map(|&tool| now.ended_well.get(tool));
        lines.next().copied()
    }
}

impl RunnerPair<'_> {
    fn omitted_more(&self) -> bool {
        self.now.unnamed_omissions() > self.then.unnamed_omissions()
    }

    /// Whether the runner printed its totals at least as often as in the failed job, and did not stop early.
    fn got_to_its_end(&self) -> bool {
        self.now.totals >= self.then.totals.max(1) && !self.now.has_stopped_early
    }

    /// Whether the runner has fewer tests now. A test that was deleted or deselected has not passed.
    fn lost_tests(&self) -> bool {
        let found_fewer = self.now.found > 0 && self.now.found < self.then.found;
        found_fewer || (self.got_to_its_end() && self.now.ran() < self.then.ran())
    }

    fn kept_its_tests(&self) -> bool {
        // A run that stopped early did not get to all of its usual skips.
        (self.then.has_stopped_early || !self.omitted_more()) && !self.lost_tests()
    }

    /// `is_whole` says that the job ran the same command to its end.
    fn ran_same_tests(&self, is_whole: bool) -> bool {
        if self.now.passed() == 0 || self.lost_tests() {
            return false;
        }
        is_whole || (self.now.ran() == self.then.ran() && !self.then.has_stopped_early)
    }

    /// Whether the runner ran just the failed tests again, as `pytest --lf` does, and all passed.
    fn reran_its_failures(&self) -> bool {
        let failed = self.then.counts.failed;
        failed > 0
            && self.now.repeated == failed
            && self.now.counts.failed == 0
            && self.now.passed() == failed
    }
}

/// The reasons of the tests that fail `now` and did not `then`.
fn reasons_of_new_failures(then: &DiagnosedJob, now: &DiagnosedJob) -> impl Iterator<Item = u64> {
    let is_new = |result: &&TestResult| then.result_of(&result.id).is_none();
    let new = now.results().iter().filter(is_new);
    let errors = new.filter_map(|result| result.error.as_deref());
    errors.flat_map(reasons_of)
}

/// Two hashes of a test's error. At least one of them survives a renaming of the test.
pub fn reasons_of(error: &TestError) -> [u64; 2] {
    [error.signature, error.reason_digest]
}
