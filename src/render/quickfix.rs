//! `FILE:LINE:COLUMN: error: MESSAGE` for each job's latest run, as editors read it.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use super::{attribution, words};
use crate::engine::{Log, Report, ShownFinding, muted_notes};
use crate::model::{Failure, Finding, Location, Role};
use crate::source::checkout::{FoundFile, LocalCheckout};
use crate::text::sanitized;

/// With `all`, the failures that only earlier runs have follow, as notes.
pub fn write(report: &Report, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let is_not_on_base = |finding: &Finding| {
        let failure = report.history.with_signature(finding.signature);
        failure.is_some_and(|failure| failure.claims.on_base == Some(false))
    };
    let jobs = report.runs.current_jobs();
    let mut findings: Vec<&Finding> = jobs.flat_map(|(_, job)| job.findings()).collect();
    findings.retain(|finding| finding.role != Role::Consequence && !finding.is_incidental());
    findings.sort_by_key(|finding| (!is_not_on_base(finding), finding.role));

    let checkout = &LocalCheckout::current();
    let mut written = HashSet::new();
    for finding in findings {
        if finding.location.is_some() && !written.insert((&finding.location, &finding.message)) {
            continue;
        }
        let severity = match finding.role {
            Role::Warning => "warning",
            _ => "error",
        };
        let mut entry = entry(report, finding, severity, checkout);
        if let Some(failure) = report.history.with_signature(finding.signature)
            && (failure.claims.on_base == Some(true) || failure.split_from.is_some())
            && let Some(on_base) = attribution::finding_on_base(report, failure, finding)
        {
            entry += &format!(" ({on_base})");
        }
        entry += &known_remark(report.history.with_signature(finding.signature));
        if let Some(reproduce) = &finding.reproduce
            && finding.role == Role::Cause
            && !reproduce.command.contains('\n')
        {
            entry += &format!(" (redo: {reproduce})");
        }
        writeln!(out, "{}", sanitized(&entry))?;
    }
    write_unexplained(report, out)?;
    if all {
        write_past(report, checkout, out)?;
    }
    for muting in muted_notes(&report.logs, &report.runs) {
        let file = sanitized(&muting.source);
        writeln!(out, "{file}:1:1: warning: {}", sanitized(&muting.message))?;
    }
    Ok(())
}

fn known_remark(failure: Option<&Failure>) -> String {
    let known = failure.and_then(attribution::known);
    known.map_or(String::new(), |known| format!(" (known: {known})"))
}

/// An entry for each job that is red now and has no error to point at.
fn write_unexplained(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (cell, job) in report.runs.red_jobs() {
        let has_entry = job
            .findings()
            .iter()
            .any(|finding| job.is_failed_by(finding));
        if has_entry || !words::is_unexplained(job) {
            continue;
        }
        let why = words::explanation(report, cell).unwrap_or("it failed".into());
        let text = format!("error: {}: {why}", job.name);
        let end = job.spans.last().map_or(1, |span| span.last.max(1));
        writeln!(
            out,
            "{}",
            sanitized(&in_log(&report.logs[job.log], end, text))
        )?;
    }
    Ok(())
}

fn write_past(report: &Report, checkout: &LocalCheckout, out: &mut dyn Write) -> io::Result<()> {
    let (_, past) = report.history.failures_to_show(false);
    for failure in past {
        if let Some(example) = ShownFinding::of(report, failure) {
            let mut entry = entry(report, &example.finding, "note", checkout);
            let history = words::history_of(failure).unwrap_or_default();
            entry += &format!(" ({history}; {})", words::runs_with(report, failure));
            entry += &known_remark(Some(failure));
            writeln!(out, "{}", sanitized(&entry))?;
        }
    }
    Ok(())
}

/// The entry points at the source if the checkout has it, else at the log if that is a file, and else at nothing.
fn entry(report: &Report, finding: &Finding, severity: &str, checkout: &LocalCheckout) -> String {
    let mut text = format!("{severity}: {}", finding.message);
    if let Some(location) = &finding.location
        && let Some(line) = location.line
    {
        if let Some(source) = source_of(finding, location, checkout) {
            if source.is_guess {
                text += &format!(" (this file is a guess at {})", location.file);
            }
            let file = checkout.display_path(&source.path).display();
            return format!("{file}:{line}:{}: {text}", location.column.unwrap_or(1));
        }
        text += &format!(
            " (in {}, line {line}, which is not in this checkout)",
            location.file
        );
    }
    in_log(&report.logs[finding.extent.log], finding.line, text)
}

/// The file that the explorer would show.
fn source_of(
    finding: &Finding,
    location: &Location,
    checkout: &LocalCheckout,
) -> Option<FoundFile> {
    let mut frames = finding.frames.iter();
    let frame = frames.find(|frame| frame.location == *location);
    let function = frame.and_then(|frame| frame.function.as_deref());
    checkout.file_of(location, function, frame.is_none_or(|frame| frame.is_own))
}

/// An entry at a line of a log, or at nothing if the log is no file.
fn in_log(log: &Log, mut line: u64, text: String) -> String {
    let source = &log.source;
    if !Path::new(source).is_file() {
        return text;
    }
    let above = log
        .xml_lines
        .partition_point(|failure| failure.text_line <= line);
    if let Some(failure) = log.xml_lines[..above].last() {
        line = failure.file_line;
    }
    format!("{source}:{line}:1: {text}")
}
