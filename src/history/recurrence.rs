//! Classifies a target's failure as new, persistent, recurring, fixed, flaky or intermittent, and finds when it began.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::outcome::{Outcome, OutcomeEvidence, OutcomeIndex, cite};
use super::runs::{Cell, Runs};
use super::same_code::SameCode;
use super::target_failure::{JobError, TargetFailure};
use super::timeline::{JobTimeline, RunResult, Streak, Timeline};
use crate::diagnose::Facts;
use crate::model::{Claim, Claims, Evidence, FactKind, Kind, Recurrence, Since};
use crate::rules::Wording;
use crate::text::count;

/// A failure that has appeared this many separate times is intermittent.
const FEWEST_EPISODES: usize = 3;
/// The most jobs or episodes that are given as evidence for one claim.
const MOST_EVIDENCE: usize = 5;

/// A flaky or intermittent failure is fixed once its streak of passes is less likely than this.
const RARE: f64 = 0.01;
/// A streak of failures is a regression once it is less likely than this. The bar is higher because the claim blames a
/// commit, and each new run is another chance of a streak.
const VERY_RARE: f64 = 0.001;

pub struct RecurrenceInputs<'a> {
    pub runs: &'a Runs,
    pub outcomes: &'a OutcomeIndex,
    pub same_code: SameCode<'a>,
    pub facts: &'a FxHashMap<Cell, Arc<Facts>>,
    pub wording: &'a Wording,
}

impl RecurrenceInputs<'_> {
    pub fn claim(&self, failure: &TargetFailure, claims: &mut Claims) {
        let timeline = Timeline::of(self.runs, self.outcomes, failure);
        let mut classifier = Classifier {
            inputs: self,
            failure,
            timeline: &timeline,
            evidence: &mut claims.evidence,
        };
        let (history, since) = classifier.history_and_since();
        claims.history = Some(history);
        claims.since = Some(since);
    }

    /// Whether nothing is known to differ between two jobs that built the same code.
    fn has_same_setup(&self, one: Cell, other: Cell) -> bool {
        let setup = |cell| self.runs.at(cell).local.as_ref()?.setup.as_ref();
        if let (Some(setup), Some(other_setup)) = (setup(one), setup(other))
            && setup != other_setup
        {
            return false;
        }
        match (self.facts.get(&one), self.facts.get(&other)) {
            (Some(facts), Some(others)) => {
                let changes = facts.changes_since(others, FactKind::Version, "");
                changes.is_empty()
            }
            _ => true,
        }
    }
}

/// Classifies one failure, and collects the evidence.
struct Classifier<'a> {
    inputs: &'a RecurrenceInputs<'a>,
    failure: &'a TargetFailure,
    timeline: &'a Timeline<'a>,
    evidence: &'a mut Vec<Evidence>,
}

impl<'a> Classifier<'a> {
    fn history_and_since(&mut self) -> (Recurrence, Since) {
        let flakes = self.flakes();
        let episodes = self.timeline.episodes();
        let comes_and_goes =
            episodes.len() >= FEWEST_EPISODES && !self.are_separate_mistakes(&episodes);
        if flakes.is_empty() && !comes_and_goes {
            return self.steady_history(&episodes);
        }
        let lasting = self.streaks_beyond_chance();
        if let Some(streak) = lasting.first() {
            let times = streak.length;
            let shows = format!("it failed {times} times in a row, which chance does not explain");
            self.add_error(streak.last, shows);
            return (Recurrence::Persistent, self.since(&lasting));
        }

        let history = if self.is_flaky(&flakes) {
            self.add_error(flakes[0].error, "it failed");
            let pass = flakes[0].pass;
            let shows = self.timeline.evidence_for(pass).shows;
            let shows = format!("with the same code and set-up, {shows}");
            self.add(Claim::History, pass, shows);
            Recurrence::Flaky
        } else if comes_and_goes && !self.has_error_changed() {
            self.add_episodes(&episodes);
            Recurrence::Intermittent
        } else {
            if let Some(open) = self.open_errors().next() {
                self.add_error(open, "this error is not the one that came and went");
            }
            return self.steady_history(&episodes);
        };
        let since = Since {
            first_failed: self.failure.errors[0].sighting.run,
            last_passed: None,
        };
        let Some(passes) = self.passing_streak() else {
            return (history, since);
        };
        let is_fixed = passes.by_chance < RARE;
        if is_fixed || history == Recurrence::Intermittent {
            let runs = count(passes.runs, "run");
            let percent = 100.0 * passes.by_chance;
            let shows = format!(
                "it has passed {runs} in a row; at its own rate, the chance of that is {percent:.1}%"
            );
            self.add(Claim::History, passes.first_pass, shows);
        }
        if is_fixed {
            return (Recurrence::Fixed, since);
        }
        (history, since)
    }

