//! The notes that end a report: what was not read, was muted, or is past a limit.

use std::collections::HashSet;

use super::log::Log;
use crate::history::Runs;
use crate::model::{DiagnosedJob, Problem};
use crate::text::count;

pub fn of_log(log: &Log, unlisted_steps: u64) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(fault) = log.buffer.fault() {
        problems.push(Problem {
            source: log.source.clone(),
            message: fault.to_owned(),
            unreadable: true,
        });
    }
    if unlisted_steps > 0 {
        problems.push(Problem {
            source: log.source.clone(),
            message: format!("{unlisted_steps} more steps, none of them failed, are not listed"),
            unreadable: false,
        });
    }
    problems
}

pub fn lost_hits(log: &Log) -> Option<Problem> {
    let fault = log.hits.fault().or(log.repair_fault.as_deref())?;
    Some(Problem {
        source: log.source.clone(),
        message: format!("some of its errors were lost from the temporary file: {fault}"),
        unreadable: true,
    })
}

/// A note for each job's latest run in which a checkout's rule hid an error.
pub fn mutings(logs: &[Log], runs: &Runs) -> Vec<Problem> {
    let mut notes = Vec::new();
    for (_, job) in runs.current_jobs() {
        let Some(muted) = &job.diagnosis.muted else {
            continue;
        };
        let at_least = if muted.is_count_cut { "at least " } else { "" };
        let errors = count(muted.count, "error");
        let log = &logs[muted.log].source;
        let line = muted.first_line;
        notes.push(Problem {
            source: muted.file.clone(),
            message: format!("it muted {at_least}{errors} in {log}, from line {line}"),
            unreadable: false,
        });
    }
    notes
}

/// A note for each job of the newest run that has new errors past the limit of its list, where old ones hide them.
pub fn new_unlisted_errors(logs: &[Log], runs: &Runs) -> Vec<Problem> {
    let Some((newest, earlier @ [_, ..])) = runs.split_last() else {
        return Vec::new();
    };
    if newest
        .jobs
        .iter()
        .all(|job| job.diagnosis.unlisted.is_empty())
    {
        return Vec::new();
    }
    let mut known = HashSet::new();
    for DiagnosedJob { diagnosis, .. } in earlier.iter().flat_map(|run| &run.jobs) {
        known.extend(diagnosis.findings.iter().map(|finding| finding.signature));
        known.extend(diagnosis.unlisted.iter().map(|error| error.signature));
    }
    let note = |job: &DiagnosedJob| {
        let unlisted = job.diagnosis.unlisted.iter();
        let new = unlisted.filter(|unlisted| !known.contains(&unlisted.signature));
        let first = new.clone().min_by_key(|error| (error.log, error.line))?;
        let errors = count(new.count(), "new error");
        let line = first.line;
        Some(Problem {
            source: logs[first.log].source.clone(),
            message: format!("{errors} past the limit of the list, from line {line}"),
            unreadable: false,
        })
    };
    newest.jobs.iter().filter_map(note).collect()
}
