//! Decides which lines around a headline belong to its finding.

use super::lines::{FindingLines, ListItem, LogLine, Neighbours, has_gutter, is_underline};
use super::{places, python, statement};
use crate::diagnose::runners::TestContext;
use crate::line::{LinePart, indent};
use crate::model::Span;
use crate::rules::{
    ExtentSpec, Grammar, Pattern, Rule, RuleRole, Rules, WindowReach, Wording, has_match,
};

/// The most lines that a rule's `before` takes.
const MOST_BEFORE: usize = 200;
/// The most lines that are taken from the end of a test's output.
const MOST_OF_OUTPUT: usize = 200;
/// A test's result shares an extent with its output only if it comes at most this many lines after the output.
const MOST_TO_RESULT: u64 = 2;
/// How many lines are searched for a match of the rule's `from`.
const MOST_TO_START: usize = 6;
/// How many lines of a message are searched for the stack that follows it.
const MOST_TO_STACK: usize = 60;

/// The most lines that a heading introduces, and the most blank lines in a row before them.
const MOST_INTRODUCED: usize = 20;
const GAP_UNDER_HEADING: usize = 2;
/// How many lines of quoted source may stand between a place and the error below it.
const MOST_UNDER_PLACE: usize = 12;
/// How many lines may stand between two items, or between the heading and the first.
const MOST_BETWEEN_ITEMS: usize = 2000;
/// Past this many lines of a body, only those that match one of the rule's patterns are held.
const HELD_WHOLE: usize = 1500;

/// Collects a finding's lines. `None` if they show that the rule does not apply.
pub fn read(
    neighbours: &mut Neighbours,
    headline: LogLine,
    test_context: TestContext,
    rule: &Rule,
    rules: &Rules,
) -> Option<FindingLines> {
    let mut printed = Vec::new();
    let mut above = Vec::new();
    match test_context.output {
        Some(output) if rule.extent.test_output => printed = end_of_output(neighbours, output),
        _ => above = lines_above(neighbours, headline.at, &rule.extent),
    }
    let mut heading = None;
    if let Some(list) = list_around(neighbours, headline.at, rule, rules) {
        heading = Some(list.heading);
        above = list.intro;
    }
    let mut lines = with_lines_below(neighbours, above, headline, rule, rules.wording())?;
    lines.list_heading = heading;
    // A report under the headline says more than what the test printed before it.
    if !printed.is_empty() && (lines.all.len() == 1 || test_context.is_output_whole) {
        let headline = lines.all.into_iter().next()?;
        lines = with_output(headline, printed);
    }

    let any_line_matches = |pattern: &Pattern| {
        let mut all = lines.all.iter().chain(&lines.list_heading);
        all.any(|line| pattern.matches(&line.text))
    };
    let has_what_it_needs = rule.needs.as_ref().is_none_or(any_line_matches);
    if !has_what_it_needs || rule.unless.as_ref().is_some_and(any_line_matches) {
        return None;
    }
    Some(lines)
}

/// Adds the lines under a finding that ends in a colon, to the end of the first paragraph with a statement.
pub fn add_introduced(
    neighbours: &mut Neighbours,
    lines: &mut FindingLines,
    rule: &Rule,
    rules: &Rules,
) {
    let mut introduced: Vec<LogLine> = Vec::new();
    let mut bottom = lines.last().at;
    let mut blanks = 0;
    let mut has_statement = false;
    while introduced.len() < MOST_INTRODUCED.min(rule.extent.limit)
        && let Some(line) = neighbours.below(bottom)
        && !has_match(&rule.extent.until, &line.text)
    {
        blanks = if line.text.is_empty() { blanks + 1 } else { 0 };
        let has_ended = blanks > GAP_UNDER_HEADING || (has_statement && blanks > 0);
        if has_ended || statement::has_specific_rule(&line.text, rules) {
            break;
        }
        has_statement |= statement::is_statement(&line.text, rules);
        bottom = line.at;
        introduced.push(line);
    }
    if has_statement {
        lines.all.append(&mut introduced);
    }
}