    /// Classifies a failure that is not known to be random.
    fn steady_history(&mut self, episodes: &[Streak]) -> (Recurrence, Since) {
        let newest_run = self.inputs.runs.len() - 1;
        let errors = &self.failure.errors;
        let first = &errors[0];
        let last = &errors[errors.len() - 1];
        let history = if let Some(passes) = self.passes_since_last_failures() {
            self.add_error(last, "it last failed");
            for pass in passes.into_iter().take(MOST_EVIDENCE) {
                self.add_result(Claim::History, pass);
            }
            Recurrence::Fixed
        } else if last.sighting.run < newest_run {
            self.add_error(last, "it last failed");
            self.add_inconclusive_runs();
            Recurrence::Unknown
        } else if first.sighting.run == newest_run {
            self.add_error(first, "it first failed");
            Recurrence::New
        } else if episodes.len() > 1 {
            self.add_episodes(episodes);
            Recurrence::Recurring
        } else {
            self.add_error(first, "it first failed");
            self.add_error(last, "it still fails");
            Recurrence::Persistent
        };
        (history, self.since(&self.latest_streaks()))
    }

    /// Each job's first pass since it last had the failure. `None` unless every such job has passed.
    fn passes_since_last_failures(&self) -> Option<Vec<RunResult>> {
        let jobs = self.timeline.jobs.iter();
        jobs.map(JobTimeline::pass_since_last_failure).collect()
    }

    /// The latest error of each job that has not got past it since.
    fn open_errors(&self) -> impl Iterator<Item = &'a JobError> + use<'a> {
        let streaks = self.timeline.streaks();
        let open = streaks.filter(|streak| streak.after.is_none());
        open.map(|streak| streak.last)
    }

