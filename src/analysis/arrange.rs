//! Logs to runs: which belong together, and in what order.

use std::collections::{BTreeMap, HashMap};

use super::assemble;
use crate::model::{Job, Run};
use crate::provider::{layout, names};
use crate::source::Entry;

/// How several loose files are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Runs,
    Jobs,
}

/// One log's runs.
pub struct Piece<'a> {
    pub entry: &'a Entry,
    pub runs: Vec<Run>,
}

impl Piece<'_> {
    fn file_name(&self) -> &str {
        let stem = layout::job_name(self.entry.source.rsplit('/').next().unwrap_or_default());
        self.entry.job.fallback_name.as_deref().unwrap_or(stem)
    }

    fn own_name(&self) -> &str {
        self.runs
            .first()
            .and_then(|run| run.jobs.first())
            .map_or("", |job| &job.name)
    }

    /// The only run, with `job` as the name of a job that has none.
    fn into_run(mut self, job: &str) -> Run {
        let mut run = self.runs.pop().unwrap_or_default();
        run.jobs
            .iter_mut()
            .filter(|own| own.name.is_empty())
            .for_each(|own| job.clone_into(&mut own.name));
        run
    }
}

/// The runs, oldest first, and how loose files were taken if there was a choice.
pub fn arrange(mut pieces: Vec<Piece>, forced: Option<Reading>) -> (Vec<Run>, Option<Reading>) {
    pieces.sort_by_key(|piece| piece.entry.order);
    let mut runs: Vec<(usize, Run)> = Vec::new();
    let (mut keyed, mut positions, mut loose) =
        (Vec::<Vec<Piece>>::new(), HashMap::new(), Vec::new());
    for piece in pieces {
        match &piece.entry.run {
            _ if piece.runs.len() > 1 => {
                runs.extend(piece.runs.into_iter().map(|run| (piece.entry.order, run)))
            }
            Some(run) => {
                let at = *positions.entry(&run.key).or_insert(keyed.len());
                keyed.resize_with(keyed.len().max(at + 1), Vec::new);
                keyed[at].push(piece);
            }
            None => loose.push(piece),
        }
    }
    // A flat folder is taken as its files would be if it is told to, or if they all name one job.
    if let [only] = &keyed[..]
        && only.len() > 1
        && only.iter().all(|piece| {
            piece.entry.job.part.is_none() && piece.entry.job.name.is_none() && !piece.entry.stub
        })
        && forced.map_or_else(
            || {
                name_one_job(only)
                    && only
                        .iter()
                        .all(|piece| !piece.entry.source.ends_with(".txt"))
            },
            |reading| reading == Reading::Runs,
        )
    {
        loose.append(&mut keyed.remove(0));
    }
    runs.extend(
        keyed
            .into_iter()
            .map(|pieces| (pieces[0].entry.order, one_run(pieces))),
    );

    let reading = (loose.len() > 1).then(|| forced.unwrap_or_else(|| read_loose(&loose)));
    if reading == Some(Reading::Runs) {
        runs.extend(reruns(loose));
    } else if let Some(first) = loose.first() {
        runs.push((first.entry.order, one_run(loose)));
    }
    runs.sort_by_key(|(order, _)| *order);
    let mut runs: Vec<_> = runs.into_iter().map(|(_, run)| run).collect();
    oldest_first(&mut runs);
    for job in runs.iter_mut().flat_map(|run| &mut run.jobs) {
        job.axes = names::axes(&job.name);
    }
    (runs, reading)
}

fn name_one_job(pieces: &[Piece]) -> bool {
    pieces
        .iter()
        .all(|piece| !piece.own_name().is_empty() && piece.own_name() == pieces[0].own_name())
}

fn read_loose(pieces: &[Piece]) -> Reading {
    let paths: Vec<_> = pieces
        .iter()
        .map(|piece| piece.entry.source.as_str())
        .collect();
    let files: Vec<_> = pieces.iter().map(Piece::file_name).collect();
    let unnamed = pieces.iter().all(|piece| piece.own_name().is_empty());
    let in_series = names::series(&files)
        .or_else(|| names::series(&paths))
        .is_some();
    if name_one_job(pieces) || (unnamed && in_series) {
        Reading::Runs
    } else {
        Reading::Jobs
    }
}

