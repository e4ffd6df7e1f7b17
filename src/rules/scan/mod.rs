//! Scans blocks of raw lines for hits: the lines on which a rule matches.

mod hits;
mod job_hits;
mod job_text;
mod windows;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::line::{BlockText, Envelope};
use crate::rules::digest::RuleClass;
use crate::rules::prefilter::Scratch;
use crate::rules::rule::RuleRole;
use crate::rules::set::Rules;

pub use hits::{Hit, Hits};
pub use job_hits::{JobHit, JobHits, Quoted, WHOLE_JOB};
pub use job_text::{JobText, SampleLog, ScannedLog, ScannedLogs};
pub use windows::{windows_before_stops, windows_over_all};

/// Scans one block at a time. Each worker thread has its own, to reuse the buffers.
pub struct BlockScanner<'a> {
    rules: &'a Rules,
    scratch: Scratch,
    block_text: BlockText,
}

impl<'a> BlockScanner<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            scratch: Scratch::default(),
            block_text: BlockText::default(),
        }
    }

    /// A block's hits. Line numbers count from 0 at the start of the block.
    pub fn hits(&mut self, block: &[u8], envelope: &Envelope) -> Vec<Hit> {
        self.read(block, envelope);
        self.hits_in_text(block, envelope)
    }

    /// Makes the text of a block, which `hits_in_text` then searches.
    pub fn read(&mut self, block: &[u8], envelope: &Envelope) -> &BlockText {
        self.block_text.fill(block, envelope);
        &self.block_text
    }

    /// Like `hits`, for the block that was just read.
    pub fn hits_in_text(&mut self, block: &[u8], envelope: &Envelope) -> Vec<Hit> {
        let mut hits = self.matches();
        // A user's rule may be written for the line as it is in the log, with its learned envelope still on.
        if !self.rules.users().rules.is_empty()
            && let Some(stamps) = envelope.stamps_only()
        {
            self.read(block, &stamps);
            let mut wrapped = self.matches();
            wrapped.retain(|hit| self.is_users_finding(hit));
            hits = self.merge(hits, wrapped);
        }
        hits.retain(|hit| {
            let rule = self.rules.get(hit.rule);
            // Lines that a checkout's rules mute are kept, so that the report can mention them. A rule with a window
            // mutes the hit after its own.
            rule.role != RuleRole::Noise || rule.checkout_file.is_some() || rule.window.is_some()
        });
        hits
    }

    fn matches(&mut self) -> Vec<Hit> {
        let rules = self.rules;
        let mut hits = Vec::new();
        rules.best_matches(
            &self.block_text,
            &mut self.scratch,
            |block_line, line, matched| {
                let mut key = 0;
                if rules.get(matched.rule).role.finding_role().is_some() {
                    key = FxBuildHasher.hash_one(&line.text[matched.start..]) as u32;
                }
                hits.push(Hit {
                    line: block_line.index.into(),
                    part: block_line.part,
                    is_wrapped: false,
                    stream: line.stream,
                    rule: matched.rule,
                    key,
                });
            },
        );
        hits
    }

    fn may_be_finding(&self, hit: &Hit) -> bool {
        self.rules.class(hit.rule) == RuleClass::Findings
    }

    fn is_users_finding(&self, hit: &Hit) -> bool {
        self.rules.get(hit.rule).is_users && self.may_be_finding(hit)
    }

    /// Whether a hit is a user's finding at any distance from a stop.
    fn always_applies(&self, hit: &Hit) -> bool {
        self.is_users_finding(hit) && self.rules.get(hit.rule).window.is_none()
    }

    /// Merges in the hits of user rules on lines with their envelope still on. Such a hit beats the finding on its bare
    /// line, unless a user rule made that finding too.
    fn merge(&self, mut bare: Vec<Hit>, mut wrapped: Vec<Hit>) -> Vec<Hit> {
        let lines_settled_by = |hits: &[Hit]| -> FxHashSet<u64> {
            let settling = hits.iter().filter(|hit| self.always_applies(hit));
            settling.map(|hit| hit.line).collect()
        };
        let taken_bare = lines_settled_by(&bare);
        wrapped.retain(|hit| !taken_bare.contains(&hit.line));
        let taken_wrapped = lines_settled_by(&wrapped);
        let is_beaten = |hit: &Hit| self.may_be_finding(hit) && !self.is_users_finding(hit);
        bare.retain(|hit| !is_beaten(hit) || !taken_wrapped.contains(&hit.line));
        for hit in wrapped {
            bare.push(Hit {
                is_wrapped: true,
                ..hit
            });
        }
        bare.sort_by_key(|hit| {
            (
                hit.line,
                hit.part,
                self.rules.class(hit.rule),
                is_beaten(hit),
            )
        });
        bare
    }
}