/// Adds a line above the finding that is only a place, such as `/src/cart.js:12`, and the source quoted between them.
pub fn add_place_above(neighbours: &mut Neighbours, lines: &mut FindingLines, wording: &Wording) {
    let mut above = Vec::new();
    let mut top = lines.all[0].at;
    while above.len() < MOST_UNDER_PLACE
        && let Some(line) = neighbours.above(top)
    {
        let is_source = has_gutter(&line.text) || is_underline(&line.text);
        // A frame with no source under it, or a deeper line, is the end of the error before.
        let ends_other = (above.is_empty() && wording.is_frame(&line.text))
            || indent(&line.text) > indent(&lines.all[0].text);
        let is_place = !is_source && !ends_other && places::is_only_a_place(&line.text, wording);
        if !is_source && !is_place {
            return;
        }
        top = line.at;
        above.insert(0, line);
        if is_place {
            lines.headline += above.len();
            lines.all.splice(..0, above);
            return;
        }
    }
}

/// Adds the headline and its body to `all`, which holds the lines above it.
fn with_lines_below(
    neighbours: &mut Neighbours,
    mut all: Vec<LogLine>,
    headline: LogLine,
    rule: &Rule,
    wording: &Wording,
) -> Option<FindingLines> {
    let mut position = all.len();
    if rule.extent.grammar == Some(Grammar::Python) {
        all.push(headline);
        position = python::read_traceback(neighbours, &mut all, rule, wording)?;
    } else {
        let below = lines_below(neighbours, &headline, rule, wording);
        all.push(headline);
        all.extend(below);
    }
    Some(FindingLines::new(all, position))
}

/// The last lines of a test's output, without any blank ones after them.
fn end_of_output(neighbours: &mut Neighbours, output: Span) -> Vec<LogLine> {
    let mut lines = Vec::new();
    let mut at = LinePart::start_of(output.last + 1);
    while lines.len() < MOST_OF_OUTPUT
        && let Some(line) = neighbours.above(at)
        && line.at.line >= output.first
    {
        at = line.at;
        lines.push(line);
    }
    lines.reverse();
    drop_blank_end(&mut lines);
    lines
}

fn with_output(headline: LogLine, mut printed: Vec<LogLine>) -> FindingLines {
    let is_apart = printed
        .last()
        .is_some_and(|last| last.at.line + MOST_TO_RESULT < headline.at.line);
    let position = printed.partition_point(|line| line.at < headline.at);
    printed.insert(position, headline);
    FindingLines {
        is_headline_apart: is_apart,
        ..FindingLines::new(printed, position)
    }
}

fn drop_blank_end(lines: &mut Vec<LogLine>) {
    while lines.last().is_some_and(|line| line.text.is_empty()) {
        lines.pop();
    }
}

fn lines_above(
    neighbours: &mut Neighbours,
    headline: LinePart,
    extent: &ExtentSpec,
) -> Vec<LogLine> {
    // Collected nearest first, and reversed at the end.
    let mut lines: Vec<LogLine> = Vec::new();
    let mut top = headline;
    while let Some(before) = &extent.before
        && lines.len() < MOST_BEFORE
        && let Some(line) = neighbours.above(top)
        && before.matches(&line.text)
    {
        top = line.at;
        lines.push(line);
    }
    if let Some(from) = &extent.from {
        lines.extend(lines_up_to(neighbours, top, from).unwrap_or_default());
    }
    // Source that is quoted at the top belongs to the diagnostic before.
    while extent.snippet && lines.last().is_some_and(|line| has_gutter(&line.text)) {
        lines.pop();
    }
    drop_blank_end(&mut lines);
    lines.reverse();
    lines
}

/// The lines above `at`, nearest first, as far as one that matches `start`.
fn lines_up_to(
    neighbours: &mut Neighbours,
    mut at: LinePart,
    start: &Pattern,
) -> Option<Vec<LogLine>> {
    let mut lines = Vec::new();
    for _ in 0..MOST_TO_START {
        let line = neighbours.above(at)?;
        let is_start = start.matches(&line.text);
        at = line.at;
        lines.push(line);
        if is_start {
            return Some(lines);
        }
    }
    None
}

