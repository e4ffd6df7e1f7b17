//! The cells of a matrix that a run would otherwise list twice.

use std::collections::{HashMap, HashSet};

use crate::model::{Job, LogId};

/// A matrix's parent lists its cells. Where a cell's own log is here too, the parent's entry is dropped.
pub fn drop_repeated_cells(jobs: &mut Vec<Job>) {
    let mut jobs_in_log: HashMap<LogId, usize> = HashMap::new();
    for job in jobs.iter() {
        *jobs_in_log.entry(job.log).or_default() += 1;
    }
    let is_in_parent = |job: &Job| jobs_in_log[&job.log] > 1;

    let mut names_by_values: HashMap<String, HashSet<String>> = HashMap::new();
    for job in jobs.iter().filter(|job| !is_in_parent(job)) {
        let names = names_by_values.entry(bare_values(&job.name)).or_default();
        names.insert(job.name.clone());
    }
    jobs.retain(|job| {
        if !job.spans.is_empty() || !is_in_parent(job) {
            return true;
        }
        let in_parent = job.name.rsplit(" » ").next().unwrap_or_default();
        let Some(names) = names_by_values.get(&bare_values(in_parent)) else {
            return true;
        };
        !names.iter().any(|name| is_same_cell(name, in_parent))
    });
}

/// `jdk=21,os=linux` as `21,linux`.
fn bare_values(cell: &str) -> String {
    let values = cell.split(',').filter_map(|axis| axis.rsplit('=').next());
    values.collect::<Vec<_>>().join(",")
}

/// For two names with the same bare values. A parent may leave out the names of the axes.
fn is_same_cell(name: &str, in_parent: &str) -> bool {
    let mut axes = name.split(',').zip(in_parent.split(','));
    axes.all(|(axis, value)| axis == value || axis.ends_with(&format!("={value}")))
}
