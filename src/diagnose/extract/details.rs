//! What a finding's other lines add to the groups of its headline.

use super::lines::{Row, Rows};
use super::python;
use crate::line::indent;
use crate::rules::{Grammar, Groups, Pattern, Rule, Wording, has_match};

/// Adds the groups that the finding's other lines supply.
pub fn with_details<'a>(
    mut groups: Groups<'a>,
    rule: &'a Rule,
    rows: &Rows,
    wording: &Wording,
) -> Groups<'a> {
    if rule.reach.grammar == Some(Grammar::Python) {
        groups.push("message", &rows.headline().text);
    }
    if rule.reach.grammar == Some(Grammar::Banner) {
        groups.push("test", &name_in_banner(rows));
    }
    if let Some(under) = &rule.reach.under
        && let Some(heading) = &rows.list_heading
    {
        groups.append(under.groups(&heading.text).unwrap_or_default());
    }
    if let Some(lead) = &rule.after_line
        && let Some(row) = row_after(lead, rule, rows)
    {
        groups.push("detail", &row.text);
    }
    for (detail, row) in rule
        .details
        .iter()
        .zip(rows_of_details(rule, rows, wording))
    {
        if let Some(row) = row {
            groups.append(detail.groups(&row.text).unwrap_or_default());
        }
    }
    if rule.reach.grammar == Some(Grammar::Title) {
        groups.push("case", &title_below(rows));
    }
    groups
}

/// The row to point the reader at, which need not be the one that the rule matched.
pub fn shown_headline<'a>(rule: &Rule, rows: &'a Rows, wording: &Wording) -> &'a Row {
    if let Some(pattern) = &rule.headline
        && let Some(row) = python::after_handled(rows.shown(), wording)
            .iter()
            .find(|row| pattern.matches(&row.text))
    {
        return row;
    }
    if !rows.is_headline_apart {
        return rows.headline();
    }
    let telling = rows_of_details(rule, rows, wording)
        .into_iter()
        .flatten()
        .next();
    telling.unwrap_or(&rows.all[0])
}

/// For each of the rule's details, the row beside the headline in which it is found.
fn rows_of_details<'a>(rule: &Rule, rows: &'a Rows, wording: &Wording) -> Vec<Option<&'a Row>> {
    if rule.details.is_empty() {
        return Vec::new();
    }
    let above = rows.above_headline();
    let below = python::after_handled(rows.below_headline(), wording);
    let row_of = |index| row_of_detail(rule, index, above, below, wording);
    (0..rule.details.len()).map(row_of).collect()
}

fn row_of_detail<'a>(
    rule: &Rule,
    index: usize,
    above: &'a [Row],
    below: &'a [Row],
    wording: &Wording,
) -> Option<&'a Row> {
    let pattern = &rule.details[index];
    // A stack frame says where, and never why.
    let takes_frames = || pattern.names_a_place() || !pattern.has_group("detail");
    let is_match =
        |row: &&Row| pattern.matches(&row.text) && (takes_frames() || !wording.is_frame(&row.text));
    let mut above = above.iter();
    let mut below = below.iter();
    if !rule.reach.test_output {
        return below.find(is_match).or_else(|| above.rfind(is_match));
    }
    // Where no line reads as a failure, what a test printed last is likeliest to say why it failed.
    if index + 1 == rule.details.len() {
        return below.rfind(is_match).or_else(|| above.rfind(is_match));
    }
    below.find(is_match).or_else(|| above.find(is_match))
}

/// The row after the first that matches `lead`, and after any more of those.
fn row_after<'a>(lead: &Pattern, rule: &Rule, rows: &'a Rows) -> Option<&'a Row> {
    let is_lead = |row: &Row| lead.matches(&row.text);
    let first = rows.all.iter().position(is_lead)?;
    let row = rows.all[first..].iter().find(|row| !is_lead(row))?;
    if has_match(&rule.reach.through, &row.text) {
        return None;
    }
    Some(row)
}

/// The rest of a title that goes on below the headline, one level of suite to a line, and ends with a colon.
fn title_below(rows: &Rows) -> String {
    const DEEPEST: usize = 20;
    if rows.headline().text.ends_with(':') {
        return String::new();
    }
    let mut levels = Vec::new();
    for row in rows.below_headline().iter().take(DEEPEST) {
        let text = row.text.trim();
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

/// A name goes on at the margin, or under the text after its label, as in `Scenario: `. Sections are indented otherwise.
fn name_in_banner(rows: &Rows) -> String {
    let [edge, first, rest @ ..] = rows.above_headline() else {
        return String::new();
    };
    let hanging = first.text.find(": ").map_or(0, |colon| colon + ": ".len());
    let goes_on = |row: &&Row| row.text != edge.text && [0, hanging].contains(&indent(&row.text));
    let name = [first].into_iter().chain(rest.iter().take_while(goes_on));
    Vec::from_iter(name.map(|row| row.text.trim())).join(" ")
}
