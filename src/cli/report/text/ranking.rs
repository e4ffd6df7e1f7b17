//! What `--explain` adds last: the rule and the score of each finding of a failed job.

use std::io;

use super::printer::Printer;
use crate::cli::paint::Ink;
use crate::model::{Finding, Role, Status};
use crate::text::width::clip;

const MOST_FINDINGS: usize = 20;
const MESSAGE_WIDTH: usize = 90;

pub fn print(printer: &mut Printer) -> io::Result<()> {
    let report = printer.report;
    for (_, job) in report.cells() {
        if job.status != Status::Failed {
            continue;
        }
        let provider = report.logs[job.log].provider;
        printer.blank_row()?;
        printer.row(&[
            (Ink::Bold, &format!("Ranking of {}", job.name)),
            (Ink::Dim, &format!(" (read as a {provider} log)")),
        ])?;
        let findings = job.findings.iter();
        let ranked = findings.filter(|finding| finding.role != Role::Warning);
        for finding in ranked.take(MOST_FINDINGS) {
            print_score(printer, finding)?;
        }
    }
    Ok(())
}

fn print_score(printer: &mut Printer, finding: &Finding) -> io::Result<()> {
    let role = finding.role.word();
    let lead = format!("  {role:11} line {:<6} {}  ", finding.line, finding.rule);
    let message = clip(&finding.message, MESSAGE_WIDTH);
    printer.row(&[(Ink::Plain, &lead), (Ink::Dim, &message)])?;
    for reason in &finding.score.reasons {
        printer.dim_row(&format!("      {}  {}", reason.effect(), reason.text))?;
    }
    Ok(())
}
