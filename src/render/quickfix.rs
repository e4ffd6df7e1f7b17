//! `FILE:LINE:COLUMN: error: MESSAGE` for each job's latest run, as editors read it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::{attribution, words};
use crate::engine::{Example, Report, mutings};
use crate::model::{Failure, Finding, Location, LogId, Role};
use crate::source::checkout::{FoundFile, LocalCheckout};
use crate::source::junit::{self, Origin};
use crate::text::sanitized;

/// With `all`, the failures that only earlier runs have follow, as notes.
pub fn write(report: &Report, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut failures: HashMap<u64, &Failure> = HashMap::new();
    for failure in &report.history.failures {
        failures.insert(failure.signature, failure);
    }
    let is_not_on_base = |finding: &Finding| {
        let failure = failures.get(&finding.signature);
        failure.is_some_and(|failure| failure.claims.on_base == Some(false))
    };
    let jobs = report.runs.current_jobs();
    let mut findings: Vec<&Finding> = jobs.flat_map(|(_, job)| job.findings()).collect();
    findings.retain(|finding| finding.role != Role::Consequence && !finding.is_incidental());
    findings.sort_by_key(|finding| (!is_not_on_base(finding), finding.role));

    let mut files = Files {
        checkout: LocalCheckout::current(),
        origins: HashMap::new(),
    };
    let mut written = HashSet::new();
    for finding in findings {
        if finding.location.is_some() && !written.insert((&finding.location, &finding.message)) {
            continue;
        }
        let severity = match finding.role {
            Role::Warning => "warning",
            _ => "error",
        };
        let mut entry = entry(report, finding, severity, &mut files);
        if let Some(failure) = failures.get(&finding.signature)
            && (failure.claims.on_base == Some(true) || failure.split_from.is_some())
            && let Some(on_base) = attribution::finding_on_base(report, failure, finding)
        {
            entry += &format!(" ({on_base})");
        }
        if let Some(reproduce) = &finding.reproduce
            && finding.role == Role::Cause
            && !reproduce.command.contains('\n')
        {
            entry += &format!(" (redo: {reproduce})");
        }
        writeln!(out, "{}", sanitized(&entry))?;
    }
    write_unexplained(report, &mut files, out)?;
    if all {
        write_past(report, &mut files, out)?;
    }
    for muting in mutings(&report.logs, &report.runs) {
        let file = sanitized(&muting.source);
        writeln!(out, "{file}:1:1: warning: {}", sanitized(&muting.message))?;
    }
    Ok(())
}

/// An entry for each job that is red now and has no error to point at.
fn write_unexplained(report: &Report, files: &mut Files, out: &mut dyn Write) -> io::Result<()> {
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
            sanitized(&files.in_log(report, job.log, end, text))
        )?;
    }
    Ok(())
}

fn write_past(report: &Report, files: &mut Files, out: &mut dyn Write) -> io::Result<()> {
    let (_, past) = report.history.failures_to_show(false);
    for failure in past {
        if let Some(example) = Example::of(report, failure) {
            let mut entry = entry(report, &example.finding, "note", files);
            let history = words::history_of(failure).unwrap_or_default();
            entry += &format!(" ({history}; {})", words::runs_with(report, failure));
            writeln!(out, "{}", sanitized(&entry))?;
        }
    }
    Ok(())
}

/// It points at the source if that is here, else at the log if that is a file, and else at nothing.
fn entry(report: &Report, finding: &Finding, severity: &str, files: &mut Files) -> String {
    let mut text = format!("{severity}: {}", finding.message);
    if let Some(location) = &finding.location
        && let Some(line) = location.line
    {
        if let Some(source) = source_of(finding, location, &files.checkout) {
            if source.is_guess {
                text += &format!(" (this file is a guess at {})", location.file);
            }
            let file = files.checkout.display_path(&source.path).display();
            return format!("{file}:{line}:{}: {text}", location.column.unwrap_or(1));
        }
        text += &format!(
            " (in {}, line {line}, which is not in this checkout)",
            location.file
        );
    }
    files.in_log(report, finding.extent.log, finding.line, text)
}

/// The file that the explorer would open. A library's is never looked for by its name alone.
fn source_of(
    finding: &Finding,
    location: &Location,
    checkout: &LocalCheckout,
) -> Option<FoundFile> {
    let mut frames = finding.frames.iter();
    match frames.find(|frame| frame.location == *location) {
        Some(frame) if !frame.is_own => checkout.find(&location.file),
        frame => checkout.file_of(location, frame.and_then(|frame| frame.function.as_deref())),
    }
}

/// What the entries point at.
struct Files {
    checkout: LocalCheckout,
    /// For each log that is a test report, whose text is not its file's.
    origins: HashMap<LogId, Vec<Origin>>,
}

impl Files {
    fn in_log(&mut self, report: &Report, log: LogId, mut line: u64, text: String) -> String {
        let source = &report.logs[log].source;
        if !Path::new(source).is_file() {
            return text;
        }
        let read = || {
            File::open(source)
                .and_then(junit::origins)
                .unwrap_or_default()
        };
        let origins = self.origins.entry(log).or_insert_with(read);
        let above = origins.partition_point(|origin| origin.text_line <= line);
        if let Some(origin) = origins[..above].last() {
            line = origin.file_line;
        }
        format!("{source}:{line}:1: {text}")
    }
}