fn lines_below(
    neighbours: &mut Neighbours,
    headline: &LogLine,
    rule: &Rule,
    wording: &Wording,
) -> Vec<LogLine> {
    let extent = &rule.extent;
    let depth = indent(&headline.text);
    let mut body = BodyLines::new(rule);
    let mut bottom = headline.at;
    let mut blanks = 0;
    let mut has_ended = false;
    let mut has_message = false;
    let mut has_stack = false;
    while !has_ended
        && body.lines_read() < extent.limit
        && let Some(line) = neighbours.below(bottom)
    {
        if has_match(&extent.until, &line.text) {
            has_ended = true;
            break;
        }
        has_ended = has_match(&extent.through, &line.text);
        blanks = if line.text.is_empty() { blanks + 1 } else { 0 };
        let belongs = if has_ended || extent.takes_all() {
            true
        } else if line.text.is_empty() {
            blanks <= extent.gap
        } else {
            let awaits_stack = has_message && !has_stack;
            has_form_of_body(neighbours, &line, depth, rule, wording)
                || (awaits_stack && leads_to_stack(neighbours, &line, extent, wording))
        };
        if !belongs {
            break;
        }
        if extent.to_stack && !has_stack {
            has_message |= rule.needs.is_none() || has_match(&rule.needs, &line.text);
            has_stack = wording.is_frame(&line.text);
        }
        bottom = line.at;
        body.push(line);
    }

    let mut lines = if extent.takes_all() && !has_ended && body.is_long() {
        body.into_trusted_lines()
    } else {
        body.into_lines()
    };
    drop_blank_end(&mut lines);
    lines
}

/// Whether a line with text belongs under a headline that is indented by `depth`.
fn has_form_of_body(
    neighbours: &mut Neighbours,
    line: &LogLine,
    depth: usize,
    rule: &Rule,
    wording: &Wording,
) -> bool {
    let extent = &rule.extent;
    if extent.indented && indent(&line.text) > depth {
        return true;
    }
    if has_match(&extent.body, &line.text) {
        return true;
    }
    if rule.role == RuleRole::Error && wording.continues_trace(&line.text) {
        return true;
    }
    extent.snippet && is_snippet(neighbours, line)
}

/// Whether a stack frame soon follows a line, before the finding's `until`.
fn leads_to_stack(
    neighbours: &mut Neighbours,
    line: &LogLine,
    extent: &ExtentSpec,
    wording: &Wording,
) -> bool {
    let mut at = line.at;
    for _ in 0..MOST_TO_STACK {
        let Some(next) = neighbours.below(at) else {
            return false;
        };
        if has_match(&extent.until, &next.text) {
            return false;
        }
        if wording.is_frame(&next.text) {
            return true;
        }
        at = next.at;
    }
    false
}

/// Whether a line quotes source or underlines it. Without a gutter, a quote is known only by the underline below it.
fn is_snippet(neighbours: &mut Neighbours, line: &LogLine) -> bool {
    if has_gutter(&line.text) || is_underline(&line.text) {
        return true;
    }
    let next = neighbours.below(line.at);
    next.is_some_and(|next| is_underline(&next.text))
}

/// Errors under one heading, as a linter lists them under their file's name.
struct ErrorList {
    heading: LogLine,
    /// For the first item: the lines from the heading down to it.
    intro: Vec<LogLine>,
}

/// The list that the line at `item` is in, if the rule has an `under` pattern.
fn list_around(
    neighbours: &mut Neighbours,
    item: LinePart,
    rule: &Rule,
    rules: &Rules,
) -> Option<ErrorList> {
    let under = rule.extent.under.as_ref()?;
    let list = find_list_heading(neighbours, item, under, rules);
    *neighbours.latest_item = Some(ListItem {
        log: neighbours.within.log,
        at: item,
        under: under.source.clone(),
        form: neighbours.form,
        heading: list.as_ref().map(|list| list.heading.clone()),
    });
    list
}

