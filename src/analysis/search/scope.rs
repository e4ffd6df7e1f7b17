//! Which lines a search covers.

use crate::analysis::{Cell, Report};
use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Job,
    Run,
    All,
}

/// Lines of one job, or of none.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub cell: Option<Cell>,
    pub span: Span,
}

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
        let mut regions = Vec::new();
        let mut log_order = vec![usize::MAX; report.logs.len()];
        let jobs = report.cells().filter(|(cell, _)| self.covers(here, *cell));
        for (position, (cell, job)) in jobs.enumerate() {
            log_order[job.log] = log_order[job.log].min(position);
            for &span in &job.spans {
                log_order[span.log] = log_order[span.log].min(position);
                let cell = Some(cell);
                regions.push(Region { cell, span });
            }
        }
        if self == Self::All {
            for span in (0..report.logs.len()).flat_map(|log| report.outside_jobs(log)) {
                regions.push(Region { cell: None, span });
            }
        }
        regions.sort_by_key(|region| (log_order[region.span.log], region.span));
        for region in &mut regions {
            region.span = report.logs[region.span.log].with_later_lines(region.span);
        }
        regions
    }

    fn covers(self, here: Cell, other: Cell) -> bool {
        match self {
            Self::Job => other == here,
            Self::Run => other.run == here.run,
            Self::All => true,
        }
    }
}
