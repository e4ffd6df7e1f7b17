//! `whyred grep`

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::args::Grep;
use super::paint::{Ink, Paint};
use super::report::json;
use crate::analysis::search::{Case, Pattern, Query, Sieve};
use crate::analysis::{Cell, Report};
use crate::buffer::blocks::Block;
use crate::buffer::{LINE_CAP, Lines, Mark};
use crate::model::{LogId, Span};

/// Scanned between looks at whether to go on.
const SLICE: u64 = 64 << 20;

/// The pattern and the inputs. With `-e`, the first word is an input too.
pub fn parse(args: &Grep) -> Result<(Pattern, Vec<OsString>)> {
    let mut words = args.pattern.iter().chain(&args.inputs.inputs).cloned();
    let mut patterns = args.regexp.clone();
    if patterns.is_empty() {
        patterns.extend(words.next().map(|word| word.to_string_lossy().into_owned()));
    }
    let case = if args.ignore_case {
        Case::Ignored
    } else {
        Case::Sensitive
    };
    let query = Query {
        patterns,
        case,
        fixed: args.fixed_strings,
        whole_word: args.word_regexp,
        whole_line: args.line_regexp,
        invert: args.invert_match,
    };
    let pattern = Pattern::new(&query)
        .map_err(|why| anyhow!("bad pattern: {why}; -F searches for plain text"))?;
    Ok((pattern, words.collect()))
}

#[derive(Serialize)]
struct Hit<'a> {
    run: Option<usize>,
    job_index: Option<usize>,
    job: Option<&'a str>,
    source: &'a str,
    line: u64,
    text: &'a str,
}

struct Printer<'a> {
    report: &'a Report,
    args: &'a Grep,
    pattern: &'a Pattern,
    paint: Paint,
    out: &'a mut dyn Write,
    counts: HashMap<Option<Cell>, u64>,
    log: LogId,
    lines: Lines,
    /// The spans of this log's jobs, in order.
    spans: Vec<(Span, Cell)>,
    printed: Option<(LogId, u64)>,
    /// The last line of context that the latest match is owed.
    owed: u64,
}

pub fn run(
    report: &Report,
    args: &Grep,
    pattern: &Pattern,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    let mut order: Vec<LogId> = report
        .cells()
        .flat_map(|(_, job)| job.spans.iter().map(|span| span.log).chain([job.log]))
        .collect();
    let mut seen = std::collections::HashSet::new();
    order.retain(|&log| seen.insert(log));
    let Some(first) = report.logs.first() else {
        return Ok(1);
    };
    let lines = Lines::new(first.buffer.clone());
    let mut printer = Printer {
        report,
        args,
        pattern,
        paint,
        out,
        counts: HashMap::new(),
        log: 0,
        lines,
        spans: Vec::new(),
        printed: None,
        owed: 0,
    };
    for log in order {
        printer.search(log)?;
    }
    printer.totals()?;
    Ok(u8::from(printer.counts.is_empty()))
}

