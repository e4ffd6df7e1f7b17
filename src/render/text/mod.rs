//! The text report: the order of its parts, and the `Printer` that they share.

mod explain;
mod failures;
mod heading;
mod run_columns;

use std::io::{self, Write};

use super::excerpt::excerpt;
use super::paint::{Paint, TextStyle};
use super::words::{self, StatusIcon};
use super::{ReportOptions, run_delta, triage};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{DiagnosedJob, Failure, Finding, Status};
use crate::text::sanitized;
use crate::text::width::{clip, fit, pad, width, wrap};

pub use run_columns::RunColumns;

const MOST_PROBLEMS: usize = 12;

/// How many errors get a row each where they are not shown in full.
pub const MOST_IN_BRIEF: usize = 8;
/// The width of a message that shares its row with other things.
pub const MESSAGE_WIDTH: usize = 110;
pub const WIDTH: usize = 160;

const EXCERPT_ROWS: usize = 18;
/// The width that tables fit in when the output is no terminal.
const USUAL_COLUMNS: usize = 132;
/// No row starts with log text, so a name comes after this.
pub const BULLET: &str = "  · ";

/// The report of a long history gives this many rows to the triage table and to the matrix. The present failures then
/// fill it up to `LONG_REPORT_ROWS`, which leaves room for the notes within 120 lines.
const TRIAGE_ROWS: usize = 20;
const MATRIX_ROWS: usize = 12;
const LONG_REPORT_ROWS: usize = 102;

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let mut printer = Printer::new(report, options.paint, out);
    let printer = &mut printer;
    if report.runs.is_long_history() {
        printer.is_fitted = true;
        print_long_history(printer, options.all)?;
    } else {
        print_few_runs(printer, options.all)?;
    }
    if options.explain {
        explain::print_evidence(printer)?;
        explain::print_ranking(printer)?;
    }
    print_problems(printer)
}

fn print_few_runs(printer: &mut Printer, all: bool) -> io::Result<()> {
    let report = printer.report;
    match &report.runs[..] {
        [run] if run.jobs.len() == 1 && words::verdict_remark(run).is_none() => {
            heading::print_job(printer, Cell::default())?
        }
        _ => heading::print_runs(printer)?,
    }
    let (in_full, past) = report.history.failures_to_show(all);
    failures::print(printer, &Vec::from_iter(in_full), all)?;
    failures::print_past(printer, past)
}

/// The triage table stands for the list of runs and for the past failures.
fn print_long_history(printer: &mut Printer, all: bool) -> io::Result<()> {
    let limit = |rows| if all { usize::MAX } else { rows };
    heading::print_newest_run(printer)?;
    triage::print_table(printer, limit(TRIAGE_ROWS))?;
    printer.blank_row()?;
    heading::print_matrix(printer, limit(MATRIX_ROWS))?;
    heading::print_unexplained(printer, limit(MOST_IN_BRIEF))?;
    let (in_full, _) = printer.report.history.failures_to_show(all);
    if all {
        return failures::print(printer, &Vec::from_iter(in_full), all);
    }
    failures::print_up_to_row(printer, in_full, LONG_REPORT_ROWS)
}

/// The report of a command that has just ended: that run, with the earlier ones only as its history.
pub fn write_latest(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let newest = report.runs.len().saturating_sub(1);
    let cell = Cell {
        run: newest,
        job: 0,
    };
    let Some(job) = report.runs.job(cell) else {
        return Ok(());
    };
    let printer = &mut Printer::new(report, paint, out);
    printer.blank_row()?;
    heading::print_job(printer, cell)?;
    if let Some(delta) = run_delta::since_last_run(report, cell) {
        printer.row(&[
            (TextStyle::Dim, "  · since the last run: "),
            (TextStyle::Plain, &delta),
        ])?;
    }
    if report.runs.own().len() > 1 {
        print_history(printer, cell)?;
    }
    if job.status == Status::Passed && newest > 0 {
        print_former_causes(printer, newest - 1)?;
    }

    let mut listed = last_seen_in(report, newest);
    // A failure that is past this run's limit has only an earlier run's lines to show.
    listed.retain(|failure| is_listed_in(failure, newest));
    failures::print(printer, &listed, false)?;
    print_problems(printer)
}

