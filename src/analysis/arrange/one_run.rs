//! Several logs as the jobs of one run.

use std::collections::BTreeMap;

use super::piece::{Piece, distinct_names};
use super::repeated_cells::drop_repeated_cells;
use crate::analysis::parts::{JobPart, join_parts};
use crate::model::{Checkout, CheckoutPlace, Job, Run, is_same_commit};

pub fn one_run(pieces: Vec<Piece>) -> Run {
    let names = distinct_names(&pieces);
    let mut run = without_jobs(&pieces, &names);
    let mut parts_by_folder: BTreeMap<String, Vec<JobPart>> = BTreeMap::new();
    let mut starts = Vec::new();
    let mut commit_in_logs = None;
    for (piece, name) in pieces.into_iter().zip(names) {
        let part = piece.entry.job.part.clone();
        // The file of a part names a step, not a job.
        let job_name = if part.is_some() { "" } else { &name };
        let mut in_log = piece.into_run(job_name);
        commit_in_logs = commit_in_logs.or(in_log.commit);
        starts.extend(in_log.started);
        if let Some(part) = part {
            let job = in_log.jobs.swap_remove(0);
            let parts = parts_by_folder.entry(part.job.clone()).or_default();
            parts.push(JobPart { part, job });
        } else {
            run.jobs.append(&mut in_log.jobs);
        }
    }
    for (folder, parts) in parts_by_folder {
        run.jobs.push(job_of_parts(folder, parts));
    }
    let earliest = starts.into_iter().reduce(f64::min);
    run.started = run.started.or(earliest);
    run.commit = commit_of(&run).or(commit_in_logs);
    drop_repeated_cells(&mut run.jobs);
    run
}

/// The run as its source describes it. `names` are those of the pieces.
fn without_jobs(pieces: &[Piece], names: &[String]) -> Run {
    let facts = pieces[0].entry.run.clone().unwrap_or_default();
    let name = if !facts.name.is_empty() {
        facts.name
    } else if let [only] = names {
        only.clone()
    } else {
        format!("{} files", names.len())
    };
    // Several workflows or CIs may each give one.
    let verdicts = pieces
        .iter()
        .filter_map(|piece| piece.entry.run.as_ref()?.verdict);
    Run {
        name,
        shown_number: facts.shown_number,
        numbers: facts.numbers,
        started: facts.started,
        commit: facts.commit,
        changes: facts.changes,
        verdict: verdicts.min(),
        base: None,
        commits: facts.commits,
        jobs: Vec::new(),
    }
}

fn job_of_parts(folder: String, mut parts: Vec<JobPart>) -> Job {
    parts.sort_by_key(|of_job| of_job.part.number);
    let mut job = join_parts(parts);
    if job.name.is_empty() {
        job.name = folder;
    }
    job
}

/// The one that the CI gives, unless a log shows that it is a library's.
fn commit_of(run: &Run) -> Option<String> {
    if let Some(commit) = &run.commit
        && !is_of_library(run, commit)
    {
        return Some(commit.clone());
    }
    let mut jobs = run.jobs.iter();
    jobs.find_map(|job| Checkout::own_commit(&job.checkouts))
}

fn is_of_library(run: &Run, commit: &str) -> bool {
    let checkouts = run.jobs.iter().flat_map(|job| &job.checkouts);
    let mut libraries = checkouts.filter(|checkout| checkout.place == CheckoutPlace::Library);
    libraries.any(|library| is_same_commit(&library.commit, commit))
}
