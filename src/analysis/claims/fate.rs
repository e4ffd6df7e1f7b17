//! What one job shows of an error that another run of it had. Every claim rests on this.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::analysis::{Cell, Report};
use crate::diagnose::{ANY_RUNNER, Account, Fates, Position, Said};
use crate::model::{
    Finding, Job, Kind, Role, Status, StatusFrom, Step, Target, TestResult, TestStatus,
};
use crate::source::Activity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Its test ran and passed, or for anything but a test its target, step or job did.
    Passed,
    /// Its test failed, and then passed on a retry.
    PassedOnRetry,
    /// The job got past its place without it, but nothing shows that it ran. A test may not have been written yet.
    GotPast,
    /// The step of its test passed, and did not start the test's runner.
    SteppedOver,
    /// Its test was skipped, deselected or deleted, or the counts show that some test was.
    LeftOut,
    /// Its test failed for some reason, or the job has a like error.
    Failed,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Fate {
    pub outcome: Outcome,
    /// The evidence, or for an unknown outcome why there is none.
    pub shows: &'static str,
    pub at: Option<Position>,
}

impl Outcome {
    fn since(self, shows: &'static str) -> Fate {
        Fate {
            outcome: self,
            shows,
            at: None,
        }
    }
}

impl Fate {
    fn at(self, at: Position) -> Self {
        let at = Some(at);
        Self { at, ..self }
    }
}

/// What a step is known by from one run to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
struct StepKey {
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

    fn key_of(&self, step: &Step) -> Option<&StepKey> {
        let start = Position::start_of(step.span?);
        self.keys.get(&(start, step.name.clone()))
    }
}

/// An error in one job, as other runs of that job are compared with it.
pub struct Reference<'a> {
    report: &'a Report,
    cell: Cell,
    job: &'a Job,
    fates: &'a Fates,
    signature: Option<u64>,
    target: Option<&'a Target>,
    test: Option<&'a TestResult>,
    step: Option<&'a StepKey>,
}

/// A run of a job that does not have an error.
#[derive(Clone, Copy)]
pub struct Absence {
    pub cell: Cell,
    pub fate: Fate,
}

/// The other runs of the job that had some errors. Both lists have the oldest run first.
pub fn absences(report: &Report, errors: &[Reference]) -> Vec<Absence> {
    let Some(mut reference) = errors.first() else {
        return Vec::new();
    };
    let mut errors = errors.iter().peekable();
    let mut absences = Vec::new();
    let mut may_be_left_out = false;
    for &cell in report.lined_up().runs_of(reference.cell) {
        if let Some(error) = errors.next_if(|error| error.cell == cell) {
            // The counts of a partial run say nothing of a whole one's.
            if error.job.partial().is_none() {
                reference = error;
            }
            may_be_left_out = false;
            continue;
        }
        let mut fate = reference.fate_in(cell);
        let is_whole = report.job(cell).is_some_and(|job| job.partial().is_none());
        match fate.outcome {
            _ if cell < reference.cell || reference.test.is_none() => {}
            Outcome::LeftOut | Outcome::GotPast => may_be_left_out |= is_whole,
            Outcome::Passed if fate.at.is_some() => may_be_left_out = false,
            // Other tests come and go, so the counts may recover while this one stays out.
            Outcome::Passed if may_be_left_out => {
                fate = Outcome::LeftOut
                    .since("an earlier run left tests out, and only counts say that they are back");
            }
            _ => {}
        }
        absences.push(Absence { cell, fate });
    }
    absences
}

/// One runner's account in the job that had a failure, and in another run of that job.
struct Runner<'a> {
    name: &'a str,
    then: &'a Account,
    now: &'a Account,
}

impl<'a> Reference<'a> {
    /// Of the error on the line `at` of the job `cell`.
    pub fn new(
        report: &'a Report,
        cell: Cell,
        at: Position,
        signature: Option<u64>,
        target: Option<&'a Target>,
    ) -> Self {
        let job = &report.runs[cell.run].jobs[cell.job];
        let step = job.steps_at(at.log, at.line).pop();
        Self {
            report,
            cell,
            job,
            fates: report.fates_in(cell),
            signature,
            target,
            test: target.and_then(|target| job.result_of(target)),
            step: step.and_then(|step| report.steps_of(cell).key_of(step)),
        }
    }

    /// Whether it is of a test whose runner names or counts its results. Such a test is expected to show a pass.
    pub fn is_counted_test(&self) -> bool {
        self.test
            .is_some_and(|test| !self.runners(test, self.fates).is_empty())
    }

