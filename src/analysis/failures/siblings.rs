//! Guesses at a missing cause, from another job of the run.

use std::collections::HashMap;

use crate::model::{Job, Role, Run, Target};

/// Points each job whose cause is missing at a job that failed on one of the same targets and has a cause.
pub fn find_siblings(run: &mut Run) {
    let mut explained_by: HashMap<Target, usize> = HashMap::new();
    for (index, job) in run.jobs.iter().enumerate() {
        if job.cause().is_none() {
            continue;
        }
        for target in targets(job) {
            explained_by.entry(target.clone()).or_insert(index);
        }
    }
    for job in run.jobs.iter_mut().filter(|job| job.cause_missing) {
        // The first target named is the innermost, and so the most telling.
        let sibling = targets(job).find_map(|target| explained_by.get(target));
        job.sibling = sibling.copied();
    }
}

/// Those that the job's consequences name.
fn targets(job: &Job) -> impl Iterator<Item = &Target> {
    let consequences = job
        .findings
        .iter()
        .filter(|finding| finding.role == Role::Consequence);
    consequences.flat_map(|finding| &finding.targets)
}
