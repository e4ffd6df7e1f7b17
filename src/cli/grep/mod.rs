//! `whyred grep`

mod printer;
mod search;

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, anyhow};

use super::analyse;
use super::args::{GlobalArgs, GrepArgs};
use crate::engine::Report;
use crate::history::Cell;
use crate::render::paint::{Paint, TextStyle};
use crate::render::timeline::MatchHistory;
use crate::search::{Case, Query, SearchPattern};
use printer::LinePrefixes;
use search::{MatchCounts, search};

const SPARKLINE_WIDTH: usize = 30;

pub fn run(args: &GrepArgs, global: &GlobalArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let mut arguments = Vec::from_iter(args.pattern.clone());
    arguments.extend_from_slice(&args.inputs.inputs);
    let mut patterns = args.regexp.clone();
    // With `-e`, the first argument is an input too.
    if patterns.is_empty() && !arguments.is_empty() {
        patterns.push(arguments.remove(0).to_string_lossy().into_owned());
    }
    let pattern = compile(&patterns, args)?;
    let report = analyse::read_undiagnosed(&arguments, global, args.only.choices())?;

    let counts = search(&report, args, &pattern, paint, out)?;
    if (args.count || args.files_with_matches) && !args.quiet {
        write_totals(&report, args, &counts, paint, out)?;
    }

    // A script that reads the matches gets nothing else.
    if io::stdout().is_terminal()
        && !args.quiet
        && !args.json
        && args.max_count.is_none()
        && !args.files_with_matches
    {
        write_history(&report, &counts, paint, out)?;
    }

    let is_partly_unread = analyse::warn_of_unread(&report);
    if !counts.is_empty() {
        Ok(0)
    } else if is_partly_unread {
        // The part that could not be read may have a match.
        Ok(2)
    } else {
        Ok(1)
    }
}

/// Each line of a pattern is a pattern of its own.
fn compile(patterns: &[String], args: &GrepArgs) -> Result<SearchPattern> {
    let lines = patterns.iter().flat_map(|pattern| pattern.split('\n'));
    let case = if args.ignore_case {
        Case::Ignored
    } else {
        Case::Sensitive
    };
    let query = Query {
        patterns: lines.map(str::to_owned).collect(),
        case,
        fixed: args.fixed_strings,
        whole_word: args.word_regexp,
        whole_line: args.line_regexp,
        invert: args.invert_match,
    };
    SearchPattern::new(&query)
        .map_err(|why| anyhow!("bad pattern: {why}; -F searches for plain text"))
}

fn write_history(
    report: &Report,
    counts: &MatchCounts,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    let by_run = counts
        .iter()
        .filter_map(|(cell, &count)| Some(((*cell)?.run, count)));
    let Some(history) = MatchHistory::new(report, by_run, SPARKLINE_WIDTH) else {
        return Ok(());
    };
    let sparkline = paint.with(TextStyle::Yellow, &history.sparkline);
    writeln!(
        out,
        "\n{sparkline}  {}",
        paint.with(TextStyle::Bold, &history.summary)
    )
}

/// Prints the output of `-c` and `-l`.
fn write_totals(
    report: &Report,
    args: &GrepArgs,
    counts: &MatchCounts,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    let prefixes = LinePrefixes::new(report, args, paint);
    // A local run whose log was not recorded is left out, and not shown with a count of 0.
    let jobs = report.runs.cells();
    let logged = jobs.filter(|(_, job)| job.local.is_none() || !job.spans.is_empty());
    let mut cells: Vec<Option<Cell>> = logged.map(|(cell, _)| Some(cell)).collect();
    if counts.contains_key(&None) {
        cells.push(None);
    }
    for cell in cells {
        let count = counts.get(&cell).copied().unwrap_or(0);
        if !args.files_with_matches {
            writeln!(out, "{}{count}", prefixes.of_job(cell, ":"))?;
        } else if count > 0 {
            writeln!(out, "{}", prefixes.name_of(cell))?;
        }
    }
    Ok(())
}
