//! One log's runs, and the names that it could go by.

use std::collections::HashSet;

use crate::model::{Checkout, Run};
use crate::provider::{layout, names};
use crate::source::Entry;
use crate::text::pattern;

/// One log's runs.
pub struct Piece<'a> {
    pub entry: &'a Entry,
    pub runs: Vec<Run>,
}

impl Piece<'_> {
    pub(super) fn file_name(&self) -> &str {
        if let Some(name) = &self.entry.job.fallback_name {
            return name;
        }
        let file = layout::last_part(&self.entry.source);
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
pub fn distinct_names(pieces: &[Piece]) -> Vec<String> {
    let files: HashSet<_> = pieces.iter().map(Piece::file_name).collect();
    let name = |piece: &Piece| {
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
pub enum Reading {
    Runs,
    Jobs,
}

pub fn guess_reading(pieces: &[Piece]) -> Reading {
    let are_unnamed = pieces.iter().all(|piece| piece.job_name().is_empty());
    if all_name_one_job(pieces) || (are_unnamed && are_in_series(pieces)) {
        Reading::Runs
    } else {
        Reading::Jobs
    }
}

/// A flat folder holds reruns if `--as` says so, or if its files would be reruns when given one by one.
pub fn is_folder_of_reruns(pieces: &[Piece], forced: Option<Reading>) -> bool {
    if pieces.len() < 2 || !pieces.iter().all(is_plain_file) {
        return false;
    }
    if let Some(reading) = forced {
        return reading == Reading::Runs;
    }
    let may_be_shards = pieces.iter().all(is_named_as_shard) && !are_of_several_commits(pieces);
    !may_be_shards && !pieces.iter().any(is_known_as_job) && guess_reading(pieces) == Reading::Runs
}

/// Such as `tests-2.log` or `junit-2.xml`. As reruns, a last one that passed would hide the others' failures.
fn is_named_as_shard(piece: &Piece) -> bool {
    let file = layout::last_part(&piece.entry.source);
    let shard = pattern!(r"(?i)(?:test|spec|suite|e2e)s?[-_ .]?\d{1,2}\b|\.(?:xml|trx)$");
    piece.job_name().is_empty() && shard.is_match(file)
}

fn are_of_several_commits(pieces: &[Piece]) -> bool {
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
fn is_known_as_job(piece: &Piece) -> bool {
    let run = piece.entry.run.as_ref();
    let file = layout::last_part(&piece.entry.source);
    run.is_some_and(|run| !run.numbers.is_empty()) || pattern!(r"^-?\d+_.*\.txt$").is_match(file)
}

/// It has a log, and its source says nothing of which job or step that is of.
fn is_plain_file(piece: &Piece) -> bool {
    let entry = piece.entry;
    entry.job.part.is_none() && entry.job.name.is_none() && !entry.stub
}

fn all_name_one_job(pieces: &[Piece]) -> bool {
    let name = pieces[0].job_name();
    !name.is_empty() && pieces.iter().all(|piece| piece.job_name() == name)
}

fn are_in_series(pieces: &[Piece]) -> bool {
    let files: Vec<_> = pieces.iter().map(Piece::file_name).collect();
    let paths: Vec<_> = pieces
        .iter()
        .map(|piece| piece.entry.source.as_str())
        .collect();
    names::series(&files).is_some() || names::series(&paths).is_some()
}
