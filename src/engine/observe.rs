//! Where the targets that failed in one run of a job passed in its others.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Cell;
use super::history::SameCode;
use super::job_cache::{ByJob, JobState, read_changed};
use super::report::Report;
use crate::buffer::{Lines, pool};
use crate::diagnose::{Fates, Said, Versions, Wanted, fates_of};
use crate::line::Position;
use crate::model::{Finding, Job, Kind, Partial, Role, Status, Target, VersionChange};
use crate::rules::Rules;

/// What the last report found.
#[derive(Default)]
pub struct Passes {
    known: HashMap<FatesKey, Arc<Fates>>,
}

#[derive(PartialEq, Eq, Hash)]
struct FatesKey {
    job: JobState,
    wanted: Arc<Wanted>,
}

struct Task<'a> {
    cell: Cell,
    job: &'a Job,
    wanted: &'a WantedInRow,
}

struct Answer {
    cell: Cell,
    question: FatesKey,
    fates: Arc<Fates>,
}

/// The targets that failed in any run of a job.
#[derive(Default)]
struct Failed {
    tests: BTreeSet<Target>,
    builds: BTreeSet<Target>,
}

impl Passes {
    pub fn complete(&mut self, report: &mut Report, rules: &Rules) {
        if report.runs.len() < 2 {
            return;
        }
        let wanted = wanted_by_row(report);
        let mut tasks = Vec::new();
        for (cell, job) in report.cells() {
            // With no verdict, a job is known to have got past an error only by what its tools say.
            if let Some(wanted) = report.row_of(cell).and_then(|row| wanted.get(&row))
                && (job.status == Status::Unknown || !wanted.all.is_empty())
            {
                tasks.push(Task { cell, job, wanted });
            }
        }
        let answers = pool::map(tasks, |task| self.answer(report, rules, task));
        self.known.clear();
        for answer in answers {
            self.known.insert(answer.question, answer.fates.clone());
            report.fates.insert(answer.cell, answer.fates);
        }
    }

    fn answer(&self, report: &Report, rules: &Rules, task: Task) -> Answer {
        let Task { cell, job, wanted } = task;
        // That a job passed is enough for all that it builds.
        let wanted = match job.status {
            Status::Passed => &wanted.without_builds,
            _ => &wanted.all,
        };
        let question = FatesKey {
            job: JobState::of(report, job),
            wanted: wanted.clone(),
        };
        let fates = match self.known.get(&question) {
            Some(known) => known.clone(),
            None => fates_in(report, job, rules, wanted),
        };
        Answer {
            cell,
            question,
            fates,
        }
    }
}

fn fates_in(report: &Report, job: &Job, rules: &Rules, wanted: &Wanted) -> Arc<Fates> {
    let mut fates = fates_of(report.text_of(job), rules, wanted);
    if let Some(partial) = job.partial() {
        keep_to_partial(&mut fates, job, partial, wanted);
    }
    let is_error = |finding: &&Finding| finding.role != Role::Warning;
    let errors = job.findings.iter().filter(is_error);
    let failed: HashSet<&Target> = errors.flat_map(|error| &error.targets).collect();
    let has_finished_targets = has_finished_targets(job);
    // A log with no verdict may have been cut right after a command.
    let end = job.spans.last().copied().map(Position::end_of);
    let cut_end = end.filter(|_| job.status == Status::Unknown);
    fates.said.retain(|target, said| match said {
        Said::Built(at) => has_finished_targets && Some(*at) != cut_end && !failed.contains(target),
        Said::ScopeRan | Said::Skipped => true,
        Said::Passed(_) | Said::ScopePassed(_) => !failed.contains(target),
    });
    Arc::new(fates)
}

/// Whether each target that a build began has either been built or has an error in the list.
fn has_finished_targets(job: &Job) -> bool {
    let has_ended = matches!(
        job.status,
        Status::Failed | Status::Passed | Status::Unknown
    );
    let cuts_short =
        |finding: &Finding| matches!(finding.kind, Kind::Timeout | Kind::Infrastructure);
    let was_cut_short = job.truncated || job.was_cut_off || job.findings.iter().any(cuts_short);
    has_ended && !was_cut_short && job.unlisted.is_empty()
}

/// A runner may say that a file or a package passed when it ran only one of its tests.
fn keep_to_partial(fates: &mut Fates, job: &Job, partial: &Partial, wanted: &Wanted) {
    let chosen: HashSet<&str> = partial.tests.iter().map(String::as_str).collect();
    let tests = job.tests.as_ref();
    let counts = tests.map(|tests| tests.counts).unwrap_or_default();
    let has_run_all = counts.ran() == chosen.len() as u64;
    let end = job.spans.last().copied().map(Position::end_of);
    for test in &wanted.tests {
        let passed_at = match fates.said.get(test) {
            _ if !chosen.contains(&**test) => None,
            Some(&Said::Passed(at)) => Some(at),
            Some(&Said::ScopePassed(at)) if counts.skipped == 0 && !job.ran_too_few() => Some(at),
            _ if has_run_all => end,
            _ => None,
        };
        let said = passed_at.map_or(Said::Skipped, Said::Passed);
        fates.said.insert(test.clone(), said);
    }
}

struct WantedInRow {
    all: Arc<Wanted>,
    without_builds: Arc<Wanted>,
}

fn wanted_by_row(report: &Report) -> HashMap<usize, WantedInRow> {
    let mut failed: HashMap<usize, Failed> = HashMap::new();
    for (cell, job) in report.cells() {
        if let Some(row) = report.row_of(cell) {
            failed.entry(row).or_default().add(job);
        }
    }
    let mut wanted = HashMap::new();
    for (row, failed) in failed {
        let tests = Vec::from_iter(failed.tests);
        let without_builds = Arc::new(Wanted {
            tests: tests.clone(),
            builds: Vec::new(),
        });
        let builds = Vec::from_iter(failed.builds);
        let all = Arc::new(Wanted { tests, builds });
        wanted.insert(
            row,
            WantedInRow {
                all,
                without_builds,
            },
        );
    }
    wanted
}

impl Failed {
    fn add(&mut self, job: &Job) {
        for result in job.results() {
            self.tests.insert(result.id.clone());
        }
        for finding in &job.findings {
            if matches!(finding.kind, Kind::Compile | Kind::Link) && job.is_troubled_by(finding) {
                self.builds.extend(finding.targets.iter().cloned());
            }
        }
    }
}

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
            Some(cause) => text_around(report, cause),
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

fn text_around(report: &Report, cause: &Finding) -> String {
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
