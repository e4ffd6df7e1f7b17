//! Goes through the logs in the order of their jobs, and counts the matches in each job.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, Write};

use super::printer::MatchPrinter;
use crate::buffer::blocks::Block;
use crate::buffer::{LineStart, Lines};
use crate::cli::args::GrepArgs;
use crate::engine::{Report, redraws};
use crate::history::Cell;
use crate::model::LogId;
use crate::render::paint::Paint;
use crate::search::{LineFilter, SearchPattern};

/// How many bytes are scanned between checks of whether to stop.
const SLICE: u64 = 64 << 20;
/// The most blocks whose matches are held back in case they are painted over. A display may keep a row for ever.
const MOST_WAITING: usize = 512;

/// The number of matches in each job that has any. `None` stands for the lines outside any job.
pub type MatchCounts = HashMap<Option<Cell>, u64>;

/// Counts the matches, and prints them unless an option says not to.
pub fn search(
    report: &Report,
    args: &GrepArgs,
    pattern: &SearchPattern,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<MatchCounts> {
    let counts = MatchCounts::new();
    let Some(printer) = MatchPrinter::new(report, args, pattern, paint, out) else {
        return Ok(counts);
    };
    let searcher = Searcher {
        report,
        args,
        pattern,
        printer,
        counts,
        waiting: VecDeque::new(),
    };
    searcher.search_all()
}

struct Searcher<'a> {
    report: &'a Report,
    args: &'a GrepArgs,
    pattern: &'a SearchPattern,
    printer: MatchPrinter<'a>,
    counts: MatchCounts,
    waiting: VecDeque<WaitingBlock>,
}

impl Searcher<'_> {
    fn search_all(mut self) -> io::Result<MatchCounts> {
        let mut searched = HashSet::new();
        for (_, job) in self.report.runs.cells() {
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
        let find = |(): &mut (), block: &Block| {
            let mut matches = BlockMatches::default();
            pattern.filter_block(log, block, &mut |index, text| {
                if wants_text {
                    matches.texts.push_str(text);
                }
                let text_end = matches.texts.len();
                matches.lines.push(LineInBlock { index, text_end });
            });
            if wants_text {
                matches.moving_lines = redraws::moving_lines(block);
            }
            matches
        };

        self.printer.start_log(id);

        let mut lines = Lines::new(log.buffer.clone());
        let mut next = LineStart::START;
        let mut is_done = false;
        while !is_done && !self.has_seen_enough() {
            let mut written = Ok(());
            let take = |start: LineStart, matches: BlockMatches| {
                let first_line = start.line;
                let redraws = &mut self.printer.redraws;
                redraws.catch_up(first_line, &mut lines, &log.envelope);
                let unsettled = redraws.first_unsettled(first_line);
                if written.is_ok() {
                    written = self.take_before(id, unsettled);
                }
                let redraws = &mut self.printer.redraws;
                redraws.read_block(first_line, &matches.moving_lines, &mut lines, &log.envelope);
                if !matches.lines.is_empty() {
                    self.waiting.push_back(WaitingBlock {
                        first_line,
                        matches,
                    });
                }
            };
            let reached = log.buffer.advance(next, SLICE, || (), find, take);
            written?;
            next = reached.next;
            is_done = reached.is_caught_up;
        }
        let redraws = &mut self.printer.redraws;
        redraws.catch_up(next.line, &mut lines, &log.envelope);
        self.take_before(id, u64::MAX)?;
        self.printer.print_owed_context(next.line)
    }

    /// Takes the waiting blocks whose matches are all before `line`.
    fn take_before(&mut self, log: LogId, line: u64) -> io::Result<()> {
        while let Some(block) = self.waiting.pop_front() {
            if self.waiting.len() < MOST_WAITING && !block.is_all_before(line) {
                self.waiting.push_front(block);
                break;
            }
            self.take_block(log, &block)?;
        }
        Ok(())
    }

    fn take_block(&mut self, log: LogId, block: &WaitingBlock) -> io::Result<()> {
        let mut text_start = 0;
        for matched in &block.matches.lines {
            let text = &block.matches.texts[text_start..matched.text_end];
            let line = block.first_line + u64::from(matched.index);
            self.take_line(log, line, text)?;
            text_start = matched.text_end;
        }
        Ok(())
    }

    fn take_line(&mut self, log: LogId, line: u64, text: &str) -> io::Result<()> {
        let cell = self.report.runs.cell_at(log, line);
        // The lines of the jobs that were not chosen are in none that the report has.
        if cell.is_none() && self.args.only.choices().narrows() {
            return Ok(());
        }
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

/// The matching lines of one block.
#[derive(Default)]
struct BlockMatches {
    lines: Vec<LineInBlock>,
    /// The lines' texts, concatenated so that a line costs no allocation.
    texts: String,
    /// The block's lines that move the cursor up.
    moving_lines: Vec<u32>,
}

struct LineInBlock {
    /// How many lines of the block come before it.
    index: u32,
    /// The offset in `texts` at which the line's text ends.
    text_end: usize,
}

/// Matches that are not printed yet, since later output may paint over them.
struct WaitingBlock {
    first_line: u64,
    matches: BlockMatches,
}

impl WaitingBlock {
    fn is_all_before(&self, line: u64) -> bool {
        let last = self.matches.lines.last();
        last.is_none_or(|last| self.first_line + u64::from(last.index) < line)
    }
}
