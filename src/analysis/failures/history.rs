//! Whether a failure is new, old, fixed or flaky, and since when.

use std::collections::HashMap;

use super::same_code::SameCode;
use crate::analysis::{Cell, Report, sightings};
use crate::model::{History, Job, Sighting, Since, Status, Step, Target};

/// What the histories of all failures need, worked out once. Each list has the oldest run first.
pub struct Histories<'a> {
    report: &'a Report,
    /// The jobs in which each step passed though the job did not.
    passed_steps: HashMap<Place<'a>, Vec<Cell>>,
    /// The jobs whose logs say that a target passed.
    passed_targets: HashMap<TargetInRow<'a>, Vec<Cell>>,
    same_code: SameCode<'a>,
}

/// A step of a job, in whatever run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place<'a> {
    row: usize,
    /// `None` for the lines outside any step.
    step: Option<&'a str>,
}

/// A target of a job, in whatever run.
#[derive(PartialEq, Eq, Hash)]
struct TargetInRow<'a> {
    row: usize,
    target: &'a str,
}

/// The first and the last time that a failure was seen in one place.
struct Stretch {
    first: Cell,
    last: Cell,
}

/// One failure of one target, or of a job if it has none.
#[derive(Clone, Copy)]
struct Subject<'a> {
    seen: &'a [Sighting],
    target: Option<&'a Target>,
}

impl Subject<'_> {
    fn is_seen_in(&self, cell: Cell) -> bool {
        self.seen.binary_search_by_key(&cell, Cell::of).is_ok()
    }
}

