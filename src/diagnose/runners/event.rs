//! One event line of a test runner. The text is read only on demand, since most events just say that a test passed.

use super::ids::tidy_id;
use crate::line::{JobLines, Line, LinePart, Position, indent};
use crate::model::Span;
use crate::rules::scan::JobHit;
use crate::rules::{EventSpec, Groups, Rule, RuleId, Rules, has_match};

/// How many lines under a list's heading are read.
const LONGEST_LIST: usize = 200_000;

pub struct RunnerEvent<'a, 'job> {
    pub hit: JobHit,
    pub spec: EventSpec,
    pub rule: &'job Rule,
    /// The output of the step that holds the event.
    pub within: Span,
    pub text: &'a mut EventText<'job>,
}

/// A test's name, and the line that lists it.
#[derive(Clone)]
pub struct ListedTest {
    pub name: String,
    pub at: Position,
}

impl<'job> RunnerEvent<'_, 'job> {
    pub fn at(&self) -> Position {
        self.hit.at
    }

    pub fn line(&self) -> u64 {
        self.hit.at.line
    }

    /// The lines from the event to the end of its step.
    pub fn rest_of_step(&self) -> Span {
        Span {
            first: self.line(),
            ..self.within
        }
    }

    pub fn groups(&mut self) -> Groups<'job> {
        self.text.groups_of(self.hit)
    }

    pub fn id(&mut self, scope: Option<&str>) -> Option<String> {
        self.text.id_of(self.hit, scope)
    }

    pub fn indent(&mut self) -> usize {
        let line = self.text.lines.get(self.hit.at.log, self.hit.line_part());
        indent(line.content())
    }

    pub fn seconds(&mut self) -> Option<f64> {
        self.groups().seconds()
    }

    /// The tests on the lines below that match the rule's `items`. Lines that match its `body` are skipped.
    pub fn items(&mut self) -> Vec<ListedTest> {
        let rule = self.rule;
        let Some(pattern) = &rule.items else {
            return Vec::new();
        };
        let log = self.hit.at.log;
        let mut items = Vec::new();
        self.walk_below(|line, text| {
            if let Some(groups) = pattern.groups(text)
                && let Some(name) = groups.get("test")
            {
                let id = rule.id.as_ref().map(|id| groups.fill(id));
                let name = tidy_id(id.as_deref().unwrap_or(name));
                let at = Position { log, line };
                items.push(ListedTest { name, at });
                return items.len() < LONGEST_LIST;
            }
            has_match(&rule.extent.body, text)
        });
        items
    }

    pub fn item_names(&mut self) -> Vec<String> {
        self.items().into_iter().map(|item| item.name).collect()
    }

    /// The last line that belongs to the event by the rule's `body` or `until`. `None` if the rule has neither.
    ///
    /// Both are suspended inside a quoted run, from a line that matches `from` through one that matches `through`.
    pub fn last_line(&mut self) -> Option<u64> {
        let extent = &self.rule.extent;
        if extent.body.is_none() && extent.until.is_none() {
            return None;
        }
        let mut last = self.line();
        let mut has_ended = false;
        let mut is_in_run = false;
        self.walk_below(|line, text| {
            is_in_run = is_in_run || has_match(&extent.from, text);
            let is_body = extent.body.as_ref().is_none_or(|body| body.matches(text));
            has_ended = !is_in_run && (!is_body || has_match(&extent.until, text));
            is_in_run = is_in_run && !has_match(&extent.through, text);
            if !has_ended {
                last = line;
            }
            !has_ended
        });
        // No end was found, so the lines below may belong to anything.
        if !has_ended {
            return Some(self.line());
        }
        Some(last)
    }

    /// Gives `visit` the lines below in the event's stream, for as long as it returns true.
    fn walk_below(&mut self, mut visit: impl FnMut(u64, &str) -> bool) {
        let lines = &mut self.text.lines;
        let log = self.within.log;
        let mut at = self.hit.line_part();
        while let Some(next) = lines.below(self.within, at) {
            at = next;
            let line = lines.get(log, at);
            if self.hit.stream.joins(line.stream) && !visit(at.line, line.content()) {
                break;
            }
        }
    }
}

/// Reads the text of the current event, or of an earlier one.
pub struct EventText<'job> {
    pub rules: &'job Rules,
    pub lines: JobLines<'job>,
}

impl<'job> EventText<'job> {
    /// The groups of the rule's pattern, and of each of its `details` on the same line.
    pub fn groups_of(&mut self, hit: JobHit) -> Groups<'job> {
        let rule = self.rules.get(hit.rule);
        let Line { text, layers, .. } = self.lines.get(hit.at.log, hit.line_part());
        let of_pattern = layers
            .starts()
            .find_map(|start| rule.pattern.groups(&text[start..]));
        let mut groups = of_pattern.unwrap_or_default();
        for detail in &rule.details {
            groups.append(detail.groups(text).unwrap_or_default());
        }
        groups
    }

    /// The id of the test that the hit's line names.
    pub fn id_of(&mut self, hit: JobHit, scope: Option<&str>) -> Option<String> {
        let mut groups = self.groups_of(hit);
        let name = groups.get("test")?.to_owned();
        let Some(id) = &self.rules.get(hit.rule).id else {
            return Some(tidy_id(&name));
        };
        groups.push("scope", scope.unwrap_or_default());
        Some(tidy_id(&groups.fill(id)))
    }

    /// The test named in a line's JSON record, as in `go test -json`. The rule's `items` pattern finds the name.
    pub fn test_of_record(&mut self, rule: RuleId, at: Position) -> Option<String> {
        let pattern = self.rules.get(rule).items.as_ref()?;
        self.lines.keep_wrappings(true);
        let groups = pattern.groups(self.lines.get(at.log, LinePart::start_of(at.line)).text);
        self.lines.keep_wrappings(false);
        let name: String = serde_json::from_str(groups?.get("test")?).ok()?;
        Some(tidy_id(&name))
    }
}
