//! Whether several files are reruns of one job, or jobs of one run.

use super::piece::Piece;
use crate::provider::names;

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

/// A flat folder holds reruns if `--as` says so, or if all of its files name one job.
pub fn is_folder_of_reruns(pieces: &[Piece], forced: Option<Reading>) -> bool {
    if pieces.len() < 2 || !pieces.iter().all(is_plain_file) {
        return false;
    }
    if let Some(reading) = forced {
        return reading == Reading::Runs;
    }
    let is_txt = |piece: &Piece| piece.entry.source.ends_with(".txt");
    all_name_one_job(pieces) && !pieces.iter().any(is_txt)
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
