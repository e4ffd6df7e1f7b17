//! The notes at the end of a report, with what could not be read first.

use std::io;

use super::printer::Printer;
use crate::cli::paint::Ink;

const MOST_PROBLEMS: usize = 12;

pub fn print(printer: &mut Printer) -> io::Result<()> {
    let mut problems: Vec<_> = printer.report.problems.iter().collect();
    problems.sort_by_key(|problem| !problem.unreadable);
    if !problems.is_empty() {
        printer.blank_row()?;
    }
    for problem in problems.iter().take(MOST_PROBLEMS) {
        let ink = if problem.unreadable {
            Ink::Yellow
        } else {
            Ink::Dim
        };
        let note = format!("note: {}: {}", problem.source, problem.message);
        printer.row(&[(ink, &note)])?;
    }
    if problems.len() > MOST_PROBLEMS {
        let more = problems.len() - MOST_PROBLEMS;
        printer.dim_row(&format!("note: {more} more are listed by --format json"))?;
    }
    Ok(())
}
