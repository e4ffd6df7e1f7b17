//! Whether several files are reruns of one job, or jobs of one run.

use super::piece::Piece;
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
    !pieces.iter().any(is_known_as_job) && guess(pieces) == Reading::Runs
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
