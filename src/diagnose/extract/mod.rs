//! Turns a job's hits into candidates, each with its extent, message, location and signature.
//!
//! Hits are read in order, so that a line inside one finding does not start another.

mod candidate;
mod details;
mod extent;
mod fingerprint;
mod frames;
mod lines;
mod message;
mod places;
mod python;
mod signature;
pub mod statement;
pub mod symbols;
#[cfg(test)]
mod tests;
mod values;
pub mod volatile;

use crate::line::{JobLines, LinePart, Position, StepMap, Stream};
use crate::model::LogId;
use crate::rules::scan::JobHit;
use crate::rules::{JobText, Match, RuleId, RuleRole, Rules, Specificity, WindowReach, Wraps};
use candidate::ReadOutcome;
use lines::{ListItem, Neighbours, quotation_length, without_margin};

pub use candidate::{Candidate, MOST_ITEMS, unmatched_error};
pub use extent::TestContext;
pub use frames::best_frame;
pub use lines::LogLine;

pub struct Extractor<'a> {
    rules: &'a Rules,
    lines: JobLines<'a>,

    steps: StepMap,
    /// The extents of earlier findings that later hits may lie in.
    open: Vec<OpenExtent>,
    /// The latest warning that was counted but not read. Its extent is read only when another hit may lie in it.
    unread_warning: Option<JobHit>,
    /// The latest error that was read under a list's heading.
    latest_item: Option<ListItem>,
}

struct OpenExtent {
    log: LogId,
    end: LinePart,
    rule: RuleId,
    stream: Stream,
}

impl<'a> Extractor<'a> {
    pub fn new(text: JobText<'a>, rules: &'a Rules) -> Self {
        Self {
            rules,
            lines: text.lines(rules),

            steps: StepMap::new(text.job),
            open: Vec::new(),
            unread_warning: None,
            latest_item: None,
        }
    }

    /// Whether a hit lies inside an earlier finding.
    pub fn covers(&mut self, hit: JobHit) -> bool {
        if self.rules.get(hit.rule).role != RuleRole::Warning {
            self.read_warning_before(hit.at);
        }
        self.is_in_open_extent(hit, hit.rule)
    }

    /// Reads the finding that starts on a hit. If the hit's rule declines the line, later rules are tried.
    pub fn read(&mut self, hit: JobHit) -> Option<Candidate> {
        self.read_in(hit, TestContext::default())
    }

    /// Like `read`, for a line that may belong to a test.
    pub fn read_in(&mut self, hit: JobHit, test_context: TestContext) -> Option<Candidate> {
        let text = self.text_of(hit);
        let matched = self.try_rule(hit, &text)?;
        let mut outcome = self.read_match(hit, &text, matched, test_context);
        if matches!(outcome, ReadOutcome::Declined) {
            outcome = self.read_by_later_rules(hit, &text, test_context);
        }
        let ReadOutcome::Found(candidate) = outcome else {
            return None;
        };
        if self.is_in_open_extent(hit, candidate.rule) {
            return None;
        }
        // A wrapper's quotation and the output above a test's summary line stay open to other findings.
        let rule = self.rules.get(candidate.rule);
        let shows_output = rule.summary && rule.extent.test_output;
        if rule.wraps != Some(Wraps::Below) && !shows_output {
            self.open.push(OpenExtent {
                log: hit.at.log,
                end: candidate.end,
                rule: candidate.rule,
                stream: hit.stream,
            });
        }
        Some(*candidate)
    }

    /// Tries the matching rules after the hit's own, until one does not decline the line.
    fn read_by_later_rules(
        &mut self,
        hit: JobHit,
        text: &str,
        test_context: TestContext,
    ) -> ReadOutcome {
        for matched in self.rules.matches(text, hit.window_reach) {
            if matched.rule <= hit.rule || (hit.is_marked && !matched.is_bare()) {
                continue;
            }
            let outcome = self.read_match(hit, text, matched, test_context);
            if !matches!(outcome, ReadOutcome::Declined) {
                return outcome;
            }
        }
        ReadOutcome::Declined
    }

    /// Reads a candidate a second time, out of order.
    pub fn read_again(&mut self, hit: JobHit, test_context: TestContext) -> Option<Candidate> {
        self.open.clear();
        self.read_in(hit, test_context)
    }

    /// Whether the hit's rule may decline the line, and a later rule then make it an error.
    pub fn may_become_error(&mut self, hit: JobHit) -> bool {
        if !self.rules.get(hit.rule).may_decline() {
            return false;
        }
        let text = self.text_of(hit);
        let matches = self.rules.matches(&text, hit.window_reach);
        for later in matches.filter(|other| other.rule > hit.rule) {
            let rule = self.rules.get(later.rule);
            if rule.role == RuleRole::Error {
                return true;
            }
            if !rule.may_decline() {
                break;
            }
        }
        false
    }

