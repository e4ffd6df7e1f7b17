//! Arranges logs into runs: which logs belong together, which are the base's, and which run is the oldest.

mod join;
mod one_log;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use clap::ValueEnum;

use crate::model::{Checkout, Job, Run};
use crate::provider::{layout, names};
use crate::source::{BaseInput, LogEntry};
use crate::text::path::last_segment;
use crate::text::pattern;
use join::one_run;

pub use one_log::runs_in_log;

/// The files of reruns must share a prefix of this length for it to become the job's name.
const SHORTEST_JOB_NAME: usize = 3;

const SECONDS_IN_DAY: f64 = 86_400.0;

/// The runs found in one log.
pub struct LogRuns<'a> {
    pub entry: &'a LogEntry,
    pub runs: Vec<Run>,
}

impl LogRuns<'_> {
    fn file_name(&self) -> &str {
        if let Some(name) = &self.entry.job.fallback_name {
            return name;
        }
        let file = last_segment(&self.entry.source);
        layout::job_name(file)
    }

    /// Empty if neither the log nor its source names its first job.
    fn job_name(&self) -> &str {
        let job = self.runs.first().and_then(|run| run.jobs.first());
        job.map_or("", |job| &job.name)
    }

    /// Takes the log's only run, and gives `job_name` to each job that has no name.
    fn into_run(mut self, job_name: &str) -> Run {
        let mut run = self.runs.pop().unwrap_or_default();
        for job in &mut run.jobs {
            if job.name.is_empty() {
                job.name = job_name.to_owned();
            }
        }
        run
    }
}

/// Whether several files that name no run are reruns of one job, or jobs of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Grouping {
    Runs,
    Jobs,
}

pub struct Arranged {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// How the files that name no run were grouped, if there was a choice.
    pub grouping: Option<Grouping>,
}

struct OrderedRun {
    /// The position of its input among the arguments.
    input_index: usize,
    run: Run,
}

/// The logs, sorted by what is known of their runs.
#[derive(Default)]
struct LogsByRun<'a> {
    /// The runs from logs that hold several.
    runs: Vec<OrderedRun>,
    /// The logs of each run that a source names.
    by_run: Vec<Vec<LogRuns<'a>>>,
    loose: Vec<LogRuns<'a>>,
}

/// Arranges all logs, with the base's runs first. `forced` is the grouping that the user chose.
pub fn with_base(
    mut logs: Vec<LogRuns>,
    base_input: Option<&BaseInput>,
    forced: Option<Grouping>,
) -> Arranged {
    let mut runs = take_base(&mut logs, base_input, forced);
    let own = arrange(logs, forced);
    if let Some(newest) = own.runs.last() {
        line_up_base(&mut runs, newest);
    }
    runs.extend(own.runs);
    Arranged { runs, ..own }
}

fn arrange(mut logs: Vec<LogRuns>, forced: Option<Grouping>) -> Arranged {
    join::attach_test_reports(&mut logs);
    let LogsByRun {
        mut runs,
        mut by_run,
        mut loose,
    } = group(logs);
    if let [only] = &by_run[..]
        && is_folder_of_reruns(only, forced)
    {
        loose.append(&mut by_run.remove(0));
    }
    runs.extend(by_run.into_iter().map(as_one_run));

    let mut grouping = None;
    if loose.len() > 1 {
        grouping = forced.or_else(|| Some(guess_grouping(&loose)));
    }
    if grouping == Some(Grouping::Runs) {
        runs.extend(as_reruns(loose));
    } else if !loose.is_empty() {
        runs.push(as_one_run(loose));
    }

    runs.sort_by_key(|ordered| ordered.input_index);
    let mut runs: Vec<Run> = runs.into_iter().map(|ordered| ordered.run).collect();
    put_oldest_first(&mut runs);
    number_by_names(&mut runs);
    add_axes(&mut runs);
    Arranged { runs, grouping }
}

fn add_axes(runs: &mut [Run]) {
    let mut by_name = HashMap::new();
    for Job { name, axes, .. } in runs.iter_mut().flat_map(|run| &mut run.jobs) {
        let name = name.as_str();
        let shared = by_name.entry(name).or_insert_with(|| names::axes(name));
        *axes = Arc::clone(shared);
    }
}