    fn flakes(&self) -> Vec<Flake<'a>> {
        let mut flakes = Vec::new();
        for job in &self.timeline.jobs {
            for &error in &job.failures {
                if let Some(pass) = self.pass_on_same_code(job, error) {
                    flakes.push(Flake { error, pass });
                }
            }
        }
        flakes
    }

    fn pass_on_same_code(&self, job: &JobTimeline, error: &JobError) -> Option<RunResult> {
        let is_pass =
            |result: &RunResult| matches!(result.outcome, Outcome::Passed | Outcome::PassedOnRetry);
        let pass_in = |cell| job.result_in(cell).filter(is_pass);
        let others = self.inputs.same_code.others(error.cell());
        let mut passes = others.filter_map(pass_in);
        let pass = passes.find(|pass| self.inputs.has_same_setup(error.cell(), pass.cell))?;
        if self.lacks_installation(error) {
            return None;
        }
        Some(pass)
    }

    /// Whether a local run failed on something that is not installed. Installing it leaves no trace in the checkout or
    /// the log, so a later pass does not show flakiness.
    fn lacks_installation(&self, error: &JobError) -> bool {
        let RecurrenceInputs { runs, wording, .. } = self.inputs;
        let message = runs.message_of(&error.sighting, self.failure.target.as_ref());
        let is_local = runs.at(error.cell()).local.is_some();
        is_local && message.is_some_and(|message| wording.says_missing(message))
    }

    /// An error that is still open is flaky only if that exact error was seen to pass on the same code.
    fn is_flaky(&self, flakes: &[Flake]) -> bool {
        let proved: HashSet<u64> = flakes.iter().map(|flake| flake.error.fingerprint).collect();
        let mut open = self.open_errors();
        !flakes.is_empty() && open.all(|error| proved.contains(&error.fingerprint))
    }

    /// Whether the error was the same each time that it came and went, and is another one now.
    fn has_error_changed(&self) -> bool {
        let streaks = self.timeline.streaks();
        let ended = streaks.filter(|streak| streak.after.is_some());
        let earlier: HashSet<u64> = ended.map(|streak| streak.last.fingerprint).collect();
        let mut open = self.open_errors();
        earlier.len() == 1 && open.any(|error| !earlier.contains(&error.fingerprint))
    }

    /// Whether each episode was a separate mistake. A test's values may differ by chance, but a compiler's errors do
    /// not, and a person who tries one edit after another breaks one test in many ways.
    fn are_separate_mistakes(&self, episodes: &[Streak]) -> bool {
        let follows_from_edit = |streak: &Streak| {
            let run = &self.inputs.runs[streak.first_run()];
            let job = &run.jobs[streak.first.sighting.job];
            // Outside a checkout, nothing shows that there was an edit.
            let is_in_checkout = job.local.is_some() && run.commit.is_some();
            let finding = self.inputs.runs.finding(&streak.first.sighting);
            let kind = finding.map(|finding| finding.kind);
            is_in_checkout || matches!(kind, Some(Kind::Compile | Kind::Lint))
        };
        let fingerprints = episodes.iter().map(|streak| streak.first.fingerprint);
        let errors: HashSet<u64> = fingerprints.collect();
        errors.len() == episodes.len() && episodes.iter().all(follows_from_edit)
    }

    /// The open streaks that are too long to be explained by the earlier failure rate.
    fn streaks_beyond_chance(&self) -> Vec<Streak<'a>> {
        // Each job is another chance of a long streak.
        let threshold = VERY_RARE / self.timeline.jobs.len() as f64;
        let all_results = self.timeline.results().count();
        let all_failures = self.timeline.streaks().map(|streak| streak.length).sum();
        let mut lasting = Vec::new();
        for job in &self.timeline.jobs {
            let Some(streak) = job.streaks.last().filter(|streak| streak.after.is_none()) else {
                continue;
            };
            let failures = job.streaks.iter().map(|streak| streak.length).sum();
            let in_own_job =
                chance_of_streak(job.unbroken_failures, failures, job.results().count());
            let in_any_job = chance_of_streak(job.unbroken_failures, all_failures, all_results);
            let has_own_rate = streak.before.is_some();
            if in_any_job < threshold && (in_own_job < threshold || !has_own_rate) {
                lasting.push(*streak);
            }
        }
        lasting
    }

    /// `None` unless every job that had the failure has passed since.
    fn passing_streak(&self) -> Option<PassingStreak> {
        let passes = self.passes_since_last_failures()?;
        // The jobs of one run are not independent, so a run counts as one trial.
        let mut has_passed_by_run: Vec<Option<bool>> = vec![None; self.inputs.runs.len()];
        for result in self.timeline.results() {
            if result.outcome != Outcome::GotPast {
                let has_passed = has_passed_by_run[result.cell.run].get_or_insert(true);
                *has_passed &= result.outcome == Outcome::Passed;
            }
        }
        let trials = has_passed_by_run.into_iter().flatten();
        // The fault may not have been there before its first failure.
        let from_first_failure = trials.skip_while(|&passed| passed);
        let runs: Vec<bool> = from_first_failure.skip(1).collect();
        let passed = runs.iter().filter(|&&passed| passed).count();
        let in_a_row = runs.iter().rev().take_while(|&&passed| passed).count();
        Some(PassingStreak {
            first_pass: passes.into_iter().max_by_key(|pass| pass.cell)?,
            runs: in_a_row,
            by_chance: chance_of_streak(in_a_row, passed, runs.len()),
        })
    }

    /// The streaks that hold the last failure or reach a current job, and all that overlap them.
    fn latest_streaks(&self) -> Vec<Streak<'a>> {
        let mut streaks: Vec<Streak> = self.timeline.streaks().copied().collect();
        streaks.sort_by_key(|streak| std::cmp::Reverse(streak.last_run()));
        let mut start = streaks[0].last_run();
        streaks.retain(|streak| {
            let belongs =
                streak.last_run() >= start || self.inputs.runs.is_current(streak.last.cell());
            if belongs {
                start = start.min(streak.first_run());
            }
            belongs
        });
        streaks
    }

    /// The range of runs in which all of `streaks` may have begun. `streaks` must not be empty.
    fn since(&mut self, streaks: &[Streak]) -> Since {
        let mut first = streaks[0].first;
        for streak in streaks {
            first = std::cmp::min_by_key(first, streak.first, |error| error.cell());
        }
        let first_failed = first.sighting.run;
        let passes = streaks.iter().filter_map(|streak| streak.before);
        let mut last_passed = None;
        if let Some(pass) = passes.max_by_key(|pass| pass.cell) {
            if pass.cell.run < first_failed {
                last_passed = Some(pass.cell.run);
                self.add_result(Claim::Since, pass);
            } else {
                let shows = "this job still passed, so it did not begin in one range";
                self.add(Claim::Since, pass, shows);
            }
        }
        let at = Some(first.position());
        let runs = self.inputs.runs;
        let began = cite(runs, Claim::Since, first.cell(), at, "it began to fail");
        self.evidence.push(began);
        Since {
            first_failed,
            last_passed,
        }
    }

    fn add_episodes(&mut self, episodes: &[Streak]) {
        let skipped = episodes.len().saturating_sub(MOST_EVIDENCE);
        for (number, streak) in (1..).zip(episodes).skip(skipped) {
            let shows = format!("it came ({number} of {} times)", episodes.len());
            self.add_error(streak.first, shows);
            if let Some(after) = streak.after {
                self.add_result(Claim::History, after);
            }
        }
    }

    /// Adds evidence of why the jobs that had the failure are not known to have passed since.
    fn add_inconclusive_runs(&mut self) {
        let jobs = self.timeline.jobs.iter();
        let unproved = jobs.filter(|job| job.pass_since_last_failure().is_none());
        for job in unproved.take(MOST_EVIDENCE) {
            let after = job.streaks.last().and_then(|streak| streak.after);
            let last_failure = job.streaks.last().map(|streak| streak.last.cell());
            let inconclusive_end = job
                .inconclusive_end
                .filter(|end| Some(end.cell) > last_failure);
            if let Some(other) = inconclusive_end.or(after) {
                self.add_result(Claim::History, other);
            }
        }
    }

    fn add_error(&mut self, error: &JobError, shows: impl Into<Cow<'static, str>>) {
        let at = Some(error.position());
        let found = cite(self.inputs.runs, Claim::History, error.cell(), at, shows);
        self.evidence.push(found);
    }

    /// Adds what a run without the failure shows, in its evidence's own words.
    fn add_result(&mut self, claim: Claim, other: RunResult) {
        let OutcomeEvidence { at, shows, .. } = self.timeline.evidence_for(other);
        let found = cite(self.inputs.runs, claim, other.cell, at, shows);
        self.evidence.push(found);
    }

    fn add(&mut self, claim: Claim, other: RunResult, shows: impl Into<Cow<'static, str>>) {
        let at = self.timeline.evidence_for(other).at;
        let found = cite(self.inputs.runs, claim, other.cell, at, shows);
        self.evidence.push(found);
    }
}

