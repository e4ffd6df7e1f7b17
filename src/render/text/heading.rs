//! The top of the text report: one job's verdict, the jobs of one run, or the matrix of jobs by runs.

use std::collections::BTreeSet;
use std::io;

use super::{BULLET, MOST_IN_BRIEF, Printer, RunColumns};
use crate::engine::{Grouping, Report};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Finding, Role, Run, Status, Step};
use crate::render::paint::TextStyle;
use crate::render::{StatusIcon, job_rows, waiting, words};
use crate::text::width::{clip, clip_distinct, pad, width};
use crate::text::{count, duration};

const STEP_WIDTH: usize = 60;

const NAME_WIDTH: usize = 48;
const EXPLANATION_WIDTH: usize = 100;

pub fn print_job(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let report = printer.report;
    let job = report.runs.at(cell);
    let icon = StatusIcon::of(report, Some(cell));
    let verdict = verdict(report, job);
    printer.row(&[
        (icon.into(), icon.sign()),
        (TextStyle::Bold, &format!(" {}", job.name)),
        (TextStyle::Plain, &format!(": {verdict}")),
    ])?;
    printer.waiting_and_tests(&waiting::of_job(report, cell), std::slice::from_ref(job))?;

    if job.cause().is_none()
        && let Some(why) = words::explanation(report, cell)
    {
        printer.row(&[(TextStyle::Dim, "  · "), (TextStyle::Yellow, &why)])?;
        let is_stop = |finding: &&Finding| finding.role == Role::Consequence;
        if job.status == Status::Failed
            && let Some(stop) = job.findings().iter().find(is_stop)
        {
            printer.excerpt(stop)?;
        }
    } else if let Some(note) = &job.note {
        printer.dim_row(&format!("  · {note}"))?;
    }

    if job.status != Status::Failed {
        let findings = job.findings().iter();
        let errors = findings.filter(|finding| {
            finding.role == Role::Error && report.history.failure_of(cell, finding).is_none()
        });
        for error in errors.take(MOST_IN_BRIEF) {
            printer.brief(error, &error.message, &[])?;
        }
    }
    Ok(())
}

/// Such as `failed in “Build” after 2m10s`.
pub fn verdict(report: &Report, job: &DiagnosedJob) -> String {
    if job.status == Status::Unknown {
        return why_no_verdict(report, job).to_owned();
    }
    let mut verdict = job.status.word().to_owned();
    if job.status == Status::Failed
        && let Some(step) = failed_step(job)
    {
        verdict += &format!(" in “{}”", clip(&step.name, STEP_WIDTH));
    }
    if let Some(seconds) = job.seconds {
        verdict += &format!(" after {}", duration(seconds));
    }
    verdict
}

fn why_no_verdict(report: &Report, job: &DiagnosedJob) -> &'static str {
    if job.was_stopped {
        "no verdict when whyred was stopped"
    } else if report.logs[job.log].buffer.len() > 0 && !job.ran_too_few() {
        "no verdict, and nothing shows that the build was stopped"
    } else if job.note.is_some() {
        "no verdict"
    } else {
        "the log is empty"
    }
}

/// The step of the cause, or else the first that failed.
fn failed_step(job: &DiagnosedJob) -> Option<&Step> {
    if let Some(cause) = job.cause()
        && let Some(step) = job.steps_at(cause.extent.log, cause.line).pop()
    {
        return Some(step);
    }
    job.failed_steps().next()
}

/// The newest run comes first. Its jobs follow if it is the only run, and else the earlier runs and the matrix.
pub fn print_runs(printer: &mut Printer) -> io::Result<()> {
    let runs = &printer.report.runs;
    let Some(newest) = runs.len().checked_sub(1) else {
        return Ok(());
    };
    print_newest_run(printer)?;
    if newest == 0 {
        return print_jobs(printer, &runs[0]);
    }
    print_earlier_runs(printer, newest)?;
    printer.blank_row()?;
    print_matrix(printer, usize::MAX)?;
    print_unexplained(printer, usize::MAX)
}

/// The report has at least one run.
pub fn print_newest_run(printer: &mut Printer) -> io::Result<()> {
    let runs = &printer.report.runs;
    let newest = runs.len() - 1;
    print_heading(printer, newest, "")?;
    printer.waiting_and_tests(&waiting::of_run(printer.report, newest), &runs[newest].jobs)?;
    print_grouping(printer)?;
    printer.blank_row()
}

/// `run` is the report's only one.
fn print_jobs(printer: &mut Printer, run: &Run<DiagnosedJob>) -> io::Result<()> {
    let mut cells = printer.report.runs.rows();
    cells.sort_by_key(|cell| run.jobs[cell.job].status);
    for (cell, name) in cells
        .iter()
        .zip(padded_names(printer.report, &cells, NAME_WIDTH))
    {
        let job = &run.jobs[cell.job];
        let icon = StatusIcon::of(printer.report, Some(*cell));
        let time = job.seconds.map(duration).unwrap_or_default();
        let why = match words::explanation(printer.report, *cell) {
            Some(why) => why,
            None if job.status == Status::Passed => String::new(),
            None => job.status.word().to_owned(),
        };
        printer.row(&[
            (icon.into(), &format!("  {} ", icon.sign())),
            (TextStyle::Plain, &name),
            (TextStyle::Dim, &format!("  {time:>6}  ")),
            (TextStyle::Plain, &clip(&why, EXPLANATION_WIDTH)),
        ])?;
    }
    Ok(())
}

