//! Reads what `history` needs from the logs besides their diagnoses: the outcomes of failed targets, and facts.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::job_cache::{JobCache, JobState, refresh};
use super::log::Log;
use super::recorded::{read_job, read_log};
use super::run_cache::Part;
use crate::buffer::Lines;
use crate::diagnose::{
    Facts, TargetIndex, TargetOutcome, TargetOutcomes, WantedTargets, outcomes_of,
};
use crate::history::{Cell, FEWEST_FOR_SUSPECTS, Observations, Runs, SameCode, VersionChanges};
use crate::line::Position;
use crate::model::{
    DiagnosedJob, Fact, FactKind, Finding, Job, Kind, Partial, Role, Status, Target,
};
use crate::rules::{JobText, Rules};
use crate::source::LogActivity;

/// How many lines on each side of a cause's headline are looked at for the names of packages.
const REACH: u64 = 60;

/// Caches what was read for the last report.
#[derive(Default)]
pub struct Observer {
    outcomes: JobCache<(JobState, Arc<WantedTargets>), TargetOutcomes>,
    suites: JobCache<(JobState, Arc<WantedTargets>), TargetOutcomes>,
    /// Also by a hash of the name and the machine, which are all that tells apart jobs with no lines.
    facts: JobCache<(JobState, u64), Facts>,
    distinct_facts: Mutex<FxHashSet<Arc<Fact>>>,
}

impl Observer {
    pub fn observe(
        &mut self,
        logs: &Vec<Log>,
        runs: &Runs,
        rules: &Rules,
        with_running: bool,
    ) -> Observations {
        let outcomes = self.outcomes(logs, runs, rules);

        let pairs = failed_jobs_and_earlier(runs);
        let mut compared = with_same_code(runs);
        compared.extend(pairs.iter().flatten());
        compared.extend(searched_for_suspects(logs, runs));
        let facts = self.facts(logs, runs, rules, compared);

        let mut changes = HashMap::new();
        for [cell, against] in pairs {
            let (now, then) = (&facts[&cell], &facts[&against]);
            // The cause's text only orders the changes, and its log may have to be scanned for it.
            if !now.changes_since(then, FactKind::Version, "").is_empty() {
                let cause_text = text_of_cause(runs.at(cell), logs).unwrap_or_default();
                let list = now.changes_since(then, FactKind::Version, &cause_text);
                changes.insert(cell, VersionChanges { against, list });
            }
        }
        let is_unfinished = |&log: &usize| {
            logs[log].activity != LogActivity::Finished && !logs[log].is_only_cached()
        };
        Observations {
            outcomes,
            suites: self.suites(logs, runs, rules),
            facts,
            changes,
            unfinished_logs: (0..logs.len()).filter(is_unfinished).collect(),
            with_running,
        }
    }

    fn facts(
        &mut self,
        logs: &Vec<Log>,
        runs: &Runs,
        rules: &Rules,
        cells: HashSet<Cell>,
    ) -> FxHashMap<Cell, Arc<Facts>> {
        let state_of = |cell| {
            let job = runs.at(cell);
            (
                JobState::of(logs, job),
                FxBuildHasher.hash_one((&job.name, &job.machine)),
            )
        };
        let keyed = cells.iter().map(|&cell| (state_of(cell), runs.at(cell)));
        refresh(&mut self.facts, keyed, |job| {
            let mut facts = facts_in(job, logs, rules);
            facts.share_with(&mut self.distinct_facts.lock());
            facts
        });
        let look_up = |cell| (cell, self.facts[&state_of(cell)].clone());
        cells.into_iter().map(look_up).collect()
    }

    /// For each job of `Runs::rows`, what its newest run with tests shows of the tests that failed in other jobs.
    fn suites(
        &mut self,
        logs: &Vec<Log>,
        runs: &Runs,
        rules: &Rules,
    ) -> FxHashMap<usize, Arc<TargetOutcomes>> {
        let rows = runs.rows();
        let findings = runs.own_cells().flat_map(|(_, job)| job.findings());
        let of_tests = findings.filter(|finding| finding.is_of_tests());
        let tests = BTreeSet::from_iter(of_tests.map(|finding| finding.targets[0].clone()));
        if rows.len() < 2 || tests.is_empty() {
            return FxHashMap::default();
        }
        let wanted = Arc::new(WantedTargets {
            tests: Arc::from_iter(tests),
            builds: Vec::new(),
        });
        let mut tasks = Vec::new();
        for (row, &newest) in rows.iter().enumerate() {
            let mut jobs = runs.own_runs_of(newest).iter().map(|&cell| runs.at(cell));
            if let Some(job) = jobs.rfind(|job| job.tests().is_some() && has_ended(job, logs)) {
                tasks.push((row, (JobState::of(logs, job), wanted.clone()), job));
            }
        }
        let keyed = tasks.iter().map(|(_, key, job)| (key.clone(), *job));
        refresh(&mut self.suites, keyed, |job| {
            outcomes_in(job, logs, rules, &wanted)
        });
        let look_up = |(row, key, _)| (row, self.suites[&key].clone());
        tasks.into_iter().map(look_up).collect()
    }

