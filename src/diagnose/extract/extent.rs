//! Decides which lines around a headline belong to its finding.

use super::lines::{ListItem, Neighbours, Row, Rows, has_gutter, is_underline};
use super::{places, python, statement};
use crate::line::{LinePart, indent};
use crate::model::Span;
use crate::rules::{Grammar, Meaning, Pattern, Reach, Rule, Rules, Wording, has_match};

const MOST_BEFORE: usize = 200;
const MOST_OF_OUTPUT: usize = 200;
/// A result this many lines after a test's output is one piece with it.
const NEAR: u64 = 2;
/// How far above the other lines the one that matches `from` may be.
const MOST_TO_START: usize = 6;
/// How many lines of a message are passed over on the way to its stack.
const MOST_TO_STACK: usize = 60;

/// How many lines a heading introduces at most, and how many blank ones in a row may lead to them.
const MOST_INTRODUCED: usize = 20;
const GAP_UNDER_HEADING: usize = 2;
/// How many lines of quoted source may stand between a place and the error below it.
const MOST_UNDER_PLACE: usize = 12;
/// How many lines may stand between two items, or between the heading and the first.
const MOST_BETWEEN: usize = 2000;
/// Past this many lines, only those that tell the rule something are held.
const HELD_WHOLE: usize = 1500;

/// What a runner's reader knows of the line.
#[derive(Clone, Copy, Default)]
pub struct TestSetting<'a> {
    /// The file or class that the runner named last.
    pub scope: Option<&'a str>,
    /// What the test that is reported here printed.
    pub output: Option<Span>,
    /// The lines under the headline are other tests'.
    pub is_output_whole: bool,
}

/// The finding's lines, unless they show that the rule does not apply.
pub fn read(
    neighbours: &mut Neighbours,
    headline: Row,
    setting: TestSetting,
    rule: &Rule,
    wording: &Wording,
) -> Option<Rows> {
    let mut printed = Vec::new();
    let mut above = Vec::new();
    match setting.output {
        Some(output) if rule.reach.test_output => printed = end_of_output(neighbours, output),
        _ => above = lines_above(neighbours, headline.at, &rule.reach),
    }
    let mut heading = None;
    if let Some(list) = around(neighbours, headline.at, rule) {
        heading = Some(list.heading);
        above = list.lead;
    }
    let mut rows = with_lines_below(neighbours, above, headline, rule, wording)?;
    rows.list_heading = heading;
    // A report under the headline says more than what the test printed before it.
    if !printed.is_empty() && (rows.all.len() == 1 || setting.is_output_whole) {
        let headline = rows.all.into_iter().next()?;
        rows = with_output(headline, printed);
    }

    let any_row_matches = |pattern: &Pattern| {
        let mut all = rows.all.iter().chain(&rows.list_heading);
        all.any(|row| pattern.matches(&row.text))
    };
    let has_what_it_needs = rule.needs.as_ref().is_none_or(any_row_matches);
    if !has_what_it_needs || rule.unless.as_ref().is_some_and(any_row_matches) {
        return None;
    }
    Some(rows)
}

/// Adds the paragraphs under a finding that ends in a colon, as far as the first that states something.
pub fn add_introduced(neighbours: &mut Neighbours, rows: &mut Rows, rule: &Rule, rules: &Rules) {
    let mut introduced: Vec<Row> = Vec::new();
    let mut bottom = rows.last().at;
    let mut blanks = 0;
    let mut has_statement = false;
    while introduced.len() < MOST_INTRODUCED.min(rule.reach.limit)
        && let Some(row) = neighbours.below(bottom)
        && !has_match(&rule.reach.until, &row.text)
    {
        blanks = if row.text.is_empty() { blanks + 1 } else { 0 };
        let has_ended = blanks > GAP_UNDER_HEADING || (has_statement && blanks > 0);
        if has_ended || statement::is_known(&row.text, rules) {
            break;
        }
        has_statement |= statement::is_statement(&row.text, rules);
        bottom = row.at;
        introduced.push(row);
    }
    if has_statement {
        rows.all.append(&mut introduced);
    }
}

