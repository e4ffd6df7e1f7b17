//! Prints the rows of a text report: painted, safe for a CI's log, and where wanted within the terminal's width.

use std::io::{self, Write};

use super::{BULLET, MESSAGE_WIDTH, MOST_IN_BRIEF, WIDTH};
use crate::engine::Report;
use crate::model::{DiagnosedJob, Finding};
use crate::render::excerpt::excerpt;
use crate::render::paint::{Paint, TextStyle};
use crate::render::{waiting, words};
use crate::search::times::waiting::Waiting;
use crate::text::width::{clip, fit, pad, width, wrap};
use crate::text::{defused, sanitized};

const EXCERPT_ROWS: usize = 18;
/// The width that tables fit in when the output is no terminal.
const USUAL_COLUMNS: usize = 132;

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
    pub fn print_if_within(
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
    pub fn whole_row(&mut self, parts: &[(TextStyle, &str)]) -> io::Result<()> {
        self.row_within(parts, usize::MAX)
    }

    fn row_within(
        &mut self,
        parts: &[(TextStyle, impl AsRef<str>)],
        mut room: usize,
    ) -> io::Result<()> {
        let mut row = String::new();
        for (style, text) in parts {
            let mut text = defused(text.as_ref());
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
    pub fn wrapped_row(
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

    /// What the jobs were waiting for comes first, since a job that was stopped may have no other fault.
    pub fn waiting_and_tests(
        &mut self,
        waiting: &Waiting,
        jobs: &[DiagnosedJob],
    ) -> io::Result<()> {
        if let Some(sentence) = waiting::unfinished(waiting) {
            self.row(&[(TextStyle::Bold, &format!("  {}", clip(&sentence, WIDTH)))])?;
        }
        let processes = waiting::processes(waiting, MOST_IN_BRIEF, MESSAGE_WIDTH);
        for sentence in waiting::silence(waiting).into_iter().chain(processes) {
            self.row(&[(TextStyle::Dim, BULLET), (TextStyle::Yellow, &sentence)])?;
        }
        if let Some(sentence) = words::tests(jobs) {
            self.row(&[(TextStyle::Bold, &format!("  {sentence}"))])?;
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