pub struct Printer<'a> {
    pub report: &'a Report,
    paint: Paint,
    out: &'a mut dyn Write,
    /// Rows are cut to the terminal's width.
    is_fitted: bool,
    /// How many rows have been printed.
    rows: usize,
}

impl<'a> Printer<'a> {
    pub fn new(report: &'a Report, paint: Paint, out: &'a mut dyn Write) -> Self {
        Self {
            report,
            paint,
            out,
            is_fitted: false,
            rows: 0,
        }
    }

    pub fn fitted(report: &'a Report, paint: Paint, out: &'a mut dyn Write) -> Self {
        Self {
            is_fitted: true,
            ..Self::new(report, paint, out)
        }
    }

    pub fn columns(&self) -> usize {
        self.paint.columns.unwrap_or(USUAL_COLUMNS)
    }

    /// Prints what `print` does, unless that would go past the row `last`. Returns whether it did.
    fn print_if_within(
        &mut self,
        last: usize,
        print: impl FnOnce(&mut Printer) -> io::Result<()>,
    ) -> io::Result<bool> {
        let mut bytes = Vec::new();
        let mut draft = Printer {
            out: &mut bytes,
            ..*self
        };
        print(&mut draft)?;
        if draft.rows > last {
            return Ok(false);
        }
        self.rows = draft.rows;
        self.out.write_all(&bytes)?;
        Ok(true)
    }

    /// No row starts with log text, so none can be taken for a CI's command.
    pub fn row(&mut self, parts: &[(TextStyle, &str)]) -> io::Result<()> {
        self.row_of(parts)
    }

    /// For parts that are collected as owned strings.
    pub fn row_of(&mut self, parts: &[(TextStyle, impl AsRef<str>)]) -> io::Result<()> {
        let room = if self.is_fitted {
            self.columns()
        } else {
            usize::MAX
        };
        self.row_within(parts, room)
    }

    /// For a command, a path or a link, since half of one is of no use.
    fn whole_row(&mut self, parts: &[(TextStyle, &str)]) -> io::Result<()> {
        self.row_within(parts, usize::MAX)
    }

    fn row_within(
        &mut self,
        parts: &[(TextStyle, impl AsRef<str>)],
        mut room: usize,
    ) -> io::Result<()> {
        let mut row = String::new();
        for (style, text) in parts {
            // Azure Pipelines and older runners act on these anywhere in a line.
            let defused = text.as_ref().replace("##[", "## [");
            let mut text = defused.replace("##vso[", "## vso[");
            if room < usize::MAX {
                text = fit(&text, room);
                room -= width(&text).min(room);
            }
            row += &self.paint.with(*style, &text);
        }
        self.rows += 1;
        writeln!(self.out, "{}", row.trim_end())
    }

    /// Prints a text after its label. Where rows are fitted, it goes on in further rows.
    fn wrapped_row(
        &mut self,
        label: (TextStyle, &str),
        (style, text): (TextStyle, &str),
    ) -> io::Result<()> {
        const MOST_ROWS: usize = 6;
        if !self.is_fitted {
            return self.row(&[label, (style, text)]);
        }
        let margin = pad("  ·", width(label.1));
        let room = self.columns().saturating_sub(width(&margin)).max(1);
        let mut start = label;
        for row in wrap(&sanitized(text), room, MOST_ROWS) {
            self.row(&[start, (style, &row)])?;
            start = (TextStyle::Dim, &margin);
        }
        Ok(())
    }

    pub fn blank_row(&mut self) -> io::Result<()> {
        self.row(&[])
    }

    pub fn dim_row(&mut self, text: &str) -> io::Result<()> {
        self.row(&[(TextStyle::Dim, text)])
    }