/// Names that tell the pieces apart: their files' names, or else their paths.
fn distinct_names(pieces: &[Piece]) -> Vec<String> {
    let files: std::collections::HashSet<_> = pieces.iter().map(Piece::file_name).collect();
    let name = |piece: &Piece| {
        if files.len() == pieces.len() || piece.entry.run.is_some() {
            piece.file_name().into()
        } else {
            layout::job_name(&piece.entry.source).into()
        }
    };
    pieces.iter().map(name).collect()
}

fn reruns(pieces: Vec<Piece>) -> Vec<(usize, Run)> {
    let names = distinct_names(&pieces);
    let shared = names.iter().fold(pieces[0].file_name(), |shared, name| {
        let differs = shared
            .char_indices()
            .zip(name.chars())
            .find(|((_, a), b)| a != b);
        &shared[..differs.map_or(shared.len(), |((at, _), _)| at)]
    });
    let shared = shared.trim_end_matches(|last: char| !last.is_alphabetic());
    let job = if shared.len() < 3 {
        "build".to_owned()
    } else {
        shared.to_owned()
    };
    pieces
        .into_iter()
        .zip(names)
        .map(|(piece, name)| {
            (
                piece.entry.order,
                Run {
                    name,
                    ..piece.into_run(&job)
                },
            )
        })
        .collect()
}

fn one_run(pieces: Vec<Piece>) -> Run {
    let facts = pieces[0].entry.run.clone().unwrap_or_default();
    let names = distinct_names(&pieces);
    let name = match &names[..] {
        _ if !facts.name.is_empty() => facts.name,
        [only] => only.clone(),
        many => format!("{} files", many.len()),
    };
    let mut run = Run {
        name,
        numbers: facts.numbers,
        started: facts.started,
        commit: facts.commit,
        changes: facts.changes,
        jobs: Vec::new(),
    };
    let mut parts: BTreeMap<String, Vec<(u64, String, Job)>> = BTreeMap::new();
    let mut earliest = None;
    for (piece, name) in pieces.into_iter().zip(names) {
        let part = piece.entry.job.part.clone();
        let mut own = piece.into_run(if part.is_some() { "" } else { &name });
        run.commit = run.commit.or(own.commit);
        earliest = earliest.into_iter().chain(own.started).reduce(f64::min);
        match part {
            Some((job, number, step)) => {
                parts
                    .entry(job)
                    .or_default()
                    .push((number, step, own.jobs.swap_remove(0)))
            }
            None => run.jobs.append(&mut own.jobs),
        }
    }
    for (folder, mut parts) in parts {
        parts.sort_by_key(|(number, ..)| *number);
        let job = assemble::join_parts(
            parts
                .into_iter()
                .map(|(_, step, job)| (step, job))
                .collect(),
        );
        run.jobs.push(if job.name.is_empty() {
            Job {
                name: folder,
                ..job
            }
        } else {
            job
        });
    }
    run.started = run.started.or(earliest);

    // A matrix's parent tells of cells whose own logs may be here too.
    let with_log: Vec<_> = run
        .jobs
        .iter()
        .map(|job| (job.name.clone(), job.log))
        .collect();
    let is_parent = |log| with_log.iter().filter(|(_, own)| *own == log).count() > 1;
    run.jobs.retain(|job| {
        let cell = job.name.rsplit(" » ").next().unwrap_or_default();
        let same = |name: &str| {
            name.split(',').count() == cell.split(',').count()
                && name
                    .split(',')
                    .zip(cell.split(','))
                    .all(|(own, told)| own == told || own.ends_with(&format!("={told}")))
        };
        !job.spans.is_empty()
            || !is_parent(job.log)
            || !with_log
                .iter()
                .any(|(name, log)| !is_parent(*log) && same(name))
    });
    run
}

fn oldest_first(runs: &mut Vec<Run>) {
    // A time of day alone orders nothing.
    let is_dated = |run: &Run| run.started.is_some_and(|time| time > 86_400.0);
    if runs.iter().all(|run| !run.numbers.is_empty()) {
        runs.sort_by(|a, b| a.numbers.cmp(&b.numbers));
    } else if runs.iter().all(is_dated) {
        runs.sort_by(|a, b| {
            a.started
                .unwrap_or(0.0)
                .total_cmp(&b.started.unwrap_or(0.0))
        });
    } else if let Some(numbers) =
        names::series(&runs.iter().map(|run| run.name.as_str()).collect::<Vec<_>>())
    {
        let mut numbered: Vec<_> = numbers.into_iter().zip(runs.drain(..)).collect();
        numbered.sort_by(|a, b| a.0.cmp(&b.0));
        runs.extend(numbered.into_iter().map(|(_, run)| run));
    }
}