    pub fn fate_in(&self, cell: Cell) -> Fate {
        let job = &self.report.runs[cell.run].jobs[cell.job];
        match self.test {
            Some(test) => self.fate_of_test(test, cell, job),
            None => self.fate_of_error(cell, job),
        }
    }

    fn fate_of_error(&self, cell: Cell, job: &Job) -> Fate {
        if let Some(like) = job.findings.iter().find(|other| self.is_like(other)) {
            let fate = Outcome::Failed.since("it has a like error");
            return fate.at(Position::of_headline(like));
        }
        if let Some(fate) = self.pass_of_step(cell, job) {
            return fate;
        }
        let fates = self.report.fates_in(cell);
        if let Some(&Said::Built(at)) = self.target.and_then(|target| fates.said.get(target)) {
            return Outcome::Passed.since("its target was built").at(at);
        }
        self.good_end(job, fates)
            .unwrap_or(Outcome::Unknown.since("nothing shows that it got that far"))
    }

    fn is_like(&self, other: &Finding) -> bool {
        let is_of_target = |target| other.targets.is_empty() || other.targets.contains(target);
        other.role <= Role::Error
            && Some(other.signature) == self.signature
            && self.target.is_none_or(is_of_target)
    }

    fn pass_of_step(&self, cell: Cell, job: &Job) -> Option<Fate> {
        if job.partial().is_some() {
            return None;
        }
        let steps = self.report.steps_of(cell);
        match self.step.and_then(|step| steps.statuses.get(step)) {
            Some(Status::Passed) => Some(Outcome::Passed.since("its step passed")),
            Some(Status::Failed | Status::Cancelled | Status::Skipped) => None,
            _ if job.status == Status::Passed => Some(Outcome::Passed.since("the job passed")),
            _ => None,
        }
    }

    /// A saved local log has no verdict, but its tools may say that they ended well.
    fn good_end(&self, job: &Job, fates: &Fates) -> Option<Fate> {
        let is_error = |finding: &Finding| finding.role != Role::Warning && !finding.guess;
        if job.status != Status::Unknown
            || self.report.logs[job.log].activity != Activity::Finished
            || job.findings.iter().any(is_error)
        {
            return None;
        }
        let mut tools = self.job.findings.iter().map(|finding| &*finding.tool);
        if let Some(&at) = tools.find_map(|tool| fates.ended_well.get(tool)) {
            return Some(Outcome::GotPast.since("its tool ended well").at(at));
        }
        let mut errors = self.job.findings.iter().filter(|own| self.is_like(own));
        let is_of_build = errors.any(|own| matches!(own.kind, Kind::Compile | Kind::Link));
        let has_tested = fates.runners.values().any(|account| account.totals > 0);
        if is_of_build && has_tested {
            return Some(Outcome::GotPast.since("it went on to pass its tests"));
        }
        None
    }

    fn fate_of_test(&self, test: &TestResult, cell: Cell, job: &Job) -> Fate {
        if let Some(result) = job.result_of(&test.id) {
            let fate = match result.status {
                TestStatus::Failed => Outcome::Failed.since("the test failed with another error"),
                TestStatus::Flaky => Outcome::PassedOnRetry.since("the test passed on a retry"),
            };
            return fate.at(Position::of_result(result));
        }
        let fates = self.report.fates_in(cell);
        let said = fates.said.get(&test.id).copied();
        match said {
            Some(Said::Passed(at)) => return Outcome::Passed.since("the test passed").at(at),
            Some(Said::Skipped) => return Outcome::LeftOut.since("the test was left out"),
            _ => {}
        }

        let runners = self.runners(test, fates);
        // Only a CI or `whyred run` shows that both jobs ran one command, and so chose their tests alike.
        let is_same_command = job.status_from != StatusFrom::Inferred || !job.steps.is_empty();
        if !is_same_command && runners.iter().any(|runner| runner.now.deselected > 0) {
            return Outcome::LeftOut.since("it deselected tests");
        }
        let may_be_unnamed =
            |runner: &Runner| test.runner.is_none() || !runner.now.names_every_pass();
        let may_have_passed = runners.iter().all(may_be_unnamed);
        if let Some(Said::ScopePassed(at)) = said
            && may_have_passed
            && runners.iter().all(Runner::kept_its_tests)
        {
            let shows = "the test's file, class or package passed";
            return Outcome::Passed.since(shows).at(at);
        }
        if runners.iter().any(Runner::omitted_more) {
            return Outcome::LeftOut.since("it skipped more tests, and does not name them");
        }

        let has_ended = !runners.is_empty()
            && runners.iter().all(Runner::got_to_its_end)
            && names_every_failure(job);
        let is_whole = is_same_command && job.status.is_passed_or_failed();
        if has_ended
            && may_have_passed
            && (said.is_some() || !self.lacks_scope(test, &runners))
            && runners.iter().all(|runner| runner.ran_same_tests(is_whole))
        {
            return Outcome::Passed
                .since("its runner ran as many tests, and it is not among the failed");
        }
        // A step may pass in spite of a failure at which its runner stopped.
        let is_green = runners.iter().all(|runner| runner.now.counts.failed == 0);
        if is_green && self.pass_of_step(cell, job).is_some() {
            if let Some(at) = self.silent_pass(fates, &runners) {
                return Outcome::Passed
                    .since("its runner and its step passed")
                    .at(at);
            }
            if runners.iter().any(|runner| runner.now.ran() == 0) {
                return Outcome::SteppedOver.since("its step passed, and shows no such tests");
            }
            return Outcome::GotPast.since("its step passed, but nothing shows that the test ran");
        }
        if has_ended && runners.iter().all(Runner::went_as_far) {
            return Outcome::GotPast.since("its runner got to its end without the test's failure");
        }
        Outcome::Unknown.since("nothing shows that it got to the test")
    }

