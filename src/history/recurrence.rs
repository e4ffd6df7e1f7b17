//! Whether a subject is new, old, fixed, flaky or intermittent, and since when.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::outcome::{Absence, FateIndex, Outcome, evidence};
use super::runs::{Cell, Runs};
use super::same_code::SameCode;
use super::target_failure::{Error, Subject};
use super::timeline::{Row, Streak, Timeline, Trial};
use crate::diagnose::Versions;
use crate::model::{Claim, Claims, Evidence, Kind, Recurrence, Since};
use crate::rules::Wording;
use crate::text::count;

/// A failure that has come this many times is intermittent.
const FEWEST_EPISODES: usize = 3;
/// So many jobs or episodes are given as evidence for one claim.
const MOST_EVIDENCE: usize = 5;

/// Passes that would come by chance more seldom than this show that a failure is fixed.
const RARE: f64 = 0.01;
/// The same for failures that show a regression. That blames a commit, and each run is a new try at a streak.
const VERY_RARE: f64 = 0.001;

/// All that a subject's recurrence is judged by.
pub struct Judge<'a> {
    pub runs: &'a Runs,
    pub fates: &'a FateIndex,
    pub same_code: SameCode<'a>,
    pub versions: &'a HashMap<Cell, Arc<Versions>>,
    pub wording: &'a Wording,
}

impl Judge<'_> {
    pub fn claim(&self, subject: &Subject, claims: &mut Claims) {
        let timeline = Timeline::of(self.runs, self.fates, subject);
        let mut inquiry = SubjectInquiry {
            judge: self,
            subject,
            timeline: &timeline,
            evidence: &mut claims.evidence,
        };
        let (history, since) = inquiry.history_and_since();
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
        match (self.versions.get(&one), self.versions.get(&other)) {
            (Some(versions), Some(others)) => versions.changes_since(others, "").is_empty(),
            _ => true,
        }
    }
}

/// The judging of one subject, with the evidence so far.
struct SubjectInquiry<'a> {
    judge: &'a Judge<'a>,
    subject: &'a Subject,
    timeline: &'a Timeline<'a>,
    evidence: &'a mut Vec<Evidence>,
}

