//! The list of failures: the leading ones in full, some more in brief, a count of the rest, and then the past ones.

use std::io;

use super::printer::{MESSAGE_WIDTH, MOST_IN_BRIEF, Printer, WIDTH};
use crate::engine::{Cell, Example};
use crate::model::{Failure, Finding, History, Kind, Role, Target};
use crate::render::paint::Ink;
use crate::render::{attribution, words};
use crate::text::count;
use crate::text::width::clip;

const MOST_IN_FULL: usize = 10;
const MOST_PAST: usize = 30;

/// With `all`, none is left to the count.
pub fn print(printer: &mut Printer, failures: &[&Failure], all: bool) -> io::Result<()> {
    let most_in_brief = if all { usize::MAX } else { MOST_IN_BRIEF };
    let mut in_full = Vec::new();
    let mut others = Vec::new();
    for &failure in failures {
        // Each job that is red has its cause shown, however many there are.
        let is_present_cause = failure.is_cause && failure.claims.is_current;
        let has_room = all || in_full.len() < MOST_IN_FULL;
        if is_present_cause || (failure.leads() && has_room) || !failure.claims.is_current {
            in_full.push(failure);
        } else {
            others.push(failure);
        }
    }
    for failure in in_full {
        print_in_full(printer, failure)?;
    }
    if !others.is_empty() {
        printer.blank_row()?;
        printer.row(&[(Ink::Bold, &count(others.len(), "other error"))])?;
    }
    for failure in others.iter().take(most_in_brief) {
        print_in_brief(printer, failure)?;
    }
    print_totals(printer, others.len().saturating_sub(most_in_brief))
}

/// One line for each failure that only earlier runs have.
pub fn print_past(printer: &mut Printer, failures: &[Failure]) -> io::Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    printer.blank_row()?;
    printer.row(&[
        (Ink::Bold, "In earlier runs only"),
        (Ink::Dim, " (--all shows them in full)"),
    ])?;
    for failure in failures.iter().take(MOST_PAST) {
        let history = words::history_of(failure).unwrap_or_default();
        let runs = words::runs_with(printer.report, failure);
        printer.row(&[
            (ink_of_past(failure), &format!("  {history:12} ")),
            (Ink::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
            (Ink::Dim, &format!("  ({runs})")),
        ])?;
    }
    if failures.len() > MOST_PAST {
        printer.dim_row(&format!("  and {} more", failures.len() - MOST_PAST))?;
    }
    Ok(())
}

pub fn ink_of_past(failure: &Failure) -> Ink {
    match failure.claims.history {
        Some(History::Fixed) => Ink::Green,
        _ => Ink::Yellow,
    }
}

fn print_in_brief(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let Some(example) = Example::of(printer.report, failure) else {
        return Ok(());
    };
    let mut notes = Vec::new();
    if failure.targets.len() > 1 {
        notes.push(words::targets(failure.kind, failure.targets.len()));
    }
    notes.extend(words::history_of(failure).map(str::to_owned));
    notes.extend(attribution::on_base(printer.report, failure));
    printer.brief(&example.finding, &failure.message, &notes)
}

/// Counts all that has no row.
fn print_totals(printer: &mut Printer, more_errors: usize) -> io::Result<()> {
    let report = printer.report;
    let mut warnings = 0;
    let mut omitted = 0;
    for (_, job) in report.current_jobs() {
        omitted += job.omitted;
        for finding in &job.findings {
            if finding.role == Role::Warning {
                warnings += finding.count;
            }
        }
    }
    let unattributed = report.unattributed.iter();
    let outside = unattributed
        .filter(|finding| finding.role == Role::Error)
        .count();

    let mut totals = Vec::new();
    if more_errors > 0 {
        totals.push(count(more_errors, "more error"));
    }
    if warnings > 0 {
        totals.push(count(warnings, "warning"));
    }
    if outside > 0 {
        totals.push(count(outside, "error") + " outside any job");
    }
    if omitted > 0 {
        totals.push(count(omitted, "more finding") + " counted but not kept");
    }
    if totals.is_empty() {
        return Ok(());
    }
    printer.blank_row()?;
    printer.dim_row(&totals.join(", "))
}

pub fn print_in_full(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let Some(Example { cell, finding }) = Example::of(printer.report, failure) else {
        return Ok(());
    };
    printer.blank_row()?;
    print_heading(printer, failure, &finding)?;
    print_places(printer, &finding, cell)?;
    print_details(printer, failure, &finding)?;
    if printer.report.has_several_cells() {
        print_jobs_and_runs(printer, failure, cell)?;
    }
    print_whose(printer, failure, cell)?;
    if let Some(reproduce) = &finding.reproduce {
        print_command(printer, &reproduce.to_string())?;
    }
    print_place_in_log(printer, &finding, cell)?;
    printer.blank_row()?;
    printer.excerpt(&finding)
}

fn print_heading(printer: &mut Printer, failure: &Failure, finding: &Finding) -> io::Result<()> {
    let mut label = if finding.guess {
        "Best guess".into()
    } else if failure.is_cause {
        format!("Cause ({})", failure.kind.word())
    } else {
        format!("Error ({})", failure.kind.word())
    };
    let mut ink = if finding.guess { Ink::Yellow } else { Ink::Red };
    if !failure.claims.is_current {
        label = format!("Earlier {}", label.to_lowercase());
        ink = Ink::Bold;
    }
    printer.row(&[
        (ink, &label),
        (Ink::Bold, &format!(": {}", failure.message)),
    ])
}

