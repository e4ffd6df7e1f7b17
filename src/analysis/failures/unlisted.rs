//! New errors that are past the limit of what a job lists.

use std::collections::HashSet;

use crate::analysis::{Report, words};
use crate::model::{Job, Problem};

/// A note for each job of the newest run that has such errors. They would otherwise be lost among the old ones.
pub fn notes_of_new_unlisted(report: &Report) -> Vec<Problem> {
    let Some((newest, earlier @ [_, ..])) = report.runs.split_last() else {
        return Vec::new();
    };
    if newest.jobs.iter().all(|job| job.unlisted.is_empty()) {
        return Vec::new();
    }
    let mut known = HashSet::new();
    for job in earlier.iter().flat_map(|run| &run.jobs) {
        known.extend(job.findings.iter().map(|finding| finding.signature));
        known.extend(job.unlisted.iter().map(|unlisted| unlisted.signature));
    }
    let note = |job: &Job| {
        let unlisted = job.unlisted.iter();
        let new = unlisted.filter(|unlisted| !known.contains(&unlisted.signature));
        let first = new.clone().min_by_key(|error| (error.log, error.line))?;
        let errors = words::count(new.count(), "new error");
        Some(Problem {
            source: report.logs[first.log].source.clone(),
            message: format!(
                "{errors} past the limit of the list, from line {}",
                first.line
            ),
            unreadable: false,
        })
    };
    newest.jobs.iter().filter_map(note).collect()
}
