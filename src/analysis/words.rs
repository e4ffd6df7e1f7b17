//! The phrases and signs that the explorer and the reports share.

use super::{Cell, Report};
use crate::model::{Failure, History, Job, Kind, Run, Status};

/// How a job looks at a glance. A failure of the infrastructure is not a failure of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Status(Status),
    Infrastructure,
    NotRerun,
}

impl Look {
    pub fn of(job: Option<&Job>) -> Self {
        match job {
            Some(job)
                if job
                    .cause()
                    .is_some_and(|cause| cause.kind == Kind::Infrastructure) =>
            {
                Self::Infrastructure
            }
            Some(job) => Self::Status(job.status),
            None => Self::NotRerun,
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Status(Status::Failed) => "✗",
            Self::Status(Status::Passed) => "✓",
            Self::Status(Status::Running) => "●",
            Self::Status(Status::Cancelled) => "⊘",
            Self::Status(Status::Skipped) => "–",
            Self::Status(Status::Unknown) => "?",
            Self::Infrastructure => "!",
            Self::NotRerun => "·",
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Status(status) => status.word(),
            Self::Infrastructure => "infrastructure",
            Self::NotRerun => "not rerun",
        }
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1}s"),
        whole @ 10..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        whole => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
    }
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        number if noun.ends_with("ch") => format!("{number} {noun}es"),
        number => format!("{number} {noun}s"),
    }
}

pub fn history(history: History) -> &'static str {
    match history {
        History::Flaky => "flaky",
        History::Fixed => "fixed",
        History::Unknown => "unknown if fixed",
        History::New => "new",
        History::Recurring => "recurring",
        History::Persistent => "persistent",
    }
}

pub fn short_commit(run: &Run) -> Option<String> {
    let edits = if run.changes.is_some() {
        " with edits"
    } else {
        ""
    };
    run.commit
        .as_deref()
        .map(|commit| format!("{}{edits}", commit.get(..7).unwrap_or(commit)))
}

/// How many jobs have each status, the worst first.
pub fn tally(run: &Run) -> Vec<(Status, usize)> {
    let mut statuses: Vec<_> = run.jobs.iter().map(|job| job.status).collect();
    statuses.sort();
    statuses
        .chunk_by(|a, b| a == b)
        .map(|same| (same[0], same.len()))
        .collect()
}

/// How many leading bytes all names share, up to a separator, if that is long enough to be worth dropping.
pub fn shared_prefix<'a>(names: impl Iterator<Item = &'a str> + Clone) -> usize {
    let Some(first) = names
        .clone()
        .next()
        .filter(|first| names.clone().any(|name| name != *first))
    else {
        return 0;
    };
    let ends = first
        .match_indices(['_', '-', ' ', '/', '.', ':'])
        .map(|(at, _)| at + 1);
    let shared = ends
        .filter(|&end| !first[..end].contains(['(', '[', '\'']))
        .take_while(|&end| {
            names
                .clone()
                .all(|name| name.len() > end && name.starts_with(&first[..end]))
        });
    shared.last().filter(|&end| end >= 8).unwrap_or(0)
}

/// Each job's name without what all names share.
pub fn short_names(report: &Report, cells: &[Cell]) -> Vec<String> {
    let name = |cell: &Cell| {
        report.job(*cell).map_or("", |job| {
            job.name.strip_prefix("Matrix - ").unwrap_or(&job.name)
        })
    };
    let shared = shared_prefix(cells.iter().map(name));
    cells
        .iter()
        .map(|cell| crate::text::inert(&name(cell)[shared..]).into_owned())
        .collect()
}

/// What there is to say of a job in one line: its cause, or why it has none.
pub fn explanation(run: &Run, job: &Job) -> Option<String> {
    let sibling = job.sibling.and_then(|at| run.jobs.get(at));
    match (
        job.cause(),
        sibling.and_then(|sibling| Some((&sibling.name, sibling.cause()?))),
    ) {
        (Some(cause), _) if cause.guess => Some(format!("guess: {}", cause.message)),
        (Some(cause), _) => Some(cause.message.clone()),
        (None, Some((name, cause))) => Some(format!(
            "the cause is not in this log; guess: {}, as in {name}",
            cause.message
        )),
        _ if job.cause_missing => Some("the cause is not in this log".into()),
        _ if job.delegates => Some("a job that it started failed".into()),
        _ if job.status == Status::Failed && !job.spans.is_empty() => {
            Some("nothing in this log explains the failure".into())
        }
        _ => job.note.clone(),
    }
}

/// The jobs that lack their cause, and whose sibling has this failure.
pub fn suspects(report: &Report, failure: &Failure) -> Vec<Cell> {
    let points_at_it = |cell: Cell, job: &Job| {
        failure
            .seen
            .iter()
            .any(|seen| seen.run == cell.run && Some(seen.job) == job.sibling && seen.finding == 0)
    };
    report
        .cells()
        .filter(|(cell, job)| job.sibling.is_some() && points_at_it(*cell, job))
        .map(|(cell, _)| cell)
        .collect()
}

/// In how many different jobs a failure was seen, and how many more are guessed to have it.
pub fn jobs_with(report: &Report, failure: &Failure) -> String {
    let names = failure
        .seen
        .iter()
        .map(|seen| &report.runs[seen.run].jobs[seen.job].name);
    let in_one_run = failure
        .seen
        .chunk_by(|a, b| a.run == b.run)
        .map(<[_]>::len)
        .max()
        .unwrap_or(0);
    let jobs = count(
        names
            .collect::<std::collections::HashSet<_>>()
            .len()
            .max(in_one_run),
        "job",
    );
    match suspects(report, failure).len() {
        0 => jobs,
        more => format!("{jobs}, maybe {more} more"),
    }
}

/// The runs in which a failure was seen, counted from 1: the first, the last, and the gaps if they are few.
pub fn runs_with(failure: &Failure) -> String {
    let mut runs: Vec<_> = failure.seen.iter().map(|seen| seen.run + 1).collect();
    runs.dedup();
    let stretch = |runs: &[usize]| {
        if let [only] = runs {
            only.to_string()
        } else {
            format!("{}–{}", runs[0], runs[runs.len() - 1])
        }
    };
    match runs
        .chunk_by(|a, b| a + 1 == *b)
        .map(stretch)
        .collect::<Vec<_>>()
    {
        stretches if stretches.len() > 4 => format!("{} of runs {}", runs.len(), stretch(&runs)),
        stretches => format!(
            "{} {}",
            if runs.len() == 1 { "run" } else { "runs" },
            stretches.join(", ")
        ),
    }
}
