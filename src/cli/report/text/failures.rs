//! The list of failures: the leading ones in full, some more in brief, a count of the rest, and then the past ones.

use std::io;

use super::failure;
use super::printer::{MESSAGE_WIDTH, MOST_IN_BRIEF, Printer};
use crate::analysis::words::{self, count};
use crate::analysis::{Example, whose};
use crate::cli::paint::Ink;
use crate::model::{Failure, History, Role};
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
        failure::print(printer, failure)?;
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
    notes.extend(whose::on_base(printer.report, failure));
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
