//! Tracks the extents of earlier findings, so that a line inside one finding does not start another.

use super::candidate::{Candidate, ExtentEnd};
use super::reader::FindingReader;

use crate::line::{Position, Stream};
use crate::model::LogId;
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId, RuleRole, Rules, Specificity, Wraps};

/// Hits must be given in order.
#[derive(Clone, Default)]
pub struct Covering {
    /// The extents that later hits may lie in.
    open: Vec<OpenExtent>,
    /// The latest warning that was counted but not read. Its extent is read only when another hit may lie in it.
    unread_warning: Option<JobHit>,
}

#[derive(Clone)]
struct OpenExtent {
    log: LogId,
    end: ExtentEnd,
    stream: Stream,
}

impl Covering {
    /// Whether a hit lies inside an earlier finding.
    #[inline]
    pub fn covers(&mut self, reader: &mut FindingReader, hit: JobHit) -> bool {
        if self.unread_warning.is_some() && reader.rules.get(hit.rule).role != RuleRole::Warning {
            self.read_warning_before(reader, hit.at);
        }
        !self.open.is_empty() && self.is_in_open_extent(reader.rules, hit, hit.rule)
    }

    /// Opens the extent of the candidate that was read at `hit`. Returns false if the rule that took the line cannot
    /// stand inside an earlier finding there.
    pub fn open(&mut self, rules: &Rules, hit: JobHit, candidate: &Candidate) -> bool {
        let end = ExtentEnd {
            rule: candidate.rule,
            at: candidate.end,
        };
        self.try_open(rules, hit, end)
    }

    /// Skips a warning, but remembers it, so that its lines are not taken for errors.
    pub fn skip_warning(&mut self, hit: JobHit, rule: &Rule) {
        if rule.extent.goes_below() {
            self.unread_warning = Some(hit);
        }
    }

    fn read_warning_before(&mut self, reader: &mut FindingReader, at: Position) {
        let Some(warning) = self.unread_warning.take() else {
            return;
        };
        let limit = reader.rules.get(warning.rule).extent.limit as u64;
        let is_near = warning.at.log == at.log && at.line.saturating_sub(warning.at.line) <= limit;
        if is_near && let Some(end) = reader.extent_end(warning) {
            self.try_open(reader.rules, warning, end);
        }
    }

    fn try_open(&mut self, rules: &Rules, hit: JobHit, end: ExtentEnd) -> bool {
        if self.is_in_open_extent(rules, hit, end.rule) {
            return false;
        }
        // A wrapper's quotation and the output above a test's summary line stay open to other findings.
        let rule = rules.get(end.rule);
        let shows_output = rule.summary && rule.extent.test_output;
        if rule.wraps != Some(Wraps::Below) && !shows_output {
            self.open.push(OpenExtent {
                log: hit.at.log,
                end,
                stream: hit.stream,
            });
        }
        true
    }

    fn is_in_open_extent(&mut self, rules: &Rules, hit: JobHit, rule: RuleId) -> bool {
        self.open
            .retain(|extent| extent.log == hit.at.log && hit.line_part() <= extent.end.at);
        let mut in_stream = self
            .open
            .iter()
            .filter(|extent| extent.stream.joins(hit.stream));
        in_stream.any(|extent| !stands_inside(rules, rule, extent.end.rule))
    }
}

/// Whether a line that the rule `inner` matches is a finding of its own, though it lies in an extent of `outer`.
fn stands_inside(rules: &Rules, inner: RuleId, outer: RuleId) -> bool {
    if inner == outer && rules.get(inner).shared {
        return true;
    }
    let (inner, outer) = (rules.get(inner), rules.get(outer));
    inner.role == RuleRole::Error
        && inner.specificity == Specificity::Specific
        && (inner.precedence > outer.precedence || outer.role == RuleRole::Warning)
}