/// Adds the place that stands alone above a finding, with the source that is quoted between them.
pub fn add_place_above(neighbours: &mut Neighbours, rows: &mut Rows, wording: &Wording) {
    let mut above = Vec::new();
    let mut top = rows.all[0].at;
    while above.len() < MOST_UNDER_PLACE
        && let Some(row) = neighbours.above(top)
    {
        let is_source = has_gutter(&row.text) || is_underline(&row.text);
        // A frame with no source under it, or a deeper line, is the end of the error before.
        let ends_other = (above.is_empty() && wording.is_frame(&row.text))
            || indent(&row.text) > indent(&rows.all[0].text);
        let is_place = !is_source && !ends_other && places::is_only_a_place(&row.text, wording);
        if !is_source && !is_place {
            return;
        }
        top = row.at;
        above.insert(0, row);
        if is_place {
            rows.headline += above.len();
            rows.all.splice(..0, above);
            return;
        }
    }
}

/// `all` is the rows above the headline.
fn with_lines_below(
    neighbours: &mut Neighbours,
    mut all: Vec<Row>,
    headline: Row,
    rule: &Rule,
    wording: &Wording,
) -> Option<Rows> {
    let mut position = all.len();
    if rule.reach.grammar == Some(Grammar::Python) {
        all.push(headline);
        position = python::read_traceback(neighbours, &mut all, rule, wording)?;
    } else {
        let below = lines_below(neighbours, &headline, rule, wording);
        all.push(headline);
        all.extend(below);
    }
    Some(Rows::new(all, position))
}

/// The last lines of a test's output, without any blank ones after them.
fn end_of_output(neighbours: &mut Neighbours, output: Span) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut at = LinePart::start_of(output.last + 1);
    while rows.len() < MOST_OF_OUTPUT
        && let Some(row) = neighbours.above(at)
        && row.at.line >= output.first
    {
        at = row.at;
        rows.push(row);
    }
    rows.reverse();
    drop_blank_end(&mut rows);
    rows
}

fn with_output(headline: Row, mut printed: Vec<Row>) -> Rows {
    let is_apart = printed
        .last()
        .is_some_and(|last| last.at.line + NEAR < headline.at.line);
    let position = printed.partition_point(|row| row.at < headline.at);
    printed.insert(position, headline);
    Rows {
        is_headline_apart: is_apart,
        ..Rows::new(printed, position)
    }
}

fn drop_blank_end(rows: &mut Vec<Row>) {
    while rows.last().is_some_and(|row| row.text.is_empty()) {
        rows.pop();
    }
}

fn lines_above(neighbours: &mut Neighbours, headline: LinePart, reach: &Reach) -> Vec<Row> {
    // The nearest comes first, until the end.
    let mut rows: Vec<Row> = Vec::new();
    let mut top = headline;
    while let Some(before) = &reach.before
        && rows.len() < MOST_BEFORE
        && let Some(row) = neighbours.above(top)
        && before.matches(&row.text)
    {
        top = row.at;
        rows.push(row);
    }
    if let Some(from) = &reach.from {
        rows.extend(lines_up_to(neighbours, top, from).unwrap_or_default());
    }
    // Source that is quoted at the top belongs to the diagnostic before.
    while reach.snippet && rows.last().is_some_and(|row| has_gutter(&row.text)) {
        rows.pop();
    }
    drop_blank_end(&mut rows);
    rows.reverse();
    rows
}

/// The lines above `line`, nearest first, as far as one that matches `start`.
fn lines_up_to(
    neighbours: &mut Neighbours,
    mut line: LinePart,
    start: &Pattern,
) -> Option<Vec<Row>> {
    let mut rows = Vec::new();
    for _ in 0..MOST_TO_START {
        let row = neighbours.above(line)?;
        let is_start = start.matches(&row.text);
        line = row.at;
        rows.push(row);
        if is_start {
            return Some(rows);
        }
    }
    None
}

fn lines_below(
    neighbours: &mut Neighbours,
    headline: &Row,
    rule: &Rule,
    wording: &Wording,
) -> Vec<Row> {
    let reach = &rule.reach;
    let depth = indent(&headline.text);
    let mut body = Body::new(rule);
    let mut bottom = headline.at;
    let mut blanks = 0;
    let mut has_ended = false;
    let mut has_message = false;
    let mut has_stack = false;
    while !has_ended
        && body.lines() < reach.limit
        && let Some(row) = neighbours.below(bottom)
    {
        if has_match(&reach.until, &row.text) {
            has_ended = true;
            break;
        }
        has_ended = has_match(&reach.through, &row.text);
        blanks = if row.text.is_empty() { blanks + 1 } else { 0 };
        let belongs = if has_ended || reach.takes_all() {
            true
        } else if row.text.is_empty() {
            blanks <= reach.gap
        } else {
            let awaits_stack = has_message && !has_stack;
            has_form_of_body(neighbours, &row, depth, rule, wording)
                || (awaits_stack && leads_to_stack(neighbours, &row, reach, wording))
        };
        if !belongs {
            break;
        }
        if reach.to_stack && !has_stack {
            has_message |= rule.needs.is_none() || has_match(&rule.needs, &row.text);
            has_stack = wording.is_frame(&row.text);
        }
        bottom = row.at;
        body.push(row);
    }

    let mut rows = if reach.takes_all() && !has_ended && body.is_long() {
        body.into_trusted_rows()
    } else {
        body.into_rows()
    };
    drop_blank_end(&mut rows);
    rows
}

