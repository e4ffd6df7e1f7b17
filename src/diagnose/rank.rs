//! Which finding is the cause: a pure function of the evidence. Each reason gives points, and the most win.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::extent::Found;
use super::rule::Meaning;
use super::rules::Rules;
use crate::model::{Finding, Job, Role, Status};

const MOST_ERRORS: usize = 200;
const MOST_CONSEQUENCES: usize = 50;

/// Fills in a job's findings. `harmless` holds the signatures of the errors in a passing run of the same job.
pub fn rank(rules: &Rules, evidence: &Evidence, harmless: &FxHashSet<u64>, job: &mut Job) {
    let failed = job.status == Status::Failed && !job.delegates;
    let mut findings: Vec<Finding> = Vec::new();
    for found in evidence.found.iter().filter(|found| failed || !found.finding.guess) {
        let mut finding = found.finding.clone();
        if failed && finding.role == Role::Error {
            finding.reasons = reasons(rules, evidence, harmless, found);
        }
        findings.push(finding);
    }
    findings.sort_by_key(|finding| (finding.role, Reverse(finding.points()), finding.extent.log, finding.line));

    job.cause_missing = false;
    if failed {
        let best = findings.first().filter(|best| best.role == Role::Error && best.points() > 0);
        if best.is_none_or(|best| best.guess) && is_cut(rules, evidence, job, best) {
            job.cause_missing = true;
        } else if best.is_some() {
            findings[0].role = Role::Cause;
        } else if let Some(last_words) = &evidence.last_words {
            let reasons = vec![(0, "no rule matched, and this is the last output before the failure")];
            findings.retain(|finding| finding.line != last_words.line || finding.extent.log != last_words.extent.log);
            findings.insert(0, Finding { role: Role::Cause, reasons, ..last_words.clone() });
        }
        // A guess that lost is not worth a reader's time.
        findings.retain(|finding| {
            !finding.guess || finding.role == Role::Cause || finding.points() > 0 && !job.cause_missing
        });
    }

    let (before, mut counts) = (findings.len(), [0; 4]);
    findings.retain(|finding| {
        counts[finding.role as usize] += 1;
        counts[finding.role as usize] <= if finding.role == Role::Consequence { MOST_CONSEQUENCES } else { MOST_ERRORS }
    });
    job.omitted = evidence.omitted + (before - findings.len()) as u64;
    job.findings = findings;
}

fn reasons(rules: &Rules, evidence: &Evidence, harmless: &FxHashSet<u64>, found: &Found) -> Vec<(i32, &'static str)> {
    let (rule, finding) = (rules.get(found.rule), &found.finding);
    let places = std::iter::once((finding.line, finding.extent)).chain(finding.repeats.iter().copied());
    let focused = places.filter_map(|(line, extent)| Some((evidence.focus_of(extent.log, line)?, extent))).next();

    let mut reasons = vec![(i32::from(rule.weight), "the rule's weight")];
    match focused {
        None => reasons.push((-100, "outside the failing step")),
        Some((step, extent)) => {
            if step > 0 {
                reasons.push((-20, "an earlier step failed too"));
            }
            let later = evidence
                .signs
                .iter()
                .filter(|sign| evidence.focus[step].holds(sign.log, sign.line) && sign.line > extent.last);
            if later.map(|sign| rules.get(sign.rule)).any(|sign| sign.role == Meaning::Passed && sign.tool == rule.tool)
            {
                reasons.push((-60, "its tool ended well afterwards"));
            }
        }
    }
    if harmless.contains(&finding.signature) {
        reasons.push((-100, "it is also in a passing run"));
    }
    reasons
}

/// Whether a tool says that it printed a diagnostic that the log does not hold.
fn is_cut(rules: &Rules, evidence: &Evidence, job: &Job, best: Option<&Finding>) -> bool {
    let in_focus = |found: &&Found| evidence.focus_of(found.finding.extent.log, found.finding.line).is_some();
    let first = evidence.found.iter().filter(in_focus).find(|found| found.finding.role == Role::Consequence);
    job.truncated
        || first.is_some_and(|first| {
            let nothing_before = best.is_none_or(|best| best.line > first.finding.line);
            nothing_before
                && (rules.get(first.rule).diagnosed || first.finding.target.is_some() && evidence.last_words.is_none())
        })
}
