//! Whether several files are reruns of one job, or jobs of one run.

use std::collections::HashSet;

use super::piece::Piece;
use crate::model::Checkout;
use crate::provider::{layout, names};
use crate::text::pattern;

/// How several loose files are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Runs,
    Jobs,
}

pub fn guess(pieces: &[Piece]) -> Reading {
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
    !may_be_shards && !pieces.iter().any(is_known_as_job) && guess(pieces) == Reading::Runs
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
