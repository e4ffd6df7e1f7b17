//! A subject's failures and passes in each job that had it, run by run.

use std::collections::BTreeMap;

use super::outcome::{Absence, FateIndex, Outcome, Reference, absences};
use super::runs::{Cell, Runs};
use super::target_failure::{Error, Subject};

pub struct Timeline<'a> {
    pub rows: Vec<Row<'a>>,
}

impl<'a> Timeline<'a> {
    pub fn of(runs: &Runs, index: &FateIndex, subject: &'a Subject) -> Self {
        let mut by_row: BTreeMap<Option<usize>, Vec<&Error>> = BTreeMap::new();
        for in_job in subject.by_job() {
            let error = &in_job[0];
            let row = runs.row_of(error.cell());
            by_row.entry(row).or_default().push(error);
        }
        let rows = by_row.into_values();
        let rows = rows.map(|errors| Row::of(runs, index, subject, &errors));
        Self {
            rows: rows.collect(),
        }
    }

    pub fn streaks(&self) -> impl Iterator<Item = &Streak<'a>> {
        self.rows.iter().flat_map(|row| &row.streaks)
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial<'a>> {
        self.rows.iter().flat_map(|row| &row.trials)
    }

    /// A streak for each time that it came. Streaks of several jobs that may have been at one time count once.
    pub fn episodes(&self) -> Vec<Streak<'a>> {
        let end = |streak: &Streak| streak.after.map_or(usize::MAX, |after| after.cell.run);
        let mut streaks: Vec<Streak> = self.streaks().copied().collect();
        streaks.sort_by_key(end);
        let mut episodes: Vec<Streak> = Vec::new();
        for streak in streaks {
            let earliest_start = streak.before.map_or(0, |before| before.cell.run + 1);
            let previous = episodes.last();
            if previous.is_none_or(|previous| end(previous) <= earliest_start) {
                episodes.push(streak);
            }
        }
        episodes
    }
}

/// One job's runs that show anything of the subject, oldest first.
pub struct Row<'a> {
    pub trials: Vec<Trial<'a>>,
    pub streaks: Vec<Streak<'a>>,
    /// How many of the job's last runs have the subject. A run that shows nothing may have passed.
    pub unbroken_failures: usize,
    /// The last run that lacks the subject, if that shows nothing.
    pub silent_end: Option<Absence>,
}

impl<'a> Row<'a> {
    /// `errors` has one for each run of the job that had the subject, and is not empty.
    fn of(runs: &Runs, index: &FateIndex, subject: &Subject, errors: &[&'a Error]) -> Self {
        let reference_to = |error: &&Error| subject.reference(runs, index, error);
        let references: Vec<Reference> = errors.iter().map(reference_to).collect();
        let is_counted_test = references.iter().any(Reference::is_counted_test);
        let mut trials: Vec<Trial> = errors.iter().copied().map(Trial::Had).collect();
        let mut silent_end = None;
        let mut last_absence = None;
        let mut has_run = false;
        for absence in absences(runs, &references) {
            if absence.cell.run < runs.base_runs() {
                continue;
            }
            last_absence = Some(absence.cell);
            has_run |= absence.cell > errors[0].cell();
            let is_telling = match absence.fate.outcome {
                Outcome::Passed | Outcome::PassedOnRetry => true,
                // Once a test is known to exist, a run without it says nothing of it.
                Outcome::GotPast => !has_run || !is_counted_test,
                _ => false,
            };
            has_run |= matches!(absence.fate.outcome, Outcome::Passed | Outcome::Failed);
            if is_telling {
                trials.push(Trial::Lacked(absence));
            }
            silent_end = Some(absence).filter(|_| !is_telling);
        }
        trials.sort_by_key(Trial::cell);
        let is_unbroken = |error: &&&Error| Some(error.cell()) > last_absence;
        Self {
            streaks: streaks_in(&trials),
            unbroken_failures: errors.iter().filter(is_unbroken).count(),
            trials,
            silent_end,
        }
    }

    /// The first pass since the subject was last seen here. A test that needed a retry was still failing.
    pub fn pass_since_last_failure(&self) -> Option<Absence> {
        let is_bad = |trial: &Trial| match trial {
            Trial::Had(_) => true,
            Trial::Lacked(absence) => absence.fate.outcome == Outcome::PassedOnRetry,
        };
        let last_bad = self.trials.iter().rposition(is_bad)?;
        let mut later = self.trials[last_bad..].iter();
        later.find_map(|trial| trial.with(Outcome::Passed))
    }

    pub fn trial_in(&self, cell: Cell) -> Option<&Trial<'a>> {
        let position = self.trials.binary_search_by_key(&cell, Trial::cell).ok()?;
        Some(&self.trials[position])
    }
}

#[derive(Clone, Copy)]
pub enum Trial<'a> {
    Had(&'a Error),
    Lacked(Absence),
}

impl Trial<'_> {
    pub fn cell(&self) -> Cell {
        match self {
            Self::Had(error) => error.cell(),
            Self::Lacked(absence) => absence.cell,
        }
    }

    /// The job, if it ended with this outcome.
    pub fn with(&self, outcome: Outcome) -> Option<Absence> {
        match *self {
            Self::Lacked(absence) if absence.fate.outcome == outcome => Some(absence),
            _ => None,
        }
    }
}

/// Failures of one job in a row. A run that shows nothing neither ends a streak nor begins it.
#[derive(Clone, Copy)]
pub struct Streak<'a> {
    pub first: &'a Error,
    pub last: &'a Error,
    pub length: usize,
    pub before: Option<Absence>,
    pub after: Option<Absence>,
}

impl Streak<'_> {
    pub fn first_run(&self) -> usize {
        self.first.sighting.run
    }

    pub fn last_run(&self) -> usize {
        self.last.sighting.run
    }
}

fn streaks_in<'a>(trials: &[Trial<'a>]) -> Vec<Streak<'a>> {
    let mut streaks: Vec<Streak> = Vec::new();
    let mut before = None;
    for &trial in trials {
        let open = streaks.last_mut().filter(|streak| streak.after.is_none());
        match (trial, open) {
            (Trial::Had(error), Some(streak)) => {
                streak.last = error;
                streak.length += 1;
            }
            (Trial::Had(error), None) => streaks.push(Streak {
                first: error,
                last: error,
                length: 1,
                before,
                after: None,
            }),
            (Trial::Lacked(absence), open) => {
                if let Some(streak) = open {
                    streak.after = Some(absence);
                }
                before = Some(absence);
            }
        }
    }
    streaks
}
