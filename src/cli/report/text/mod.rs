//! The report for people.

mod failure;
mod failures;
mod job;
mod latest;
mod printer;
mod problems;
mod ranking;
mod runs;

use std::io::{self, Write};

use crate::analysis::{Report, words};
use crate::cli::paint::Paint;
use crate::model::Failure;
use printer::Printer;

pub use latest::write_latest;
pub use printer::write_row;

pub fn write(report: &Report, explain: bool, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let printer = &mut Printer::new(report, paint, out);
    match &report.runs[..] {
        [run] if run.jobs.len() == 1 && words::verdict_remark(run).is_none() => {
            job::print(printer, &run.jobs[0])?
        }
        [run] => runs::print_one(printer, run)?,
        _ => runs::print_several(printer)?,
    }
    let all: Vec<&Failure> = report.failures.iter().collect();
    failures::print(printer, &all)?;
    if explain {
        ranking::print(printer)?;
    }
    problems::print(printer)
}

/// Only the notes that end a report.
pub fn write_notes(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    problems::print(&mut Printer::new(report, paint, out))
}
