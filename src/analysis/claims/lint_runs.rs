//! A linter lists all that it finds in the files that it can parse. So one that failed has still got past the
//! errors that it does not list.

use crate::line::Position;
use crate::model::{Finding, Job, Kind, Role};

/// Where `other` shows the run of a linter that gave `error` in `job`. That is an error of the same run which both have,
/// if `other` went on to the linter's count or that error is in the same file.
pub fn same_run_in(other: &Job, job: &Job, error: &Finding) -> Option<Position> {
    let is_unlisted = other
        .unlisted
        .iter()
        .any(|unlisted| unlisted.signature == error.signature);
    if !is_lint_error(error)
        || is_unlisted
        || other.truncated
        || may_not_have_parsed(other, job, error)
    {
        return None;
    }
    let count = count_after(job, error);
    let is_of_run = |own: &&Finding| {
        is_lint_error(own)
            && own.tool == error.tool
            && own.stream == error.stream
            && count_after(job, own) == count
    };
    for own in job.findings.iter().filter(is_of_run) {
        let is_same = |theirs: &&Finding| theirs.fingerprint == own.fingerprint;
        let Some(theirs) = other.findings.iter().find(is_same) else {
            continue;
        };
        let shows_end = match count {
            Some(_) => count_after(other, theirs).is_some(),
            None => file_of(own).is_some() && file_of(own) == file_of(error),
        };
        if shows_end {
            return Some(Position::of_headline(theirs));
        }
    }
    None
}

/// Whether `other` has just one error in the file of `error`, and `job` lacks it. A syntax error hides all others.
fn may_not_have_parsed(other: &Job, job: &Job, error: &Finding) -> bool {
    let is_in_file =
        |theirs: &&Finding| theirs.role <= Role::Error && file_of(theirs) == file_of(error);
    let in_file: Vec<&Finding> = other.findings.iter().filter(is_in_file).collect();
    let [only] = in_file[..] else {
        return false;
    };
    let mut own_findings = job.findings.iter();
    own_findings.all(|own| own.signature != only.signature)
}

fn is_lint_error(finding: &Finding) -> bool {
    finding.kind == Kind::Lint && finding.role <= Role::Error && !finding.is_incidental()
}

fn file_of(finding: &Finding) -> Option<&str> {
    Some(&finding.location.as_ref()?.file)
}

/// The first line after an error on which a linter sums up.
fn count_after(job: &Job, error: &Finding) -> Option<Position> {
    let is_count =
        |finding: &&Finding| finding.role == Role::Consequence && finding.kind == Kind::Lint;
    let counts = job
        .findings
        .iter()
        .filter(is_count)
        .flat_map(Finding::extents);
    let later = counts
        .map(Position::start_of)
        .filter(|&at| at > Position::of_headline(error));
    later.min()
}
