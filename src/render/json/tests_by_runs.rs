//! The JSON of `whyred report --tests`.

use std::io::{self, Write};

use serde::Serialize;

use super::{ProblemJson, hex, problem, write_value};
use crate::engine::Report;
use crate::history::test_table::{InRun, TestOutcome, TestRow};
use crate::model::Recurrence;

#[derive(Serialize)]
struct TestsDocument<'a> {
    schema: u32,
    runs: Vec<TestsRun<'a>>,
    tests: Vec<TestJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct TestsRun<'a> {
    name: &'a str,
    commit: Option<&'a str>,
    base: bool,
}

#[derive(Serialize)]
struct TestJson<'a> {
    id: &'a str,
    job: &'a str,
    history: Option<Recurrence>,
    runs: Vec<TestInRun>,
}

#[derive(Serialize)]
struct TestInRun {
    status: TestOutcome,
    line: Option<u64>,
    signature: Option<String>,
}

pub fn write_tests(report: &Report, rows: &[TestRow], out: &mut dyn Write) -> io::Result<()> {
    let mut document = TestsDocument {
        schema: 1,
        runs: Vec::new(),
        tests: Vec::new(),
        problems: report.problems.iter().map(problem).collect(),
    };
    for run in report.runs.iter() {
        document.runs.push(TestsRun {
            name: &run.name,
            commit: run.commit.as_deref(),
            base: run.is_base(),
        });
    }
    for row in rows {
        let in_runs =
            (0..report.runs.len()).map(|run| row.in_run(&report.runs, &report.history, run));
        document.tests.push(TestJson {
            id: &row.id,
            job: report.runs.job(row.cell).map_or("", |job| &job.name),
            history: row.history,
            runs: in_runs.map(test_in_run).collect(),
        });
    }
    write_value(&document, out)
}

fn test_in_run(in_run: InRun) -> TestInRun {
    let signature = in_run.result.and_then(|result| result.signature);
    TestInRun {
        status: in_run.outcome,
        line: in_run.position.map(|position| position.line),
        signature: signature.map(hex),
    }
}
