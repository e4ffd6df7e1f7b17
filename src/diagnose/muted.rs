//! Counts the errors that a checkout's own rules hide, so that the checkout's author cannot hide a failure unnoticed.

use crate::line::Position;
use crate::model::Muted;
use crate::rules::scan::{JobHits, WHOLE_JOB};
use crate::rules::{JobText, Rule, RuleClass, RuleRole, Rules, WindowReach};

/// Counting stops at this number, since a pattern may match every line and each match is tried against all rules.
const MOST_COUNTED: u64 = 100;

pub fn muted_errors(text: JobText, rules: &Rules) -> Option<Muted> {
    if !rules.custom().any(may_hide) {
        return None;
    }

    let mut lines = text.lines(rules);
    let mut muted: Option<Muted> = None;
    JobHits::new(text, rules, Vec::new()).visit(WHOLE_JOB, may_hide, |hit| {
        let rule = rules.get(hit.rule);
        if muted.as_ref().is_some_and(|muted| muted.is_count_cut) {
            return;
        }
        let line = lines.get(hit.at.log, hit.line_part());
        let matches = rules.matches(line.text, WindowReach::EVERY_RULE);
        let mut matching_rules = matches.map(|matched| rules.get(matched.rule));
        let displaced = matching_rules.find(|other| !may_hide(other));
        // A built-in rule that was replaced is gone, so it cannot be tried on the line.
        let is_replacement = !rule.is_users && rule.role == RuleRole::Noise;
        if is_replacement || displaced.is_some_and(Rule::looks_like_error) {
            count(&mut muted, rule, hit.at);
        }
    });
    muted
}

fn may_hide(rule: &Rule) -> bool {
    rule.checkout_file.is_some()
        && rule.role.class() == RuleClass::Findings
        && rule.role != RuleRole::Error
}

fn count(muted: &mut Option<Muted>, rule: &Rule, at: Position) {
    let muted = muted.get_or_insert_with(|| Muted {
        file: rule.checkout_file.clone().unwrap_or_default(),
        count: 0,
        is_count_cut: false,
        log: at.log,
        first_line: at.line,
    });
    muted.count += 1;
    muted.is_count_cut = muted.count == MOST_COUNTED;
}
