//! Finds the warnings that failed a tool which treats them as errors, such as `javac -Werror`.

use crate::diagnose::extract::{Candidate, Extractor};
use crate::model::{Kind, Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{JobText, RuleId, RuleRole, Rules};

/// Warnings past this many stay warnings.
const MOST_WARNINGS: usize = 200;

/// The warnings between the last pass or stop and the `failure` line, as errors that are scored by `strict_rule`.
pub fn as_errors(
    text: JobText,
    rules: &Rules,
    step: Span,
    failure: JobHit,
    strict_rule: RuleId,
) -> Vec<Candidate> {
    let above = Span {
        last: failure.at.line - 1,
        ..step
    };
    let kind = rules.get(strict_rule).kind;
    let mut of_its_kind = Vec::new();
    let mut others = Vec::new();
    text.visit_scanned(
        rules,
        above,
        |_| true,
        |hit| {
            let rule = rules.get(hit.rule);
            if !failure.stream.joins(hit.stream) {
                return;
            }
            if rule.role == RuleRole::Passed || rule.stops {
                of_its_kind.clear();
                others.clear();
            } else if rule.role == RuleRole::Warning {
                let list = if rule.kind == kind {
                    &mut of_its_kind
                } else {
                    &mut others
                };
                if list.len() < MOST_WARNINGS {
                    list.push(hit);
                }
            }
        },
    );

    let hits = if of_its_kind.is_empty() {
        others
    } else {
        of_its_kind
    };
    let mut extractor = Extractor::new(text, rules);
    let mut errors = Vec::new();
    for hit in hits {
        if let Some(mut candidate) = extractor.read(hit) {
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
    errors
}

/// The extension of the file that a compiler's warning names.
fn extension(warning: &Candidate) -> Option<String> {
    if warning.finding.kind != Kind::Compile {
        return None;
    }
    let (_, extension) = warning.finding.location.as_ref()?.file.rsplit_once('.')?;
    Some(extension.to_owned())
}