    /// The runner that listed a test, or if a finding did, each runner that counted a failure.
    fn runners(&self, test: &TestResult, now: &'a Fates) -> Vec<Runner<'a>> {
        static ABSENT: LazyLock<Account> = LazyLock::new(Account::default);
        let mut runners = Vec::new();
        for (name, then) in &self.fates.runners {
            let may_have_run_it = match &test.runner {
                Some(runner) => runner == name,
                None => then.counts.failed > 0,
            };
            if may_have_run_it {
                let now = now.runners.get(name).unwrap_or(&ABSENT);
                runners.push(Runner { name, then, now });
            }
        }
        runners
    }

    /// For a job that does not name a test's file or class: whether its runner would have, had it run.
    fn lacks_scope(&self, test: &TestResult, runners: &[Runner]) -> bool {
        self.fates.said.get(&test.id) == Some(&Said::ScopeRan)
            && runners.iter().any(|runner| runner.now.names_scopes)
    }

    /// The line that says that the tests passed, for a runner that gives no counts then.
    fn silent_pass(&self, now: &Fates, runners: &[Runner]) -> Option<Position> {
        if runners.iter().any(|runner| runner.now.ran() > 0) {
            return None;
        }
        let mut tools = Vec::new();
        for runner in runners.iter().filter(|runner| runner.now.names_scopes) {
            tools.push(runner.name);
        }
        for (name, account) in &self.fates.runners {
            let skips = |account: &Account| account.counts.skipped;
            let has_skipped_more = now.runners.get(name).map(skips) > Some(skips(account));
            if account.wraps_runners && !has_skipped_more {
                tools.push(name);
            }
        }
        if runners.is_empty() {
            let reports = self.job.findings.iter().filter(|own| self.is_like(own));
            tools.extend(reports.map(|own| &*own.tool));
            tools.push(ANY_RUNNER);
        }
        let mut lines = tools.iter().filter_map(|&tool| now.ended_well.get(tool));
        lines.next().copied()
    }
}

/// Otherwise the test may be one of those that the job only counts.
fn names_every_failure(job: &Job) -> bool {
    let is_failed = |result: &&TestResult| result.status == TestStatus::Failed;
    let counted = job.tests.as_ref().map_or(0, |tests| tests.counts.failed);
    counted == 0
        || job
            .results()
            .iter()
            .filter(is_failed)
            .nth(counted as usize - 1)
            .is_some()
}

impl Runner<'_> {
    fn omitted_more(&self) -> bool {
        self.now.unnamed_omissions() > self.then.unnamed_omissions()
    }

    /// It was started as often, and gave its totals each time.
    fn got_to_its_end(&self) -> bool {
        self.now.totals >= self.then.totals.max(1) && !self.now.has_stopped_early
    }

    /// A test that was deleted, or that is no longer chosen, has not passed.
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
        // Not every runner says that it stopped at a failure, so with one only equal counts will do.
        let has_run_all = is_whole && (self.now.counts.failed == 0 || self.now.found > 0);
        has_run_all || (self.now.ran() == self.then.ran() && !self.then.has_stopped_early)
    }

    fn went_as_far(&self) -> bool {
        let has_run_all = self.now.counts.failed == 0 || self.now.found > 0;
        self.now.ran() > 0 && (has_run_all || self.now.ran() >= self.then.ran())
    }
}
