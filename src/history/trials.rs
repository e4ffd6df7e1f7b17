//! Finds a failure's trials: the jobs, over all runs, that got far enough to have had it.

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::outcome::OutcomeIndex;
use super::runs::{Cell, Runs};
use super::target_failure::TargetFailure;
use super::timeline::Timeline;
use crate::diagnose::{TargetOutcome, TargetOutcomes};
use crate::model::{DiagnosedJob, Failure, JobFamily, Kind, Rate, Status, Step, Target};

/// Jobs of any run, by their numbers in a `Numbering`.
pub type JobSet = FixedBitSet;

/// Numbers all jobs in the order of their cells.
pub struct Numbering {
    /// The number of each run's first job, and then the count of all jobs.
    starts: Vec<usize>,
}

impl Numbering {
    pub fn new(runs: &Runs) -> Self {
        let mut starts = vec![0];
        for (run, of_run) in runs.iter().enumerate() {
            starts.push(starts[run] + of_run.jobs.len());
        }
        Self { starts }
    }

    pub fn of(&self, cell: Cell) -> usize {
        self.starts[cell.run] + cell.job
    }

    pub fn cell(&self, number: usize) -> Cell {
        let run = self.starts.partition_point(|&start| start <= number) - 1;
        let job = number - self.starts[run];
        Cell { run, job }
    }

    pub fn of_runs(&self, runs: Range<usize>) -> Range<usize> {
        self.starts[runs.start]..self.starts[runs.end]
    }

    pub fn set_of(&self, cells: impl IntoIterator<Item = Cell>) -> JobSet {
        let mut set = JobSet::with_capacity(self.starts[self.starts.len() - 1]);
        set.extend(cells.into_iter().map(|cell| self.of(cell)));
        set
    }
}

pub struct Trials {
    /// The jobs that got far enough, with those that `failed`.
    pub all: JobSet,
    pub failed: JobSet,
    /// All runs of each job that had the failure in any.
    pub of_failed_rows: JobSet,
}

impl Trials {
    pub fn rate(&self) -> Rate {
        Rate {
            failed: self.failed.count_ones(..),
            of: self.all.count_ones(..),
        }
    }
}

/// Where in its job an error was, as far as other jobs can be said to have got past that.
#[derive(PartialEq, Eq, Hash)]
struct Stage<'a> {
    family: JobFamily<'a>,
    /// The step's name, and its index in a walk of the job's steps.
    step: Option<(&'a str, usize)>,
    is_build: bool,
}

pub struct TrialFinder<'a> {
    runs: &'a Runs,
    outcomes: &'a OutcomeIndex,
    suites: &'a FxHashMap<usize, Arc<TargetOutcomes>>,
    numbering: Numbering,
    rows: Vec<Cell>,
    /// For each of `rows`, the runs in which it ran its tests.
    tested: FxHashMap<usize, JobSet>,
    past_stage: FxHashMap<Stage<'a>, JobSet>,
}

impl<'a> TrialFinder<'a> {
    pub fn new(
        runs: &'a Runs,
        outcomes: &'a OutcomeIndex,
        suites: &'a FxHashMap<usize, Arc<TargetOutcomes>>,
    ) -> Self {
        Self {
            runs,
            outcomes,
            suites,
            numbering: Numbering::new(runs),
            rows: runs.rows(),
            tested: FxHashMap::default(),
            past_stage: FxHashMap::default(),
        }
    }

    pub fn trials_of(&mut self, failure: &Failure, members: &[&TargetFailure]) -> Trials {
        let runs = self.runs;
        let failed = self.numbering.set_of(failure.seen.iter().map(Cell::of));
        let rows = runs.rows_with(failure);
        let in_rows = rows.iter().flat_map(|&row| runs.runs_of(self.rows[row]));
        let of_failed_rows = self.numbering.set_of(in_rows.copied());

        let mut all = self.by_likeness(failure, &of_failed_rows);
        all.union_with(&self.by_timelines(members));
        all.union_with(&failed);
        Trials {
            all,
            failed,
            of_failed_rows,
        }
    }

    /// The trials in the jobs that had the failure in some run. In each job, one target stands for all.
    fn by_timelines(&self, members: &[&TargetFailure]) -> JobSet {
        let mut trials = self.numbering.set_of([]);
        if self.runs.own().len() < 2 {
            return trials;
        }
        let mut covered_rows = FxHashSet::default();
        for member in members {
            let known = covered_rows.len();
            let errors = member.errors.iter();
            covered_rows.extend(errors.map(|error| self.runs.row_of(error.cell())));
            if covered_rows.len() > known {
                let timeline = Timeline::of(self.runs, self.outcomes, member);
                let results = timeline.results();
                trials.extend(results.map(|result| self.numbering.of(result.cell)));
            }
        }
        trials
    }

