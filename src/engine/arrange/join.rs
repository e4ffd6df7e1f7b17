//! Joins logs: several jobs into one run, the logs of steps into one job, and test reports into their jobs.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{LogRuns, distinct_names};
use crate::model::{
    Checkout, CheckoutPlace, Job, LogId, Run, Status, StatusFrom, Step, StepLog, is_same_commit,
};
use crate::provider::names;
use crate::text::path::parent;

pub fn one_run(logs: Vec<LogRuns>) -> Run {
    let names = distinct_names(&logs);
    let mut run = without_jobs(&logs, &names);
    run.jobs.reserve(logs.len());
    let mut steps_by_folder: BTreeMap<String, Vec<StepAsJob>> = BTreeMap::new();
    let mut starts = Vec::new();
    let mut commit_in_logs = None;
    for (log, name) in logs.into_iter().zip(names) {
        let step_log = log.entry.job.step_log.clone();
        // The file is named after its step, not its job.
        let job_name = if step_log.is_some() { "" } else { &name };
        let mut in_log = log.into_run(job_name);
        commit_in_logs = commit_in_logs.or(in_log.commit);
        starts.extend(in_log.started);
        if let Some(step_log) = step_log {
            let job = in_log.jobs.swap_remove(0);
            let steps = steps_by_folder.entry(step_log.job.clone()).or_default();
            steps.push(StepAsJob { step_log, job });
        } else {
            run.jobs.append(&mut in_log.jobs);
        }
    }
    for (folder, mut steps) in steps_by_folder {
        steps.sort_by_key(|step| step.step_log.number);
        let mut job = join_steps(steps);
        if job.name.is_empty() {
            job.name = folder;
        }
        run.jobs.push(job);
    }
    let earliest = starts.into_iter().reduce(f64::min);
    run.started = run.started.or(earliest);
    run.commit = commit_of(&run).or(commit_in_logs);
    drop_repeated_cells(&mut run.jobs);
    run.jobs.shrink_to_fit();
    run
}

/// The run as its source describes it. `names` are those of the logs.
fn without_jobs(logs: &[LogRuns], names: &[String]) -> Run {
    let facts = logs[0].entry.run.as_deref().cloned().unwrap_or_default();
    let name = if !facts.name.is_empty() {
        facts.name
    } else if let [only] = names {
        only.clone()
    } else {
        format!("{} files", names.len())
    };
    // Several workflows or CIs may each give a verdict.
    let verdicts = logs
        .iter()
        .filter_map(|log| log.entry.run.as_ref()?.verdict);
    Run {
        name,
        shown_number: facts.shown_number,
        numbers: facts.numbers,
        started: facts.started,
        commit: facts.commit,
        changes: facts.changes,
        verdict: verdicts.min(),
        base: None,
        commits: facts.commits,
        jobs: Vec::new(),
    }
}

/// The commit that the CI gives, unless a log shows that it is a library's. Else the one that a job checked out.
fn commit_of(run: &Run) -> Option<String> {
    if let Some(commit) = &run.commit
        && !is_of_library(run, commit)
    {
        return Some(commit.clone());
    }
    let mut jobs = run.jobs.iter();
    jobs.find_map(|job| Checkout::own_commit(&job.checkouts))
}

fn is_of_library(run: &Run, commit: &str) -> bool {
    let checkouts = run.jobs.iter().flat_map(|job| &job.checkouts);
    let mut libraries = checkouts.filter(|checkout| checkout.place == CheckoutPlace::Library);
    libraries.any(|library| is_same_commit(&library.commit, commit))
}

/// The log of one step, read as if it were a job.
struct StepAsJob {
    step_log: StepLog,
    job: Job,
}

/// Makes one job from the logs of its steps, which are in order.
fn join_steps(steps: Vec<StepAsJob>) -> Job {
    let is_complete = steps
        .last()
        .is_some_and(|last| names::is_last_step(&last.step_log.step));
    let mut whole = Job::default();
    let mut verdict = None;
    if let Some(first) = steps.first() {
        whole.log = first.job.log;
        whole.started = first.job.started;
        whole.machine.clone_from(&first.job.machine);
        whole.may_fail = first.job.may_fail;
        verdict = first.step_log.verdict;
    }
    let mut failed = steps
        .iter()
        .filter(|step| step.job.status == Status::Failed && !step.step_log.yields)
        .peekable();
    whole.delegates = failed.peek().is_some() && failed.all(|step| step.job.delegates);
    for StepAsJob { step_log, mut job } in steps {
        job.spans.retain(|span| !job.test_reports.contains(span));
        whole.spans.extend(&job.test_reports);
        whole.test_reports.append(&mut job.test_reports);
        if whole.name.is_empty() {
            whole.name.clone_from(&job.name);
        }
        if verdict.is_some() {
            whole.note = whole.note.or(job.note.take());
        }
        whole.termination = whole.termination.or(job.termination.take());
        whole.checkouts.append(&mut job.checkouts);
        let mut step = job_as_step(step_log, job);
        if is_complete && step.status == Status::Unknown {
            step.status = Status::Passed;
        }
        if let Some(seconds) = step.seconds {
            whole.seconds = Some(seconds + whole.seconds.unwrap_or(0.0));
        }
        whole.spans.extend(step.span);
        whole.steps.push(step);
    }
    whole.spans.sort();
    if let Some(verdict) = verdict {
        whole.status = verdict;
        whole.status_from = StatusFrom::Ci;
    } else {
        whole.status = inferred_status(&whole.steps, is_complete);
        whole.status_from = StatusFrom::Inferred;
    }
    whole
}

