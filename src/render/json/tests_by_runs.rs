//! The JSON of `whyred report --tests`.

use std::io::{self, Write};

use serde::Serialize;

use super::shapes::Problem;
use super::{hex, problem, write_value};
use crate::engine::Report;
use crate::engine::history::test_table::{InRun, Outcome, TestRow};
use crate::model::History;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    runs: Vec<Run<'a>>,
    tests: Vec<Test<'a>>,
    problems: Vec<Problem<'a>>,
}

#[derive(Serialize)]
struct Run<'a> {
    name: &'a str,
    commit: Option<&'a str>,
    base: bool,
}

#[derive(Serialize)]
struct Test<'a> {
    id: &'a str,
    job: &'a str,
    history: Option<History>,
    runs: Vec<TestInRun>,
}

#[derive(Serialize)]
struct TestInRun {
    status: Outcome,
    line: Option<u64>,
    signature: Option<String>,
}

pub fn write_tests(report: &Report, rows: &[TestRow], out: &mut dyn Write) -> io::Result<()> {
    let mut document = Document {
        schema: 1,
        runs: Vec::new(),
        tests: Vec::new(),
        problems: report.problems.iter().map(problem).collect(),
    };
    for run in &report.runs {
        document.runs.push(Run {
            name: &run.name,
            commit: run.commit.as_deref(),
            base: run.is_base(),
        });
    }
    for row in rows {
        let in_runs = (0..report.runs.len()).map(|run| row.in_run(report, run));
        document.tests.push(Test {
            id: &row.id,
            job: report.job(row.cell).map_or("", |job| &job.name),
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
