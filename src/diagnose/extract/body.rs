//! The lines under a headline, in bounded memory however many they are.

use super::neighbours::Row;
use crate::diagnose::rules::{Pattern, Rule};

/// Past this many lines, only those that tell the rule something are held.
const HELD_WHOLE: usize = 1500;

pub struct Body<'a> {
    rule: &'a Rule,
    rows: Vec<Row>,
    lines: usize,
    /// The rule's patterns that no line past the first ones has matched yet.
    awaited: Vec<&'a Pattern>,
    /// The latest line with text that is not in `rows`. It may be the finding's last.
    latest_unheld: Option<Row>,
}

impl<'a> Body<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        Self {
            rule,
            rows: Vec::new(),
            lines: 0,
            awaited: Vec::new(),
            latest_unheld: None,
        }
    }

    pub fn lines(&self) -> usize {
        self.lines
    }

    pub fn push(&mut self, row: Row) {
        self.lines += 1;
        if self.lines <= HELD_WHOLE {
            self.rows.push(row);
            return;
        }
        if self.lines == HELD_WHOLE + 1 {
            self.awaited.extend(&self.rule.needs);
            self.awaited.extend(&self.rule.unless);
            self.awaited.extend(&self.rule.headline);
            self.awaited.extend(&self.rule.details);
        }

        let awaited_before = self.awaited.len();
        self.awaited.retain(|pattern| !pattern.matches(&row.text));
        if self.awaited.len() < awaited_before {
            self.latest_unheld = None;
            self.rows.push(row);
        } else if !row.text.is_empty() {
            self.latest_unheld = Some(row);
        }
    }

    pub fn is_long(&self) -> bool {
        self.lines >= self.rule.reach.limit.min(HELD_WHOLE)
    }

    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.extend(self.latest_unheld);
        self.rows
    }

    /// With no end in sight, only the first paragraph can be trusted, or those up to the line that the rule needs.
    pub fn into_trusted_rows(mut self) -> Vec<Row> {
        let needs = self.rule.needs.as_ref();
        let is_needed = |row: &Row| needs.is_some_and(|needs| needs.matches(&row.text));
        let start = self.rows.iter().position(is_needed).unwrap_or(0);
        if start < HELD_WHOLE {
            self.rows.truncate(HELD_WHOLE);
        }
        let rest = &self.rows[start..];
        if let Some(length) = rest.iter().position(|row| row.text.is_empty()) {
            self.rows.truncate(start + length);
        }
        self.rows
    }
}
