//! The lines under a headline, in bounded memory however many they are.

use super::neighbours::Row;
use crate::rules::{Pattern, Rule, has_match};

/// Past this many lines, only those that tell the rule something are held.
const HELD_WHOLE: usize = 1500;

pub struct Body<'a> {
    rule: &'a Rule,
    rows: Vec<Row>,
    lines: usize,
    /// How many rows come before the first command's.
    before_commands: Option<usize>,
    /// The lines of the commands that passed. They are not held.
    passed_lines: usize,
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
            before_commands: None,
            passed_lines: 0,
            awaited: Vec::new(),
            latest_unheld: None,
        }
    }

    pub fn lines(&self) -> usize {
        self.lines + self.passed_lines
    }

    /// Forgets the lines of the command before, which must have passed.
    fn start_command(&mut self) {
        let kept = *self.before_commands.get_or_insert(self.rows.len());
        self.passed_lines += self.lines - kept;
        self.lines = kept;
        self.rows.truncate(kept);
        self.awaited.clear();
        self.latest_unheld = None;
    }

    pub fn push(&mut self, row: Row) {
        if has_match(&self.rule.reach.each_command, &row.text) {
            self.start_command();
        }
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