/// An error, and a pass of the same job with nothing known to differ.
struct Flake<'a> {
    error: &'a JobError,
    pass: RunResult,
}

/// The passes since the last failure.
struct PassingStreak {
    first_pass: RunResult,
    runs: usize,
    /// The probability of so many passes if the failure rate has not changed.
    by_chance: f64,
}

/// The probability that the last `streak` of `results` shuffled results are all of one kind, when `of_kind` of them are
/// of that kind. This is Fisher's exact test, so it needs no estimate of a rate.
fn chance_of_streak(streak: usize, of_kind: usize, results: usize) -> f64 {
    let draws = (0..streak).map(|drawn| (of_kind - drawn) as f64 / (results - drawn) as f64);
    draws.product()
}

#[cfg(test)]
mod tests {
    use super::chance_of_streak;

    #[test]
    fn it_is_the_share_of_the_orders_that_end_so() {
        // Of the 10 orders of three passes and two failures, 3 end in two passes and 1 in three.
        assert!((chance_of_streak(2, 3, 5) - 0.3).abs() < 1e-9);
        assert!((chance_of_streak(3, 3, 5) - 0.1).abs() < 1e-9);
        assert_eq!(chance_of_streak(0, 3, 5), 1.0);
        assert_eq!(chance_of_streak(4, 4, 4), 1.0);
    }
}