    /// For each job, the outcomes of the targets that failed in any run of it.
    fn outcomes(
        &mut self,
        logs: &Vec<Log>,
        runs: &Runs,
        rules: &Rules,
    ) -> FxHashMap<Cell, Arc<TargetOutcomes>> {
        if runs.len() < 2 {
            return FxHashMap::default();
        }
        let wanted_by_row = wanted_by_row(runs);
        let mut keys = Vec::new();
        let mut tasks = Vec::new();
        for (cell, job) in runs.cells() {
            let Some(in_row) = runs.row_of(cell).and_then(|row| wanted_by_row.get(row)) else {
                continue;
            };
            // A job that passed has built all its targets, so only tests are looked for.
            let wanted = match job.status {
                Status::Passed => &in_row.without_builds,
                _ => &in_row.all,
            };
            // With no verdict, a job is known to have got past an error only by what its tools say.
            if job.status != Status::Unknown && wanted.is_empty() {
                continue;
            }
            let key = (JobState::of(logs, job), wanted.clone());
            tasks.push((key.clone(), (job, wanted)));
            keys.push((cell, key));
        }
        refresh(&mut self.outcomes, tasks, |(job, wanted)| {
            outcomes_in(job, logs, rules, wanted)
        });
        let look_up = |(cell, key)| (cell, self.outcomes[&key].clone());
        keys.into_iter().map(look_up).collect()
    }
}

/// Puts into a recorded run's cache what later runs may want to know of it.
pub fn cache_for_later_runs(job: &Job, logs: &Vec<Log>, rules: &Rules) {
    facts_in(job, logs, rules);
    target_index_of(job, logs, rules);
}

pub fn facts_in(job: &Job, logs: &Vec<Log>, rules: &Rules) -> Facts {
    let read = |text: JobText| Facts::read(text, rules, u64::MAX);
    read_job(logs, job, Part::Facts, (), read).with_those_of(job)
}

/// Whether a job gets no more lines, so that it is read only once.
fn has_ended(job: &Job, logs: &[Log]) -> bool {
    match logs[job.log].activity {
        LogActivity::Writing => false,
        _ => job.status != Status::Running,
    }
}

/// All jobs that have ended, if enough have failed for a suspect to show.
fn searched_for_suspects(logs: &[Log], runs: &Runs) -> Vec<Cell> {
    let failed = runs
        .own_cells()
        .filter(|(_, job)| job.status == Status::Failed);
    if failed.count() < FEWEST_FOR_SUSPECTS {
        return Vec::new();
    }
    let ended = runs.own_cells().filter(|(_, job)| has_ended(job, logs));
    ended.map(|(cell, _)| cell).collect()
}

fn target_index_of(job: &Job, logs: &Vec<Log>, rules: &Rules) -> TargetIndex {
    read_job(logs, job, Part::Targets, (), |text| {
        TargetIndex::read(text, rules)
    })
}

/// The targets that failed in any run of a job.
struct WantedInRow {
    all: Arc<WantedTargets>,
    without_builds: Arc<WantedTargets>,
}

fn wanted_by_row(runs: &Runs) -> Vec<WantedInRow> {
    let mut by_row = Vec::new();
    for newest in runs.rows() {
        let mut tests = BTreeSet::new();
        let mut builds = BTreeSet::new();
        for &cell in runs.runs_of(newest) {
            let job = runs.at(cell);
            tests.extend(job.results().iter().map(|result| result.id.clone()));
            for finding in job.findings() {
                if matches!(finding.kind, Kind::Compile | Kind::Link) && job.is_failed_by(finding) {
                    builds.extend(finding.targets.iter().cloned());
                }
            }
        }
        let tests = Arc::from_iter(tests);
        let without_builds = Arc::new(WantedTargets {
            tests: tests.clone(),
            builds: Vec::new(),
        });
        let builds = Vec::from_iter(builds);
        let all = Arc::new(WantedTargets { tests, builds });
        by_row.push(WantedInRow {
            all,
            without_builds,
        });
    }
    by_row
}

