//! What GitHub's, Gitea's and Forgejo's runs of workflows have in common.

use std::cmp::Reverse;

pub trait RunOfWorkflow {
    /// A later run has a higher one.
    fn order(&self) -> u64;
    fn is_skipped(&self) -> bool;
    fn is_same_workflow_and_event(&self, other: &Self) -> bool;
}

/// The newest run of each workflow and event, oldest first. A skipped run counts only if there is no other, because a
/// label or an edit may start one.
pub fn newest_per_workflow<R: RunOfWorkflow>(mut runs: Vec<R>) -> Vec<R> {
    runs.sort_by_key(|run| (run.is_skipped(), Reverse(run.order())));
    let mut newest: Vec<R> = Vec::new();
    for run in runs {
        let is_rerun = |other: &R| other.is_same_workflow_and_event(&run);
        if !newest.iter().any(is_rerun) {
            newest.push(run);
        }
    }
    newest.sort_by_key(R::order);
    newest
}
