//! The lines on which the fast scan saw a rule match, kept by position and in bounded memory.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::rule::Meaning;
use super::rules::{RuleId, Rules, Scratch};
use crate::model::Span;

/// How many errors, and how many warnings, are kept without question.
const ROOM: usize = 150_000;
/// Past that, each rule still gets this many in each step, so that a flood cannot push the cause out.
const RESERVED: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    pub line: u64,
    /// Equal for lines with the same text.
    pub(super) key: u32,
    pub(super) rule: RuleId,
    pub(super) meaning: Meaning,
}

impl Hit {
    /// The best rule for a line's tagged text, unless that says it is noise.
    pub fn of(rules: &Rules, line: u64, text: &str, scratch: &mut Scratch) -> Option<Self> {
        let found = rules.matches(text, scratch).next()?;
        let (meaning, key) = (
            rules.get(found.rule).role,
            FxBuildHasher.hash_one(&text[found.start..]) as u32,
        );
        (meaning != Meaning::Noise).then_some(Self {
            line,
            key,
            rule: found.rule,
            meaning,
        })
    }

    pub fn moved_by(self, lines: u64) -> Self {
        Self {
            line: self.line + lines,
            ..self
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Hits {
    kept: Vec<Hit>,
    warnings: usize,
    in_step: FxHashMap<RuleId, u32>,
    /// How many were dropped after the kept hit on each of these lines.
    dropped: Vec<(u64, u64)>,
}

impl Hits {
    pub fn push(&mut self, hit: Hit) {
        let is_warning = hit.meaning == Meaning::Warning;
        let has_room = if is_warning {
            self.warnings < ROOM
        } else {
            self.kept.len() - self.warnings < ROOM
        };
        let mut is_reserved = || {
            let count = self.in_step.entry(hit.rule).or_default();
            *count = count.saturating_add(1);
            *count <= RESERVED && self.kept.len() < 4 * ROOM
        };
        if has_room || (!is_warning && is_reserved()) {
            self.warnings += usize::from(is_warning);
            return self.kept.push(hit);
        }
        let after = self.kept.last().map_or(0, |last| last.line);
        match self.dropped.last_mut() {
            Some((line, count)) if *line == after => *count += 1,
            _ => self.dropped.push((after, 1)),
        }
    }

    /// Says that a provider's mark came by, which may have started a step.
    pub fn mark(&mut self) {
        if !self.in_step.is_empty() {
            self.in_step.clear();
        }
    }

    pub(super) fn within(&self, span: Span) -> &[Hit] {
        let from = &self.kept[self.kept.partition_point(|hit| hit.line < span.first)..];
        &from[..from.partition_point(|hit| hit.line <= span.last)]
    }

    pub(super) fn dropped_within(&self, span: Span) -> u64 {
        let from = &self.dropped[self.dropped.partition_point(|(line, _)| *line < span.first)..];
        from.iter()
            .take_while(|(line, _)| *line <= span.last)
            .map(|(_, count)| count)
            .sum()
    }
}
