//! Prints matching lines and their context, each after a `RUN:JOB:LINE:` prefix.

use std::io::{self, Write};

use serde::Serialize;

use crate::buffer::{LINE_CAP, Lines};
use crate::cli::args::GrepArgs;
use crate::engine::Report;
use crate::engine::redraws::Redraws;
use crate::history::Cell;
use crate::line::Position;
use crate::model::LogId;
use crate::render::json;
use crate::render::paint::{Paint, TextStyle};
use crate::search::SearchPattern;

/// Follows the text of a line that later output painted over.
const REDRAWN: &str = " [redrawn]";

pub struct MatchPrinter<'a> {
    report: &'a Report,
    args: &'a GrepArgs,
    pattern: &'a SearchPattern,
    prefixes: LinePrefixes<'a>,
    paint: Paint,
    out: &'a mut dyn Write,
    log: LogId,
    lines: Lines,
    /// Which lines of the log were painted over. The search keeps this up to date.
    pub redraws: Redraws,
    last_printed: Option<Position>,
    /// The last line of the context after the latest match.
    last_owed: u64,
}

impl<'a> MatchPrinter<'a> {
    /// `None` if the report has no log.
    pub fn new(
        report: &'a Report,
        args: &'a GrepArgs,
        pattern: &'a SearchPattern,
        paint: Paint,
        out: &'a mut dyn Write,
    ) -> Option<Self> {
        Some(Self {
            report,
            args,
            pattern,
            prefixes: LinePrefixes::new(report, args, paint),
            paint,
            out,
            log: 0,
            lines: Lines::new(report.logs.first()?.buffer.clone()),
            redraws: Redraws::default(),
            last_printed: None,
            last_owed: 0,
        })
    }

    pub fn start_log(&mut self, log: LogId) {
        self.log = log;
        self.lines = Lines::new(self.report.logs[log].buffer.clone());
        self.redraws = Redraws::default();
        self.last_owed = 0;
    }

    pub fn print_match(&mut self, cell: Option<Cell>, line: u64, text: &str) -> io::Result<()> {
        if self.args.json {
            return self.print_json(cell, line, text);
        }
        if self.args.only_matching {
            return self.print_matching_parts(cell, line, text);
        }
        if let Some(context) = Context::of(self.args) {
            self.print_owed_context(line)?;
            self.print_context_before(line, context.before)?;
            self.last_owed = line.saturating_add(context.after);
        }
        self.print_prefix(line, ":")?;
        // A longer text may be only the start of its line.
        if text.len() < LINE_CAP / 2 {
            self.print_highlighted(text)?;
        } else {
            self.print_from_log(line)?;
        }
        self.end_line(line)
    }

    /// Prints the remaining context after the latest match, stopping before the line `end`.
    pub fn print_owed_context(&mut self, end: u64) -> io::Result<()> {
        let end = end.min(self.last_owed.saturating_add(1));
        for line in self.first_unprinted()..end {
            self.print_context_line(line)?;
        }
        Ok(())
    }

    fn print_json(&mut self, cell: Option<Cell>, line: u64, text: &str) -> io::Result<()> {
        let job = cell.and_then(|cell| self.report.runs.job(cell));
        let value = JsonMatch {
            run: cell.map(|cell| cell.run),
            job_index: cell.map(|cell| cell.job),
            job: job.map(|job| job.name.as_str()),
            source: &self.report.logs[self.log].source,
            line,
            text,
            redrawn: self.redraws.overwritten.around(line).is_some(),
        };
        json::write_value(&value, self.out)
    }

    fn print_matching_parts(
        &mut self,
        cell: Option<Cell>,
        line: u64,
        text: &str,
    ) -> io::Result<()> {
        let prefix = self.prefixes.of_line(cell, line, ":");
        for part in self.pattern.regex.find_iter(text) {
            if !part.is_empty() {
                let painted = self.paint.with(TextStyle::Red, part.as_str());
                writeln!(self.out, "{prefix}{painted}")?;
            }
        }
        Ok(())
    }

    fn print_context_before(&mut self, line: u64, count: u64) -> io::Result<()> {
        let first = line.saturating_sub(count).max(self.first_unprinted());
        if let Some(last) = self.last_printed
            && (last.log != self.log || last.line + 1 != first)
        {
            writeln!(self.out, "{}", self.paint.with(TextStyle::Dim, "--"))?;
        }
        for line in first..line {
            self.print_context_line(line)?;
        }
        Ok(())
    }

    /// The line of this log after the last that was printed.
    fn first_unprinted(&self) -> u64 {
        match self.last_printed {
            Some(last) if last.log == self.log => last.line + 1,
            _ => 1,
        }
    }

