//! The base's runs: which they are, and how their jobs line up with the others.

use std::collections::HashSet;

use super::arrange::{self, Piece, Reading};
use super::test_reports;
use crate::model::Run;
use crate::source::{Against, Entry};

/// The name of the base that a log is of.
fn name_of<'a>(entry: &'a Entry, against: Option<&'a Against>) -> Option<&'a str> {
    match against {
        Some(against) if against.order == entry.order => Some(&against.name),
        _ => entry.run.as_ref()?.base.as_deref(),
    }
}

/// Takes the base's logs out of `pieces`, and returns its runs.
pub fn take(
    pieces: &mut Vec<Piece>,
    against: Option<&Against>,
    reading: Option<Reading>,
) -> Vec<Run> {
    let is_of_base = |piece: &mut Piece| name_of(piece.entry, against).is_some();
    let mut of_base: Vec<Piece> = pieces.extract_if(.., is_of_base).collect();
    test_reports::join(&mut of_base);
    let name = of_base
        .first()
        .and_then(|piece| name_of(piece.entry, against));
    let mut runs = arrange::arrange(of_base, reading).runs;
    for run in &mut runs {
        run.base = name.map(str::to_owned);
    }
    runs
}

/// Gives the base's jobs the names that they have in `newest`, where those differ only by how they were opened.
pub fn line_up(base: &mut [Run], newest: &Run) {
    let names: HashSet<&str> = newest.jobs.iter().map(|job| job.name.as_str()).collect();
    for run in base {
        // Two single logs are the same job, whatever their files are called. A CI knows its jobs' names.
        let are_both_of_ci = !run.numbers.is_empty() && !newest.numbers.is_empty();
        if let ([job], [other]) = (&mut run.jobs[..], &newest.jobs[..])
            && !are_both_of_ci
        {
            job.name.clone_from(&other.name);
        }
        for job in &mut run.jobs {
            if names.contains(job.name.as_str()) {
                continue;
            }
            let mut alike = names
                .iter()
                .filter(|name| differ_by_workflow(name, &job.name));
            if let (Some(&name), None) = (alike.next(), alike.next()) {
                job.name = name.to_owned();
            }
        }
    }
}

/// Where a run has several workflows, each job's name starts with its workflow's.
fn differ_by_workflow(one: &str, other: &str) -> bool {
    let is_with_workflow =
        |long: &str, short: &str| long.split_once(" / ").is_some_and(|(_, job)| job == short);
    is_with_workflow(one, other) || is_with_workflow(other, one)
}
