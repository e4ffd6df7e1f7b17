//! Finds the rules that match a line: the prefilter picks candidates, and their patterns decide.

use super::digest::RuleClass;
use super::prefilter::Scratch;
use super::rule::RuleId;
use super::set::{Match, Rules};
use crate::line::{BlockLine, BlockText, Line, is_command};

impl Rules {
    /// For each line of `block_text`, calls `visit` with the best matching rule of each class.
    ///
    /// Which rule is best among those with a window depends on the distance to the next stop, which is not known yet.
    /// So each one that is best at some distance comes too, before the rules that it beats.
    pub(super) fn best_matches(
        &self,
        block_text: &BlockText,
        scratch: &mut Scratch,
        mut visit: impl FnMut(&BlockLine, Line, Match),
    ) {
        let prefixes = &self.wording().prefixes;
        let try_candidates = |block_line: &BlockLine, line: Line, candidates: &[RuleId]| {
            let mut settled = None;
            let mut widest = None;
            let mut is_long_command = None;
            for &id in candidates {
                let order = self.order(id);
                if settled == Some(order.class) {
                    continue;
                }
                let is_windowed = order.window.is_some();
                // A long command is no error, though an option such as `-Werror` may look like one.
                if is_windowed
                    && (Some((order.class, order.window)) <= widest
                        || *is_long_command.get_or_insert_with(|| is_command(line.text)))
                {
                    continue;
                }
                let Some(matched) = self.try_one(id, line) else {
                    continue;
                };
                visit(block_line, line, matched);
                if is_windowed {
                    widest = Some((order.class, order.window));
                } else {
                    settled = Some(order.class);
                }
            }
        };
        self.prefilter()
            .each_candidate(block_text, prefixes, scratch, try_candidates);
    }

    /// The rules that match one line, best first, except runner events and command hints. `text` includes the CI's tag.
    pub fn matches<'a>(
        &'a self,
        text: &'a str,
        window_reach: WindowReach,
    ) -> impl Iterator<Item = Match> + 'a {
        self.matches_where(text, window_reach, |class| class == RuleClass::Findings)
    }

    /// Like `matches`, with runner events and command hints first.
    pub fn matches_in_all_classes<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Match> + 'a {
        self.matches_where(text, WindowReach::EVERY_RULE, |_| true)
    }

    fn matches_where<'a>(
        &'a self,
        text: &'a str,
        window_reach: WindowReach,
        is_wanted: fn(RuleClass) -> bool,
    ) -> impl Iterator<Item = Match> + 'a {
        let line = self.wording().prefixes.line(text);
        let mut candidates = self.prefilter().candidates(text, line.layers);
        candidates.retain(|&id| {
            let order = self.order(id);
            let is_in_reach = || window_reach.admits(order.window) && !is_command(text);
            is_wanted(order.class) && (order.window.is_none() || is_in_reach())
        });
        let candidates = candidates.into_iter();
        candidates.filter_map(move |id| self.try_one(id, line))
    }
}

/// Which windowed rules apply to a line. This depends on how far the line is above the next stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WindowReach {
    /// No windowed rule: the line is far from every stop.
    Far,
    /// The rules whose window has at least this many lines.
    Within(u64),
}

impl WindowReach {
    pub const EVERY_RULE: Self = Self::Within(0);

    /// Whether a rule with this `window` applies.
    pub fn admits(self, window: Option<u64>) -> bool {
        match (self, window) {
            (_, None) => true,
            (Self::Far, Some(_)) => false,
            (Self::Within(lines), Some(window)) => window >= lines,
        }
    }
}
