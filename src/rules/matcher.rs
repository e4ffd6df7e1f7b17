//! Which rules a line matches.

use super::prefilter::Scratch;
use super::rule::{RuleId, Track};
use super::set::{Match, Rules};
use crate::line::{Layers, Page, PageLine, is_command};

/// The one way from lines to the rules that match them. It keeps its buffers from one use to the next.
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

    /// Calls `visit` with the best rule of each track that matches a line.
    pub fn best_matches(
        &mut self,
        page: &Page,
        sight: Sight,
        mut visit: impl FnMut(&PageLine, Match),
    ) {
        let rules = self.rules;
        self.each_line(page, sight, |line, layers, candidates| {
            let text = page.text_of(line);
            let share_track =
                |&one: &RuleId, &other: &RuleId| rules.track(one) == rules.track(other);
            for ids in candidates.chunk_by(share_track) {
                let best = ids
                    .iter()
                    .find_map(|&id| rules.try_peeled(id, text, layers));
                if let Some(best) = best {
                    visit(line, best);
                }
            }
        });
    }

    /// All the rules that match one line's tagged text, best first, but for events and clues.
    pub fn all_matches(&mut self, text: &str, sight: Sight) -> Vec<Match> {
        let mut matches = self.matches_on_all_tracks(text, sight);
        matches.retain(|matched| self.rules.track(matched.rule) == Track::Findings);
        matches
    }

    /// In the order of their tracks.
    pub fn matches_on_all_tracks(&mut self, text: &str, sight: Sight) -> Vec<Match> {
        let rules = self.rules;
        let mut page = Page::default();
        page.fill_with_line(text);
        let mut matches = Vec::new();
        self.each_line(&page, sight, |_, layers, candidates| {
            for &id in candidates {
                matches.extend(rules.try_peeled(id, text, layers));
            }
        });
        matches
    }

    /// Calls `visit` with each line that some rules may match, and those rules in order.
    fn each_line(
        &mut self,
        page: &Page,
        sight: Sight,
        mut visit: impl FnMut(&PageLine, Layers, &[RuleId]),
    ) {
        let prefilter = self.rules.prefilter();
        let prefixes = &self.rules.wording().prefixes;
        let windowed = self.windowed_rules(sight);
        prefilter.each_line(
            page,
            prefixes,
            &mut self.scratch,
            |line, layers, candidates| {
                // A word in a command's options is no complaint.
                if !windowed.is_empty() && !is_command(page.text_of(line)) {
                    candidates.extend_from_slice(&windowed);
                }
                if !candidates.is_empty() {
                    candidates.sort_unstable();
                    candidates.dedup();
                    visit(line, layers, candidates);
                }
            },
        );
    }

    fn windowed_rules(&self, sight: Sight) -> Vec<RuleId> {
        let Sight::Within(lines) = sight else {
            return Vec::new();
        };
        let mut ids = self.rules.windowed().to_vec();
        ids.retain(|&id| self.rules.get(id).window >= Some(lines));
        ids
    }
}

/// Which of the rules with a window see a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// None: the line is far from every stop.
    Far,
    /// Those whose window has at least this many lines.
    Within(u64),
}

impl Sight {
    pub const EVERY_RULE: Self = Self::Within(0);
}
