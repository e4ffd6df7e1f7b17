//! What `--explain` adds first: the evidence for each verdict and each claim.

use std::io;

use super::printer::{MESSAGE_WIDTH, Printer, WIDTH};
use crate::analysis::{claims, whose};
use crate::cli::paint::Ink;
use crate::model::Failure;
use crate::text::width::{clip, pad};

const CLAIM_WIDTH: usize = 19;

pub fn print(printer: &mut Printer) -> io::Result<()> {
    let report = printer.report;
    printer.blank_row()?;
    printer.row(&[(Ink::Bold, "Evidence for the verdicts")])?;
    for (_, job) in report.current_jobs() {
        let shows = format!("{}: {}", job.name, claims::verdict_evidence(job));
        print_row(printer, job.status.word(), &shows)?;
    }
    for failure in &report.failures {
        print_claims(printer, failure)?;
    }
    Ok(())
}

fn print_claims(printer: &mut Printer, failure: &Failure) -> io::Result<()> {
    let report = printer.report;
    if failure.claims.evidence.is_empty() {
        return Ok(());
    }
    printer.blank_row()?;
    printer.row(&[
        (Ink::Bold, "Evidence for "),
        (Ink::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
    ])?;
    for of_claim in failure.claims.evidence.chunk_by(|a, b| a.claim == b.claim) {
        let mut claim = whose::claim(report, failure, of_claim[0].claim);
        for evidence in of_claim {
            print_row(printer, &claim, &whose::evidence_line(report, evidence))?;
            claim.clear();
        }
    }
    Ok(())
}

fn print_row(printer: &mut Printer, claim: &str, shows: &str) -> io::Result<()> {
    let lead = format!("  {} ", pad(claim, CLAIM_WIDTH));
    printer.row(&[(Ink::Plain, &lead), (Ink::Dim, &clip(shows, WIDTH))])
}
