//! Finds the fewest matrix axes that separate the jobs with a failure from the passing ones, as in "only on mac".

use std::collections::{BTreeSet, HashMap, HashSet};

use super::failures::in_newest_run;
use super::runs::{Cell, Runs};
use crate::model::{Failure, Job, JobFamily, Status};

/// Further axes are ignored, since every subset of the axes is tried.
const MOST_AXES: usize = 8;
/// An axis on which the failing jobs have more values than this explains nothing.
const MOST_VALUES: usize = 3;

/// The passing jobs of each matrix of one run. Failures of one run mostly come one after the other.
pub struct Matrices<'a> {
    runs: &'a Runs,
    run: Option<usize>,
    passing: HashMap<JobFamily<'a>, PassingJobs<'a>>,
}

impl<'a> Matrices<'a> {
    pub fn new(runs: &'a Runs) -> Self {
        Self {
            runs,
            run: None,
            passing: HashMap::new(),
        }
    }

    fn turn_to(&mut self, run: usize) {
        if self.run.replace(run) == Some(run) {
            return;
        }
        self.passing.clear();
        for job in &self.runs[run].jobs {
            if job.status == Status::Passed && !job.axes.is_empty() {
                self.passing.entry(job.family()).or_default().jobs.push(job);
            }
        }
    }

    /// Such as `only on mac with 3.8 or 3.9`, against the passing jobs of the newest run that has the failure. Of a
    /// failure that comes and goes, one run shows only where it happened to strike, so all of its jobs count.
    pub fn only_on(&mut self, failure: &Failure) -> Option<String> {
        self.turn_to(failure.last_run());
        let is_steady = failure.claims.is_current && !failure.claims.is_by_chance();
        let sightings = match is_steady {
            true => in_newest_run(&failure.seen),
            false => &failure.seen,
        };
        let runs = self.runs;
        let failing: Vec<&Job> = sightings
            .iter()
            .map(|seen| &runs.at(Cell::of(seen)).job)
            .collect();
        let matrix = failing.first()?.family();
        if failing.iter().any(|job| job.family() != matrix) {
            return None;
        }
        let passing = self.passing.get_mut(&matrix)?;

        let mut values = Vec::new();
        for axis in 0..matrix.axes.min(MOST_AXES) {
            let distinct: BTreeSet<_> = failing.iter().map(|job| value(job, axis)).collect();
            values.push(Vec::from_iter(distinct));
        }
        let axes = choices(&values)
            .into_iter()
            .find(|axes| !passing.has_any(axes, &values))?;
        let words: Vec<_> = axes.iter().map(|&axis| values[axis].join(" or ")).collect();
        Some(format!("only on {}", words.join(" with ")))
    }
}

#[derive(Default)]
struct PassingJobs<'a> {
    jobs: Vec<&'a Job>,
    /// Caches the values that the jobs have on each set of axes tried.
    values: HashMap<Vec<usize>, HashSet<Vec<&'a str>>>,
}

impl<'a> PassingJobs<'a> {
    /// Whether some passing job has one of `failing`'s values on each of `axes`.
    fn has_any(&mut self, axes: &[usize], failing: &[Vec<&'a str>]) -> bool {
        let passed = self.values.entry(axes.to_vec()).or_insert_with(|| {
            let on_axes = |job: &&'a Job| axes.iter().map(|&axis| value(job, axis)).collect();
            self.jobs.iter().map(on_axes).collect()
        });
        // Loop over the smaller set: the passing values, or the combinations of the failing ones.
        let combination_count: usize = axes.iter().map(|&axis| failing[axis].len()).product();
        if combination_count < passed.len() {
            let combinations = combinations(axes, failing);
            return combinations.iter().any(|values| passed.contains(values));
        }
        passed.iter().any(|of_job| {
            let mut pairs = axes.iter().zip(of_job);
            pairs.all(|(&axis, value)| failing[axis].contains(value))
        })
    }
}

fn value(job: &Job, axis: usize) -> &str {
    &job.axes[axis].value
}

/// The sets of axes worth trying, ordered so that the shortest phrase comes first.
fn choices(values: &[Vec<&str>]) -> Vec<Vec<usize>> {
    let mut choices = Vec::new();
    for bits in 1..1u32 << values.len() {
        let axes: Vec<_> = (0..values.len())
            .filter(|axis| bits >> axis & 1 == 1)
            .collect();
        if axes.iter().all(|&axis| values[axis].len() <= MOST_VALUES) {
            choices.push(axes);
        }
    }
    choices.sort_by_key(|axes| {
        let value_count: usize = axes.iter().map(|&axis| values[axis].len()).sum();
        (axes.len(), value_count)
    });
    choices
}

/// Every way to pick one value on each of `axes`.
fn combinations<'a>(axes: &[usize], values: &[Vec<&'a str>]) -> Vec<Vec<&'a str>> {
    let mut combinations = vec![Vec::new()];
    for &axis in axes {
        let mut longer = Vec::new();
        for start in &combinations {
            for &value in &values[axis] {
                let mut combination = start.clone();
                combination.push(value);
                longer.push(combination);
            }
        }
        combinations = longer;
    }
    combinations
}
