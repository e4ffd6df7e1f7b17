//! The sections that `--explain` adds: the evidence for each verdict and claim, and the score of each finding.

use std::io;

use super::{MESSAGE_WIDTH, Printer, WIDTH};
use crate::model::{Failure, Finding, Role, Status};
use crate::render::attribution;
use crate::render::paint::TextStyle;
use crate::text::width::{clip, pad};

const CLAIM_WIDTH: usize = 19;

const MOST_FINDINGS: usize = 20;
const RANKED_WIDTH: usize = 90;

pub fn print_evidence(printer: &mut Printer) -> io::Result<()> {
    let report = printer.report;
    printer.blank_row()?;
    printer.row(&[(TextStyle::Bold, "Evidence for the verdicts")])?;
    for (_, job) in report.runs.current_jobs() {
        let shows = format!("{}: {}", job.name, attribution::verdict_evidence(job));
        print_row(printer, job.status.word(), &shows)?;
    }
    for failure in &report.history.failures {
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
        (TextStyle::Bold, "Evidence for "),
        (TextStyle::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
    ])?;
    for of_claim in failure.claims.evidence.chunk_by(|a, b| a.claim == b.claim) {
        let mut claim = attribution::claim(report, failure, of_claim[0].claim);
        for evidence in of_claim {
            let shows = attribution::evidence_line(report, evidence);
            print_row(printer, &claim, &shows)?;
            claim.clear();
        }
    }
    Ok(())
}

fn print_row(printer: &mut Printer, claim: &str, shows: &str) -> io::Result<()> {
    let prefix = format!("  {} ", pad(claim, CLAIM_WIDTH));
    printer.row(&[
        (TextStyle::Plain, &prefix),
        (TextStyle::Dim, &clip(shows, WIDTH)),
    ])
}

pub fn print_ranking(printer: &mut Printer) -> io::Result<()> {
    let report = printer.report;
    for (_, job) in report.runs.cells() {
        if job.status != Status::Failed {
            continue;
        }
        let provider = report.logs[job.log].provider;
        printer.blank_row()?;
        printer.row(&[
            (TextStyle::Bold, &format!("Ranking of {}", job.name)),
            (TextStyle::Dim, &format!(" (read as a {provider} log)")),
        ])?;
        let findings = job.findings().iter();
        let ranked = findings.filter(|finding| finding.role != Role::Warning);
        for finding in ranked.take(MOST_FINDINGS) {
            print_score(printer, finding)?;
        }
    }
    Ok(())
}

fn print_score(printer: &mut Printer, finding: &Finding) -> io::Result<()> {
    let role = finding.role.word();
    let prefix = format!("  {role:11} line {:<6} {}  ", finding.line, finding.rule);
    let message = clip(&finding.message, RANKED_WIDTH);
    printer.row(&[(TextStyle::Plain, &prefix), (TextStyle::Dim, &message)])?;
    for reason in &finding.score.reasons {
        printer.dim_row(&format!("      {}  {}", reason.effect(), reason.text))?;
    }
    Ok(())
}
