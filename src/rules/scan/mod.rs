//! Scans blocks of raw lines for hits: the lines on which a rule matches.

mod hits;
mod job_text;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::matcher::{Matcher, WindowReach};
use super::rule::{RuleClass, RuleRole};
use super::set::Rules;
use crate::line::{BlockText, Envelope, Stream};

pub use hits::{Hit, Hits};
pub use job_text::{
    JobHit, JobText, SampleLog, ScannedLog, ScannedLogs, windows_before_stops, windows_over_all,
};

/// Scans one block at a time. Each worker thread has its own, to reuse the buffers.
pub struct BlockScanner<'a> {
    rules: &'a Rules,
    matcher: Matcher<'a>,
    block_text: BlockText,
}

impl<'a> BlockScanner<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            matcher: Matcher::new(rules),
            block_text: BlockText::default(),
        }
    }

    /// The text of the last block.
    pub fn block_text(&self) -> &BlockText {
        &self.block_text
    }

    /// The hits of the rules that have no window. Line numbers count from 0 at the start of the block.
    pub fn hits(&mut self, block: &[u8], envelope: &Envelope) -> Vec<Hit> {
        self.hits_with_reach(block, envelope, WindowReach::Far)
    }

    fn hits_with_reach(
        &mut self,
        block: &[u8],
        envelope: &Envelope,
        window_reach: WindowReach,
    ) -> Vec<Hit> {
        let mut wrapped = Vec::new();
        // A user's rule may be written for the line as it is in the log, with its learned envelope still on.
        if !self.rules.users().rules.is_empty()
            && let Some(stamps) = envelope.stamps_only()
        {
            wrapped = self.matches(block, &stamps, window_reach);
            wrapped.retain(|hit| self.is_users_finding(hit));
        }
        let mut hits = self.matches(block, envelope, window_reach);
        if !wrapped.is_empty() {
            hits = self.merge(hits, wrapped);
        }
        hits.retain(|hit| {
            let rule = self.rules.get(hit.rule);
            // Lines that a checkout's rules mute are kept, so that the report can mention them.
            rule.role != RuleRole::Noise || rule.checkout_file.is_some()
        });
        hits
    }

    fn matches(
        &mut self,
        block: &[u8],
        envelope: &Envelope,
        window_reach: WindowReach,
    ) -> Vec<Hit> {
        self.block_text.fill(block, envelope);
        let mut hits = Vec::new();
        self.matcher
            .best_matches(&self.block_text, window_reach, |line, matched| {
                let text =
                    &self.block_text.text()[line.bytes.start + matched.start..line.bytes.end];
                let stream = Stream {
                    envelope: line.stream,
                    prefix: matched.prefix_ends.stream,
                };
                hits.push(Hit {
                    line: line.index.into(),
                    part: line.part,
                    is_wrapped: false,
                    stream,
                    rule: matched.rule,
                    key: FxBuildHasher.hash_one(text) as u32,
                });
            });
        hits
    }

    fn may_be_finding(&self, hit: &Hit) -> bool {
        self.rules.class(hit.rule) == RuleClass::Findings
    }

    fn is_users_finding(&self, hit: &Hit) -> bool {
        self.rules.get(hit.rule).is_users && self.may_be_finding(hit)
    }

    /// Merges in the hits of user rules on lines with their envelope still on. Such a hit replaces the finding on its
    /// bare line, unless a user rule made that finding too.
    fn merge(&self, mut bare: Vec<Hit>, mut wrapped: Vec<Hit>) -> Vec<Hit> {
        let users = bare.iter().filter(|hit| self.is_users_finding(hit));
        let taken_bare: FxHashSet<u64> = users.map(|hit| hit.line).collect();
        wrapped.retain(|hit| !taken_bare.contains(&hit.line));
        let taken_wrapped: FxHashSet<u64> = wrapped.iter().map(|hit| hit.line).collect();
        bare.retain(|hit| !self.may_be_finding(hit) || !taken_wrapped.contains(&hit.line));
        for hit in wrapped {
            bare.push(Hit {
                is_wrapped: true,
                ..hit
            });
        }
        bare.sort_by_key(|hit| hit.line);
        bare
    }
}