/// Whether a row of text has a form that belongs under a headline which is indented by `depth`.
fn has_form_of_body(
    neighbours: &mut Neighbours,
    row: &Row,
    depth: usize,
    rule: &Rule,
    wording: &Wording,
) -> bool {
    let reach = &rule.reach;
    if reach.indented && indent(&row.text) > depth {
        return true;
    }
    if has_match(&reach.body, &row.text) {
        return true;
    }
    if rule.role == Meaning::Error && wording.continues_trace(&row.text) {
        return true;
    }
    reach.snippet && is_snippet(neighbours, row)
}

/// Whether a stack frame soon follows a row, before the finding's `until`.
fn leads_to_stack(
    neighbours: &mut Neighbours,
    row: &Row,
    reach: &Reach,
    wording: &Wording,
) -> bool {
    let mut at = row.at;
    for _ in 0..MOST_TO_STACK {
        let Some(next) = neighbours.below(at) else {
            return false;
        };
        if has_match(&reach.until, &next.text) {
            return false;
        }
        if wording.is_frame(&next.text) {
            return true;
        }
        at = next.at;
    }
    false
}

/// Whether a row quotes source or marks a place in it. Without a gutter, only the mark under it gives a quote away.
fn is_snippet(neighbours: &mut Neighbours, row: &Row) -> bool {
    if has_gutter(&row.text) || is_underline(&row.text) {
        return true;
    }
    let next = neighbours.below(row.at);
    next.is_some_and(|next| is_underline(&next.text))
}

struct List {
    heading: Row,
    /// For the first item: the lines from the heading down to it.
    lead: Vec<Row>,
}

/// The list that the line at `item` is in, if its rule has one.
fn around(neighbours: &mut Neighbours, item: LinePart, rule: &Rule) -> Option<List> {
    let under = rule.reach.under.as_ref()?;
    let list = walk_up(neighbours, item, rule, under);
    *neighbours.latest_item = Some(ListItem {
        log: neighbours.within.log,
        at: item,
        under: under.source.clone(),
        heading: list.as_ref().map(|list| list.heading.clone()),
    });
    list
}

/// Looks for the heading as far as a blank line, or the item that was read last, whose heading is known.
fn walk_up(
    neighbours: &mut Neighbours,
    item: LinePart,
    rule: &Rule,
    under: &Pattern,
) -> Option<List> {
    let log = neighbours.within.log;
    let mut lead = Vec::new();
    let mut is_first = true;
    let mut top = item;
    let heading = loop {
        let row = neighbours.above(top)?;
        top = row.at;
        if under.matches(&row.text) {
            break row;
        }
        if rule.pattern.matches(&row.text) {
            is_first = false;
            lead.clear();
        }
        if let Some(latest) = neighbours.latest_item.as_ref()
            && (latest.log, latest.at) == (log, row.at)
            && latest.under == under.source
        {
            is_first = false;
            break latest.heading.clone()?;
        }
        if row.text.is_empty() || lead.len() == MOST_BETWEEN {
            return None;
        }
        lead.push(row);
    };
    lead.push(heading.clone());
    lead.reverse();
    if !is_first {
        lead.clear();
    }
    Some(List { heading, lead })
}

struct Body<'a> {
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
    fn new(rule: &'a Rule) -> Self {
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

    fn lines(&self) -> usize {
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

    fn push(&mut self, row: Row) {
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

    fn is_long(&self) -> bool {
        self.lines >= self.rule.reach.limit.min(HELD_WHOLE)
    }

    fn into_rows(mut self) -> Vec<Row> {
        self.rows.extend(self.latest_unheld);
        self.rows
    }

    /// With no end in sight, only the first paragraph can be trusted, or those up to the line that the rule needs.
    fn into_trusted_rows(mut self) -> Vec<Row> {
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