    pub fn test_counts(&mut self, jobs: &[DiagnosedJob]) -> io::Result<()> {
        let sentences = [words::tests(jobs), words::unfinished(jobs)];
        for sentence in sentences.into_iter().flatten() {
            self.row(&[(TextStyle::Bold, &format!("  {}", clip(&sentence, WIDTH)))])?;
        }
        Ok(())
    }

    pub fn excerpt(&mut self, finding: &Finding) -> io::Result<()> {
        let columns = finding.extent.last.to_string().len() + 2;
        for row in excerpt(self.report, finding, EXCERPT_ROWS) {
            let mut number = row.line.to_string();
            let mut style = TextStyle::Plain;
            let mut room = WIDTH;
            if row.is_summary {
                number.clear();
                style = TextStyle::Dim;
            } else if row.line == finding.line {
                style = TextStyle::Bold;
                room = 3 * WIDTH;
            }
            let gutter = format!("{number:>columns$} │ ");
            self.row(&[(TextStyle::Dim, &gutter), (style, &clip(&row.text, room))])?;
        }
        Ok(())
    }

    /// Prints an error in one row.
    pub fn brief(&mut self, finding: &Finding, message: &str, notes: &[String]) -> io::Result<()> {
        let prefix = format!("  line {:<6} {:8} ", finding.line, finding.kind.word());
        let mut place = String::new();
        if let Some(location) = &finding.location {
            place = format!("  {}", location.short());
        }
        let mut remarks = String::new();
        if !notes.is_empty() {
            remarks = format!("  ({})", notes.join(", "));
        }
        self.row(&[
            (TextStyle::Dim, &prefix),
            (TextStyle::Plain, &clip(message, MESSAGE_WIDTH)),
            (TextStyle::Cyan, &place),
            (TextStyle::Dim, &remarks),
        ])
    }
}

/// Prints an icon for each run of the job.
fn print_history(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let mut parts = vec![(TextStyle::Dim, "  · history ")];
    for &run in printer.report.runs.own_runs_of(cell) {
        let icon = StatusIcon::of(printer.report, Some(run));
        parts.push((icon.into(), icon.sign()));
    }
    printer.row(&parts)
}

/// Prints the causes that were last seen in `run`.
fn print_former_causes(printer: &mut Printer, run: usize) -> io::Result<()> {
    for failure in last_seen_in(printer.report, run) {
        if !failure.is_cause {
            continue;
        }
        let history = words::history_of(failure).unwrap_or_default();
        printer.row(&[
            (
                failures::style_of_past(failure),
                &format!("  · {history}: "),
            ),
            (TextStyle::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
        ])?;
    }
    Ok(())
}

fn last_seen_in(report: &Report, run: usize) -> Vec<&Failure> {
    let ends_in_run = |failure: &&Failure| failure.seen.last().is_some_and(|seen| seen.run == run);
    report.history.failures.iter().filter(ends_in_run).collect()
}

fn is_listed_in(failure: &Failure, run: usize) -> bool {
    let mut sightings = failure.seen.iter();
    sightings.any(|seen| seen.run == run && seen.finding.is_some())
}

/// The notes that end a report.
pub fn print_problems(printer: &mut Printer) -> io::Result<()> {
    let mut problems: Vec<_> = printer.report.problems.iter().collect();
    problems.sort_by_key(|problem| !problem.unreadable);
    if !problems.is_empty() {
        printer.blank_row()?;
    }
    for problem in problems.iter().take(MOST_PROBLEMS) {
        let style = if problem.unreadable {
            TextStyle::Yellow
        } else {
            TextStyle::Dim
        };
        let note = format!("note: {}: {}", problem.source, problem.message);
        printer.whole_row(&[(style, &note)])?;
    }
    if problems.len() > MOST_PROBLEMS {
        let more = problems.len() - MOST_PROBLEMS;
        printer.dim_row(&format!("note: {more} more are listed by --format json"))?;
    }
    Ok(())
}
