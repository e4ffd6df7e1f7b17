//! The list of failures: the leading ones in full, some more in brief, a count of the rest, and then the past ones.

use std::io;

use super::{MESSAGE_WIDTH, MOST_IN_BRIEF, Printer, WIDTH};
use crate::engine::ShownFinding;
use crate::model::{Failure, Finding, Recurrence, Role};
use crate::render::fields::{self, Field, FieldKind, OptionalFields};
use crate::render::paint::TextStyle;
use crate::render::{attribution, words};
use crate::text::count;
use crate::text::width::clip;

const MOST_IN_FULL: usize = 10;
const MOST_PAST: usize = 30;
pub const MOST_LISTED: usize = 5;

/// With `all`, every failure is listed instead of just counted.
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
        printer.row(&[(TextStyle::Bold, &count(others.len(), "other error"))])?;
    }
    for failure in others.iter().take(most_in_brief) {
        print_in_brief(printer, failure)?;
    }
    print_totals(printer, others.len().saturating_sub(most_in_brief))
}

/// Prints `failures` in full for as long as they end by the row `last`, and the first in any case.
pub fn print_up_to_row(printer: &mut Printer, failures: &[Failure], last: usize) -> io::Result<()> {
    let mut shown = 0;
    for failure in failures {
        let last = if shown == 0 { usize::MAX } else { last };
        if !printer.print_if_within(last, |printer| print_in_full(printer, failure))? {
            break;
        }
        shown += 1;
    }
    if shown < failures.len() {
        let more = failures.len() - shown;
        printer.blank_row()?;
        printer.dim_row(&format!(
            "{more} more failing now: --all shows every failure in full"
        ))?;
    }
    print_totals(printer, 0)
}

/// Prints a line for each failure that only earlier runs have.
pub fn print_past(printer: &mut Printer, failures: &[Failure]) -> io::Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    printer.blank_row()?;
    printer.row(&[
        (TextStyle::Bold, "In earlier runs only"),
        (TextStyle::Dim, " (--all shows them in full)"),
    ])?;
    for failure in failures.iter().take(MOST_PAST) {
        let history = words::history_of(failure).unwrap_or_default();
        let runs = words::runs_with(printer.report, failure);
        printer.row(&[
            (style_of_past(failure), &format!("  {history:12} ")),
            (TextStyle::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
            (TextStyle::Dim, &format!("  ({runs})")),
        ])?;
        print_known(printer, failure)?;
    }
    if failures.len() > MOST_PAST {
        printer.dim_row(&format!("  and {} more", failures.len() - MOST_PAST))?;
    }
    Ok(())
}

pub fn style_of_past(failure: &Failure) -> TextStyle {
    match failure.claims.history {
        Some(Recurrence::Fixed) => TextStyle::Green,
        _ => TextStyle::Yellow,
    }
}

fn print_in_brief(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let Some(example) = ShownFinding::of(printer.report, failure) else {
        return Ok(());
    };
    let mut notes = Vec::new();
    if failure.targets.len() > 1 {
        notes.push(words::targets(failure.kind, failure.targets.len()));
    }
    notes.extend(words::history_of(failure).map(str::to_owned));
    notes.extend(attribution::on_base(printer.report, failure));
    printer.brief(&example.finding, &failure.message, &notes)?;
    print_known(printer, failure)
}

/// Follows a failure that has only one row.
fn print_known(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    match attribution::known(failure) {
        Some(known) => {
            printer.whole_row(&[(TextStyle::Dim, "    known: "), (TextStyle::Plain, &known)])
        }
        None => Ok(()),
    }
}

