//! `whyred report --warnings`, and the words that it shares with the explorer's pane.

use std::io::{self, Write};

use super::markdown::{self, escape};
use super::paint::TextStyle;
use super::text::{self, Printer};
use super::{Format, ReportOptions, json, words};
use crate::engine::Report;
use crate::search::warnings::{WarningGroup, WarningPlace, Warnings, count_new};
use crate::text::count;

const MOST_GROUPS: usize = 30;
/// A group lists this many files, and a file this many of its new warnings.
const MOST_OF_EACH: usize = 5;
/// A file with fewer new warnings lists old ones too.
const FEWEST_OF_FILE: usize = 3;

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let cells = report.runs.current_jobs().map(|(cell, _)| cell);
    let warnings = Warnings::of(report, cells.collect());
    if options.format == Format::Json {
        return json::write_warnings(report, &warnings, out);
    }
    let entries = entries(&warnings, options);
    if options.format == Format::Markdown {
        writeln!(
            out,
            "## {}\n",
            escape::code(&heading(report, &warnings), escape::PHRASE_WIDTH)
        )?;
        for entry in entries {
            write_bullet(&entry, out)?;
        }
        return markdown::write_problems(report, out);
    }
    let printer = &mut Printer::fitted(report, options.paint, out);
    printer.row(&[(TextStyle::Bold, &heading(report, &warnings))])?;
    for entry in entries {
        print_entry(printer, &entry)?;
    }
    text::print_problems(printer)
}

/// The summary, with a reason for which a pane's title has no room.
fn heading(report: &Report, warnings: &Warnings) -> String {
    let mut heading = summary(report, warnings);
    if warnings.count_unknown() > 0 {
        heading += ": not built there";
    }
    heading
}

/// Such as `14 warnings, 3 new since run 11`.
pub fn summary(report: &Report, warnings: &Warnings) -> String {
    let groups = warnings.groups.iter();
    let all: usize = groups.clone().map(|group| group.places.len()).sum();
    let unknown = warnings.count_unknown();
    let new: usize = groups.map(|group| count_new(&group.places)).sum();
    let Some(run) = warnings.against else {
        return count(all, "warning");
    };
    let earlier = words::run_name(report, run);
    let relation = if report.runs[run].is_base() {
        "not on"
    } else {
        "new since"
    };
    let remark = if warnings.may_not_have_got_there {
        ", which stopped early"
    } else {
        ""
    };
    let mut summary = count(all, "warning");
    summary += &format!(", {new} {relation} {earlier}{remark}");
    if unknown > 0 {
        summary += &format!("; {unknown} unknown");
    }
    summary
}

/// Such as `12, 2 new`.
pub fn tally(places: &[WarningPlace]) -> String {
    match count_new(places) {
        0 => places.len().to_string(),
        new if new == places.len() => format!("{new} new"),
        new => format!("{}, {new} new", places.len()),
    }
}

pub fn file_label(place: &WarningPlace) -> &str {
    match place.file() {
        "" => "no file",
        file => file,
    }
}

/// A warning below its flag and its file, such as `12: unused variable 'spare'`.
pub fn place_label(place: &WarningPlace) -> String {
    let warning = &place.warning;
    let with_flag = warning.message.rsplit_once(&format!(" [{}", warning.name));
    let message = with_flag.map_or(&*warning.message, |(message, _)| message);
    match warning.location.as_ref().and_then(|location| location.line) {
        Some(line) => format!("{line}: {message}"),
        None => message.to_owned(),
    }
}

/// One line of the list.
enum Entry<'a> {
    Group(&'a WarningGroup),
    File(&'a [WarningPlace]),
    Place(&'a WarningPlace),
    More { depth: usize, what: String },
}

fn entries<'a>(warnings: &'a Warnings, options: &ReportOptions) -> Vec<Entry<'a>> {
    let most_groups = options.limit(MOST_GROUPS);
    let most_files = options.limit(MOST_OF_EACH);
    let mut entries = Vec::new();
    let more = |depth, listed: usize, of: usize, noun| {
        let what = count(of.saturating_sub(listed), noun);
        (of > listed).then_some(Entry::More { depth, what })
    };
    for group in warnings.groups.iter().take(most_groups) {
        entries.push(Entry::Group(group));
        for in_file in group.by_file().take(most_files) {
            entries.push(Entry::File(in_file));
            let listed = options.limit(count_new(in_file).clamp(FEWEST_OF_FILE, MOST_OF_EACH));
            entries.extend(in_file.iter().take(listed).map(Entry::Place));
        }
        entries.extend(more(1, most_files, group.by_file().count(), "more file"));
    }
    entries.extend(more(0, most_groups, warnings.groups.len(), "more kind"));
    entries
}

fn style_of(places: &[WarningPlace]) -> TextStyle {
    match count_new(places) {
        0 => TextStyle::Dim,
        _ => TextStyle::Yellow,
    }
}

fn print_entry(printer: &mut Printer, entry: &Entry) -> io::Result<()> {
    let tally_of = |places| format!("  {}", tally(places));
    match entry {
        Entry::Group(group) => printer.row(&[
            (TextStyle::Yellow, "▲ "),
            (TextStyle::Bold, &group.name),
            (style_of(&group.places), &tally_of(&group.places)),
        ]),
        Entry::File(places) => printer.row(&[
            (TextStyle::Dim, "  · "),
            (TextStyle::Cyan, file_label(&places[0])),
            (style_of(places), &tally_of(places)),
        ]),
        Entry::Place(place) => {
            let label = if place.is_new == Some(true) {
                "    new "
            } else {
                "      · "
            };
            let style = style_of(std::slice::from_ref(place));
            printer.row(&[(style, label), (TextStyle::Plain, &place_label(place))])
        }
        Entry::More { depth, what } => printer.dim_row(&format!(
            "{}and {what}: --all lists them",
            "  ".repeat(*depth)
        )),
    }
}

fn write_bullet(entry: &Entry, out: &mut dyn Write) -> io::Result<()> {
    let code = |text: &str| escape::code(text, escape::DETAIL_WIDTH);
    match entry {
        Entry::Group(group) => writeln!(out, "- {}: {}", code(&group.name), tally(&group.places)),
        Entry::File(places) => writeln!(
            out,
            "  - {}: {}",
            code(file_label(&places[0])),
            tally(places)
        ),
        Entry::Place(place) => {
            let label = if place.is_new == Some(true) {
                "**new** "
            } else {
                ""
            };
            writeln!(out, "    - {label}{}", code(&place_label(place)))
        }
        Entry::More { depth, what } => writeln!(out, "{}- and {what}", "  ".repeat(*depth)),
    }
}
