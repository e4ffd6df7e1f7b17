//! The list of failures: the leading ones in full, some more in brief, and a count of the rest.

use std::io;

use super::failure;
use super::printer::{MOST_IN_BRIEF, Printer};
use crate::analysis::words::{self, count};
use crate::analysis::{Example, whose};
use crate::cli::paint::Ink;
use crate::model::{Failure, Role};

const MOST_IN_FULL: usize = 10;

pub fn print(printer: &mut Printer, failures: &[&Failure]) -> io::Result<()> {
    let mut in_full = Vec::new();
    let mut others = Vec::new();
    for &failure in failures {
        if failure.leads() && in_full.len() < MOST_IN_FULL {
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
    for failure in others.iter().take(MOST_IN_BRIEF) {
        print_in_brief(printer, failure)?;
    }
    print_totals(printer, others.len().saturating_sub(MOST_IN_BRIEF))
}

fn print_in_brief(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let Some(example) = Example::of(printer.report, failure) else {
        return Ok(());
    };
    let mut notes = Vec::new();
    if failure.targets.len() > 1 {
        notes.push(words::targets(failure.kind, failure.targets.len()));
    }
    if let Some(history) = failure.history {
        notes.push(words::history(history).to_owned());
    }
    notes.extend(whose::on_base(printer.report, failure));
    printer.brief(&example.finding, &failure.message, &notes)
}

/// Counts all that has no row.
fn print_totals(printer: &mut Printer, more_errors: usize) -> io::Result<()> {
    let report = printer.report;
    let mut warnings = 0;
    let mut omitted = 0;
    for job in report.latest_jobs() {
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