impl Printer<'_> {
    fn prints_lines(&self) -> bool {
        !(self.args.count || self.args.files_with_matches || self.args.quiet)
    }

    fn search(&mut self, id: LogId) -> io::Result<()> {
        let (report, pattern, wants_text) = (self.report, self.pattern, self.prints_lines());
        let log = &report.logs[id];
        let spans = report.cells().flat_map(|(cell, job)| {
            job.spans
                .iter()
                .filter(|span| span.log == id)
                .map(move |&span| (span, cell))
        });
        (self.log, self.lines, self.spans, self.owed) =
            (id, Lines::new(log.buffer.clone()), spans.collect(), 0);
        self.spans.sort();

        let sift = |(): &mut (), block: &Block| {
            let (mut hits, mut texts) = (Vec::new(), String::new());
            pattern.sift(log, block, &mut |index, text| {
                texts.push_str(if wants_text { text } else { "" });
                hits.push((index, texts.len()));
            });
            (hits, texts)
        };
        let (mut next, mut done, mut result) = (Mark::START, false, Ok(()));
        while !done && result.is_ok() && (!self.args.quiet || self.counts.is_empty()) {
            (next, done) = log.buffer.advance(
                next,
                SLICE,
                || (),
                sift,
                |start, (hits, texts)| {
                    let mut from = 0;
                    for (index, end) in hits {
                        if result.is_ok() {
                            result = self.hit(start.line + u64::from(index), &texts[from..end]);
                        }
                        from = end;
                    }
                },
            );
        }
        result?;
        self.context(next.line)
    }

    fn cell_at(&self, line: u64) -> Option<Cell> {
        let after = self.spans.partition_point(|(span, _)| span.first <= line);
        self.spans[..after]
            .last()
            .filter(|(span, _)| line <= span.last)
            .map(|(_, cell)| *cell)
    }

    fn hit(&mut self, line: u64, text: &str) -> io::Result<()> {
        let cell = self.cell_at(line);
        if self
            .args
            .max_count
            .is_some_and(|most| self.counts.get(&cell).copied().unwrap_or(0) >= most)
        {
            return Ok(());
        }
        *self.counts.entry(cell).or_default() += 1;
        if !self.prints_lines() {
            return Ok(());
        }
        if self.args.json {
            let job = cell
                .and_then(|cell| self.report.job(cell))
                .map(|job| job.name.as_str());
            let (run, job_index) = cell.map(|cell| (cell.run, cell.job)).unzip();
            return json::write_value(
                &Hit {
                    run,
                    job_index,
                    job,
                    source: &self.report.logs[self.log].source,
                    line,
                    text,
                },
                self.out,
            );
        }
        if self.args.only_matching {
            let lead = self.lead(cell, Some(line), ":");
            return self
                .pattern
                .regex
                .find_iter(text)
                .filter(|found| !found.is_empty())
                .try_for_each(|found| {
                    writeln!(
                        self.out,
                        "{lead}{}",
                        self.paint.with(Ink::Red, found.as_str())
                    )
                });
        }

        let (before, after) = (
            self.args.before_context.or(self.args.context).unwrap_or(0),
            self.args.after_context.or(self.args.context).unwrap_or(0),
        );
        if before > 0 || after > 0 {
            self.context(line)?;
            let first = line.saturating_sub(before).max(self.last_printed() + 1);
            if self
                .printed
                .is_some_and(|printed| printed != (self.log, first - 1))
            {
                writeln!(self.out, "{}", self.paint.with(Ink::Dim, "--"))?;
            }
            (first..line).try_for_each(|line| self.line(line, None))?;
            self.owed = line.saturating_add(after);
        }
        self.line(line, Some(text))
    }

    fn last_printed(&self) -> u64 {
        self.printed
            .filter(|(log, _)| *log == self.log)
            .map_or(0, |(_, line)| line)
    }

    /// Prints the context that is owed, up to but not including `end`.
    fn context(&mut self, end: u64) -> io::Result<()> {
        (self.last_printed() + 1..end.min(self.owed.saturating_add(1)))
            .try_for_each(|line| self.line(line, None))
    }

    fn line(&mut self, line: u64, matched: Option<&str>) -> io::Result<()> {
        self.printed = Some((self.log, line));
        write!(
            self.out,
            "{}",
            self.lead(
                self.cell_at(line),
                Some(line),
                if matched.is_some() { ":" } else { "-" }
            )
        )?;
        if let Some(text) = matched.filter(|text| text.len() < LINE_CAP / 2) {
            self.highlighted(text)?;
            return writeln!(self.out);
        }
        let (log, range, mut text) = (
            &self.report.logs[self.log],
            self.lines.range(line),
            String::new(),
        );
        let mut start = range.start;
        while start < range.end {
            let mut window = log
                .buffer
                .read(start, (range.end - start).min(LINE_CAP as u64) as usize);
            if let Some(split) = str::from_utf8(&window)
                .err()
                .filter(|error| error.error_len().is_none() && error.valid_up_to() > 0)
            {
                window.truncate(split.valid_up_to());
            }
            log.envelope.text(&window, &mut text);
            self.highlighted(&text)?;
            start += window.len().max(1) as u64;
        }
        writeln!(self.out)
    }

    fn highlighted(&mut self, text: &str) -> io::Result<()> {
        let mut done = 0;
        if self.paint.colour {
            for found in self.pattern.regex.find_iter(text) {
                write!(
                    self.out,
                    "{}{}",
                    &text[done..found.start()],
                    self.paint.with(Ink::Red, found.as_str())
                )?;
                done = found.end();
            }
        }
        self.out.write_all(&text.as_bytes()[done..])
    }

    /// `RUN:JOB:LINE:`, leaving out RUN and JOB where there is only one.
    fn lead(&self, cell: Option<Cell>, line: Option<u64>, separator: &str) -> String {
        let (runs, named) = (&self.report.runs, !self.args.no_filename);
        let many_jobs = runs.iter().any(|run| {
            run.jobs.len() > 1
                || run.jobs.first().map(|job| &job.name)
                    != runs[0].jobs.first().map(|job| &job.name)
        });
        let run = (named && runs.len() > 1).then(|| {
            self.paint
                .with(Ink::Cyan, cell.map_or("-", |cell| &runs[cell.run].name))
        });
        let job = (named && many_jobs).then(|| {
            self.paint.with(
                Ink::Magenta,
                cell.and_then(|cell| self.report.job(cell))
                    .map_or("-", |job| &job.name),
            )
        });
        let line = line.map(|line| self.paint.with(Ink::Green, &line.to_string()));
        [run, job, line]
            .into_iter()
            .flatten()
            .map(|part| part + separator)
            .collect()
    }

    fn totals(&mut self) -> io::Result<()> {
        if self.prints_lines() || self.args.quiet {
            return Ok(());
        }
        let outside = self.counts.contains_key(&None).then_some(None);
        for cell in self
            .report
            .cells()
            .map(|(cell, _)| Some(cell))
            .chain(outside)
        {
            let (count, lead) = (
                self.counts.get(&cell).copied().unwrap_or(0),
                self.lead(cell, None, ":"),
            );
            if self.args.count {
                writeln!(self.out, "{lead}{count}")?;
            } else if count > 0 {
                let source = || self.paint.with(Ink::Magenta, &self.report.logs[0].source);
                writeln!(
                    self.out,
                    "{}",
                    lead.strip_suffix(':').map_or_else(source, str::to_owned)
                )?;
            }
        }
        Ok(())
    }
}