impl<'a> Histories<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self {
            report,
            passed_steps: passed_steps(report),
            passed_targets: passed_targets(report),
            same_code: SameCode::new(report),
        }
    }

    /// Of a failure that was `seen` in some jobs, in order.
    pub fn of(&self, seen: &[Sighting], target: Option<&Target>) -> History {
        let subject = Subject { seen, target };
        let is_flaky = |sighting: &Sighting| self.passed_on_same_code(sighting, subject);
        if seen.iter().any(is_flaky) {
            return History::Flaky;
        }
        let stretches = self.stretches(seen);
        let is_fixed = stretches
            .iter()
            .all(|(&place, stretch)| self.cleared_after(stretch.last, place, subject).is_some());
        let is_in_newest_run = |seen: &Sighting| seen.run + 1 == self.report.runs.len();
        if is_fixed {
            History::Fixed
        } else if !seen.iter().any(is_in_newest_run) {
            History::Unknown
        } else if seen.iter().all(is_in_newest_run) {
            History::New
        } else if self.came_back(subject, &stretches) {
            History::Recurring
        } else {
            History::Persistent
        }
    }

    /// Where the latest streak of a failure began, in the jobs that had it last.
    pub fn since(&self, seen: &[Sighting], target: Option<&Target>) -> Option<Since> {
        let subject = Subject { seen, target };
        let newest = sightings::in_newest_run(seen);
        let streaks = newest.iter().map(|sighting| self.streak(sighting, subject));
        streaks.reduce(earlier_streak)
    }

    /// A run that did not get far enough to tell neither ends a streak nor begins it.
    fn streak(&self, sighting: &Sighting, subject: Subject) -> Since {
        let mut since = Since {
            first_failed: sighting.run,
            last_passed: None,
        };
        for run in (self.report.base_runs()..sighting.run).rev() {
            let Some(cell) = self.report.counterpart(Cell::of(sighting), run) else {
                continue;
            };
            if subject.is_seen_in(cell) {
                since.first_failed = run;
            } else if self.has_passed(cell, sighting, subject.target) {
                since.last_passed = Some(run);
                break;
            }
        }
        since
    }

    fn passed_on_same_code(&self, sighting: &Sighting, subject: Subject) -> bool {
        // A dependency that moved explains a failure better than chance does.
        let job = self.report.job(Cell::of(sighting));
        if job.is_some_and(|job| job.changes.iter().any(|change| change.is_named)) {
            return false;
        }
        let others = self.same_code.others(Cell::of(sighting));
        others.into_iter().any(|cell| match subject.target {
            Some(_) => self.has_passed(cell, sighting, subject.target),
            None => self.has_job_passed(cell),
        })
    }

    fn has_job_passed(&self, cell: Cell) -> bool {
        self.report.job(cell).is_some_and(Job::has_passed_whole)
    }

    /// Whether another run of a sighting's job passed its target, or its step.
    pub fn has_passed(&self, cell: Cell, sighting: &Sighting, target: Option<&Target>) -> bool {
        let passed_in = self
            .place_of(sighting)
            .and_then(|place| self.passed_steps.get(&place));
        let has_step_passed = self.has_job_passed(cell)
            || passed_in.is_some_and(|cells| cells.binary_search(&cell).is_ok());
        let Some(target) = target else {
            return has_step_passed;
        };
        if self.report.has_left_out(cell, target) {
            return false;
        }
        self.report.pass_of(cell, target).is_some()
            || (has_step_passed && !self.has_failed(cell, target))
    }

    /// A step may pass in spite of a failed test.
    pub fn has_failed(&self, cell: Cell, target: &Target) -> bool {
        let tests = self.report.job(cell).and_then(|job| job.tests.as_deref());
        tests.is_some_and(|tests| tests.result_of(target).is_some())
    }

    fn stretches(&self, seen: &[Sighting]) -> HashMap<Place<'a>, Stretch> {
        let mut stretches = HashMap::new();
        for sighting in seen {
            let Some(place) = self.place_of(sighting) else {
                continue;
            };
            let cell = Cell::of(sighting);
            let stretch = stretches.entry(place).or_insert(Stretch {
                first: cell,
                last: cell,
            });
            stretch.last = cell;
        }
        stretches
    }

    fn place_of(&self, seen: &Sighting) -> Option<Place<'a>> {
        let cell = Cell::of(seen);
        let step = self.report.job(cell)?.steps_at(seen.log, seen.line).pop();
        Some(Place {
            row: self.report.row_of(cell)?,
            step: step.map(|step| step.name.as_str()),
        })
    }

    /// Whether some job had the failure, then got past its step without it, and then had it again.
    fn came_back(&self, subject: Subject, stretches: &HashMap<Place, Stretch>) -> bool {
        let mut last_run_of_row = HashMap::new();
        for (place, stretch) in stretches {
            let last_run = last_run_of_row.entry(place.row).or_insert(0);
            *last_run = stretch.last.run.max(*last_run);
        }
        stretches.iter().any(|(&place, stretch)| {
            let cleared = self.cleared_after(stretch.first, place, subject);
            cleared.is_some_and(|run| run < last_run_of_row[&place.row])
        })
    }

    /// The first run after `cell` in which the job, the step or the target passed without the failure.
    fn cleared_after(&self, cell: Cell, place: Place, subject: Subject) -> Option<usize> {
        let has_run = |other: Cell| match subject.target {
            Some(target) => !self.report.has_left_out(other, target),
            None => true,
        };
        let first_after = |passed: &Vec<Cell>| {
            let later = passed.partition_point(|other| other.run <= cell.run);
            passed[later..]
                .iter()
                .copied()
                .find(|&other| !subject.is_seen_in(other) && has_run(other))
        };
        let rows = self.report.lined_up();
        let mut passed_jobs =
            std::iter::successors(rows.passed_after(cell), |&other| rows.passed_after(other));
        let job = passed_jobs.find(|&other| has_run(other));
        let step = self.passed_steps.get(&place).and_then(first_after);
        let mut of_target = None;
        if let Some(target) = subject.target {
            let key = TargetInRow {
                row: place.row,
                target,
            };
            of_target = self.passed_targets.get(&key).and_then(first_after);
        }
        let cleared = [job, step, of_target].into_iter().flatten();
        cleared.map(|other| other.run).min()
    }
}

fn passed_steps(report: &Report) -> HashMap<Place<'_>, Vec<Cell>> {
    let mut passed: HashMap<Place, Vec<Cell>> = HashMap::new();
    for (cell, job) in report.cells() {
        if job.status == Status::Passed || job.partial().is_some() {
            continue;
        }
        let Some(row) = report.row_of(cell) else {
            continue;
        };
        for step in Step::walk(&job.steps) {
            if step.status != Status::Passed {
                continue;
            }
            let step = Some(step.name.as_str());
            let cells = passed.entry(Place { row, step }).or_default();
            if cells.last() != Some(&cell) {
                cells.push(cell);
            }
        }
    }
    passed
}

fn passed_targets(report: &Report) -> HashMap<TargetInRow<'_>, Vec<Cell>> {
    let mut passed: HashMap<_, Vec<Cell>> = HashMap::new();
    for (cell, _) in report.cells() {
        if let Some(fates) = report.fates.get(&cell)
            && let Some(row) = report.row_of(cell)
        {
            for target in fates.passed.keys() {
                let key = TargetInRow { row, target };
                passed.entry(key).or_default().push(cell);
            }
        }
    }
    passed
}

/// The one that began first, and between equals the one whose start is known more closely.
pub fn earlier_streak(one: Since, other: Since) -> Since {
    std::cmp::min_by_key(one, other, |since| {
        (since.first_failed, std::cmp::Reverse(since.last_passed))
    })
}