impl<'a> SubjectInquiry<'a> {
    fn history_and_since(&mut self) -> (Recurrence, Since) {
        let flakes = self.flakes();
        let episodes = self.timeline.episodes();
        let comes_and_goes = episodes.len() >= FEWEST_EPISODES && !self.are_slips(&episodes);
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
            let shows = format!("with the same code and set-up, {}", pass.fate.shows);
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
            first_failed: self.subject.errors[0].sighting.run,
            last_passed: None,
        };
        let Some(rest) = self.rest() else {
            return (history, since);
        };
        let is_fixed = rest.by_chance < RARE;
        if is_fixed || history == Recurrence::Intermittent {
            let runs = count(rest.runs, "run");
            let percent = 100.0 * rest.by_chance;
            let shows = format!(
                "it has passed {runs} in a row; at its own rate, the chance of that is {percent:.1}%"
            );
            self.add(Claim::History, rest.first_pass, shows);
        }
        if is_fixed {
            return (Recurrence::Fixed, since);
        }
        (history, since)
    }

    /// For a subject that does not fail by chance, as far as is known.
    fn steady_history(&mut self, episodes: &[Streak]) -> (Recurrence, Since) {
        let newest_run = self.judge.runs.len() - 1;
        let errors = &self.subject.errors;
        let first = &errors[0];
        let last = &errors[errors.len() - 1];
        let history = if let Some(passes) = self.passes_since_last_failures() {
            self.add_error(last, "it last failed");
            for pass in passes.into_iter().take(MOST_EVIDENCE) {
                self.add(Claim::History, pass, pass.fate.shows);
            }
            Recurrence::Fixed
        } else if last.sighting.run < newest_run {
            self.add_error(last, "it last failed");
            self.add_silences();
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

    /// One for each job that had it, if all have passed since.
    fn passes_since_last_failures(&self) -> Option<Vec<Absence>> {
        let rows = self.timeline.rows.iter();
        rows.map(Row::pass_since_last_failure).collect()
    }

    /// The latest error of each job that has not got past it since.
    fn open_errors(&self) -> impl Iterator<Item = &'a Error> + use<'a> {
        let streaks = self.timeline.streaks();
        let open = streaks.filter(|streak| streak.after.is_none());
        open.map(|streak| streak.last)
    }

    fn flakes(&self) -> Vec<Flake<'a>> {
        let mut flakes = Vec::new();
        for row in &self.timeline.rows {
            for trial in &row.trials {
                if let Trial::Had(error) = *trial
                    && let Some(pass) = self.pass_on_same_code(row, error)
                {
                    flakes.push(Flake { error, pass });
                }
            }
        }
        flakes
    }

    fn pass_on_same_code(&self, row: &Row, error: &Error) -> Option<Absence> {
        let pass_in = |cell| {
            let trial = row.trial_in(cell)?;
            let pass = trial.with(Outcome::Passed);
            pass.or(trial.with(Outcome::PassedOnRetry))
        };
        let others = self.judge.same_code.others(error.cell());
        let mut passes = others.into_iter().filter_map(pass_in);
        let pass = passes.find(|pass| self.judge.has_same_setup(error.cell(), pass.cell))?;
        if self.lacks_installation(error) {
            return None;
        }
        Some(pass)
    }

    /// What is installed on a person's own machine changes without a trace in the checkout or the log.
    fn lacks_installation(&self, error: &Error) -> bool {
        let Judge { runs, wording, .. } = self.judge;
        let message = runs.message_of(&error.sighting, self.subject.target.as_ref());
        let is_local = runs.at(error.cell()).local.is_some();
        is_local && message.is_some_and(|message| wording.says_missing(message))
    }

    /// An error that is still there is excused only if that very error was seen to pass.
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

    /// Whether each episode was a mistake of its own. A test's values may differ by chance, but a compiler's error does
    /// not, and a person who tries one edit after another fails one test in many ways.
    fn are_slips(&self, episodes: &[Streak]) -> bool {
        let follows_from_edit = |streak: &Streak| {
            let run = &self.judge.runs[streak.first_run()];
            let job = &run.jobs[streak.first.sighting.job];
            // Outside a checkout, nothing shows that there was an edit.
            let is_in_checkout = job.local.is_some() && run.commit.is_some();
            let finding = self.judge.runs.finding(&streak.first.sighting);
            let kind = finding.map(|finding| finding.kind);
            is_in_checkout || matches!(kind, Some(Kind::Compile | Kind::Lint))
        };
        let fingerprints = episodes.iter().map(|streak| streak.first.fingerprint);
        let errors: HashSet<u64> = fingerprints.collect();
        errors.len() == episodes.len() && episodes.iter().all(follows_from_edit)
    }

    /// The streaks that go on, and are too long for the rate at which the subject failed before.
    fn streaks_beyond_chance(&self) -> Vec<Streak<'a>> {
        // Each job is one more try at a long streak.
        let threshold = VERY_RARE / self.timeline.rows.len() as f64;
        let all_trials = self.timeline.trials().count();
        let all_failures = self.timeline.streaks().map(|streak| streak.length).sum();
        let mut lasting = Vec::new();
        for row in &self.timeline.rows {
            let Some(streak) = row.streaks.last().filter(|streak| streak.after.is_none()) else {
                continue;
            };
            let failures = row.streaks.iter().map(|streak| streak.length).sum();
            let in_own_job = of_streak(row.unbroken_failures, failures, row.trials.len());
            let in_any_job = of_streak(row.unbroken_failures, all_failures, all_trials);
            let has_own_rate = streak.before.is_some();
            if in_any_job < threshold && (in_own_job < threshold || !has_own_rate) {
                lasting.push(*streak);
            }
        }
        lasting
    }

    /// `None` unless each job that had it has passed since.
    fn rest(&self) -> Option<Rest> {
        let passes = self.passes_since_last_failures()?;
        // The jobs of one run share their luck, so a run is one trial.
        let mut has_passed_by_run: BTreeMap<usize, bool> = BTreeMap::new();
        for trial in self.timeline.trials() {
            if trial.with(Outcome::GotPast).is_none() {
                let has_passed = has_passed_by_run.entry(trial.cell().run).or_insert(true);
                *has_passed &= trial.with(Outcome::Passed).is_some();
            }
        }
        // The fault may not have been there before its first failure.
        let from_first_failure = has_passed_by_run.into_values().skip_while(|&passed| passed);
        let runs: Vec<bool> = from_first_failure.skip(1).collect();
        let passed = runs.iter().filter(|&&passed| passed).count();
        let in_a_row = runs.iter().rev().take_while(|&&passed| passed).count();
        Some(Rest {
            first_pass: passes.into_iter().max_by_key(|pass| pass.cell)?,
            runs: in_a_row,
            by_chance: of_streak(in_a_row, passed, runs.len()),
        })
    }

    /// The streaks that have its last failure or go on in a job's latest run, and those that overlap them.
    fn latest_streaks(&self) -> Vec<Streak<'a>> {
        let mut streaks: Vec<Streak> = self.timeline.streaks().copied().collect();
        streaks.sort_by_key(|streak| std::cmp::Reverse(streak.last_run()));
        let mut start = streaks[0].last_run();
        streaks.retain(|streak| {
            let belongs =
                streak.last_run() >= start || self.judge.runs.is_current(streak.last.cell());
            if belongs {
                start = start.min(streak.first_run());
            }
            belongs
        });
        streaks
    }

    /// The range in which all of `streaks` may have begun. They must not be empty.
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
                self.add(Claim::Since, pass, pass.fate.shows);
            } else {
                let shows = "this job still passed, so it did not begin in one range";
                self.add(Claim::Since, pass, shows);
            }
        }
        let at = Some(first.position());
        let runs = self.judge.runs;
        let began = evidence(runs, Claim::Since, first.cell(), at, "it began to fail");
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
                self.add(Claim::History, after, after.fate.shows);
            }
        }
    }

    /// Why the jobs that had it are not known to have passed since.
    fn add_silences(&mut self) {
        let rows = self.timeline.rows.iter();
        let unproved = rows.filter(|row| row.pass_since_last_failure().is_none());
        for row in unproved.take(MOST_EVIDENCE) {
            let after = row.streaks.last().and_then(|streak| streak.after);
            let last_failure = row.streaks.last().map(|streak| streak.last.cell());
            let silent_end = row.silent_end.filter(|end| Some(end.cell) > last_failure);
            if let Some(absence) = silent_end.or(after) {
                self.add(Claim::History, absence, absence.fate.shows);
            }
        }
    }

    fn add_error(&mut self, error: &Error, shows: impl Into<Cow<'static, str>>) {
        let at = Some(error.position());
        let found = evidence(self.judge.runs, Claim::History, error.cell(), at, shows);
        self.evidence.push(found);
    }

    fn add(&mut self, claim: Claim, absence: Absence, shows: impl Into<Cow<'static, str>>) {
        let found = evidence(self.judge.runs, claim, absence.cell, absence.fate.at, shows);
        self.evidence.push(found);
    }
}

