use std::ops::Range;

use proptest::prelude::*;

use super::runs::Cell;
use crate::engine::history;
use crate::engine::report::Report;
use crate::model::{
    Failure, Finding, History, Job, Kind, Reason, Run, Score, Span, Status, Step, Unlisted,
};
use crate::provider::names;
use crate::render::words;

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

fn job(name: &str, status: Status) -> Job {
    Job {
        name: name.into(),
        axes: names::axes(name),
        status,
        ..Job::default()
    }
}

fn failed(name: &str, listed: Range<u64>, unlisted: Range<u64>) -> Job {
    let past_the_limit = |line| Unlisted {
        signature: line,
        fingerprint: 0,
        log: 0,
        line,
    };
    Job {
        findings: listed.map(error).collect(),
        unlisted: unlisted.map(past_the_limit).collect(),
        ..job(name, Status::Failed)
    }
}

fn report(runs: Vec<Vec<Job>>) -> Report {
    let run = |jobs| Run {
        jobs,
        ..Run::default()
    };
    Report {
        runs: runs.into_iter().map(run).collect(),
        ..Report::default()
    }
}

fn failures_of(report: &Report) -> Vec<Failure> {
    super::failures::group(report, history::make(report, false))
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
    let failures = failures_of(&report);
    for signature in 200..300 {
        let failure = with_signature(&failures, signature);
        assert_eq!(failure.claims.history, Some(History::Persistent));
        assert_eq!(words::runs_with(&report, failure), "runs 1–2");
        assert_eq!(failure.seen[0].finding, None);
        assert_eq!(failure.seen[0].line, signature);
    }
}

#[test]
fn an_error_that_is_past_the_limit_now_is_not_fixed() {
    let with_step = |status, job| Job {
        steps: vec![Step {
            name: "make".into(),
            status,
            span: Some(Span {
                log: 0,
                first: 0,
                last: 300,
            }),
            ..Step::default()
        }],
        ..job
    };
    let report = report(vec![
        vec![with_step(Status::Failed, failed("build", 200..300, 0..0))],
        vec![with_step(Status::Passed, failed("build", 0..200, 200..299))],
    ]);
    let failures = failures_of(&report);
    assert_eq!(
        with_signature(&failures, 298).claims.history,
        Some(History::Persistent)
    );
    assert_eq!(
        with_signature(&failures, 299).claims.history,
        Some(History::Fixed)
    );
}

#[test]
fn an_unlisted_error_counts_for_its_job_and_its_axes_only_if_another_job_lists_it() {
    let report = report(vec![vec![
        failed("test (linux)", 0..1, 1..3),
        failed("test (mac)", 1..2, 0..0),
        job("test (windows)", Status::Passed),
    ]]);
    let failures = failures_of(&report);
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
    fn any_run()(jobs in prop::collection::vec(("[ab]", any_status()), 1..4)) -> Run {
        let jobs = jobs.into_iter().map(|(name, status)| job(&name, status)).collect();
        Run { jobs, ..Run::default() }
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn the_indexes_agree_with_a_search_through_every_run(runs in prop::collection::vec(any_run(), 2..7)) {
        let report = Report { runs, ..Report::default() };
        for (cell, _) in report.cells() {
            for run in 0..report.runs.len() {
                prop_assert_eq!(report.counterpart(cell, run), counterpart(&report, cell, run));
            }
            let nearest_first = (0..cell.run).rev().chain(cell.run + 1..report.runs.len());
            let passing = nearest_first
                .filter_map(|run| counterpart(&report, cell, run))
                .find(|&other| report.job(other).unwrap().status == Status::Passed);
            prop_assert_eq!(report.passing_run_of(cell), passing);
        }
    }
}
