//! `whyred show`

use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};

use super::args::{GlobalArgs, ShowArgs};
use super::{analyse, warn};
use crate::diagnose::find_tests;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Span, Step};
use crate::render::paint::{Paint, TextStyle};
use crate::render::words;
use crate::search::export::{Export, ExportForm};
use crate::text::secrets::mask;
use crate::text::{count, defused, names};

/// Lines of one job.
struct Passage {
    cell: Cell,
    /// The name of its step or test.
    name: Option<String>,
    spans: Vec<Span>,
}

pub fn run(args: &ShowArgs, global: &GlobalArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let report = analyse::read(&args.inputs.inputs, global, args.only.choices())?;
    let passages = match (&args.step, &args.test) {
        (Some(pattern), _) => of_steps(&report, pattern)?,
        (_, Some(pattern)) => of_tests(&report, pattern)?,
        _ => vec![of_job(&report, args)?],
    };
    let mut exports = Vec::new();
    for passage in &passages {
        let spans = in_order(passage.spans.clone());
        for spans in spans.chunk_by(|one, next| one.log == next.log) {
            exports.push((passage, export(spans, args.lines.clone())));
        }
    }
    for (passage, export) in &exports {
        if exports.len() > 1 {
            let heading = mask(&heading(&report, passage, export));
            writeln!(out, "{}", paint.with(TextStyle::Bold, &heading))?;
        }
        export.write(&report, out)?;
    }
    if let [(passage, _)] = &exports[..]
        && report.runs.has_several_jobs()
    {
        let job = &report.runs.at(passage.cell).name;
        warn(&mask(&format!(
            "these lines are of {job}; --job chooses another job"
        )));
    }
    let is_partly_unread = analyse::warn_of_unread(&report);
    Ok(if is_partly_unread { 2 } else { 0 })
}

fn export(spans: &[Span], selection: Option<RangeInclusive<u64>>) -> Export {
    Export {
        log: spans[0].log,
        spans: spans.to_vec(),
        selection,
        filter: None,
        context_lines: 0,
        form: ExportForm::Numbered,
    }
}

/// Such as `== run 4, test (linux), Run make`.
fn heading(report: &Report, passage: &Passage, export: &Export) -> String {
    let job = report.runs.at(passage.cell);
    let mut parts = Vec::new();
    if report.runs.len() > 1 {
        parts.push(words::run_name(report, passage.cell.run));
    }
    parts.push(job.name.clone());
    parts.extend(passage.name.clone());
    if export.log != job.log {
        parts.push(report.logs[export.log].source.clone());
    }
    defused(&format!("== {}", parts.join(", ")))
}

/// The job that explains the most. Where it has several logs, `--lines` counts in that of its cause.
fn of_job(report: &Report, args: &ShowArgs) -> Result<Passage> {
    let cell = report.present_opening().context("there is no job")?;
    let job = report.runs.at(cell);
    let Some(last) = job.spans.last() else {
        let why = job
            .note
            .as_deref()
            .unwrap_or("its lines are not in the input");
        bail!("{} has no log: {why}", job.name);
    };
    let mut spans = job.spans.clone();
    if let Some(lines) = &args.lines {
        let log = &report.logs[job.cause().map_or(last.log, |cause| cause.extent.log)];
        if *lines.start() > log.lines {
            bail!(
                "the log of {} has only {}",
                job.name,
                count(log.lines, "line")
            );
        }
        spans.retain(|span| span.log == log.id);
        // A log's lines are numbered through all the jobs that it holds.
        if args.only.job.is_empty() {
            spans = vec![log.all_lines()];
        }
        if !spans
            .iter()
            .any(|span| span.first <= *lines.end() && *lines.start() <= span.last)
        {
            bail!("none of those lines are of {}", job.name);
        }
    }
    let name = None;
    Ok(Passage { cell, name, spans })
}

fn of_steps(report: &Report, pattern: &str) -> Result<Vec<Passage>> {
    let mut steps = Vec::new();
    for (cell, job) in report.runs.current_jobs() {
        let with_lines = Step::walk(&job.steps).filter(|step| step.span.is_some());
        steps.extend(with_lines.map(|step| (cell, step)));
    }
    let all = Vec::from_iter(steps.iter().map(|(_, step)| step.name.as_str()));
    if all.is_empty() {
        bail!("the log has no steps; --lines A-B shows a part of it");
    }
    let matching = names::matching(&all, pattern);
    if matching.is_empty() {
        bail!(
            "no step matches {pattern}; the steps are: {}",
            names::listed(&all)
        );
    }
    steps.retain(|(_, step)| matching.contains(&step.name.as_str()));
    let passage = |(cell, step): (Cell, &Step)| Passage {
        cell,
        name: Some(step.name.clone()),
        spans: lines_of_job(report, cell, step.span.as_slice()),
    };
    Ok(steps.into_iter().map(passage).collect())
}

fn of_tests(report: &Report, pattern: &str) -> Result<Vec<Passage>> {
    let mut passages = Vec::new();
    let mut failed = Vec::new();
    for (cell, job) in report.runs.current_jobs() {
        failed.extend(job.results().iter().map(|result| &*result.id));
        let rules = &report.logs[job.log].rules;
        for test in find_tests(report.text_of(job), rules, job.results(), pattern) {
            passages.push(Passage {
                cell,
                name: Some(test.id.to_string()),
                spans: lines_of_job(report, cell, &test.spans),
            });
        }
    }
    if passages.is_empty() && failed.is_empty() {
        bail!("the log names no test that matches {pattern}");
    }
    if passages.is_empty() {
        let failed = names::listed(&failed);
        bail!("the log names no test that matches {pattern}; the failed tests are: {failed}");
    }
    Ok(passages)
}

/// The parts of `spans` that are the job's. Other jobs' lines may lie between them.
fn lines_of_job(report: &Report, cell: Cell, spans: &[Span]) -> Vec<Span> {
    let of_job = &report.runs.at(cell).spans;
    let shared =
        |span: &Span| Vec::from_iter(of_job.iter().filter_map(|own| own.shared_with(*span)));
    spans.iter().flat_map(shared).collect()
}

/// Sorts the spans, and joins those that overlap.
fn in_order(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort();
    spans.dedup_by(|next, kept| {
        let overlaps = next.log == kept.log && next.first <= kept.last;
        if overlaps {
            kept.last = kept.last.max(next.last);
        }
        overlaps
    });
    spans
}
