//! The JSON of `whyred report` with `--tests`, `--times`, `--triage` or `--warnings`.

use std::io::{self, Write};

use serde::Serialize;

use super::report::{FailureJson, JsonBuilder, commits_by_range};
use super::{Hex, ProblemJson, Streamed, problems, write_document};
use crate::engine::Report;
use crate::history::test_table::{InRun, TestOutcome, TestRow};
use crate::model::Recurrence;
use crate::render::triage::TriageRow;
use crate::search::times::{Timed, Times, Timing};
use crate::search::warnings::{WarningGroup, WarningPlace, Warnings, count_new};

pub fn write_tests(report: &Report, rows: &[TestRow], out: &mut dyn Write) -> io::Result<()> {
    let document = TestsDocumentJson {
        schema: 1,
        runs: runs(report),
        tests: Streamed(rows.iter().map(|row| test(report, row))),
        problems: problems(report),
    };
    write_document(&document, out)
}

pub fn write_triage(
    report: &Report,
    rows: &[TriageRow],
    explain: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let builder = JsonBuilder {
        report,
        commits: &commits_by_range(report),
        explain,
    };
    let failures = rows.iter().map(|row| {
        let failure = row.failure(report);
        TriageJson {
            failure: builder.failure(failure),
            first_run: failure.first_run(),
            last_run: failure.last_run(),
            seconds: row.seconds,
        }
    });
    let document = TriageDocumentJson {
        schema: 1,
        runs: runs(report),
        failures: failures.collect(),
        problems: problems(report),
    };
    write_document(&document, out)
}

pub fn write_warnings(report: &Report, warnings: &Warnings, out: &mut dyn Write) -> io::Result<()> {
    let is_compared = warnings.against.is_some();
    let groups = warnings.groups.iter();
    let document = WarningsDocumentJson {
        schema: 1,
        warnings: Streamed(groups.map(|group| warning_group(report, group, is_compared))),
        problems: problems(report),
    };
    write_document(&document, out)
}

pub fn write_times(report: &Report, times: &Times, out: &mut dyn Write) -> io::Result<()> {
    let list = |what| Vec::from_iter(times.of_kind(what).map(|one| timing(report, one)));
    let slower = times.slower().into_iter().map(|one| timing(report, one));
    let document = TimesDocumentJson {
        schema: 1,
        jobs: list(Timed::Job),
        steps: list(Timed::Step),
        tests: list(Timed::Test),
        targets: list(Timed::Target),
        silences: list(Timed::Silence),
        slower: slower.collect(),
        problems: problems(report),
    };
    write_document(&document, out)
}

fn runs(report: &Report) -> Vec<RunJson<'_>> {
    let runs = report.runs.iter().map(|run| RunJson {
        name: &run.name,
        commit: run.commit.as_deref(),
        base: run.is_base(),
    });
    runs.collect()
}

#[derive(Serialize)]
struct TestsDocumentJson<'a, T> {
    schema: u32,
    runs: Vec<RunJson<'a>>,
    tests: T,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    name: &'a str,
    commit: Option<&'a str>,
    base: bool,
}

#[derive(Serialize)]
struct TestJson<'a> {
    id: &'a str,
    job: &'a str,
    history: Option<Recurrence>,
    runs: Vec<TestInRunJson>,
}

fn test<'a>(report: &'a Report, row: &'a TestRow) -> TestJson<'a> {
    let in_runs = (0..report.runs.len()).map(|run| row.in_run(&report.runs, &report.history, run));
    TestJson {
        id: &row.id,
        job: &report.runs.at(row.cell).name,
        history: row.history,
        runs: in_runs.map(test_in_run).collect(),
    }
}

#[derive(Serialize)]
struct TestInRunJson {
    status: TestOutcome,
    line: Option<u64>,
    signature: Option<Hex>,
}

fn test_in_run(in_run: InRun) -> TestInRunJson {
    let signature = in_run.result.and_then(|result| result.signature);
    TestInRunJson {
        status: in_run.outcome,
        line: in_run.position.map(|position| position.line),
        signature: signature.map(Hex),
    }
}

#[derive(Serialize)]
struct TriageDocumentJson<'a> {
    schema: u32,
    runs: Vec<RunJson<'a>>,
    failures: Vec<TriageJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct TriageJson<'a> {
    #[serde(flatten)]
    failure: FailureJson<'a>,
    first_run: usize,
    last_run: usize,
    seconds: Option<f64>,
}

#[derive(Serialize)]
struct WarningsDocumentJson<'a, T> {
    schema: u32,
    warnings: T,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct WarningGroupJson<'a> {
    name: &'a str,
    count: usize,
    new: Option<usize>,
    places: Vec<WarningJson<'a>>,
}

#[derive(Serialize)]
struct WarningJson<'a> {
    file: Option<&'a str>,
    path: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    message: &'a str,
    new: Option<bool>,
    times: u64,
    source: &'a str,
    log_line: u64,
}

fn warning_group<'a>(
    report: &'a Report,
    group: &'a WarningGroup,
    is_compared: bool,
) -> WarningGroupJson<'a> {
    WarningGroupJson {
        name: &group.name,
        count: group.places.len(),
        new: is_compared.then(|| count_new(&group.places)),
        places: group
            .places
            .iter()
            .map(|place| warning(report, place))
            .collect(),
    }
}

fn warning<'a>(report: &'a Report, place: &'a WarningPlace) -> WarningJson<'a> {
    let warning = &place.warning;
    let location = warning.location.as_ref();
    WarningJson {
        file: location.map(|location| &*location.file),
        path: location.and_then(|location| location.path.as_deref()),
        line: location.and_then(|location| location.line),
        column: location.and_then(|location| location.column),
        message: &warning.message,
        new: place.is_new,
        times: warning.times,
        source: &report.logs[warning.at.log].source,
        log_line: warning.at.line,
    }
}

#[derive(Serialize)]
struct TimesDocumentJson<'a> {
    schema: u32,
    jobs: Vec<TimingJson<'a>>,
    steps: Vec<TimingJson<'a>>,
    tests: Vec<TimingJson<'a>>,
    targets: Vec<TimingJson<'a>>,
    silences: Vec<TimingJson<'a>>,
    slower: Vec<TimingJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct TimingJson<'a> {
    kind: Timed,
    name: Option<&'a str>,
    job: &'a str,
    seconds: f64,
    estimated: bool,
    ended: bool,
    usual_seconds: Option<f64>,
    after: Option<&'a str>,
    source: Option<&'a str>,
    line: Option<u64>,
}

fn timing<'a>(report: &'a Report, timing: &'a Timing) -> TimingJson<'a> {
    let to_milliseconds = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
    TimingJson {
        kind: timing.what,
        name: Some(&*timing.name).filter(|name| !name.is_empty()),
        job: &report.runs.at(timing.cell).name,
        seconds: to_milliseconds(timing.seconds),
        estimated: timing.is_estimate,
        ended: timing.has_ended,
        usual_seconds: timing.usual_seconds.map(to_milliseconds),
        after: timing.after.as_deref(),
        source: timing.at.map(|at| &*report.logs[at.log].source),
        line: timing.at.map(|at| at.line),
    }
}