    /// The trials in any job, judged by the test or the step of the failure's newest finding.
    fn by_likeness(&mut self, failure: &Failure, of_failed_rows: &JobSet) -> JobSet {
        let runs = self.runs;
        let mut newest_first = failure.seen.iter().rev();
        let listed = newest_first.find_map(|seen| Some((Cell::of(seen), runs.finding(seen)?)));
        let Some((cell, finding)) = listed else {
            return self.numbering.set_of([]);
        };
        if finding.is_of_tests() {
            let mut trials = self.with_test(&finding.targets[0], cell);
            // A job's timeline also shows the runs that left the test out.
            trials.difference_with(of_failed_rows);
            return trials;
        }
        let job = runs.at(cell);
        let step = job.steps_at(finding.extent.log, finding.line).pop();
        // A CI may print its own error after the step has ended.
        let step = step.or_else(|| job.failed_steps().next());
        let with_index = |step: &'a Step| {
            let index = Step::walk(&job.steps).position(|other| std::ptr::eq(other, step))?;
            Some((&*step.name, index))
        };
        let stage = Stage {
            family: job.family(),
            step: step.and_then(with_index),
            is_build: matches!(finding.kind, Kind::Compile | Kind::Link),
        };
        let find = |stage: &Stage| {
            let past = runs.own_cells().filter(|(_, job)| got_past(job, stage));
            self.numbering.set_of(past.map(|(cell, _)| cell))
        };
        self.past_stage
            .entry(stage)
            .or_insert_with_key(find)
            .clone()
    }

    /// The jobs that ran their tests, and whose suite has the `test` that failed in the job `cell`.
    fn with_test(&mut self, test: &Target, cell: Cell) -> JobSet {
        let runs = self.runs;
        let mut trials = self.numbering.set_of([]);
        for (&row, suite) in self.suites {
            let beside = runs.counterpart(self.rows[row], cell.run);
            if !has_test(
                suite,
                test,
                runs.at(cell),
                beside.map(|other| runs.at(other)),
            ) {
                continue;
            }
            let find = || {
                let cells = runs.own_runs_of(self.rows[row]).iter().copied();
                let tested = cells.filter(|&cell| has_run_tests(runs.at(cell)));
                self.numbering.set_of(tested)
            };
            trials.union_with(self.tested.entry(row).or_insert_with(find));
        }
        trials
    }
}

/// Whether a job's `suite` has a test of the job `failed`. `beside` is that job in the same run as `failed`.
fn has_test(
    suite: &TargetOutcomes,
    test: &Target,
    failed: &DiagnosedJob,
    beside: Option<&DiagnosedJob>,
) -> bool {
    if let Some(outcome) = suite.by_target.get(test) {
        return *outcome != TargetOutcome::Skipped;
    }
    // A runner that names no passed test shows the same suite only by its size.
    let names_passes = suite
        .runners
        .values()
        .any(|runner| runner.names_every_pass());
    let size = |job: &DiagnosedJob| job.tests()?.counts.total();
    !names_passes && size(failed).is_some() && beside.and_then(size) == size(failed)
}

/// A passed job's log may not have been fetched.
fn has_run_tests(job: &DiagnosedJob) -> bool {
    job.has_passed_whole() || (job.status == Status::Failed && job.tests().is_some())
}

fn got_past(job: &DiagnosedJob, stage: &Stage) -> bool {
    let is_of_matrix = stage.family.axes > 0 && job.family() == stage.family;
    let step = stage.step.and_then(|(name, index)| {
        let namesake = Step::walk(&job.steps).find(|step| step.name == name);
        // The steps of one matrix may have its axes in their names.
        let mut steps = Step::walk(&job.steps);
        let got_there = steps
            .by_ref()
            .take(index)
            .all(|step| step.status != Status::Failed);
        namesake.or(steps.next().filter(|_| is_of_matrix && got_there))
    });
    let is_alike = step.is_some() || stage.step.is_none() || is_of_matrix;
    let has_passed = match step {
        Some(step) if step.status != Status::Unknown => step.status == Status::Passed,
        _ => job.has_passed_whole(),
    };
    is_alike && (has_passed || (stage.is_build && job.tests().is_some()))
}
