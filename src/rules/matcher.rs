//! Finds the rules that match a line: the prefilter picks candidates, and their patterns decide.

use super::prefilter::Scratch;
use super::rule::{RuleClass, RuleId};
use super::set::{Match, Rules};
use crate::line::{BlockLine, BlockText, PrefixEnds, is_command};

/// Matches lines against the rules. Reuse a matcher to reuse its buffers.
pub struct Matcher<'a> {
    rules: &'a Rules,
    scratch: Scratch,
}

impl<'a> Matcher<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            scratch: Scratch::default(),
        }
    }

    /// For each line of `block_text`, calls `visit` with the best matching rule of each class.
    pub fn best_matches(
        &mut self,
        block_text: &BlockText,
        window_reach: WindowReach,
        mut visit: impl FnMut(&BlockLine, Match),
    ) {
        let rules = self.rules;
        self.each_line(block_text, window_reach, |line, prefix_ends, candidates| {
            let text = block_text.text_of(line);
            let share_class =
                |&one: &RuleId, &other: &RuleId| rules.class(one) == rules.class(other);
            for ids in candidates.chunk_by(share_class) {
                let best = ids
                    .iter()
                    .find_map(|&id| rules.try_at_starts(id, text, prefix_ends));
                if let Some(best) = best {
                    visit(line, best);
                }
            }
        });
    }

    /// The rules that match one line, best first, except runner events and command hints. `text` includes the CI's tag.
    pub fn all_matches(&mut self, text: &str, window_reach: WindowReach) -> Vec<Match> {
        let mut matches = self.matches_in_all_classes(text, window_reach);
        matches.retain(|matched| self.rules.class(matched.rule) == RuleClass::Findings);
        matches
    }

    /// Like `all_matches`, with runner events and command hints first.
    pub fn matches_in_all_classes(&mut self, text: &str, window_reach: WindowReach) -> Vec<Match> {
        let rules = self.rules;
        let mut block_text = BlockText::default();
        block_text.fill_with_line(text);
        let mut matches = Vec::new();
        self.each_line(&block_text, window_reach, |_, prefix_ends, candidates| {
            for &id in candidates {
                matches.extend(rules.try_at_starts(id, text, prefix_ends));
            }
        });
        matches
    }

    /// Calls `visit` with each line that some rules may match, and those rules in order.
    fn each_line(
        &mut self,
        block_text: &BlockText,
        window_reach: WindowReach,
        mut visit: impl FnMut(&BlockLine, PrefixEnds, &[RuleId]),
    ) {
        let prefilter = self.rules.prefilter();
        let prefixes = &self.rules.wording().prefixes;
        let windowed = self.windowed_rules(window_reach);
        prefilter.each_line(
            block_text,
            prefixes,
            &mut self.scratch,
            |line, prefix_ends, candidates| {
                // A long command is no error, though an option such as `-Werror` may look like one.
                if !windowed.is_empty() && !is_command(block_text.text_of(line)) {
                    candidates.extend_from_slice(&windowed);
                }
                if !candidates.is_empty() {
                    candidates.sort_unstable();
                    candidates.dedup();
                    visit(line, prefix_ends, candidates);
                }
            },
        );
    }

    fn windowed_rules(&self, window_reach: WindowReach) -> Vec<RuleId> {
        let WindowReach::Within(lines) = window_reach else {
            return Vec::new();
        };
        let mut ids = self.rules.windowed().to_vec();
        ids.retain(|&id| self.rules.get(id).window >= Some(lines));
        ids
    }
}

/// Which windowed rules are tried on a line. This depends on how far the line is above the next stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowReach {
    /// No windowed rule: the line is far from every stop.
    Far,
    /// The rules whose window has at least this many lines.
    Within(u64),
}

impl WindowReach {
    pub const EVERY_RULE: Self = Self::Within(0);
}