fn print_earlier_runs(printer: &mut Printer, newest: usize) -> io::Result<()> {
    let report = printer.report;
    let prefix = |run: usize| match report.runs[run].base {
        Some(_) => "base".into(),
        None => words::run_name(report, run),
    };
    let widest = (0..newest)
        .map(|run| width(&prefix(run)))
        .max()
        .unwrap_or(0);
    for run in 0..newest {
        print_heading(printer, run, &format!("  {}  ", pad(&prefix(run), widest)))?;
    }
    Ok(())
}

fn print_heading(printer: &mut Printer, index: usize, prefix: &str) -> io::Result<()> {
    let report = printer.report;
    let run = &report.runs[index];
    let (icon, outcome) = words::summary(report, index);
    let is_newest = index + 1 == report.runs.len();
    let name_style = if is_newest {
        TextStyle::Bold
    } else {
        TextStyle::Plain
    };
    let commit = match words::short_commit(run) {
        Some(commit) => format!(" ({commit})"),
        None => String::new(),
    };
    printer.row(&[
        (TextStyle::Dim, prefix),
        (icon.into(), icon.sign()),
        (name_style, &format!(" {}", run.name)),
        (TextStyle::Dim, &commit),
        (TextStyle::Plain, &format!(": {outcome}")),
    ])
}

fn print_grouping(printer: &mut Printer) -> io::Result<()> {
    let sentence = match printer.report.grouping {
        Some(Grouping::Runs) => {
            "The files are taken as reruns of one job; --as jobs takes them as one run."
        }
        Some(Grouping::Jobs) => {
            "The files are taken as jobs of one run; --as runs takes them as reruns."
        }
        None => return Ok(()),
    };
    printer.dim_row(sentence)
}

/// The jobs' short names, all of one width.
fn padded_names(report: &Report, cells: &[Cell], most: usize) -> Vec<String> {
    let names = job_rows::short_names(report, cells);
    let widest = names.iter().map(|name| width(name)).max().unwrap_or(0);
    let columns = widest.min(most);
    let clipped = clip_distinct(&names, columns);
    clipped.iter().map(|name| pad(name, columns)).collect()
}

/// Prints a row for each of the first `most` jobs and a column for each run, and then a legend.
pub fn print_matrix(printer: &mut Printer, most: usize) -> io::Result<()> {
    let report = printer.report;
    let (rows, widest_name, gap) = match report.runs.is_long_history() {
        true => (
            job_rows::by_trouble(&report.runs),
            NAME_WIDTH.min(printer.columns() / 3),
            " ",
        ),
        false => (report.runs.rows(), NAME_WIDTH, ""),
    };
    let names = padded_names(report, &rows, widest_name);
    let name_width = names.first().map_or(0, |name| width(name));
    let indent = " ".repeat(width(BULLET) + name_width + gap.len());
    let columns = RunColumns::new(report, printer.columns().saturating_sub(indent.len()));
    printer.dim_row(&(indent + &columns.heading(report)))?;

    let mut meanings = BTreeSet::new();
    for (&row, name) in rows.iter().zip(names).take(most) {
        let mut parts = vec![(TextStyle::Plain, format!("{BULLET}{name}{gap}"))];
        for run in columns.runs.clone() {
            let icon = StatusIcon::of(report, report.runs.counterpart(row, run));
            let sign = icon.sign_among(columns.is_dense());
            parts.push((icon.into(), columns.cell(sign)));
            meanings.insert((sign, icon.word()));
        }
        printer.row_of(&parts)?;
    }
    if rows.len() > most {
        printer.dim_row(&format!("    and {}", count(rows.len() - most, "more job")))?;
    }
    printer.dim_row(&columns.legend(meanings))
}

/// Prints the first `most` jobs that are red now and have no cause.
pub fn print_unexplained(printer: &mut Printer, most: usize) -> io::Result<()> {
    let report = printer.report;
    let cells = words::unexplained_jobs(&report.runs);
    if !cells.is_empty() {
        printer.blank_row()?;
    }
    for &cell in cells.iter().take(most) {
        let (run, job) = (&report.runs[cell.run], report.runs.at(cell));
        let why = words::explanation(report, cell).unwrap_or_default();
        printer.row(&[
            (TextStyle::Red, "✗ "),
            (TextStyle::Plain, &format!("{} in {}: ", job.name, run.name)),
            (TextStyle::Yellow, &why),
        ])?;
    }
    if cells.len() > most {
        printer.dim_row(&format!("  and {} more", cells.len() - most))?;
    }
    Ok(())
}
