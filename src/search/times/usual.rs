//! Compares a job's times with those of its earlier runs.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::Clock;
use super::work::WorkTimer;
use super::{Timed, Times, Timing, of_steps};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{DiagnosedJob, Kind, Status, Step};

const MOST_EARLIER_RUNS: usize = 5;
/// Something got slower if it took this many times as long as usual, this many seconds more, and longer than ever.
const SLOWER_FACTOR: f64 = 1.5;
const SLOWER_SECONDS: f64 = 1.0;

/// The whole runs of a job before this one, its base's too, newest first.
fn whole_runs_before(report: &Report, cell: Cell) -> impl Iterator<Item = (Cell, &DiagnosedJob)> {
    let earlier = report
        .runs
        .runs_of(cell)
        .iter()
        .rev()
        .filter(move |&&other| other < cell);
    let jobs = earlier.map(|&other| (other, report.runs.at(other)));
    jobs.filter(|(_, job)| {
        job.status.is_passed_or_failed() && job.partial().is_none() && !job.was_cut_short()
    })
}

/// The runs of a job that its times are compared with.
pub fn earlier_runs(report: &Report, cell: Cell) -> Vec<Cell> {
    let runs = whole_runs_before(report, cell).take(MOST_EARLIER_RUNS);
    runs.map(|(other, _)| other).collect()
}

/// How long a job takes when it passes, or else when its tests fail. Any other failure may have come at any point.
pub fn usual_seconds(report: &Report, cell: Cell) -> Option<f64> {
    if report.runs.at(cell).partial().is_some() {
        return None;
    }
    let median_of = |is_complete: fn(&DiagnosedJob) -> bool| {
        let jobs = whole_runs_before(report, cell).filter(|(_, job)| is_complete(job));
        let seconds = jobs.filter_map(|(_, job)| job.seconds);
        median(&mut Vec::from_iter(seconds.take(MOST_EARLIER_RUNS)))
    };
    let failed_in_tests =
        |job: &DiagnosedJob| job.cause().is_some_and(|cause| cause.kind == Kind::Test);
    median_of(|job| job.status == Status::Passed).or_else(|| median_of(failed_in_tests))
}

fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

pub fn mark_slower(
    report: &Report,
    cell: Cell,
    times: &mut Times,
    is_cancelled: &dyn Fn() -> bool,
) {
    let mut earlier: FxHashMap<(Timed, Arc<str>), Vec<f64>> = FxHashMap::default();
    for other in earlier_runs(report, cell)
        .into_iter()
        .take_while(|_| !is_cancelled())
    {
        for timing in complete_timings(report, other) {
            earlier
                .entry((timing.what, timing.name))
                .or_default()
                .push(timing.seconds);
        }
    }
    for timing in times
        .timings
        .iter_mut()
        .filter(|timing| !timing.is_estimate)
    {
        if let Some(before) = earlier.get_mut(&(timing.what, timing.name.clone()))
            && let Some(usual) = median(before)
        {
            times.is_compared = true;
            let is_much_slower =
                timing.seconds >= (usual * SLOWER_FACTOR).max(usual + SLOWER_SECONDS);
            let is_slowest = before.iter().all(|&seconds| seconds < timing.seconds);
            timing.usual_seconds = (is_much_slower && is_slowest).then_some(usual);
        }
    }
}

/// The sure times of what ran to its end in a job. What failed may have been quick for that reason.
fn complete_timings(report: &Report, cell: Cell) -> Vec<Timing> {
    let job = report.runs.at(cell);
    let mut timings = of_steps(job, cell);
    // What was too quick to be listed is compared too.
    let timer = WorkTimer::new(report, cell, Clock::new(report, job), 0.0, 0.0);
    timings.extend(timer.timings(Vec::new()));
    let failed_targets =
        FxHashSet::from_iter(job.findings().iter().flat_map(|finding| &finding.targets));
    let has_failed = |timing: &Timing| match timing.what {
        Timed::Job => job.status == Status::Failed,
        Timed::Step => Step::walk(&job.steps)
            .any(|step| *step.name == *timing.name && step.status != Status::Passed),
        _ => failed_targets.contains(&timing.name),
    };
    timings.retain(|timing| timing.has_ended && !timing.is_estimate && !has_failed(timing));
    timings
}
