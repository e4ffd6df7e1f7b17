use std::ops::Range;

use proptest::prelude::*;

use super::runs::{Cell, Runs};
use super::{Observations, compare};
use crate::engine::{Log, Report};
use crate::model::{
    DiagnosedJob, Diagnosis, Failure, Finding, Job, Kind, Reason, Recurrence, Run, Score, Span,
    Status, Step, Unlisted,
};
use crate::provider::names;
use crate::render::words;
use crate::testing::RULES;

fn one_line(line: u64) -> Span {
    Span {
        log: 0,
        first: line,
        last: line,
    }
}

/// An error whose signature is its line.
fn error(line: u64) -> Finding {
    Finding {
        kind: Kind::Compile,
        score: Score {
            reasons: vec![Reason::new(50, "an error")],
            ..Score::default()
        },
        ..Finding::new(format!("error {line}"), line, one_line(line))
    }
}

fn job(name: &str, status: Status) -> DiagnosedJob {
    let job = Job {
        name: name.into(),
        axes: names::axes(name),
        status,
        ..Job::default()
    };
    let diagnosis = Diagnosis::default();
    DiagnosedJob { job, diagnosis }
}

fn failed(name: &str, listed: Range<u64>, unlisted: Range<u64>) -> DiagnosedJob {
    let past_the_limit = |line| Unlisted {
        signature: line,
        fingerprint: 0,
        log: 0,
        line,
    };
    let diagnosis = Diagnosis {
        findings: listed.map(error).collect(),
        unlisted: unlisted.map(past_the_limit).collect(),
        ..Diagnosis::default()
    };
    DiagnosedJob {
        diagnosis,
        ..job(name, Status::Failed)
    }
}

fn report(runs: Vec<Vec<DiagnosedJob>>) -> Report {
    let run = |jobs: &Vec<DiagnosedJob>| Run {
        jobs: jobs.iter().map(|job| job.job.clone()).collect(),
        ..Run::default()
    };
    let outlines = Runs::new(runs.iter().map(run).collect());
    let mut jobs = runs.into_iter().flatten();
    let runs = outlines.diagnosed(|_| jobs.next().unwrap());
    let logs: Vec<Log> = Vec::new();
    let (runs, history) = compare(runs, Observations::default(), &logs, &RULES);
    Report {
        runs,
        history,
        ..Report::default()
    }
}

fn with_signature(failures: &[Failure], signature: u64) -> &Failure {
    let found = failures
        .iter()
        .find(|failure| failure.signature == signature);
    found.unwrap()
}

#[test]
fn an_error_that_was_past_the_limit_before_is_not_new() {
    let report = report(vec![
        vec![failed("build", 0..200, 200..300)],
        vec![failed("build", 200..300, 0..0)],
    ]);
    let failures = &report.history.failures;
    for signature in 200..300 {
        let failure = with_signature(failures, signature);
        assert_eq!(failure.claims.history, Some(Recurrence::Persistent));
        assert_eq!(words::runs_with(&report, failure), "runs 1–2");
        assert_eq!(failure.seen[0].finding, None);
        assert_eq!(failure.seen[0].line, signature);
    }
}

#[test]
fn an_error_that_is_past_the_limit_now_is_not_fixed() {
    let with_step = |status, mut job: DiagnosedJob| {
        job.job.steps = vec![Step {
            name: "make".into(),
            status,
            span: Some(Span {
                log: 0,
                first: 0,
                last: 300,
            }),
            ..Step::default()
        }];
        job
    };
    let report = report(vec![
        vec![with_step(Status::Failed, failed("build", 200..300, 0..0))],
        vec![with_step(Status::Passed, failed("build", 0..200, 200..299))],
    ]);
    let failures = &report.history.failures;
    assert_eq!(
        with_signature(failures, 298).claims.history,
        Some(Recurrence::Persistent)
    );
    assert_eq!(
        with_signature(failures, 299).claims.history,
        Some(Recurrence::Fixed)
    );
}

#[test]
fn an_unlisted_error_counts_for_its_job_and_its_axes_only_if_another_job_lists_it() {
    let report = report(vec![vec![
        failed("test (linux)", 0..1, 1..3),
        failed("test (mac)", 1..2, 0..0),
        job("test (windows)", Status::Passed),
    ]]);
    let failures = &report.history.failures;
    assert_eq!(failures.len(), 2);
    assert_eq!(failures[0].signature, 1);
    assert_eq!(words::jobs_with(&report, &failures[0]), "2 jobs");
    assert_eq!(failures[0].only_on.as_deref(), Some("only on linux or mac"));
}

/// The same job in another run, by a search through that run.
fn counterpart(report: &Report, cell: Cell, run: usize) -> Option<Cell> {
    let jobs = &report.runs[cell.run].jobs;
    let name = &jobs[cell.job].name;
    let earlier = jobs[..cell.job].iter().filter(|job| job.name == *name);
    let others = report.runs[run].jobs.iter().enumerate();
    let (job, _) = others
        .filter(|(_, job)| job.name == *name)
        .nth(earlier.count())?;
    Some(Cell { run, job })
}

fn any_status() -> impl Strategy<Value = Status> {
    prop_oneof![4 => Just(Status::Failed), 2 => Just(Status::Passed), 1 => Just(Status::Cancelled)]
}

prop_compose! {
    fn any_run()(jobs in prop::collection::vec(("[ab]", any_status()), 1..4)) -> Vec<DiagnosedJob> {
        jobs.into_iter().map(|(name, status)| job(&name, status)).collect()
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn the_indexes_agree_with_a_search_through_every_run(runs in prop::collection::vec(any_run(), 2..7)) {
        let report = report(runs);
        for (cell, _) in report.runs.cells() {
            for run in 0..report.runs.len() {
                prop_assert_eq!(report.runs.counterpart(cell, run), counterpart(&report, cell, run));
            }
            let nearest_first = (0..cell.run).rev().chain(cell.run + 1..report.runs.len());
            let passing = nearest_first
                .filter_map(|run| counterpart(&report, cell, run))
                .find(|&other| report.runs.job(other).unwrap().status == Status::Passed);
            prop_assert_eq!(report.runs.passing_run_of(cell), passing);
        }
    }
}
