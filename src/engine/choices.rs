//! What the user says of the inputs' jobs: which of them to tell of, and how one ended.

use std::collections::HashSet;

use crate::history::Runs;
use crate::model::{DiagnosedJob, Run, Status, StatusFrom};
use crate::source::record::TIMED_OUT;
use crate::text::names;

#[derive(Clone, Default)]
pub struct Choices {
    /// Patterns for the jobs' names. With none, every job is kept.
    pub jobs: Vec<String>,
    /// The number that reports show for a run, its name, or `last`.
    pub run: Option<String>,
    /// That of the command whose log is the only job.
    pub exit_status: Option<i64>,
}

impl Choices {
    pub fn narrows(&self) -> bool {
        !self.jobs.is_empty() || self.run.is_some()
    }

    /// Gives the only job that is not the base's its verdict.
    pub(super) fn apply_exit_status(&self, runs: &mut [Run]) -> Result<(), String> {
        let Some(status) = self.exit_status else {
            return Ok(());
        };
        let own_runs = runs.iter_mut().filter(|run| !run.is_base());
        let jobs = Vec::from_iter(own_runs.flat_map(|run| &mut run.jobs));
        let [job] = <[_; 1]>::try_from(jobs).map_err(|jobs| {
            let found = jobs.len();
            format!("--exit-status is for the log of one command, and the input has {found} jobs")
        })?;
        job.status_from = StatusFrom::Exit;
        job.was_stopped = status == i64::from(TIMED_OUT);
        if status == 0 {
            job.status = Status::Passed;
        } else {
            job.status = Status::Failed;
            job.note = Some(format!("exit status {status}"));
        }
        Ok(())
    }

    /// Keeps the chosen jobs of the chosen run and of the base. It takes diagnosed jobs, so that a job's diagnosis does not
    /// depend on the choice.
    pub(super) fn narrow(&self, runs: Runs) -> Result<Runs, String> {
        if !self.narrows() {
            return Ok(runs);
        }
        let numbers = Vec::from_iter(runs.own_positions().map(|run| runs.number_of(run)));
        let mut base = runs.to_vec();
        let mut own = base.split_off(runs.base_runs());
        // A run that has only its position for a number keeps that.
        for (run, number) in own.iter_mut().zip(&numbers) {
            run.shown_number = Some(number.clone());
        }
        if let Some(wanted) = &self.run {
            let position = position_of_run(&own, &numbers, wanted)?;
            own = vec![own.swap_remove(position)];
        }
        let mut kept = base;
        let names = self.job_names(&own)?;
        kept.append(&mut own);
        if let Some(names) = names {
            kept.retain_mut(|run| keep_jobs(run, &names));
        }
        Ok(Runs::new(kept))
    }

    /// `None` if every job is kept.
    fn job_names(&self, runs: &[Run<DiagnosedJob>]) -> Result<Option<HashSet<String>>, String> {
        if self.jobs.is_empty() {
            return Ok(None);
        }
        let jobs = runs.iter().rev().flat_map(|run| &run.jobs);
        let all = Vec::from_iter(jobs.map(|job| job.name.as_str()));
        let mut chosen = HashSet::new();
        for pattern in &self.jobs {
            let matching = names::matching(&all, pattern);
            if matching.is_empty() {
                let all = names::listed(&all);
                return Err(format!("no job matches {pattern}; the jobs are: {all}"));
            }
            chosen.extend(matching.into_iter().map(str::to_owned));
        }
        Ok(Some(chosen))
    }
}

fn position_of_run(
    runs: &[Run<DiagnosedJob>],
    numbers: &[String],
    wanted: &str,
) -> Result<usize, String> {
    let wanted_number = wanted.strip_prefix('#').unwrap_or(wanted);
    let by_number = numbers.iter().position(|number| number == wanted_number);
    let by_name = || runs.iter().position(|run| run.name == wanted);
    let last = || runs.len().checked_sub(1).filter(|_| wanted == "last");
    by_number.or_else(by_name).or_else(last).ok_or_else(|| {
        let newest_first = Vec::from_iter(numbers.iter().rev());
        let all = names::listed(&newest_first);
        format!("there is no run {wanted}; the runs, newest first, are: {all}")
    })
}

/// Returns whether the run has any job left.
fn keep_jobs(run: &mut Run<DiagnosedJob>, names: &HashSet<String>) -> bool {
    let all = run.jobs.len();
    run.jobs.retain(|job| names.contains(&job.name));
    // Any other verdict may be due to a job that is left out.
    if run.jobs.len() < all && run.verdict != Some(Status::Passed) {
        run.verdict = None;
    }
    !run.jobs.is_empty()
}
