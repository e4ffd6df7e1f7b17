//! Logs to runs: which belong together, and in what order.

mod one_run;
mod order;
mod piece;
mod reading;
mod repeated_cells;

use std::collections::HashMap;

use crate::model::Run;
use crate::provider::names;
use one_run::one_run;
use piece::distinct_names;

pub use piece::Piece;
pub use reading::Reading;

/// A shorter start that the files of reruns share does not name their job.
const SHORTEST_JOB_NAME: usize = 3;

pub struct Arranged {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// How loose files were taken, if there was a choice.
    pub reading: Option<Reading>,
}

struct OrderedRun {
    /// The position of its input among the arguments.
    order: usize,
    run: Run,
}

/// The pieces, by what is known of their runs.
#[derive(Default)]
struct Groups<'a> {
    /// From the logs that hold several runs.
    runs: Vec<OrderedRun>,
    /// The pieces of each run that a source names.
    by_run: Vec<Vec<Piece<'a>>>,
    loose: Vec<Piece<'a>>,
}

pub fn arrange(pieces: Vec<Piece>, forced: Option<Reading>) -> Arranged {
    let Groups {
        mut runs,
        mut by_run,
        mut loose,
    } = group(pieces);
    if let [only] = &by_run[..]
        && reading::is_folder_of_reruns(only, forced)
    {
        loose.append(&mut by_run.remove(0));
    }
    runs.extend(by_run.into_iter().map(as_one_run));

    let mut reading = None;
    if loose.len() > 1 {
        reading = forced.or_else(|| Some(reading::guess(&loose)));
    }
    if reading == Some(Reading::Runs) {
        runs.extend(as_reruns(loose));
    } else if !loose.is_empty() {
        runs.push(as_one_run(loose));
    }

    runs.sort_by_key(|ordered| ordered.order);
    let mut runs: Vec<Run> = runs.into_iter().map(|ordered| ordered.run).collect();
    order::put_oldest_first(&mut runs);
    order::number_by_names(&mut runs);
    for job in runs.iter_mut().flat_map(|run| &mut run.jobs) {
        job.axes = names::axes(&job.name);
    }
    Arranged { runs, reading }
}

fn group(mut pieces: Vec<Piece<'_>>) -> Groups<'_> {
    pieces.sort_by_key(|piece| piece.entry.order);
    let mut groups = Groups::default();
    let mut positions = HashMap::new();
    for piece in pieces {
        let order = piece.entry.order;
        if piece.runs.len() > 1 {
            for run in piece.runs {
                groups.runs.push(OrderedRun { order, run });
            }
        } else if let Some(run) = &piece.entry.run {
            let position = *positions.entry(&run.key).or_insert(groups.by_run.len());
            if position == groups.by_run.len() {
                groups.by_run.push(Vec::new());
            }
            groups.by_run[position].push(piece);
        } else {
            groups.loose.push(piece);
        }
    }
    groups
}

fn as_one_run(pieces: Vec<Piece>) -> OrderedRun {
    OrderedRun {
        order: pieces[0].entry.order,
        run: one_run(pieces),
    }
}

/// Each piece as a run of one job.
fn as_reruns(pieces: Vec<Piece>) -> Vec<OrderedRun> {
    let names = distinct_names(&pieces);
    let job_name = shared_job_name(pieces[0].file_name(), &names).to_owned();
    let mut runs = Vec::new();
    for (piece, name) in pieces.into_iter().zip(names) {
        let order = piece.entry.order;
        let mut run = piece.into_run(&job_name);
        run.name = name;
        runs.push(OrderedRun { order, run });
    }
    runs
}

/// Such as `try` for the runs `try1` and `try2`.
fn shared_job_name<'a>(first_file: &'a str, run_names: &[String]) -> &'a str {
    let mut shared = first_file;
    for name in run_names {
        for ((offset, character), other) in shared.char_indices().zip(name.chars()) {
            if character != other {
                shared = &shared[..offset];
                break;
            }
        }
    }
    let shared = shared.trim_end_matches(|last: char| !last.is_alphabetic());
    if shared.len() < SHORTEST_JOB_NAME {
        "build"
    } else {
        shared
    }
}
