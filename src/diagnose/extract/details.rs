//! Captures more groups from a finding's other lines, and picks the line to show as its headline.

use super::lines::{FindingLines, LogLine};
use super::python;
use crate::line::indent;
use crate::rules::{Grammar, Groups, Pattern, Rule, Wording, has_match};

/// Adds the groups that the finding's other lines supply.
pub fn with_details<'a>(
    mut groups: Groups<'a>,
    rule: &'a Rule,
    lines: &FindingLines,
    wording: &Wording,
) -> Groups<'a> {
    if rule.extent.grammar == Some(Grammar::Python) {
        groups.push("message", &lines.headline().text);
    }
    if rule.extent.grammar == Some(Grammar::Banner) {
        groups.push("test", &name_in_banner(lines));
    }
    if let Some(under) = &rule.extent.under
        && let Some(heading) = &lines.list_heading
    {
        groups.append(under.groups(&heading.text).unwrap_or_default());
    }
    if let Some(marker) = &rule.after_line
        && let Some(line) = line_after(marker, rule, lines)
    {
        groups.push("detail", &line.text);
    }
    for (detail, line) in rule
        .details
        .iter()
        .zip(lines_of_details(rule, lines, wording))
    {
        if let Some(line) = line {
            groups.append(detail.groups(&line.text).unwrap_or_default());
        }
    }
    if rule.extent.grammar == Some(Grammar::Title) {
        groups.push("case", &title_below(lines));
    }
    groups
}

/// The line to show as the headline, which need not be the one that the rule matched.
pub fn shown_headline<'a>(rule: &Rule, lines: &'a FindingLines, wording: &Wording) -> &'a LogLine {
    if let Some(pattern) = &rule.headline
        && let Some(line) = python::after_handled(lines.shown(), wording)
            .iter()
            .find(|line| pattern.matches(&line.text))
    {
        return line;
    }
    if !lines.is_headline_apart {
        return lines.headline();
    }
    let first_detail = lines_of_details(rule, lines, wording)
        .into_iter()
        .flatten()
        .next();
    first_detail.unwrap_or(&lines.all[0])
}

/// For each of the rule's `details` patterns, the line other than the headline that matches it.
fn lines_of_details<'a>(
    rule: &Rule,
    lines: &'a FindingLines,
    wording: &Wording,
) -> Vec<Option<&'a LogLine>> {
    if rule.details.is_empty() {
        return Vec::new();
    }
    let above = lines.above_headline();
    let below = python::after_handled(lines.below_headline(), wording);
    let line_of = |index| line_of_detail(rule, index, above, below, wording);
    (0..rule.details.len()).map(line_of).collect()
}

fn line_of_detail<'a>(
    rule: &Rule,
    index: usize,
    above: &'a [LogLine],
    below: &'a [LogLine],
    wording: &Wording,
) -> Option<&'a LogLine> {
    let pattern = &rule.details[index];
    // A stack frame gives a place, never a reason.
    let takes_frames = || pattern.names_a_place() || !pattern.has_group("detail");
    let is_match = |line: &&LogLine| {
        pattern.matches(&line.text) && (takes_frames() || !wording.is_frame(&line.text))
    };
    let mut above = above.iter();
    let mut below = below.iter();
    if !rule.extent.test_output {
        return below.find(is_match).or_else(|| above.rfind(is_match));
    }
    // The last pattern is the fallback, for which the last line that a test printed is the likeliest reason.
    if index + 1 == rule.details.len() {
        return below.rfind(is_match).or_else(|| above.rfind(is_match));
    }
    below.find(is_match).or_else(|| above.find(is_match))
}

/// The line after the first run of lines that match `marker`.
fn line_after<'a>(marker: &Pattern, rule: &Rule, lines: &'a FindingLines) -> Option<&'a LogLine> {
    let is_marker = |line: &LogLine| marker.matches(&line.text);
    let first = lines.all.iter().position(is_marker)?;
    let line = lines.all[first..].iter().find(|line| !is_marker(line))?;
    if has_match(&rule.extent.through, &line.text) {
        return None;
    }
    Some(line)
}

/// The rest of a test's title, which has one suite level a line and ends with a colon. Mocha prints `  1) cart` as the
/// headline and `       adds an item:` below it.
fn title_below(lines: &FindingLines) -> String {
    const DEEPEST: usize = 20;
    if lines.headline().text.ends_with(':') {
        return String::new();
    }
    let mut levels = Vec::new();
    for line in lines.below_headline().iter().take(DEEPEST) {
        let text = line.text.trim();
        if let Some(last) = text.strip_suffix(':') {
            levels.push(last);
            return levels.join(" ");
        }
        if text.is_empty() {
            break;
        }
        levels.push(text);
    }
    String::new()
}

/// The test's name in a banner such as Catch2's, which starts under a line of dashes. A wrapped name continues at the
/// margin, or aligned after a label such as `Scenario: `. Lines with any other indent are sections.
fn name_in_banner(lines: &FindingLines) -> String {
    let [edge, first, rest @ ..] = lines.above_headline() else {
        return String::new();
    };
    let hanging = first.text.find(": ").map_or(0, |colon| colon + ": ".len());
    let goes_on =
        |line: &&LogLine| line.text != edge.text && [0, hanging].contains(&indent(&line.text));
    let name = [first].into_iter().chain(rest.iter().take_while(goes_on));
    Vec::from_iter(name.map(|line| line.text.trim())).join(" ")
}