/// A failure, and a pass of the same job with nothing known to differ.
struct Flake<'a> {
    error: &'a Error,
    pass: Absence,
}

/// The passes since a subject's last failure.
struct Rest {
    first_pass: Absence,
    runs: usize,
    /// How likely so many are, if it fails as often as before.
    by_chance: f64,
}

/// The chance that the last `streak` of `trials` results are all of a kind that `of_kind` of them are of, if the order
/// of the results is random. This is Fisher's exact test, so it needs no estimate of a rate.
fn of_streak(streak: usize, of_kind: usize, trials: usize) -> f64 {
    let draws = (0..streak).map(|drawn| (of_kind - drawn) as f64 / (trials - drawn) as f64);
    draws.product()
}

#[cfg(test)]
mod tests {
    use super::of_streak;

    #[test]
    fn it_is_the_share_of_the_orders_that_end_so() {
        // Of the 10 orders of three passes and two failures, 3 end in two passes and 1 in three.
        assert!((of_streak(2, 3, 5) - 0.3).abs() < 1e-9);
        assert!((of_streak(3, 3, 5) - 0.1).abs() < 1e-9);
        assert_eq!(of_streak(0, 3, 5), 1.0);
        assert_eq!(of_streak(4, 4, 4), 1.0);
    }
}
