//! The report for people.

mod evidence;
mod failure;
mod failures;
mod job;
mod latest;
mod printer;
mod problems;
mod ranking;
mod runs;

use std::io::{self, Write};

use crate::analysis::{Cell, Report, words};
use crate::cli::args;
use crate::cli::paint::Paint;
use printer::Printer;

pub use latest::write_latest;
pub use printer::write_row;

pub fn write(
    report: &Report,
    args: &args::Report,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    let printer = &mut Printer::new(report, paint, out);
    match &report.runs[..] {
        [run] if run.jobs.len() == 1 && words::verdict_remark(run).is_none() => {
            job::print(printer, Cell::default())?
        }
        [run] => runs::print_one(printer, run)?,
        _ => runs::print_several(printer)?,
    }
    let (in_full, past) = report.failures_to_show(args.all);
    failures::print(printer, &Vec::from_iter(in_full), args.all)?;
    failures::print_past(printer, past)?;
    if args.explain {
        evidence::print(printer)?;
        ranking::print(printer)?;
    }
    problems::print(printer)
}

/// Only the notes that end a report.
pub fn write_notes(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    problems::print(&mut Printer::new(report, paint, out))
}