fn group(mut logs: Vec<LogRuns<'_>>) -> LogsByRun<'_> {
    logs.sort_by_key(|log| log.entry.input_index);
    let mut groups = LogsByRun::default();
    let mut positions = HashMap::new();
    for log in logs {
        let input_index = log.entry.input_index;
        if log.runs.len() > 1 {
            for run in log.runs {
                groups.runs.push(OrderedRun { input_index, run });
            }
        } else if let Some(run) = &log.entry.run {
            let position = *positions.entry(&run.key).or_insert(groups.by_run.len());
            if position == groups.by_run.len() {
                groups.by_run.push(Vec::new());
            }
            groups.by_run[position].push(log);
        } else {
            groups.loose.push(log);
        }
    }
    groups
}

fn as_one_run(logs: Vec<LogRuns>) -> OrderedRun {
    OrderedRun {
        input_index: logs[0].entry.input_index,
        run: one_run(logs),
    }
}

/// Makes each log a run of one job.
fn as_reruns(logs: Vec<LogRuns>) -> Vec<OrderedRun> {
    let names = distinct_names(&logs);
    let job_name = shared_job_name(logs[0].file_name(), &names).to_owned();
    let mut runs = Vec::new();
    for (log, name) in logs.into_iter().zip(names) {
        let input_index = log.entry.input_index;
        let mut run = log.into_run(&job_name);
        run.name = name;
        runs.push(OrderedRun { input_index, run });
    }
    runs
}

/// Names that tell the logs apart: their file names, or else their paths.
fn distinct_names(logs: &[LogRuns]) -> Vec<String> {
    let files: HashSet<_> = logs.iter().map(LogRuns::file_name).collect();
    let name = |log: &LogRuns| {
        if files.len() == logs.len() || log.entry.run.is_some() {
            log.file_name().into()
        } else {
            layout::job_name(&log.entry.source).into()
        }
    };
    logs.iter().map(name).collect()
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

fn put_oldest_first(runs: &mut Vec<Run>) {
    // A time of day without a date cannot order runs.
    let is_dated = |run: &Run| run.started.is_some_and(|time| time > SECONDS_IN_DAY);
    if runs.iter().all(|run| !run.numbers.is_empty()) {
        runs.sort_by(|a, b| a.numbers.cmp(&b.numbers));
    } else if runs.iter().all(is_dated) {
        let started = |run: &Run| run.started.unwrap_or(0.0);
        runs.sort_by(|a, b| started(a).total_cmp(&started(b)));
    } else {
        sort_if_in_series(runs);
    }
}

fn sort_if_in_series(runs: &mut Vec<Run>) {
    let run_names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
    let Some(numbers) = names::series(&run_names) else {
        return;
    };
    let mut numbered: Vec<_> = numbers.into_iter().zip(runs.drain(..)).collect();
    numbered.sort_by(|(a, _), (b, _)| a.cmp(b));
    runs.extend(numbered.into_iter().map(|(_, run)| run));
}

/// Gives the runs `build-41` and `build-42` the numbers in their names.
fn number_by_names(runs: &mut [Run]) {
    /// A larger number is a date or an id.
    const LARGEST: u64 = 9_999_999;
    let run_names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
    let Some(numbers) = names::series(&run_names) else {
        return;
    };
    for (run, numbers) in runs.iter_mut().zip(numbers) {
        if let [number @ ..=LARGEST] = numbers[..] {
            run.shown_number.get_or_insert(number.to_string());
        }
    }
}

/// Takes the base's logs out of `logs`, and returns its runs.
fn take_base(
    logs: &mut Vec<LogRuns>,
    base_input: Option<&BaseInput>,
    grouping: Option<Grouping>,
) -> Vec<Run> {
    let is_of_base = |log: &mut LogRuns| base_name_of(log.entry, base_input).is_some();
    let of_base: Vec<LogRuns> = logs.extract_if(.., is_of_base).collect();

    let name = of_base
        .first()
        .and_then(|log| base_name_of(log.entry, base_input));
    let mut runs = arrange(of_base, grouping).runs;
    for run in &mut runs {
        run.base = name.map(str::to_owned);
    }
    runs
}

/// The name of the base, if the log belongs to one.
fn base_name_of<'a>(entry: &'a LogEntry, base_input: Option<&'a BaseInput>) -> Option<&'a str> {
    match base_input {
        Some(base_input) if base_input.input_index == entry.input_index => Some(&base_input.name),
        _ => entry.run.as_ref()?.base.as_deref(),
    }
}

/// Gives the base's jobs the names that they have in `newest`, where those differ only by how they were opened.
fn line_up_base(base: &mut [Run], newest: &Run) {
    let names: HashSet<&str> = newest.jobs.iter().map(|job| job.name.as_str()).collect();
    for run in base {
        // Two single logs are the same job, whatever their files are called. A CI knows its jobs' names.
        let are_both_of_ci = !run.numbers.is_empty() && !newest.numbers.is_empty();
        if let ([job], [other]) = (&mut run.jobs[..], &newest.jobs[..])
            && !are_both_of_ci
        {
            job.name.clone_from(&other.name);
        }
        for job in &mut run.jobs {
            if names.contains(job.name.as_str()) {
                continue;
            }
            let mut alike = names
                .iter()
                .filter(|name| differ_by_workflow(name, &job.name));
            if let (Some(&name), None) = (alike.next(), alike.next()) {
                job.name = name.to_owned();
            }
        }
    }
}

/// Where a run has several workflows, each job's name starts with its workflow's.
fn differ_by_workflow(one: &str, other: &str) -> bool {
    let is_with_workflow =
        |long: &str, short: &str| long.split_once(" / ").is_some_and(|(_, job)| job == short);
    is_with_workflow(one, other) || is_with_workflow(other, one)
}

fn guess_grouping(logs: &[LogRuns]) -> Grouping {
    let are_unnamed = logs.iter().all(|log| log.job_name().is_empty());
    if all_name_one_job(logs) || (are_unnamed && are_in_series(logs)) {
        Grouping::Runs
    } else {
        Grouping::Jobs
    }
}

/// A flat folder holds reruns if `--as` says so, or if its files would be reruns when given one by one.
fn is_folder_of_reruns(logs: &[LogRuns], forced: Option<Grouping>) -> bool {
    if logs.len() < 2 || !logs.iter().all(is_plain_file) {
        return false;
    }
    if let Some(grouping) = forced {
        return grouping == Grouping::Runs;
    }
    let may_be_shards = logs.iter().all(is_named_as_shard) && !are_of_several_commits(logs);
    !may_be_shards && !logs.iter().any(is_known_as_job) && guess_grouping(logs) == Grouping::Runs
}

/// Matches "tests-2.log" and "junit-2.xml". If shards were taken as reruns, a last one that passed would hide the
/// failures of the others.
fn is_named_as_shard(log: &LogRuns) -> bool {
    let file = last_segment(&log.entry.source);
    let shard = pattern!(r"(?i)(?:test|spec|suite|e2e)s?[-_ .]?\d{1,2}\b|\.(?:xml|trx)$");
    log.job_name().is_empty() && shard.is_match(file)
}

fn are_of_several_commits(logs: &[LogRuns]) -> bool {
    let runs = logs.iter().flat_map(|log| &log.runs);
    let jobs = runs.flat_map(|run| &run.jobs);
    let commits = jobs.filter_map(|job| Checkout::own_commit(&job.checkouts));
    commits.collect::<HashSet<_>>().len() > 1
}

/// Whether the log is in a followed folder, or is named like a job in a run's archive: "0_test.txt".
fn is_known_as_job(log: &LogRuns) -> bool {
    let run = log.entry.run.as_ref();
    let file = last_segment(&log.entry.source);
    run.is_some_and(|run| !run.numbers.is_empty()) || pattern!(r"^-?\d+_.*\.txt$").is_match(file)
}

/// Whether the entry has text, and its source does not say which job or step that belongs to.
fn is_plain_file(log: &LogRuns) -> bool {
    let entry = log.entry;
    entry.job.step_log.is_none() && entry.job.name.is_none() && !entry.stub
}

fn all_name_one_job(logs: &[LogRuns]) -> bool {
    let name = logs[0].job_name();
    !name.is_empty() && logs.iter().all(|log| log.job_name() == name)
}

fn are_in_series(logs: &[LogRuns]) -> bool {
    let files: Vec<_> = logs.iter().map(LogRuns::file_name).collect();
    let paths: Vec<_> = logs.iter().map(|log| log.entry.source.as_str()).collect();
    names::series(&files).is_some() || names::series(&paths).is_some()
}
