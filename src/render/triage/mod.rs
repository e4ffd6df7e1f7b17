//! The triage table: one row for each failure over all runs. This file has its rows and their order.

mod print;
pub mod table;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{attribution, words};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Failure, Status};

pub use print::{print_table, unexplained, write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Cost,
    FailingNow,
    RedJobs,
    Rate,
    LastSeen,
    FirstSeen,
}

impl Order {
    pub fn next(self) -> Self {
        match self {
            Self::Cost => Self::FailingNow,
            Self::FailingNow => Self::RedJobs,
            Self::RedJobs => Self::Rate,
            Self::Rate => Self::LastSeen,
            Self::LastSeen => Self::FirstSeen,
            Self::FirstSeen => Self::Cost,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Cost => "costliest first",
            Self::FailingNow => "failing now first",
            Self::RedJobs => "most red jobs first",
            Self::Rate => "highest rate first",
            Self::LastSeen => "latest seen first",
            Self::FirstSeen => "newest first",
        }
    }
}

#[derive(Clone, Copy)]
pub struct TriageRow {
    /// An index in the report's failures.
    pub failure: usize,
    /// The time of its red jobs, each divided among its failures. `None` if none of them has a time.
    pub seconds: Option<f64>,
}

impl TriageRow {
    pub fn failure<'a>(&self, report: &'a Report) -> &'a Failure {
        &report.history.failures[self.failure]
    }
}

/// Rows that are equal in `order` go by their cost, and then by their red jobs.
pub fn rows(report: &Report, order: Order) -> Vec<TriageRow> {
    let mut red_jobs: FxHashMap<Cell, usize> = FxHashMap::default();
    for failure in &report.history.failures {
        for cell in red_jobs_with(report, failure) {
            *red_jobs.entry(cell).or_default() += 1;
        }
    }
    let time_of = |cell: Cell| report.runs.at(cell).seconds;
    let known = Vec::from_iter(red_jobs.keys().filter_map(|&cell| time_of(cell)));
    // For the order, a job with no time counts as an average one.
    let usual = known.iter().sum::<f64>() / known.len().max(1) as f64;

    let mut keyed = Vec::new();
    for (position, failure) in report.history.failures.iter().enumerate() {
        let mut cost = 0.0;
        let mut seconds = None;
        for cell in red_jobs_with(report, failure) {
            let share = time_of(cell).unwrap_or(usual) / red_jobs[&cell] as f64;
            cost += share;
            if time_of(cell).is_some() {
                *seconds.get_or_insert(0.0) += share;
            }
        }
        let key = (key_of(failure, order), cost as u64, failure.rate.failed);
        let failure = position;
        keyed.push((Reverse(key), TriageRow { failure, seconds }));
    }
    keyed.sort_by_key(|&(key, _)| key);
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// A test may also fail in a job that passes, which costs nothing.
fn red_jobs_with(report: &Report, failure: &Failure) -> impl Iterator<Item = Cell> {
    let cells = failure.seen.iter().map(Cell::of);
    cells.filter(|&cell| report.runs.at(cell).status != Status::Passed)
}

fn key_of(failure: &Failure, order: Order) -> usize {
    const MILLION: f64 = 1e6;
    match order {
        Order::Cost => 0,
        Order::FailingNow => failure.claims.is_current.into(),
        Order::RedJobs => failure.rate.failed,
        Order::Rate => (failure.rate.share() * MILLION) as usize,
        Order::LastSeen => failure.last_run(),
        Order::FirstSeen => failure.first_run(),
    }
}

/// Whether a failure's message, targets, history, remarks, suspects or note have `text`, in any case.
pub fn mentions(report: &Report, failure: &Failure, text: &str) -> bool {
    let wanted = text.to_lowercase();
    let has = |text: &str| text.to_lowercase().contains(&wanted);
    let mut suspects = failure.suspects.iter().map(attribution::suspect);
    has(&failure.message)
        || has(failure.kind.word())
        || words::history_of(failure).is_some_and(has)
        || table::remarks(report, failure)
            .iter()
            .any(|remark| has(remark))
        || attribution::known(failure).is_some_and(|known| has(&format!("known: {known}")))
        || suspects.any(|suspect| has(&suspect))
        || failure.targets.iter().any(|target| has(target))
}