/// Its place, and the others at which a compiler or a linter says the same in the job `cell`.
fn print_places(printer: &mut Printer, finding: &Finding, cell: Cell) -> io::Result<()> {
    let (Some(location), Some(job)) = (&finding.location, printer.report.job(cell)) else {
        return Ok(());
    };
    printer.fact("at", Ink::Cyan, &location.to_string())?;
    let is_alike = |other: &&Finding| {
        matches!(other.kind, Kind::Compile | Kind::Lint) && other.signature == finding.signature
    };
    let alike = job.findings.iter().filter(is_alike);
    let places = alike.filter_map(|other| other.location.as_ref());
    let others = places.filter(|&place| place != location);
    let others: Vec<String> = others.map(ToString::to_string).collect();
    printer.list("also", &others)
}

fn print_details(printer: &mut Printer, failure: &Failure, finding: &Finding) -> io::Result<()> {
    if let Some(values) = &finding.values {
        print_value(printer, "want", &values.expected)?;
        print_value(printer, "got", &values.actual)?;
    }
    if finding.items.len() > 1 {
        printer.list("all", &finding.items)?;
    }
    let is_its_file = |target: &Target| match &finding.location {
        Some(location) => *location.file == **target,
        None => false,
    };
    if !failure.targets.iter().all(is_its_file) {
        printer.list("for", &failure.targets)?;
    }
    if let Some(stream) = &finding.stream {
        printer.fact("from", Ink::Plain, stream)?;
    }
    if !finding.via.is_empty() {
        printer.fact("via", Ink::Plain, &words::via(finding))?;
    }
    Ok(())
}

fn print_value(printer: &mut Printer, label: &str, value: &str) -> io::Result<()> {
    // A value of several lines reads better in the excerpt.
    if value.contains('\n') {
        return Ok(());
    }
    printer.fact(label, Ink::Plain, &clip(value, WIDTH))
}

/// `cell` is the job that the failure is shown in.
fn print_jobs_and_runs(printer: &mut Printer, failure: &Failure, cell: Cell) -> io::Result<()> {
    let report = printer.report;
    let jobs = if words::is_of_one_job(report, failure) {
        report.runs[cell.run].jobs[cell.job].name.clone()
    } else {
        words::jobs_with(report, failure)
    };
    let mut facts = vec![jobs];
    facts.extend(failure.only_on.clone());
    if let Some(history) = words::history_of(failure) {
        let runs = words::runs_with(report, failure);
        facts.push(format!("{runs}, {history}"));
    }
    printer.fact("in", Ink::Plain, &facts.join("; "))
}

/// `cell` is the job that the failure is shown in.
fn print_whose(printer: &mut Printer, failure: &Failure, cell: Cell) -> io::Result<()> {
    let report = printer.report;
    if let Some(on_base) = attribution::on_base(report, failure) {
        let ink = if failure.claims.is_current && failure.is_own() {
            Ink::Red
        } else {
            Ink::Plain
        };
        printer.fact("base", ink, &on_base)?;
    }
    if let Some(since) = failure.claims.since
        && let Some(text) = attribution::since(report, failure)
    {
        printer.fact("since", Ink::Plain, &text)?;
        let commits = attribution::commits(report, since);
        let lines: Vec<String> = commits.iter().map(attribution::commit_line).collect();
        printer.list("", &lines)?;
    }
    if let Some(moved) = attribution::moved(report, cell) {
        printer.row(&[
            (Ink::Dim, "  versions that differ from "),
            (Ink::Dim, &moved.against),
        ])?;
        let lines: Vec<String> = moved.changes.iter().map(attribution::change_line).collect();
        printer.list("", &lines)?;
    }
    Ok(())
}

/// It is never cut, since half a command is of no use.
fn print_command(printer: &mut Printer, command: &str) -> io::Result<()> {
    let mut lead = "  redo ";
    for line in command.lines() {
        printer.row(&[(Ink::Dim, lead), (Ink::Plain, line)])?;
        lead = "     │ ";
    }
    Ok(())
}

/// Its line, and that of the finding that may be the cause instead.
fn print_place_in_log(printer: &mut Printer, finding: &Finding, cell: Cell) -> io::Result<()> {
    let report = printer.report;
    let source = &report.logs[finding.extent.log].source;
    let mut times = String::new();
    if finding.count > 1 {
        times = format!("  ({} times)", finding.count);
    }
    printer.row(&[
        (Ink::Dim, "  log  "),
        (Ink::Plain, &format!("{source}:{}", finding.line)),
        (Ink::Dim, &times),
    ])?;
    if let Some(job) = report.job(cell)
        && let Some(rival) = job.rival_of(finding)
    {
        printer.row(&[
            (Ink::Dim, "  or   "),
            (Ink::Yellow, &clip(&rival.message, MESSAGE_WIDTH)),
            (Ink::Dim, &format!("  (line {})", rival.line)),
        ])?;
    }
    Ok(())
}
