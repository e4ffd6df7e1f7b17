//! Joins each test report to its job: the one that a CI names, or else the one in the file's folder. Any other stays a
//! job of its own.

use std::collections::HashMap;

use super::pieces::LogRuns;
use crate::model::{Job, Status, StatusFrom};
use crate::provider::layout::parent;

pub fn join(pieces: &mut Vec<LogRuns>) {
    if !pieces.iter().any(is_report) {
        return;
    }
    let logs = Logs::new(pieces);
    for position in 0..pieces.len() {
        if is_report(&pieces[position])
            && let Some(owner) = logs.owner_of(&pieces[position], pieces)
        {
            let report = pieces[position].runs.remove(0).jobs.remove(0);
            add(report, &mut pieces[owner].runs[0].jobs[0]);
        }
    }
    pieces.retain(|piece| !piece.runs.is_empty());
}

/// The positions of the pieces that are not test reports.
#[derive(Default)]
struct Logs<'a> {
    by_source: HashMap<Source<'a>, usize>,
    by_folder: HashMap<&'a str, Vec<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Source<'a> {
    /// The position of its input among the arguments.
    order: usize,
    name: &'a str,
}

impl<'a> Logs<'a> {
    fn new(pieces: &[LogRuns<'a>]) -> Self {
        let mut logs = Self::default();
        for (position, piece) in pieces.iter().enumerate() {
            if is_report(piece) {
                continue;
            }
            let source = Source {
                order: piece.entry.input_index,
                name: &piece.entry.source,
            };
            logs.by_source.insert(source, position);
            let in_folder = logs.by_folder.entry(folder(piece)).or_default();
            in_folder.push(position);
        }
        logs
    }

    fn owner_of(&self, report: &LogRuns<'a>, pieces: &[LogRuns]) -> Option<usize> {
        if let Some(name) = &report.entry.job.report_of {
            let order = report.entry.input_index;
            return self.by_source.get(&Source { order, name }).copied();
        }
        match self.by_folder.get(folder(report))?[..] {
            [log] if only_job(&pieces[log]).is_some() => Some(log),
            _ => None,
        }
    }
}

fn only_job<'a>(piece: &'a LogRuns) -> Option<&'a Job> {
    match &piece.runs[..] {
        [run] if run.jobs.len() == 1 => run.jobs.first(),
        _ => None,
    }
}

fn is_report(piece: &LogRuns) -> bool {
    only_job(piece).is_some_and(|job| job.test_reports.iter().any(|report| report.log == job.log))
}

fn folder<'a>(piece: &LogRuns<'a>) -> &'a str {
    let path = piece.entry.source.trim_start_matches("./");
    parent(path)
}

/// The report's verdict counts only where the log has none.
fn add(report: Job, job: &mut Job) {
    if job.status == Status::Unknown && report.status == Status::Failed {
        job.status = Status::Failed;
        job.status_from = StatusFrom::Inferred;
    }
    job.spans.extend(report.spans);
    job.spans.sort();
    job.test_reports.extend(report.test_reports);
}
