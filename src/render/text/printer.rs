//! The kinds of row that the parts of the report share.

use std::io::{self, Write};

use crate::engine::Report;
use crate::model::{DiagnosedJob, Finding};
use crate::render::excerpt::excerpt;
use crate::render::paint::{Ink, Paint};
use crate::render::words;
use crate::text::width::clip;

/// How many errors get a row each where they are not shown in full.
pub const MOST_IN_BRIEF: usize = 8;
/// For a message that shares its row with other things.
pub const MESSAGE_WIDTH: usize = 110;
pub const WIDTH: usize = 160;

const EXCERPT_ROWS: usize = 18;

/// No row starts with log text, so none can be taken for a CI's command.
pub fn write_row(parts: &[(Ink, &str)], paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let mut row = String::new();
    for &(ink, text) in parts {
        // Azure Pipelines and older runners act on these anywhere in a line.
        let defused = text.replace("##[", "## [").replace("##vso[", "## vso[");
        row += &paint.with(ink, &defused);
    }
    writeln!(out, "{}", row.trim_end())
}

pub struct Printer<'a> {
    pub report: &'a Report,
    paint: Paint,
    out: &'a mut dyn Write,
}

impl<'a> Printer<'a> {
    pub fn new(report: &'a Report, paint: Paint, out: &'a mut dyn Write) -> Self {
        Self { report, paint, out }
    }

    pub fn row(&mut self, parts: &[(Ink, &str)]) -> io::Result<()> {
        write_row(parts, self.paint, self.out)
    }

    pub fn blank_row(&mut self) -> io::Result<()> {
        self.row(&[])
    }

    pub fn dim_row(&mut self, text: &str) -> io::Result<()> {
        self.row(&[(Ink::Dim, text)])
    }

    pub fn test_counts(&mut self, jobs: &[DiagnosedJob]) -> io::Result<()> {
        let sentences = [words::tests(jobs), words::unfinished(jobs)];
        for sentence in sentences.into_iter().flatten() {
            self.row(&[(Ink::Bold, &format!("  {}", clip(&sentence, WIDTH)))])?;
        }
        Ok(())
    }

    pub fn excerpt(&mut self, finding: &Finding) -> io::Result<()> {
        let columns = finding.extent.last.to_string().len() + 2;
        for row in excerpt(self.report, finding, EXCERPT_ROWS) {
            let mut number = row.line.to_string();
            let mut ink = Ink::Plain;
            let mut room = WIDTH;
            if row.is_summary {
                number.clear();
                ink = Ink::Dim;
            } else if row.line == finding.line {
                ink = Ink::Bold;
                room = 3 * WIDTH;
            }
            let gutter = format!("{number:>columns$} │ ");
            self.row(&[(Ink::Dim, &gutter), (ink, &clip(&row.text, room))])?;
        }
        Ok(())
    }

    /// An error in one row.
    pub fn brief(&mut self, finding: &Finding, message: &str, notes: &[String]) -> io::Result<()> {
        let lead = format!("  line {:<6} {:8} ", finding.line, finding.kind.word());
        let mut place = String::new();
        if let Some(location) = &finding.location {
            place = format!("  {}", location.short());
        }
        let mut remarks = String::new();
        if !notes.is_empty() {
            remarks = format!("  ({})", notes.join(", "));
        }
        self.row(&[
            (Ink::Dim, &lead),
            (Ink::Plain, &clip(message, MESSAGE_WIDTH)),
            (Ink::Cyan, &place),
            (Ink::Dim, &remarks),
        ])
    }
}
