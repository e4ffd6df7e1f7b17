//! One log's runs, and the names that it could go by.

use std::collections::HashSet;

use crate::model::{Checkout, Run};
use crate::provider::{layout, names};
use crate::source::LogEntry;
use crate::text::pattern;

/// One log's runs.
pub struct LogRuns<'a> {
    pub entry: &'a LogEntry,
    pub runs: Vec<Run>,
}

impl LogRuns<'_> {
    pub(super) fn file_name(&self) -> &str {
        if let Some(name) = &self.entry.job.fallback_name {
            return name;
        }
        let file = layout::last_segment(&self.entry.source);
        layout::job_name(file)
    }

    /// Empty if neither the log nor its source names its first job.
    pub(super) fn job_name(&self) -> &str {
        let job = self.runs.first().and_then(|run| run.jobs.first());
        job.map_or("", |job| &job.name)
    }

    /// The only run, with `job_name` for each job that has no name.
    pub(super) fn into_run(mut self, job_name: &str) -> Run {
        let mut run = self.runs.pop().unwrap_or_default();
        for job in &mut run.jobs {
            if job.name.is_empty() {
                job.name = job_name.to_owned();
            }
        }
        run
    }
}

/// Names that tell the pieces apart: their files' names, or else their paths.
pub fn distinct_names(pieces: &[LogRuns]) -> Vec<String> {
    let files: HashSet<_> = pieces.iter().map(LogRuns::file_name).collect();
    let name = |piece: &LogRuns| {
        if files.len() == pieces.len() || piece.entry.run.is_some() {
            piece.file_name().into()
        } else {
            layout::job_name(&piece.entry.source).into()
        }
    };
    pieces.iter().map(name).collect()
}

/// How several loose files are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Runs,
    Jobs,
}

pub fn guess_reading(pieces: &[LogRuns]) -> Grouping {
    let are_unnamed = pieces.iter().all(|piece| piece.job_name().is_empty());
    if all_name_one_job(pieces) || (are_unnamed && are_in_series(pieces)) {
        Grouping::Runs
    } else {
        Grouping::Jobs
    }
}

/// A flat folder holds reruns if `--as` says so, or if its files would be reruns when given one by one.
pub fn is_folder_of_reruns(pieces: &[LogRuns], forced: Option<Grouping>) -> bool {
    if pieces.len() < 2 || !pieces.iter().all(is_plain_file) {
        return false;
    }
    if let Some(reading) = forced {
        return reading == Grouping::Runs;
    }
    let may_be_shards = pieces.iter().all(is_named_as_shard) && !are_of_several_commits(pieces);
    !may_be_shards && !pieces.iter().any(is_known_as_job) && guess_reading(pieces) == Grouping::Runs
}

/// Such as `tests-2.log` or `junit-2.xml`. As reruns, a last one that passed would hide the others' failures.
fn is_named_as_shard(piece: &LogRuns) -> bool {
    let file = layout::last_segment(&piece.entry.source);
    let shard = pattern!(r"(?i)(?:test|spec|suite|e2e)s?[-_ .]?\d{1,2}\b|\.(?:xml|trx)$");
    piece.job_name().is_empty() && shard.is_match(file)
}

fn are_of_several_commits(pieces: &[LogRuns]) -> bool {
    let jobs = pieces
        .iter()
        .flat_map(|piece| &piece.runs)
        .flat_map(|run| &run.jobs);
    let commits: HashSet<String> = jobs
        .filter_map(|job| Checkout::own_commit(&job.checkouts))
        .collect();
    commits.len() > 1
}

/// It is a followed folder's file, or is named as a job of a run archive is: `0_test.txt`.
fn is_known_as_job(piece: &LogRuns) -> bool {
    let run = piece.entry.run.as_ref();
    let file = layout::last_segment(&piece.entry.source);
    run.is_some_and(|run| !run.numbers.is_empty()) || pattern!(r"^-?\d+_.*\.txt$").is_match(file)
}

/// It has a log, and its source says nothing of which job or step that is of.
fn is_plain_file(piece: &LogRuns) -> bool {
    let entry = piece.entry;
    entry.job.part.is_none() && entry.job.name.is_none() && !entry.stub
}

fn all_name_one_job(pieces: &[LogRuns]) -> bool {
    let name = pieces[0].job_name();
    !name.is_empty() && pieces.iter().all(|piece| piece.job_name() == name)
}

fn are_in_series(pieces: &[LogRuns]) -> bool {
    let files: Vec<_> = pieces.iter().map(LogRuns::file_name).collect();
    let paths: Vec<_> = pieces
        .iter()
        .map(|piece| piece.entry.source.as_str())
        .collect();
    names::series(&files).is_some() || names::series(&paths).is_some()
}
