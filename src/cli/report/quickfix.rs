//! `FILE:LINE:COLUMN: error: MESSAGE` for each job's latest run, as editors read it.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use crate::analysis::Report;
use crate::model::{Failure, Finding, Role};
use crate::source::checkout::Checkout;
use crate::text::inert;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let not_on_base = signatures_where(report, |failure| failure.on_base == Some(false));
    let on_base = signatures_where(report, |failure| failure.on_base == Some(true));
    let jobs = report.latest_jobs();
    let mut findings: Vec<&Finding> = jobs.flat_map(|job| &job.findings).collect();
    findings.retain(|finding| finding.role != Role::Consequence && !finding.is_incidental());
    findings.sort_by_key(|finding| (!not_on_base.contains(&finding.signature), finding.role));

    let checkout = Checkout::current();
    let mut written = HashSet::new();
    for finding in findings {
        if finding.location.is_some() && !written.insert((&finding.location, &finding.message)) {
            continue;
        }
        let mut entry = entry(report, finding, &checkout);
        if let Some(base) = report.base_name()
            && on_base.contains(&finding.signature)
        {
            entry += &format!(" (also on {base})");
        }
        if let Some(reproduce) = &finding.reproduce
            && finding.role == Role::Cause
            && !reproduce.command.contains('\n')
        {
            entry += &format!(" (redo: {reproduce})");
        }
        writeln!(out, "{}", inert(&entry))?;
    }
    for muting in report.mutings() {
        let file = inert(&muting.source);
        writeln!(out, "{file}:1:1: warning: {}", inert(&muting.message))?;
    }
    Ok(())
}

fn signatures_where(report: &Report, is_wanted: fn(&&Failure) -> bool) -> HashSet<u64> {
    let failures = report.failures.iter().filter(is_wanted);
    failures.map(|failure| failure.signature).collect()
}

/// It points at the source if that is here, else at the log if that is a file, and else at nothing.
fn entry(report: &Report, finding: &Finding, checkout: &Checkout) -> String {
    let severity = if finding.role == Role::Warning {
        "warning"
    } else {
        "error"
    };
    let mut text = format!("{severity}: {}", finding.message);
    if let Some(location) = &finding.location
        && let Some(line) = location.line
    {
        if let Some(source) = checkout.find(&location.file) {
            if source.is_guess {
                text += &format!(" (this file is a guess at {})", location.file);
            }
            let file = checkout.shown(&source.path).display();
            return format!("{file}:{line}:{}: {text}", location.column.unwrap_or(1));
        }
        text += &format!(
            " (in {}, line {line}, which is not in this checkout)",
            location.file
        );
    }
    let log = &report.logs[finding.extent.log].source;
    if Path::new(log).is_file() {
        return format!("{log}:{}:1: {text}", finding.line);
    }
    text
}
