//! Goes through the logs in the order of their jobs, and counts the matches in each job.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use super::printer::Printer;
use crate::analysis::search::{Pattern, Sieve};
use crate::analysis::{Cell, Report};
use crate::buffer::Mark;
use crate::buffer::blocks::Block;
use crate::cli::args::Grep;
use crate::cli::paint::Paint;
use crate::model::LogId;

/// How many bytes are scanned between looks at whether to go on.
const SLICE: u64 = 64 << 20;

/// Only of the jobs that have a match. `None` stands for the lines outside any job.
pub type Counts = HashMap<Option<Cell>, u64>;

/// The matching lines of one block.
#[derive(Default)]
struct Matches {
    lines: Vec<MatchedLine>,
    /// Their texts, one after another, so that a line costs no allocation.
    texts: String,
}

struct MatchedLine {
    /// How many lines of the block come before it.
    index: u32,
    /// Where in `texts` its text ends.
    text_end: usize,
}

struct Searcher<'a> {
    report: &'a Report,
    args: &'a Grep,
    pattern: &'a Pattern,
    printer: Printer<'a>,
    counts: Counts,
}

/// Prints the matching lines too, unless an option says not to.
pub fn search(
    report: &Report,
    args: &Grep,
    pattern: &Pattern,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<Counts> {
    let counts = Counts::new();
    let Some(printer) = Printer::new(report, args, pattern, paint, out) else {
        return Ok(counts);
    };
    let searcher = Searcher {
        report,
        args,
        pattern,
        printer,
        counts,
    };
    searcher.search_all()
}

impl Searcher<'_> {
    fn search_all(mut self) -> io::Result<Counts> {
        let mut searched = HashSet::new();
        for (_, job) in self.report.cells() {
            for log in job.spans.iter().map(|span| span.log).chain([job.log]) {
                if searched.insert(log) {
                    self.search_log(log)?;
                }
            }
        }
        Ok(self.counts)
    }

    fn prints_lines(&self) -> bool {
        !(self.args.count || self.args.files_with_matches || self.args.quiet)
    }

    /// With `-q`, one match settles the exit status.
    fn has_seen_enough(&self) -> bool {
        self.args.quiet && !self.counts.is_empty()
    }

    fn search_log(&mut self, id: LogId) -> io::Result<()> {
        let log = &self.report.logs[id];
        let pattern = self.pattern;
        let wants_text = self.prints_lines();
        let sift = |(): &mut (), block: &Block| {
            let mut matches = Matches::default();
            pattern.sift(log, block, &mut |index, text| {
                if wants_text {
                    matches.texts.push_str(text);
                }
                let text_end = matches.texts.len();
                matches.lines.push(MatchedLine { index, text_end });
            });
            matches
        };

        self.printer.start_log(id);
        let mut next = Mark::START;
        let mut is_done = false;
        while !is_done && !self.has_seen_enough() {
            let mut written = Ok(());
            let take = |start: Mark, matches: Matches| {
                if written.is_ok() {
                    written = self.take_block(id, start.line, &matches);
                }
            };
            let reached = log.buffer.advance(next, SLICE, || (), sift, take);
            written?;
            next = reached.next;
            is_done = reached.is_caught_up;
        }
        self.printer.print_owed_context(next.line)
    }

    fn take_block(&mut self, log: LogId, first_line: u64, matches: &Matches) -> io::Result<()> {
        let mut text_start = 0;
        for matched in &matches.lines {
            let text = &matches.texts[text_start..matched.text_end];
            self.take_line(log, first_line + u64::from(matched.index), text)?;
            text_start = matched.text_end;
        }
        Ok(())
    }

    fn take_line(&mut self, log: LogId, line: u64, text: &str) -> io::Result<()> {
        let cell = self.report.cell_at(log, line);
        if let Some(most) = self.args.max_count
            && self.counts.get(&cell).copied().unwrap_or(0) >= most
        {
            return Ok(());
        }
        *self.counts.entry(cell).or_default() += 1;
        if self.prints_lines() {
            self.printer.print_match(cell, line, text)?;
        }
        Ok(())
    }
}
