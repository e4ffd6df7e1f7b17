//! Test runners' readers, the commands that reproduce and rerun a failure, and the Markdown report's budget.
//!
//! A form feed starts another log, so that there are runs to compare.

use std::sync::Arc;

use crate::reports::{self, RULES};
use crate::seeds;
use whyred::internals::diagnose::{find_tests, only_failed_tests};
use whyred::internals::engine::Report;
use whyred::internals::render::{self, Format, ReportOptions};
use whyred::internals::source::Catalog;
use whyred::internals::text::shell;
use whyred::model::{KnownStatus, LocalCommand, Status, StatusFrom};

const FORM_FEED: u8 = 0x0c;
const MOST_LOGS: usize = 3;

/// The user's commands that are narrowed to the failed tests.
const COMMANDS: [&str; 10] = [
    "pytest -x tests",
    "cargo test",
    "cargo nextest run",
    "go test ./...",
    "ctest -j4",
    "mvn test",
    "./gradlew test",
    "npx jest",
    "npm test",
    "pnpm -r test",
];

pub fn seeds() -> Vec<String> {
    let mut seeds = seeds::rule_samples();
    for log in seeds::literals_in(&[
        "src/diagnose/link/tests.rs",
        "src/diagnose/rank/tests.rs",
        "src/diagnose/reproduce/tests.rs",
        "src/diagnose/runners/tests/counts.rs",
        "src/diagnose/runners/tests/ids.rs",
        "src/diagnose/runners/tests/one_failure.rs",
        "src/diagnose/runners/tests/outcomes.rs",
        "src/diagnose/runners/tests/reasons.rs",
        "tests/whyred/logs.rs",
        "tests/whyred/partial.rs",
        "tests/whyred/reports.rs",
        "tests/whyred/reproduce.rs",
        "tests/whyred/reruns.rs",
        "tests/whyred/targets.rs",
    ]) {
        seeds.push(format!("{log}\x0c{log}"));
        seeds.push(log);
    }
    seeds
}

pub fn run(input: &[u8]) {
    let catalog = Catalog::default();
    let logs = input.splitn(MOST_LOGS, |&byte| byte == FORM_FEED);
    for (input_index, log) in logs.enumerate() {
        let mut entry = reports::entry(input_index, log);
        let status = match log.len() % 4 {
            0 => None,
            1 => Some(Status::Passed),
            _ => Some(Status::Failed),
        };
        let from = StatusFrom::Ci;
        Arc::make_mut(&mut entry.job).status = status.map(|status| KnownStatus { status, from });
        catalog.add(entry);
    }
    let report = reports::checked(&catalog).expect("a log in the spool can be read");

    for format in [Format::Markdown, Format::Text] {
        let options = ReportOptions {
            format,
            is_brief: true,
            budget: Some(input.len() as u64),
            ..ReportOptions::default()
        };
        let mut page = Vec::new();
        render::write(&report, &options, &mut page).unwrap();
        assert!(
            page.len() <= input.len(),
            "{}",
            String::from_utf8_lossy(&page)
        );
    }
    for (_, job) in report.runs.cells() {
        find_tests(report.text_of(job), &RULES, job.results(), "");
    }
    rerun(&report, input);
}

/// The input's first line is tried as a command too.
fn rerun(report: &Report, input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let first_line = text.lines().take(1);
    let scripts = first_line.chain(COMMANDS);
    for command in scripts.flat_map(shell::simple_commands) {
        for (_, job) in report.runs.cells() {
            let mut job = job.clone();
            job.job.local = Some(Arc::new(LocalCommand {
                processes: Vec::new(),
                words: command.clone(),
                directory: "/src".into(),
                partial: None,
                setup: None,
            }));
            // A refusal is as good an answer as a command.
            let _ = only_failed_tests(&job, report.text_of(&job), &RULES);
        }
    }
}