    /// A group of the pattern that matched a hit.
    pub fn group(&mut self, hit: JobHit, name: &str) -> Option<String> {
        let text = self.text_of(hit);
        let matched = self.try_rule(hit, &text)?;
        let pattern = &self.rules.get(hit.rule).pattern;
        let groups = pattern.groups(&text[matched.start..])?;
        groups.get(name).map(str::to_owned)
    }

    /// The hits in a wrapper's quotation, which ends at `end`. The scan may have missed them for their indentation.
    pub fn quoted_hits(&mut self, wrapper: JobHit, end: LinePart) -> Vec<JobHit> {
        let prefixes = &self.rules.wording().prefixes;
        let within = self.steps.output_around(wrapper.at);
        let log = wrapper.at.log;
        let headline = self.text_of(wrapper);
        let wrapper_match = self.try_rule(wrapper, &headline);
        let is_marked = wrapper_match.is_some_and(|matched| !matched.is_bare());
        self.lines.keep_wrappings(false);
        let mut hits = Vec::new();
        let mut at = wrapper.line_part();
        while let Some(next) = self.lines.below(within, at)
            && next <= end
        {
            at = next;
            let line = self.lines.get(log, at);
            if !wrapper.stream.joins(line.stream) {
                continue;
            }
            let mut best: Option<JobHit> = None;
            let rest = line.after_prefixes();
            let blanks = rest.len() - rest.trim_ascii_start().len();
            for margin in [0, blanks, quotation_length(rest)] {
                let bare = without_margin(line, prefixes, margin).text;
                let mut matches = self.rules.matches(bare, WindowReach::EVERY_RULE);
                let Some(matched) = matches.find(|matched| !is_marked || matched.is_bare()) else {
                    continue;
                };
                if best.is_none_or(|best| matched.rule < best.rule) {
                    best = Some(JobHit {
                        at: Position { log, line: at.line },
                        part: at.part,
                        margin,
                        is_marked,
                        rule: matched.rule,
                        window_reach: WindowReach::EVERY_RULE,
                        is_wrapped: false,
                        ..wrapper
                    });
                }
            }
            hits.extend(best);
        }
        hits
    }

    /// Skips a warning, but remembers it, so that its lines are not taken for errors.
    pub fn skip_warning(&mut self, hit: JobHit) {
        if self.rules.get(hit.rule).extent.goes_below() {
            self.unread_warning = Some(hit);
        }
    }

    fn read_warning_before(&mut self, at: Position) {
        let Some(warning) = self.unread_warning.take() else {
            return;
        };
        let limit = self.rules.get(warning.rule).extent.limit as u64;
        if warning.at.log == at.log && at.line.saturating_sub(warning.at.line) <= limit {
            self.read(warning);
        }
    }

    fn lines_of(&mut self, hit: JobHit) -> &mut JobLines<'a> {
        self.lines.keep_wrappings(hit.is_wrapped);
        &mut self.lines
    }

    fn try_rule(&self, hit: JobHit, text: &str) -> Option<Match> {
        self.rules
            .try_one(hit.rule, self.rules.wording().prefixes.line(text))
    }

    fn text_of(&mut self, hit: JobHit) -> String {
        let prefixes = &self.rules.wording().prefixes;
        let text = self.lines_of(hit).get(hit.at.log, hit.line_part());
        without_margin(text, prefixes, hit.margin).text.to_owned()
    }

    fn read_match(
        &mut self,
        hit: JobHit,
        text: &str,
        matched: Match,
        test_context: TestContext,
    ) -> ReadOutcome {
        let rules = self.rules;
        let headline = LogLine {
            at: hit.line_part(),
            text: text[matched.start..].to_owned(),
        };
        let mut latest_item = self.latest_item.take();
        let mut neighbours = Neighbours {
            within: self.steps.output_around(hit.at),
            lines: self.lines_of(hit),
            latest_item: &mut latest_item,
            prefixes: &rules.wording().prefixes,
            stream: hit.stream,
            keeps_level: !matched.is_bare(),
            margin: hit.margin,
        };
        let hit = JobHit {
            rule: matched.rule,
            ..hit
        };
        let outcome = candidate::read(rules, hit, headline, test_context, &mut neighbours);
        self.latest_item = latest_item;
        outcome
    }

    fn is_in_open_extent(&mut self, hit: JobHit, rule: RuleId) -> bool {
        self.open
            .retain(|extent| extent.log == hit.at.log && hit.line_part() <= extent.end);
        self.open
            .iter()
            .any(|extent| extent.stream.joins(hit.stream) && !self.stands_inside(rule, extent))
    }

    /// Whether a line that rule `id` matches is a finding of its own, though it lies in `extent`.
    fn stands_inside(&self, id: RuleId, extent: &OpenExtent) -> bool {
        let inner = self.rules.get(id);
        let outer = self.rules.get(extent.rule);
        if id == extent.rule && inner.shared {
            return true;
        }
        inner.role == RuleRole::Error
            && inner.specificity == Specificity::Specific
            && (inner.precedence > outer.precedence || outer.role == RuleRole::Warning)
    }
}