    fn print_context_line(&mut self, line: u64) -> io::Result<()> {
        self.print_prefix(line, "-")?;
        self.print_from_log(line)?;
        self.end_line(line)
    }

    fn end_line(&mut self, line: u64) -> io::Result<()> {
        if self.redraws.overwritten.around(line).is_some() {
            write!(self.out, "{}", self.paint.with(TextStyle::Dim, REDRAWN))?;
        }
        writeln!(self.out)
    }

    fn print_prefix(&mut self, line: u64, separator: &str) -> io::Result<()> {
        let log = self.log;
        self.last_printed = Some(Position { log, line });
        let cell = self.report.runs.cell_at(log, line);
        write!(self.out, "{}", self.prefixes.of_line(cell, line, separator))
    }

    /// Prints a line of any length, a window at a time.
    fn print_from_log(&mut self, line: u64) -> io::Result<()> {
        let log = &self.report.logs[self.log];
        let range = self.lines.range(line);
        let mut text = String::new();
        let mut start = range.start;
        while start < range.end {
            let length = (range.end - start).min(LINE_CAP as u64);
            let mut window = log.buffer.read(start, length as usize);
            drop_split_character(&mut window);
            log.envelope.text(&window, &mut text);
            self.print_highlighted(&text)?;
            start += window.len().max(1) as u64;
        }
        Ok(())
    }

    fn print_highlighted(&mut self, text: &str) -> io::Result<()> {
        let mut done = 0;
        if self.paint.colour {
            for part in self.pattern.regex.find_iter(text) {
                let before = &text[done..part.start()];
                let painted = self.paint.with(TextStyle::Red, part.as_str());
                write!(self.out, "{before}{painted}")?;
                done = part.end();
            }
        }
        self.out.write_all(&text.as_bytes()[done..])
    }
}

#[derive(Serialize)]
struct JsonMatch<'a> {
    run: Option<usize>,
    job_index: Option<usize>,
    job: Option<&'a str>,
    source: &'a str,
    line: u64,
    text: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    redrawn: bool,
}

/// How many lines are printed on each side of a match.
struct Context {
    before: u64,
    after: u64,
}

impl Context {
    /// `None` unless an option asks for context. If one does, `--` separates groups even with 0 lines.
    fn of(args: &GrepArgs) -> Option<Self> {
        let before = args.before_context.or(args.context);
        let after = args.after_context.or(args.context);
        if before.is_none() && after.is_none() {
            return None;
        }
        Some(Self {
            before: before.unwrap_or(0),
            after: after.unwrap_or(0),
        })
    }
}

/// A character that the window's end cuts in two is left for the next window.
fn drop_split_character(window: &mut Vec<u8>) {
    if let Err(error) = str::from_utf8(window)
        && error.error_len().is_none()
        && error.valid_up_to() > 0
    {
        window.truncate(error.valid_up_to());
    }
}

/// Makes the `RUN:JOB:LINE:` prefix, without RUN or JOB where there is only one. A `cell` of `None` stands for the
/// lines outside any job.
pub struct LinePrefixes<'a> {
    report: &'a Report,
    paint: Paint,
    names_runs: bool,
    names_jobs: bool,
}

impl<'a> LinePrefixes<'a> {
    pub fn new(report: &'a Report, args: &GrepArgs, paint: Paint) -> Self {
        Self {
            report,
            paint,
            names_runs: !args.no_filename && report.runs.len() > 1,
            names_jobs: !args.no_filename && report.runs.rows().len() > 1,
        }
    }

    pub fn of_job(&self, cell: Option<Cell>, separator: &str) -> String {
        let mut prefix = String::new();
        if self.names_runs {
            let name = cell.map_or("-", |cell| &self.report.runs[cell.run].name);
            prefix += &self.paint.with(TextStyle::Cyan, name);
            prefix += separator;
        }
        if self.names_jobs {
            let job = cell.and_then(|cell| self.report.runs.job(cell));
            let name = job.map_or("-", |job| &job.name);
            prefix += &self.paint.with(TextStyle::Magenta, name);
            prefix += separator;
        }
        prefix
    }

    pub fn of_line(&self, cell: Option<Cell>, line: u64, separator: &str) -> String {
        let number = self.paint.with(TextStyle::Green, &line.to_string());
        self.of_job(cell, separator) + &number + separator
    }

    /// The name that `-l` prints: the run and the job, or the log if the prefix has neither.
    pub fn name_of(&self, cell: Option<Cell>) -> String {
        if let Some(name) = self.of_job(cell, ":").strip_suffix(':') {
            return name.to_owned();
        }
        let job = cell.and_then(|cell| self.report.runs.job(cell));
        let log = job.map_or(0, |job| job.log);
        self.paint
            .with(TextStyle::Magenta, &self.report.logs[log].source)
    }
}
