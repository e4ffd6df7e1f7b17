//! Which lines a search covers, and what to search for to find a failure again.

use crate::analysis::{Cell, Report};
use crate::model::{Finding, Kind, LogId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Job,
    Run,
    All,
}

/// Lines of one job, or of none.
pub type Region = (Option<Cell>, Span);

impl Scope {
    pub fn word(self) -> &'static str {
        match self {
            Self::Job => "this job",
            Self::Run => "this run",
            Self::All => "all runs",
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::Job => Self::Run,
            Self::Run => Self::All,
            Self::All => Self::Job,
        }
    }

    /// The regions around `here`, by log in the order of the jobs, and in each log by line.
    pub fn regions(self, report: &Report, here: Cell) -> Vec<Region> {
        let covers = |cell: Cell| {
            self == Self::All || cell.run == here.run && (self == Self::Run || cell.job == here.job)
        };
        let (mut regions, mut order) = (Vec::new(), vec![usize::MAX; report.logs.len()]);
        for (at, (cell, job)) in report.cells().filter(|(cell, _)| covers(*cell)).enumerate() {
            for log in job.spans.iter().map(|span| span.log).chain([job.log]) {
                order[log] = order[log].min(at);
            }
            regions.extend(job.spans.iter().map(|&span| (Some(cell), span)));
        }
        if self == Self::All {
            regions.extend(
                (0..report.logs.len())
                    .flat_map(|log| report.outside_jobs(log))
                    .map(|span| (None, span)),
            );
        }
        regions.sort_by_key(|(_, span)| (order[span.log], *span));
        // A live log is ahead of its report.
        let is_last = |log: LogId, line: u64| line >= report.logs[log].lines;
        regions
            .iter_mut()
            .filter(|(_, span)| is_last(span.log, span.last))
            .for_each(|(_, span)| span.last = u64::MAX / 2);
        regions
    }
}

/// A pattern for the words of a finding's headline that do not vary.
pub fn pattern_for(finding: &Finding, headline: &str) -> String {
    let lead: String = finding.message.chars().take(12).collect();
    let text = headline
        .find(&lead)
        .map_or(crate::diagnose::content(headline), |at| &headline[at..]);
    let is_name = |character: char| character.is_alphanumeric() || character == '_';
    // Linkers word the same missing symbol differently.
    if finding.kind == Kind::Link && text.contains("undefined") {
        let name = crate::diagnose::symbols::bare_name(
            text.split(['`', '‘'])
                .nth(1)
                .unwrap_or(text)
                .trim_end_matches(['\'', '’']),
        );
        if let Some(part) = name
            .split(|character| !is_name(character))
            .max_by_key(|part| part.len())
            .filter(|part| part.len() > 2)
        {
            return format!("undefined.*{part}");
        }
    }
    let varies = |word: &&str| {
        word.contains(['/', '\\']) || word.contains(|character: char| character.is_ascii_digit())
    };
    let words: Vec<_> = text.split_whitespace().take(12).collect();
    let phrases: Vec<_> = words
        .split(varies)
        .filter(|words| !words.is_empty())
        .map(|words| regex::escape(&words.join(" ")).replace(' ', " +"))
        .collect();
    if phrases.is_empty() {
        regex::escape(text.trim())
    } else {
        phrases.join(".*")
    }
}
