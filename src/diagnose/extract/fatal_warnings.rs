//! Finds the warnings that failed a tool which treats them as errors, such as `javac -Werror`.

use std::sync::Arc;

use super::candidate::Candidate;
use super::covering::Covering;
use super::reader::FindingReader;
use crate::diagnose::runners::TestContext;
use crate::model::{Kind, Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId, RuleRole};

/// Warnings past this many stay warnings.
const MOST_WARNINGS: usize = 200;
/// The last pass or stop is sought in this many lines, then in eight times as many, and so on.
const FIRST_LOOK_BACK: u64 = 256;

/// The warnings between the last pass or stop and the `failure` line, as errors that are scored by `strict_rule`.
pub fn as_errors(
    reader: &mut FindingReader,
    step: Span,
    failure: JobHit,
    strict_rule: RuleId,
) -> Vec<Arc<Candidate>> {
    let rules = reader.rules;
    let kind = rules.get(strict_rule).kind;
    let mut covering = Covering::default();
    let mut errors = Vec::new();
    for hit in warnings_above(reader, step, failure, kind) {
        if let Some(mut candidate) = reader.read(hit, TestContext::default())
            && covering.open(rules, hit, &candidate)
        {
            candidate.finding.role = Role::Error;
            candidate.finding.kind = kind;
            candidate.rule = strict_rule;
            candidate.is_inner = true;
            errors.push(candidate);
        }
    }
    // Keep only the last warning's language, since another compiler may have warned earlier in the step.
    let language = errors.last().and_then(extension);
    errors.retain(|error| extension(error) == language);
    errors.into_iter().map(Arc::new).collect()
}

/// The warnings of `kind` since the last pass or stop, or if there are none, those of other kinds.
fn warnings_above(reader: &FindingReader, step: Span, failure: JobHit, kind: Kind) -> Vec<JobHit> {
    let above = Span {
        last: failure.at.line - 1,
        ..step
    };
    let after_boundary = last_boundary(reader, above, failure).map(|boundary| boundary.at.line + 1);
    let first = after_boundary.unwrap_or(above.first);
    let mut of_its_kind = Vec::new();
    let mut others = Vec::new();
    let is_warning = |rule: &Rule| rule.role == RuleRole::Warning;
    let rules = reader.rules;
    reader
        .text
        .visit_scanned(rules, Span { first, ..above }, is_warning, |hit| {
            let is_of_kind = rules.get(hit.rule).kind == kind;
            let list = if is_of_kind {
                &mut of_its_kind
            } else {
                &mut others
            };
            if failure.stream.joins(hit.stream) && list.len() < MOST_WARNINGS {
                list.push(hit);
            }
        });
    if of_its_kind.is_empty() {
        others
    } else {
        of_its_kind
    }
}

/// The last pass or stop in `lines` that is in the failure's stream.
fn last_boundary(reader: &FindingReader, lines: Span, failure: JobHit) -> Option<JobHit> {
    let is_boundary = |rule: &Rule| rule.role == RuleRole::Passed || rule.stops;
    let mut look_back = FIRST_LOOK_BACK;
    loop {
        let first = lines.last.saturating_sub(look_back).max(lines.first);
        let mut last = None;
        reader
            .text
            .visit_scanned(reader.rules, Span { first, ..lines }, is_boundary, |hit| {
                if failure.stream.joins(hit.stream) {
                    last = Some(hit);
                }
            });
        if last.is_some() || first == lines.first {
            return last;
        }
        look_back = look_back.saturating_mul(8);
    }
}

/// The extension of the file that a compiler's warning names.
fn extension(warning: &Candidate) -> Option<String> {
    if warning.finding.kind != Kind::Compile {
        return None;
    }
    let (_, extension) = warning.finding.location.as_ref()?.file.rsplit_once('.')?;
    Some(extension.to_owned())
}
