//! What stands before a line's text: `RUN:JOB:LINE:`, without RUN or JOB where there is only one.

use crate::cli::args::Grep;
use crate::engine::Report;
use crate::history::Cell;
use crate::render::paint::{Ink, Paint};

/// In its methods, a `cell` of `None` stands for the lines outside any job.
pub struct Leads<'a> {
    report: &'a Report,
    paint: Paint,
    names_runs: bool,
    names_jobs: bool,
}

impl<'a> Leads<'a> {
    pub fn new(report: &'a Report, args: &Grep, paint: Paint) -> Self {
        Self {
            report,
            paint,
            names_runs: !args.no_filename && report.runs.len() > 1,
            names_jobs: !args.no_filename && report.runs.rows().len() > 1,
        }
    }

    pub fn of_job(&self, cell: Option<Cell>, separator: &str) -> String {
        let mut lead = String::new();
        if self.names_runs {
            let name = cell.map_or("-", |cell| &self.report.runs[cell.run].name);
            lead += &self.paint.with(Ink::Cyan, name);
            lead += separator;
        }
        if self.names_jobs {
            let job = cell.and_then(|cell| self.report.runs.job(cell));
            let name = job.map_or("-", |job| &job.name);
            lead += &self.paint.with(Ink::Magenta, name);
            lead += separator;
        }
        lead
    }

    pub fn of_line(&self, cell: Option<Cell>, line: u64, separator: &str) -> String {
        let number = self.paint.with(Ink::Green, &line.to_string());
        self.of_job(cell, separator) + &number + separator
    }

    /// What `-l` lists: the run and the job, or the log where a line would have neither before it.
    pub fn name_of(&self, cell: Option<Cell>) -> String {
        if let Some(name) = self.of_job(cell, ":").strip_suffix(':') {
            return name.to_owned();
        }
        let job = cell.and_then(|cell| self.report.runs.job(cell));
        let log = job.map_or(0, |job| job.log);
        self.paint.with(Ink::Magenta, &self.report.logs[log].source)
    }
}
