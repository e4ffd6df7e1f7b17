//! `whyred report --times`, and the sections that it shares with the explorer's overlay.

use std::io::{self, Write};

use super::markdown::{self, escape};
use super::paint::TextStyle;
use super::text::{self, Printer};
use super::{Format, ReportOptions, job_rows, json};
use crate::buffer::arrivals;
use crate::engine::Report;
use crate::search::times::{Timed, Times, Timing};
use crate::text::width::clip_middle;
use crate::text::{count, duration};

const USUAL_ROWS: usize = 10;
const NAME_WIDTH: usize = 80;
const JOB_WIDTH: usize = 40;
pub const ESTIMATE_LEGEND: &str =
    "~ goes by the nearest line; something else may have taken that time";

pub struct Section<'a> {
    pub heading: &'static str,
    pub timings: Vec<&'a Timing>,
    /// How many more there are.
    pub unlisted: usize,
    /// Why there are none.
    pub note: Option<&'static str>,
}

/// The sections that have something to say, each with at most `most` rows.
pub fn sections(times: &Times, most: usize) -> Vec<Section<'_>> {
    let of_kind = |what| Vec::from_iter(times.of_kind(what));
    let no_silence = match times.has_line_times {
        true => "none lasts a second",
        false => "the lines have no timestamps, and did not come one by one",
    };
    let all = [
        (
            "Slower than in earlier runs",
            times.slower(),
            times.is_compared.then_some("nothing"),
        ),
        ("Slowest steps", of_kind(Timed::Step), None),
        ("Slowest tests", of_kind(Timed::Test), None),
        ("Slowest targets", of_kind(Timed::Target), None),
        (
            "Longest silences",
            of_kind(Timed::Silence),
            Some(no_silence),
        ),
    ];
    let mut sections = Vec::new();
    for (heading, mut timings, note) in all {
        let unlisted = timings.len().saturating_sub(most);
        timings.truncate(most);
        let note = note.filter(|_| timings.is_empty());
        if !timings.is_empty() || note.is_some() {
            sections.push(Section {
                heading,
                timings,
                unlisted,
                note,
            });
        }
    }
    sections
}

pub fn has_estimates(sections: &[Section]) -> bool {
    let mut timings = sections.iter().flat_map(|section| &section.timings);
    timings.any(|timing| timing.is_estimate)
}

pub fn time_of(timing: &Timing) -> String {
    let sign = if timing.is_estimate { "~" } else { "" };
    match timing.seconds {
        seconds if seconds < 0.1 => format!("{sign}{:.0}ms", seconds * 1000.0),
        seconds => format!("{sign}{}", duration(seconds)),
    }
}

/// A silence that no test or target accounts for goes by the line before it.
pub fn name_of(timing: &Timing) -> String {
    match (&*timing.name, timing.after.as_deref()) {
        _ if timing.what == Timed::Job => "the whole job".to_owned(),
        ("", Some("")) => "after no text".to_owned(),
        ("", Some(text)) => format!("after: {text}"),
        (name, _) => name.to_owned(),
    }
}

/// Such as `usually 4.0s, not ended`. Empty if there is nothing to add.
pub fn remarks_on(timing: &Timing) -> String {
    let usual = timing
        .usual_seconds
        .map(|seconds| format!("usually {}", duration(seconds)));
    let unended = (!timing.has_ended).then(|| "not ended".to_owned());
    Vec::from_iter(usual.into_iter().chain(unended)).join(", ")
}

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let cells = report
        .runs
        .rows()
        .into_iter()
        .filter(|cell| !report.runs[cell.run].is_base());
    let times = Times::of(report, cells.collect(), arrivals::now(), &|| false);
    if options.format == Format::Json {
        return json::write_times(report, &times, out);
    }
    let sections = sections(&times, options.limit(USUAL_ROWS));
    let job_names = job_rows::short_names(report, &report.runs.rows());
    let job_of = |timing: &Timing| {
        let row = report.runs.row_of(timing.cell)?;
        report
            .runs
            .has_several_jobs()
            .then(|| job_names[row].as_str())
    };
    if options.format == Format::Markdown {
        write_markdown(&sections, job_of, out)?;
        return markdown::write_problems(report, out);
    }
    let printer = &mut Printer::new(report, options.paint, out);
    print_text(printer, &sections, job_of)?;
    text::print_problems(printer)
}

fn print_text<'a>(
    printer: &mut Printer,
    sections: &[Section],
    job_of: impl Fn(&Timing) -> Option<&'a str>,
) -> io::Result<()> {
    for section in sections {
        printer.row(&[(TextStyle::Bold, section.heading)])?;
        for timing in &section.timings {
            let mut place = Vec::from_iter(job_of(timing).map(|job| clip_middle(job, JOB_WIDTH)));
            place.extend(timing.at.map(|at| format!("line {}", at.line)));
            let remarks = remarks_on(timing);
            let gap = if remarks.is_empty() { "" } else { "  " };
            printer.row(&[
                (TextStyle::Yellow, &format!("{:>9}  ", time_of(timing))),
                (TextStyle::Plain, &clip_middle(&name_of(timing), NAME_WIDTH)),
                (TextStyle::Magenta, &format!("{gap}{remarks}")),
                (TextStyle::Dim, &format!("  {}", place.join(", "))),
            ])?;
        }
        if let Some(note) = section.note {
            printer.dim_row(&format!("  {note}"))?;
        }
        if section.unlisted > 0 {
            printer.dim_row(&format!(
                "  and {} more: --all lists them",
                section.unlisted
            ))?;
        }
    }
    if has_estimates(sections) {
        printer.dim_row(ESTIMATE_LEGEND)?;
    }
    Ok(())
}

fn write_markdown<'a>(
    sections: &[Section],
    job_of: impl Fn(&Timing) -> Option<&'a str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "## Where the time went")?;
    for section in sections {
        writeln!(out, "\n### {}\n", section.heading)?;
        for timing in &section.timings {
            let name = escape::code(&name_of(timing), escape::DETAIL_WIDTH);
            // Two tildes in a paragraph would strike out the text between them.
            write!(out, "- **{}** {name}", time_of(timing).replace('~', "\\~"))?;
            if let Some(job) = job_of(timing) {
                write!(out, " in {}", escape::code(job, JOB_WIDTH))?;
            }
            match remarks_on(timing) {
                remarks if remarks.is_empty() => writeln!(out)?,
                remarks => writeln!(out, ", {remarks}")?,
            }
        }
        if let Some(note) = section.note {
            writeln!(out, "- {note}")?;
        }
        if section.unlisted > 0 {
            writeln!(out, "- and {}", count(section.unlisted, "other"))?;
        }
    }
    if has_estimates(sections) {
        writeln!(out, "\n\\{ESTIMATE_LEGEND}.")?;
    }
    Ok(())
}
