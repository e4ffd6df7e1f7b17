use std::ops::Range;

use proptest::prelude::*;

use super::group;
use crate::analysis::{Cell, Report, words};
use crate::model::{
    Failure, Finding, History, Job, Kind, Reason, Run, Score, Span, Status, Step, Unlisted,
};
use crate::provider::names;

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
    let failures = group(&report, false);
    for signature in 200..300 {
        let failure = with_signature(&failures, signature);
        assert_eq!(failure.history, Some(History::Persistent));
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
    let failures = group(&report, false);
    assert_eq!(
        with_signature(&failures, 298).history,
        Some(History::Persistent)
    );
    assert_eq!(with_signature(&failures, 299).history, Some(History::Fixed));
}

#[test]
fn an_unlisted_error_counts_for_its_job_and_its_axes_only_if_another_job_lists_it() {
    let report = report(vec![vec![
        failed("test (linux)", 0..1, 1..3),
        failed("test (mac)", 1..2, 0..0),
        job("test (windows)", Status::Passed),
    ]]);
    let failures = group(&report, false);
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

/// A history by its definition, with every sighting held against every run.
fn plain_history(report: &Report, failure: &Failure) -> History {
    let newest = report.runs.len() - 1;
    let had = |cell: Cell| failure.seen.iter().any(|seen| Cell::of(seen) == cell);
    let mut is_fixed = true;
    let mut came_back = false;
    for seen in &failure.seen {
        let failed_job = report.job(Cell::of(seen)).unwrap();
        let step = failed_job.steps_at(seen.log, seen.line).pop();
        let mut cleared = false;
        for run in 0..=newest {
            let Some(cell) = counterpart(report, Cell::of(seen), run) else {
                continue;
            };
            let job = report.job(cell).unwrap();
            if job.status == Status::Passed && same_code(&report.runs[run], &report.runs[seen.run])
            {
                return History::Flaky;
            }
            if run <= seen.run {
                continue;
            }
            let is_same_step = |other: &Step| step.is_some_and(|step| step.name == other.name);
            let step_passed = job
                .steps
                .iter()
                .any(|other| is_same_step(other) && other.status == Status::Passed);
            came_back |= cleared && had(cell);
            cleared |= !had(cell) && (job.status == Status::Passed || step_passed);
        }
        is_fixed &= cleared;
    }
    if is_fixed {
        History::Fixed
    } else if failure.seen.iter().all(|seen| seen.run != newest) {
        History::Unknown
    } else if failure.seen.iter().all(|seen| seen.run == newest) {
        History::New
    } else if came_back {
        History::Recurring
    } else {
        History::Persistent
    }
}

fn same_code(a: &Run, b: &Run) -> bool {
    let (Some(one), Some(other)) = (&a.commit, &b.commit) else {
        return false;
    };
    a.changes == b.changes && (one.starts_with(other.as_str()) || other.starts_with(one.as_str()))
}

fn any_status() -> impl Strategy<Value = Status> {
    prop_oneof![4 => Just(Status::Failed), 2 => Just(Status::Passed), 1 => Just(Status::Cancelled)]
}

prop_compose! {
    /// Two steps of one line each, and two errors that may be on either line or on a third.
    fn any_job()(
        name in "[ab]",
        status in any_status(),
        steps in prop::collection::vec(any_status(), 2),
        errors in prop::collection::vec((0..2u64, 0..3u64), 0..3),
    ) -> Job {
        let step = |(line, status): (u64, Status)| Step {
            name: format!("step {line}"),
            status,
            span: Some(one_line(line)),
            ..Step::default()
        };
        Job {
            steps: (0..).zip(steps).map(step).collect(),
            findings: errors.into_iter().map(|(signature, line)| Finding { signature, ..error(line) }).collect(),
            ..job(&name, status)
        }
    }
}

prop_compose! {
    fn any_run()(
        commit in prop::option::of("c0ffee[abc]{1,3}"),
        changes in prop::option::weighted(0.2, "[xy]"),
        jobs in prop::collection::vec(any_job(), 1..4),
    ) -> Run {
        Run { commit, changes, jobs, ..Run::default() }
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn the_indexes_agree_with_a_search_through_every_run(runs in prop::collection::vec(any_run(), 2..7)) {
        let report = Report { runs, ..Report::default() };
        for failure in group(&report, false) {
            prop_assert_eq!(failure.history, Some(plain_history(&report, &failure)));
        }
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
