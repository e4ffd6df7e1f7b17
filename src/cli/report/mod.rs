//! `whyred report`

pub mod json;
mod markdown;
mod secrets;
mod text;

use std::io::{self, Write};

use super::args::{self, Format};
use super::paint::Paint;
use crate::analysis::{Cell, Report};
use crate::buffer::Lines;
use crate::diagnose::folds::{self, Class};
use crate::diagnose::symbols;
use crate::model::{Failure, Finding, Role, Status};
use crate::text::inert;

pub use text::write_latest;

pub fn write(
    report: &Report,
    args: &args::Report,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<u8> {
    match args.format {
        Format::Text => text::write(report, args.explain, paint, out)?,
        Format::Json => json::write(report, args.explain, out)?,
        Format::Markdown => out.write_all(markdown::render(report).as_bytes())?,
        Format::Quickfix => quickfix(report, out)?,
    }
    let failed = report
        .rows()
        .into_iter()
        .filter_map(|cell| report.job(cell))
        .any(|job| job.status == Status::Failed);
    Ok(match args.check {
        true if failed => 1,
        true if report.problems.iter().any(|problem| problem.unreadable) => 2,
        _ => 0,
    })
}

/// `FILE:LINE:COLUMN: error: MESSAGE` for each job's latest run. A finding that names no file points into the log.
fn quickfix(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<_> = report
        .rows()
        .into_iter()
        .filter_map(|cell| report.job(cell))
        .flat_map(|job| &job.findings)
        .collect();
    findings.retain(|finding| finding.role != Role::Consequence && !finding.is_incidental());
    findings.sort_by_key(|finding| finding.role);
    let mut seen = std::collections::HashSet::new();
    for finding in findings {
        let place = match finding
            .location
            .as_ref()
            .and_then(|location| Some((location, location.line?)))
        {
            Some((location, line)) => {
                let file = crate::source::checkout::find(&location.file)
                    .map_or(location.file.clone(), |path| path.display().to_string());
                format!("{file}:{line}:{}", location.column.unwrap_or(1))
            }
            None => format!(
                "{}:{}:1",
                report.logs[finding.extent.log].source, finding.line
            ),
        };
        let line = format!(
            "{place}: {}: {}",
            if finding.role == Role::Warning {
                "warning"
            } else {
                "error"
            },
            finding.message
        );
        if seen.insert(line.clone()) {
            writeln!(out, "{}", inert(&line))?;
        }
    }
    Ok(())
}

/// The finding to show for a failure: in the newest run that has it, and as a cause if it is one there.
fn example<'a>(report: &'a Report, failure: &Failure) -> Option<(Cell, &'a Finding)> {
    let seen = failure
        .seen
        .iter()
        .min_by_key(|seen| (std::cmp::Reverse(seen.run), seen.finding))?;
    let cell = Cell {
        run: seen.run,
        job: seen.job,
    };
    Some((cell, report.job(cell)?.findings.get(seen.finding)?))
}

/// Up to `most` rows of a finding around its headline, with frames and commands folded. A summary has no number.
fn excerpt(report: &Report, finding: &Finding, most: usize) -> Vec<(Option<u64>, String)> {
    let log = &report.logs[finding.extent.log];
    let mut lines = Lines::new(log.buffer.clone());
    let (first, last) = (
        finding.extent.first.max(finding.line.saturating_sub(300)),
        finding.extent.last.min(finding.line + 300),
    );
    let text = |line| {
        let mut text = String::new();
        log.envelope.text(lines.get(line), &mut text);
        text
    };
    let texts: Vec<_> = (first..=last).map(text).collect();
    let content = |at: usize| {
        texts
            .get(at)
            .map_or("", |text| crate::diagnose::content(text))
    };
    let class = |at: usize| {
        if first + at as u64 == finding.line {
            Class::Other
        } else {
            folds::classify(content(at.wrapping_sub(1)), content(at), content(at + 1))
        }
    };
    let classes: Vec<_> = (0..texts.len()).map(|at| (at, class(at))).collect();

    let mut rows = Vec::new();
    for run in classes.chunk_by(|a, b| a.1.joins(b.1)) {
        let (start, class) = run[0];
        if run.len() as u64 >= class.shortest_fold() {
            rows.push((
                None,
                format!(
                    "▸ {}",
                    folds::summary(class, run.len() as u64, &texts[start..start + run.len()])
                ),
            ));
        } else {
            let tidy =
                |at: usize| symbols::apply(&texts[at], &symbols::diagnostic_edits(&texts[at]));
            rows.extend(
                run.iter()
                    .map(|&(at, _)| (Some(first + at as u64), tidy(at).trim_end().to_owned())),
            );
        }
    }
    let headline = rows
        .iter()
        .position(|(line, _)| *line == Some(finding.line))
        .unwrap_or(0);
    rows.drain(
        ..headline
            .saturating_sub(most / 3)
            .min(rows.len().saturating_sub(most)),
    );
    if rows.len() > most {
        rows.truncate(most);
        rows.push((None, format!("… to line {}", finding.extent.last)));
    }
    rows
}