fn inferred_status(steps: &[Step], is_complete: bool) -> Status {
    let statuses = steps.iter().map(|step| step.status);
    let worst = statuses.min().unwrap_or_default();
    if is_complete {
        worst
    } else {
        // A step that is missing may have failed.
        worst.min(Status::Unknown)
    }
}

fn job_as_step(step_log: StepLog, mut job: Job) -> Step {
    let header = job.steps.first().map_or(0, |step| step.header);
    // A single step in a step's log is that step itself.
    if job.steps.len() == 1 {
        job.steps.clear();
    }
    Step {
        name: step_log.step,
        status: job.status,
        started: job.started,
        seconds: job.seconds,
        span: job.spans.first().copied(),
        header,
        yields: step_log.yields,
        steps: job.steps,
    }
}

/// A matrix's parent lists its cells. Where a cell's own log is here too, the parent's entry is dropped.
fn drop_repeated_cells(jobs: &mut Vec<Job>) {
    let mut jobs_in_log: HashMap<LogId, usize> = HashMap::new();
    for job in jobs.iter() {
        *jobs_in_log.entry(job.log).or_default() += 1;
    }
    let is_in_parent = |job: &Job| jobs_in_log[&job.log] > 1;

    let mut names_by_values: HashMap<String, HashSet<String>> = HashMap::new();
    for job in jobs.iter().filter(|job| !is_in_parent(job)) {
        let names = names_by_values.entry(bare_values(&job.name)).or_default();
        names.insert(job.name.clone());
    }
    jobs.retain(|job| {
        if !job.spans.is_empty() || !is_in_parent(job) {
            return true;
        }
        let in_parent = job.name.rsplit(" » ").next().unwrap_or_default();
        let Some(names) = names_by_values.get(&bare_values(in_parent)) else {
            return true;
        };
        !names.iter().any(|name| is_same_cell(name, in_parent))
    });
}

/// Turns `jdk=21,os=linux` into `21,linux`.
fn bare_values(cell: &str) -> String {
    let values = cell.split(',').filter_map(|axis| axis.rsplit('=').next());
    values.collect::<Vec<_>>().join(",")
}

/// Compares two names with the same bare values. A parent may leave out the names of the axes.
fn is_same_cell(name: &str, in_parent: &str) -> bool {
    let mut axes = name.split(',').zip(in_parent.split(','));
    axes.all(|(axis, value)| axis == value || axis.ends_with(&format!("={value}")))
}

/// Adds each test report to its job: the one that a CI names, or else the only one in the report's folder. Any other
/// report stays a job of its own.
pub fn attach_test_reports(logs: &mut Vec<LogRuns>) {
    if !logs.iter().any(is_report) {
        return;
    }
    let index = LogIndex::new(logs);
    for position in 0..logs.len() {
        if is_report(&logs[position])
            && let Some(owner) = index.owner_of(&logs[position], logs)
        {
            let report = logs[position].runs.remove(0).jobs.remove(0);
            add(report, &mut logs[owner].runs[0].jobs[0]);
        }
    }
    logs.retain(|log| !log.runs.is_empty());
}

/// The positions of the logs that are not test reports.
#[derive(Default)]
struct LogIndex<'a> {
    /// By the position of the log's input among the arguments, and the log's name.
    by_source: HashMap<(usize, &'a str), usize>,
    by_folder: HashMap<&'a str, Vec<usize>>,
}

impl<'a> LogIndex<'a> {
    fn new(logs: &[LogRuns<'a>]) -> Self {
        let mut index = Self::default();
        for (position, log) in logs.iter().enumerate() {
            if is_report(log) {
                continue;
            }
            let source = (log.entry.input_index, log.entry.source.as_str());
            index.by_source.insert(source, position);
            let in_folder = index.by_folder.entry(folder(log)).or_default();
            in_folder.push(position);
        }
        index
    }

    fn owner_of(&self, report: &LogRuns<'a>, logs: &[LogRuns]) -> Option<usize> {
        if let Some(name) = &report.entry.job.report_of {
            let source = (report.entry.input_index, name.as_str());
            return self.by_source.get(&source).copied();
        }
        match self.by_folder.get(folder(report))?[..] {
            [only] if only_job(&logs[only]).is_some() => Some(only),
            _ => None,
        }
    }
}

fn only_job<'a>(log: &'a LogRuns) -> Option<&'a Job> {
    match &log.runs[..] {
        [run] if run.jobs.len() == 1 => run.jobs.first(),
        _ => None,
    }
}

fn is_report(log: &LogRuns) -> bool {
    only_job(log).is_some_and(|job| job.test_reports.iter().any(|report| report.log == job.log))
}

fn folder<'a>(log: &LogRuns<'a>) -> &'a str {
    let path = log.entry.source.trim_start_matches("./");
    parent(path)
}

/// Adds a test report to a job. The report's verdict counts only if the job has none.
fn add(report: Job, job: &mut Job) {
    if job.status == Status::Unknown && report.status == Status::Failed {
        job.status = Status::Failed;
        job.status_from = StatusFrom::Inferred;
    }
    job.spans.extend(report.spans);
    job.spans.sort();
    job.test_reports.extend(report.test_reports);
}
