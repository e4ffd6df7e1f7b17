//! Reads the versions of the jobs that are compared, and gives each failed job those that differ from its last passing
//! run, or from the base.

use std::collections::HashMap;

use super::claims::SameCode;
use super::job_state::{ByJob, JobState, read_changed};
use super::{Cell, Report};
use crate::buffer::Lines;
use crate::diagnose::Versions;
use crate::model::{Finding, Job, Status, VersionChange};
use crate::rules::Rules;

/// How many lines on each side of a cause's headline are looked at for the names of packages.
const REACH: u64 = 60;

/// What the last report found.
#[derive(Default)]
pub struct Changes {
    known: ByJob<Versions>,
}

/// A failed job, and the one that it is compared with.
struct Pair<'a> {
    cell: Cell,
    job: &'a Job,
    earlier: &'a Job,
}

impl Changes {
    pub fn complete(&mut self, report: &mut Report, rules: &Rules) {
        let pairs = pairs(report);
        let repeated = with_same_code(report);
        let paired = pairs.iter().flat_map(|pair| [pair.job, pair.earlier]);
        let jobs = paired.chain(repeated.values().copied());
        self.known = read_changed(report, jobs, &self.known, |text| Versions::of(text, rules));
        let mut changes_by_cell = Vec::new();
        for pair in pairs {
            changes_by_cell.push((pair.cell, self.changes_in(report, &pair)));
        }
        let versions_of = |(cell, job)| (cell, self.known[&JobState::of(report, job)].clone());
        let versions = repeated.into_iter().map(versions_of).collect();
        report.versions = versions;
        for (cell, changes) in changes_by_cell {
            report.runs[cell.run].jobs[cell.job].changes = changes;
        }
    }

    fn changes_in(&self, report: &Report, pair: &Pair) -> Vec<VersionChange> {
        let cause_text = match pair.job.cause() {
            Some(cause) => text_of(report, cause),
            None => String::new(),
        };
        let before = &self.known[&JobState::of(report, pair.earlier)];
        let after = &self.known[&JobState::of(report, pair.job)];
        after.changes_since(before, &cause_text)
    }
}

fn pairs(report: &Report) -> Vec<Pair<'_>> {
    let mut pairs = Vec::new();
    for (cell, job) in report.own_cells() {
        if job.status == Status::Failed
            && let Some(earlier_cell) = compared_with(report, cell)
            && let Some(earlier) = report.job(earlier_cell)
        {
            pairs.push(Pair { cell, job, earlier });
        }
    }
    pairs
}

/// The jobs in which something failed and whose code another run built too, and those other runs.
fn with_same_code(report: &Report) -> HashMap<Cell, &Job> {
    let same_code = SameCode::new(report);
    let mut cells = Vec::new();
    for (cell, job) in report.own_cells() {
        let has_failures = job.status == Status::Failed || !job.results().is_empty();
        if has_failures && job.status != Status::Running {
            cells.extend(
                same_code
                    .others(cell)
                    .into_iter()
                    .flat_map(|other| [cell, other]),
            );
        }
    }
    let with_job = |cell| Some((cell, report.job(cell)?));
    cells.into_iter().filter_map(with_job).collect()
}

/// The job that a failed one's versions are compared with.
pub fn compared_with(report: &Report, cell: Cell) -> Option<Cell> {
    let passed = report.lined_up().passed_before(cell);
    passed.or_else(|| report.in_base(cell))
}

fn text_of(report: &Report, cause: &Finding) -> String {
    let log = &report.logs[cause.extent.log];
    let mut lines = Lines::new(log.buffer.clone());
    let near = cause.extent.within_reach(cause.line, REACH);
    let mut all = cause.message.clone();
    for line in near.first..=near.last {
        let mut text = String::new();
        log.envelope.text(lines.get(line), &mut text);
        all.push('\n');
        all.push_str(&text);
    }
    all
}