/// Prints counts of everything that was not listed.
fn print_totals(printer: &mut Printer, more_errors: usize) -> io::Result<()> {
    let report = printer.report;
    let mut warnings = 0;
    let mut omitted = 0;
    for (_, job) in report.runs.current_jobs() {
        omitted += job.diagnosis.omitted;
        for finding in job.findings() {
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

fn print_in_full(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let report = printer.report;
    let Some(example) = ShownFinding::of(report, failure) else {
        return Ok(());
    };
    let optional = OptionalFields {
        commits: true,
        versions: true,
    };
    let mut fields = fields::of_failure(report, failure, &example, optional);
    let rival = fields.pop_if(|field| field.kind == FieldKind::Rival);
    let finding = &example.finding;
    printer.blank_row()?;
    print_heading(printer, failure, finding)?;
    for field in &fields {
        print_field(printer, field)?;
    }
    if let Some(reproduce) = &finding.reproduce {
        print_command(printer, &reproduce.to_string())?;
    }
    print_place_in_log(printer, finding)?;
    if let Some(rival) = rival {
        print_field(printer, &rival)?;
    }
    printer.blank_row()?;
    printer.excerpt(finding)
}

fn print_heading(printer: &mut Printer, failure: &Failure, finding: &Finding) -> io::Result<()> {
    let label = words::failure_label(failure, finding);
    let style = if !failure.claims.is_current {
        TextStyle::Bold
    } else if finding.guess {
        TextStyle::Yellow
    } else {
        TextStyle::Red
    };
    printer.wrapped_row(
        (style, &format!("{label}: ")),
        (TextStyle::Bold, &failure.message),
    )
}

fn print_field(printer: &mut Printer, field: &Field) -> io::Result<()> {
    let style = match field.kind {
        FieldKind::List | FieldKind::Targets | FieldKind::AssertionValue => {
            return print_list(printer, field);
        }
        FieldKind::Heading => return printer.dim_row(&format!("  {}", field.joined())),
        FieldKind::Known => {
            let values = field.values.iter().map(|value| &*value.text);
            let text = Vec::from_iter(values).join(" ");
            return printer.whole_row(&[
                (TextStyle::Dim, &margin(field.label)),
                (TextStyle::Plain, &text),
            ]);
        }
        FieldKind::Rival => return print_rival(printer, field),
        FieldKind::Location => TextStyle::Cyan,
        FieldKind::Base { is_own: true } => TextStyle::Red,
        _ => TextStyle::Plain,
    };
    printer.row(&[
        (TextStyle::Dim, &margin(field.label)),
        (style, &field.joined()),
    ])
}

pub fn margin(label: &str) -> String {
    format!("  {label:4} ")
}

/// The first few values, one to a row.
fn print_list(printer: &mut Printer, field: &Field) -> io::Result<()> {
    let mut label = field.label;
    for value in field.values.iter().take(MOST_LISTED) {
        printer.row(&[
            (TextStyle::Dim, &margin(label)),
            (TextStyle::Plain, &clip(&value.text, WIDTH)),
        ])?;
        label = "";
    }
    if field.count > MOST_LISTED {
        let more = field.count - MOST_LISTED;
        printer.dim_row(&format!("{}and {more} more", margin("")))?;
    }
    Ok(())
}

fn print_rival(printer: &mut Printer, field: &Field) -> io::Result<()> {
    let rival = &field.values[0];
    let line = rival.line.unwrap_or_default();
    printer.row(&[
        (TextStyle::Dim, &margin(field.label)),
        (TextStyle::Yellow, &clip(&rival.text, MESSAGE_WIDTH)),
        (TextStyle::Dim, &format!("  (line {line})")),
    ])
}

fn print_command(printer: &mut Printer, command: &str) -> io::Result<()> {
    let mut prefix = "  redo ";
    for line in command.lines() {
        printer.whole_row(&[(TextStyle::Dim, prefix), (TextStyle::Plain, line)])?;
        prefix = "     │ ";
    }
    Ok(())
}

fn print_place_in_log(printer: &mut Printer, finding: &Finding) -> io::Result<()> {
    let source = &printer.report.logs[finding.extent.log].source;
    let mut times = String::new();
    if finding.count > 1 {
        times = format!("  ({} times)", finding.count);
    }
    printer.whole_row(&[
        (TextStyle::Dim, &margin("log")),
        (TextStyle::Plain, &format!("{source}:{}", finding.line)),
        (TextStyle::Dim, &times),
    ])
}