fn outcomes_in(
    job: &DiagnosedJob,
    logs: &Vec<Log>,
    rules: &Rules,
    wanted: &WantedTargets,
) -> TargetOutcomes {
    // Each later run may fail on other targets, so a cache holds the outcomes of all.
    let mut outcomes = match logs[job.log].cache {
        Some(_) => target_index_of(job, logs, rules).into_outcomes(wanted),
        None => outcomes_of(JobText { job, logs }, rules, wanted),
    };
    if let Some(partial) = job.partial() {
        restrict_to_partial(&mut outcomes, job, partial, wanted);
    }
    let is_error = |finding: &&Finding| finding.role != Role::Warning;
    let errors = job.findings().iter().filter(is_error);
    let failed: HashSet<&Target> = errors.flat_map(|error| &error.targets).collect();
    let has_finished_targets = has_finished_targets(job);
    // A log with no verdict may have been cut right after a command.
    let end = job.spans.last().copied().map(Position::end_of);
    let cut_end = end.filter(|_| job.status == Status::Unknown);
    outcomes.by_target.retain(|target, stated| match stated {
        TargetOutcome::Built(at) => {
            has_finished_targets && Some(*at) != cut_end && !failed.contains(target)
        }
        TargetOutcome::ScopeRan | TargetOutcome::Skipped => true,
        TargetOutcome::Passed(_) | TargetOutcome::ScopePassed(_) => !failed.contains(target),
    });
    outcomes
}

/// Whether each target that a build began has either been built or has an error in the list.
fn has_finished_targets(job: &DiagnosedJob) -> bool {
    let has_ended = matches!(
        job.status,
        Status::Failed | Status::Passed | Status::Unknown
    );
    let cuts_short =
        |finding: &Finding| matches!(finding.kind, Kind::Timeout | Kind::Infrastructure);
    let was_cut_short = job.truncated || job.was_cut_off || job.findings().iter().any(cuts_short);
    has_ended && !was_cut_short && job.diagnosis.unlisted.is_empty()
}

/// In a partial run, counts only the chosen tests as passed. A runner may say that a file or a package passed when it
/// ran just one of its tests.
fn restrict_to_partial(
    outcomes: &mut TargetOutcomes,
    job: &DiagnosedJob,
    partial: &Partial,
    wanted: &WantedTargets,
) {
    let chosen: HashSet<&str> = partial.tests.iter().map(String::as_str).collect();
    let counts = job.tests().map(|tests| tests.counts).unwrap_or_default();
    let has_run_all = counts.ran() == chosen.len() as u64;
    let end = job.spans.last().copied().map(Position::end_of);
    for test in wanted.tests.iter() {
        let passed_at = match outcomes.by_target.get(test) {
            _ if !chosen.contains(&**test) => None,
            Some(&TargetOutcome::Passed(at)) => Some(at),
            Some(&TargetOutcome::ScopePassed(at)) if counts.skipped == 0 && !job.ran_too_few() => {
                Some(at)
            }
            _ if has_run_all => end,
            _ => None,
        };
        let stated = passed_at.map_or(TargetOutcome::Skipped, TargetOutcome::Passed);
        outcomes.by_target.insert(test.clone(), stated);
    }
}

/// Each failed job, with its last passing run or else its run in the base.
fn failed_jobs_and_earlier(runs: &Runs) -> Vec<[Cell; 2]> {
    let mut pairs = Vec::new();
    for (cell, job) in runs.own_cells() {
        if job.status == Status::Failed
            && let Some(earlier) = runs.passed_before(cell).or_else(|| runs.in_base(cell))
        {
            pairs.push([cell, earlier]);
        }
    }
    pairs
}

/// The jobs in which something failed and whose code another run built too, and those other runs.
fn with_same_code(runs: &Runs) -> HashSet<Cell> {
    let same_code = SameCode::new(runs);
    let mut cells = HashSet::new();
    for (cell, job) in runs.own_cells() {
        let has_failures = job.status == Status::Failed || !job.results().is_empty();
        if has_failures && job.status != Status::Running {
            for other in same_code.others(cell) {
                cells.extend([cell, other]);
            }
        }
    }
    cells
}

/// The message of a job's cause, and the lines around its headline.
fn text_of_cause(job: &DiagnosedJob, logs: &[Log]) -> Option<String> {
    let cause = job.cause()?;
    let near = cause.extent.within_reach(cause.line, REACH);
    let lines = near.first..=near.last;
    let read = |log: &Log| text_of_lines(log, lines.clone());
    let text = read_log(&logs[near.log], job, Part::CauseText, &lines, read);
    Some(format!("{}{text}", cause.message))
}

/// Each line comes after a newline.
fn text_of_lines(log: &Log, range: RangeInclusive<u64>) -> String {
    let mut lines = Lines::new(log.buffer.clone());
    let mut all = String::new();
    for line in range {
        let mut text = String::new();
        log.envelope.text(lines.get(line), &mut text);
        all.push('\n');
        all.push_str(&text);
    }
    all
}