/// Searches upwards for the heading. Stops at a blank line, or at the latest item, from which it would go on alike.
fn find_list_heading(
    neighbours: &mut Neighbours,
    item: LinePart,
    under: &Pattern,
    rules: &Rules,
) -> Option<ErrorList> {
    let log = neighbours.within.log;
    let mut intro = Vec::new();
    let mut is_first = true;
    let mut top = item;
    let heading = loop {
        let line = neighbours.above(top)?;
        top = line.at;
        if under.matches(&line.text) {
            break line;
        }
        if !is_item(&line.text, under, rules) {
            if line.text.is_empty() || intro.len() == MOST_BETWEEN_ITEMS {
                return None;
            }
            intro.push(line);
            continue;
        }
        is_first = false;
        intro.clear();
        if let Some(latest) = neighbours.latest_item.as_ref()
            && (latest.log, latest.at, latest.form) == (log, line.at, neighbours.form)
            && latest.under == under.source
        {
            break latest.heading.clone()?;
        }
    };
    intro.push(heading.clone());
    intro.reverse();
    if !is_first {
        intro.clear();
    }
    Some(ErrorList { heading, intro })
}

/// Whether a line is an item of the lists whose headings match `under`. A linter's errors and warnings share one list.
fn is_item(text: &str, under: &Pattern, rules: &Rules) -> bool {
    let matches = rules.matches(text, WindowReach::EVERY_RULE);
    let mut headings = matches.filter_map(|matched| rules.get(matched.rule).extent.under.as_ref());
    headings.any(|heading| heading.source == under.source)
}

/// The lines under a headline, in bounded memory however many there are.
struct BodyLines<'a> {
    rule: &'a Rule,
    lines: Vec<LogLine>,
    /// How many lines were pushed, held or not, apart from those of commands that passed.
    count: usize,
    /// How many lines come before the first match of `each_command`.
    before_commands: Option<usize>,
    /// How many lines the commands that passed had. Those lines are not held.
    passed_count: usize,
    /// The rule's patterns that no line past `HELD_WHOLE` has matched yet.
    awaited: Vec<&'a Pattern>,
    /// The latest line with text that is not in `lines`, in case it is the finding's last.
    latest_unheld: Option<LogLine>,
}

impl<'a> BodyLines<'a> {
    fn new(rule: &'a Rule) -> Self {
        Self {
            rule,
            lines: Vec::new(),
            count: 0,
            before_commands: None,
            passed_count: 0,
            awaited: Vec::new(),
            latest_unheld: None,
        }
    }

    fn lines_read(&self) -> usize {
        self.count + self.passed_count
    }

    /// Drops the lines of the previous command, which must have passed.
    fn start_command(&mut self) {
        let kept = *self.before_commands.get_or_insert(self.lines.len());
        self.passed_count += self.count - kept;
        self.count = kept;
        self.lines.truncate(kept);
        self.awaited.clear();
        self.latest_unheld = None;
    }

    fn push(&mut self, line: LogLine) {
        if has_match(&self.rule.extent.each_command, &line.text) {
            self.start_command();
        }
        self.count += 1;
        if self.count <= HELD_WHOLE {
            self.lines.push(line);
            return;
        }
        if self.count == HELD_WHOLE + 1 {
            self.awaited.extend(&self.rule.needs);
            self.awaited.extend(&self.rule.unless);
            self.awaited.extend(&self.rule.headline);
            self.awaited.extend(&self.rule.details);
        }

        let awaited_before = self.awaited.len();
        self.awaited.retain(|pattern| !pattern.matches(&line.text));
        if self.awaited.len() < awaited_before {
            self.latest_unheld = None;
            self.lines.push(line);
        } else if !line.text.is_empty() {
            self.latest_unheld = Some(line);
        }
    }

    fn is_long(&self) -> bool {
        self.count >= self.rule.extent.limit.min(HELD_WHOLE)
    }

    fn into_lines(mut self) -> Vec<LogLine> {
        self.lines.extend(self.latest_unheld);
        self.lines
    }

    /// The lines to keep of a body whose end was not found: up to the end of the paragraph that matches `needs`, or
    /// else of the first paragraph.
    fn into_trusted_lines(mut self) -> Vec<LogLine> {
        let needs = self.rule.needs.as_ref();
        let is_needed = |line: &LogLine| needs.is_some_and(|needs| needs.matches(&line.text));
        let start = self.lines.iter().position(is_needed).unwrap_or(0);
        if start < HELD_WHOLE {
            self.lines.truncate(HELD_WHOLE);
        }
        let rest = &self.lines[start..];
        if let Some(length) = rest.iter().position(|line| line.text.is_empty()) {
            self.lines.truncate(start + length);
        }
        self.lines
    }
}
