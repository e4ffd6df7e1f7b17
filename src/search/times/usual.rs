//! Compares a job's times with those of its earlier runs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::{Timed, Times, Timing, all_work, of_steps, of_work};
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
    let mut work = all_work(report, cell);
    work.retain(|work| work.ended.is_some() && !work.is_estimate);
    let mut clock = Clock::new(report, job);
    // One that was too quick to be listed is compared too.
    for work in &mut work {
        let measured = |(began, ended)| clock.seconds_between(began, ended);
        let is_on_one_line =
            work.began.map(|began| began.line) == work.ended.map(|ended| ended.line);
        if work.seconds.is_none() && !is_on_one_line {
            work.seconds = work.began.zip(work.ended).and_then(measured);
        }
    }
    timings.extend(of_work(report, cell, &work, &mut clock, 0.0));
    let has_failed = |timing: &Timing| match timing.what {
        Timed::Job => job.status == Status::Failed,
        Timed::Step => Step::walk(&job.steps)
            .any(|step| *step.name == *timing.name && step.status != Status::Passed),
        _ => job
            .findings()
            .iter()
            .any(|finding| finding.targets.contains(&timing.name)),
    };
    timings.retain(|timing| !has_failed(timing));
    timings
}
