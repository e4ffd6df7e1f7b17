//! A summary for a pull request or a job summary. All outside text is in code spans or fences, where nothing is live.

use std::fmt::Write;

use super::secrets::mask;
use super::{example, excerpt};
use crate::analysis::words::{self, Look, count};
use crate::analysis::{Cell, Report};
use crate::model::{Failure, Status};
use crate::text::inert;
use crate::text::width::clip;

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;
const MOST_ROWS: usize = 60;
const MOST_RUNS: usize = 12;

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

/// Masked before it is cut, since half a token is no longer recognisable.
fn code(text: &str, most: usize) -> String {
    let text = clip(&inert(&mask(text)), most);
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("{ticks} {text} {ticks}")
    }
}

/// A table is split at bars before its code spans are read, and a backslash would undo a bar's escape.
fn cell(text: &str, most: usize) -> String {
    code(text, most).replace('|', "¦")
}

pub fn render(report: &Report) -> String {
    let Some(opening) = report.opening() else {
        return String::new();
    };
    let run = &report.runs[opening.run];
    let tally: Vec<_> = words::tally(run)
        .into_iter()
        .map(|(status, jobs)| format!("{jobs} {}", status.word()))
        .collect();
    let commit = words::short_commit(run)
        .map(|commit| format!(" at {}", code(&commit, 20)))
        .unwrap_or_default();
    let mut page = format!(
        "## {} {}{commit}: {}\n",
        Look::Status(run.status()).sign(),
        code(&run.name, 100),
        tally.join(", ")
    );
    page += &table(report, opening.run);

    let mut left_out = 0;
    for (at, failure) in report.failures.iter().enumerate() {
        let section = if failure.is_cause {
            section(report, failure)
        } else {
            brief(failure, at == 0 || report.failures[at - 1].is_cause)
        };
        if left_out == 0 && page.len() + section.len() <= MOST_BYTES {
            page += &section;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let _ = write!(
            page,
            "\n{} left out to fit a comment.\n",
            count(left_out, "more failure")
        );
    }
    for problem in report
        .problems
        .iter()
        .filter(|problem| problem.unreadable)
        .take(4)
    {
        let _ = write!(
            page,
            "\nNot read: {} {}\n",
            code(&problem.source, 100),
            code(&problem.message, 100)
        );
    }
    page
}

fn table(report: &Report, shown: usize) -> String {
    let in_run = |cell: Cell, run| {
        report
            .counterpart(cell, run)
            .and_then(|cell| report.job(cell))
    };
    let mut rows = report.rows();
    rows.sort_by_key(|&cell| in_run(cell, shown).map_or(Status::Skipped, |job| job.status));
    let runs = report.runs.len().saturating_sub(MOST_RUNS)..report.runs.len();
    let numbers: String = runs
        .clone()
        .map(|run| {
            if report.runs.len() > 1 {
                format!(" {} |", run + 1)
            } else {
                " |".into()
            }
        })
        .collect();
    let mut table = format!(
        "\n| Job |{numbers} Time | Cause |\n|---|{}--:|---|\n",
        ":-:|".repeat(runs.len())
    );
    let mut listed = 0;
    for (&row, name) in rows
        .iter()
        .zip(words::short_names(report, &rows))
        .take(MOST_ROWS)
    {
        let signs: String = runs
            .clone()
            .map(|run| format!(" {} |", Look::of(in_run(row, run)).sign()))
            .collect();
        let job = in_run(row, shown);
        let why = job
            .and_then(|job| words::explanation(&report.runs[shown], job))
            .unwrap_or_default();
        let time = job
            .and_then(|job| job.seconds)
            .map(words::duration)
            .unwrap_or_default();
        let row = format!(
            "| {} |{signs} {time} | {} |\n",
            cell(&name, 80),
            cell(&why, 120)
        );
        if table.len() + row.len() > MOST_BYTES / 2 {
            break;
        }
        table += &row;
        listed += 1;
    }
    if rows.len() > listed {
        let _ = write!(
            table,
            "\n{} not listed.\n",
            count(rows.len() - listed, "more job")
        );
    }
    table
}

fn section(report: &Report, failure: &Failure) -> String {
    let Some((_, finding)) = example(report, failure) else {
        return String::new();
    };
    let facts = [
        finding
            .location
            .as_ref()
            .map(|location| format!("At {}", code(&location.to_string(), 200))),
        Some(format!("in {}", words::jobs_with(report, failure))),
        failure.only_on.as_ref().map(|only_on| code(only_on, 120)),
        failure.history.map(|history| {
            format!(
                "**{}** ({})",
                words::history(history),
                words::runs_with(failure)
            )
        }),
        Some(format!(
            "line {} of {}",
            finding.line,
            code(&report.logs[finding.extent.log].source, 200)
        )),
    ];
    let lines = mask(
        &excerpt(report, finding, 25)
            .into_iter()
            .map(|(_, text)| text)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let lines = lines
        .lines()
        .map(|line| clip(line, 300))
        .collect::<Vec<_>>()
        .join("\n");
    let fence = "`".repeat(longest_backticks(&lines).max(2) + 1);
    let label = if finding.guess {
        "guess"
    } else {
        failure.kind.word()
    };
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    format!(
        "\n### {label}: {}\n\n{facts}\n\n{fence}text\n{lines}\n{fence}\n",
        code(&failure.message, 200)
    )
}

fn brief(failure: &Failure, is_first: bool) -> String {
    let heading = if is_first {
        "\n### Other errors\n\n"
    } else {
        ""
    };
    format!(
        "{heading}- {}: {}\n",
        failure.kind.word(),
        code(&failure.message, 200)
    )
}
