//! The sentence that tells the reader of a short report how to get more.

use std::path::Path;

use super::{ReportOptions, words};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::Status;
use crate::text::{count, shell};

/// How many lines on each side of the cause the command asks for.
const LINES_AROUND: u64 = 30;

/// Such as ``More: `whyred show a.log --lines 1-44` (of 523 lines); all failures: `whyred report a.log` ``.
///
/// `None` if all passed, or if the input cannot be read again.
pub fn sentence(report: &Report, options: &ReportOptions) -> Option<String> {
    let input = shell::command_line(options.reopening.as_ref()?);
    let cell = job_to_show(report)?;
    let job = report.runs.at(cell);
    let last = job.spans.last()?;
    let (log, line) = match job.cause() {
        Some(cause) => (&report.logs[cause.extent.log], cause.line),
        None => (&report.logs[last.log], last.last),
    };
    let near = log.all_lines().within_reach(line, LINES_AROUND);
    if near.lines() == 0 {
        return None;
    }

    let mut of_log = input.clone();
    if job.local.is_none() && Path::new(&log.source).is_file() {
        of_log = shell::quote(&shell::not_an_option(&log.source));
    } else if report.runs.has_several_jobs() {
        of_log += &format!(" --job {}", shell::quote(&job.name));
    }
    let show = format!("whyred show {of_log} --lines {}-{}", near.first, near.last);
    let mut sentence = format!("More: `{show}` (of {}", count(log.lines, "line"));
    if !job.results().is_empty() {
        sentence += "; or --test ID";
    }
    sentence += ")";
    let (failures, _) = report.history.failures_to_show(false);
    if failures.len() > 1 || words::unexplained_jobs(&report.runs).len() > 1 {
        sentence += &format!("; all failures: `whyred report {input}`");
    }
    Some(sentence)
}

/// The job that `whyred show` takes by itself, unless it passed.
fn job_to_show(report: &Report) -> Option<Cell> {
    let cell = report.present_opening()?;
    (report.runs.at(cell).status != Status::Passed).then_some(cell)
}
