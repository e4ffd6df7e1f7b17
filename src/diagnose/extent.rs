//! From a line that a rule matches to a whole finding: its extent, location and message.

use super::job_text::Text;
use super::prefix::{self, Layers};
use super::rule::{Grammar, Meaning, Pattern, Rule};
use super::rules::{Match, RuleId};
use super::{signature, symbols, trace};
use crate::model::{Finding, Kind, Location, Role, Span};
use crate::text::width::clip;

const MOST_BEFORE: usize = 60;
const MOST_TO_START: usize = 6;
const MOST_AFTER: usize = 400;
/// How many lines of other speakers may come between two lines of one finding.
const MOST_FOREIGN: u64 = 40;
const LONGEST_MESSAGE: usize = 400;

/// A finding with the rule that made it.
#[derive(Clone, Debug)]
pub struct Found {
    pub finding: Finding,
    pub rule: RuleId,
    pub stream: u64,
}

pub struct Row {
    pub number: u64,
    pub text: String,
}

/// The lines next to a headline that have the same speaker, with as much of their prefix left off as it had.
pub struct Neighbours<'a, 'b> {
    text: &'a mut Text<'b>,
    within: Span,
    layers: Layers,
    start: usize,
}

impl Neighbours<'_, '_> {
    fn step(&mut self, from: u64, by: i64) -> Option<Row> {
        let mut number = from;
        for _ in 0..MOST_FOREIGN {
            number = self.text.beside(self.within, number, by)?;
            let text = self.text.get(self.within.log, number);
            let layers = prefix::peel(text);
            if layers.stream == self.layers.stream {
                return Some(Row {
                    number,
                    text: text[layers.like(self.layers, self.start)..]
                        .trim_end()
                        .to_owned(),
                });
            }
        }
        None
    }

    pub fn after(&mut self, line: u64) -> Option<Row> {
        self.step(line, 1)
    }
}

/// The finding that `rule` makes of `line`, unless the lines around it show that the rule does not apply.
pub fn read(text: &mut Text, within: Span, line: u64, rule: &Rule, found: Match) -> Option<Found> {
    let headline = Row {
        number: line,
        text: text.get(within.log, line).get(found.start..)?.to_owned(),
    };
    let mut groups = rule.pattern.groups(&headline.text)?;
    let mut neighbours = Neighbours {
        text,
        within,
        layers: found.layers,
        start: found.start,
    };

    let mut rows = lines_before(&mut neighbours, line, rule);
    let mut at = rows.len();
    rows.push(headline);
    match rule.grammar {
        Some(Grammar::Python) => {
            at = trace::python(&mut neighbours, &mut rows)?;
            groups.push(("message", rows[at].text.trim().to_owned()));
        }
        None => lines_after(&mut neighbours, &mut rows, rule),
    }

    let any = |pattern: &Pattern| rows.iter().any(|row| pattern.matches(&row.text));
    if rule.needs.as_ref().is_some_and(|needs| !any(needs)) || rule.unless.as_ref().is_some_and(any)
    {
        return None;
    }
    for detail in &rule.details {
        // What follows the headline is nearer to it in meaning than what leads up to it.
        let mut others = rows[at + 1..].iter().chain(rows[..at].iter().rev());
        groups.extend(
            others
                .find_map(|row| detail.groups(&row.text))
                .into_iter()
                .flatten(),
        );
    }
    let group = |name: &str| {
        groups
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, text)| text.as_str())
    };

    let mut message = match &rule.message {
        Some(template) => fill(template, group),
        None => group("message").unwrap_or(&rows[at].text[..]).to_owned(),
    };
    if message.trim().is_empty() {
        message.clone_from(&rows[at].text);
    }
    if let Some(root) =
        trace::root_cause(&rows, at).filter(|root| rule.once.is_none() && !message.contains(root))
    {
        message = format!(
            "{}; caused by {root}",
            clip(message.trim(), LONGEST_MESSAGE / 2)
        );
    }
    let number = |name| group(name).and_then(|digits| digits.parse().ok());
    let location = group("file").map(|file| Location {
        file: clip(file, 1000),
        line: number("line"),
        column: number("column"),
    });
    // Where the code was when the machine failed under it says nothing.
    let frames = rows
        .iter()
        .map(|row| row.text.as_str())
        .filter(|_| rule.kind != Kind::Infrastructure);
    let location = match location {
        Some(own) if !trace::is_foreign(&own.file) => Some(own),
        other => trace::own_frame(frames)
            .and_then(|(_, location)| location)
            .or(other),
    };
    if let Some(moved) = rule
        .headline
        .as_ref()
        .and_then(|headline| rows.iter().position(|row| headline.matches(&row.text)))
    {
        at = moved;
    }

    let mut finding = finding(
        rule,
        &message,
        location,
        rows[at].number,
        Span {
            first: rows[0].number,
            last: rows[rows.len() - 1].number,
            ..within
        },
    );
    finding.target = group("target").map(|target| clip(target, 1000));
    if let Some(symbol) = group("symbol") {
        finding.signature = signature::of_symbol(rule.kind, symbol);
    } else if let Some(test) = group("test") {
        finding.signature = signature::of_test(test);
    }
    Some(Found {
        finding,
        rule: found.rule,
        stream: found.layers.stream,
    })
}

pub fn finding(
    rule: &Rule,
    message: &str,
    location: Option<Location>,
    line: u64,
    extent: Span,
) -> Finding {
    let message = symbols::tidy(
        message
            .trim_start_matches("##[error]")
            .trim_start_matches(": ")
            .trim(),
    )
    .replace('\t', " ");
    Finding {
        role: rule.role.role().unwrap_or(Role::Warning),
        kind: rule.kind,
        tool: rule.tool.clone(),
        rule: rule.id(),
        guess: rule.weight < super::rule::SURE && rule.role == Meaning::Error,
        signature: signature::of_message(rule.kind, &message, location.as_ref()),
        message: clip(&message, LONGEST_MESSAGE),
        location,
        target: None,
        line,
        extent,
        count: 1,
        repeats: Vec::new(),
        reasons: Vec::new(),
    }
}

fn lines_before(neighbours: &mut Neighbours, line: u64, rule: &Rule) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let mut above = |rows: &[Row]| neighbours.step(rows.last().map_or(line, |row| row.number), -1);
    while let Some(before) = rule.before.as_ref().filter(|_| rows.len() < MOST_BEFORE)
        && let Some(row) = above(&rows).filter(|row| before.matches(&row.text))
    {
        rows.push(row);
    }
    if let Some(from) = &rule.from {
        let (sure, mut reached) = (rows.len(), false);
        while !reached
            && rows.len() < sure + MOST_TO_START
            && let Some(row) = above(&rows)
        {
            reached = from.matches(&row.text);
            rows.push(row);
        }
        rows.truncate(if reached { rows.len() } else { sure });
    }
    while rows.pop_if(|row| row.text.is_empty()).is_some() {}
    rows.reverse();
    rows
}

pub fn indent(text: &str) -> usize {
    text.bytes()
        .take_while(u8::is_ascii_whitespace)
        .map(|byte| if byte == b'\t' { 8 } else { 1 })
        .sum()
}

fn is_underline(text: &str) -> bool {
    text.contains(['^', '~']) && text.bytes().all(|byte| b"^~- \t".contains(&byte))
}

/// Whether a row quotes source or marks a place in it. Without a gutter, only the mark under it gives a quote away.
fn is_snippet(neighbours: &mut Neighbours, row: &Row) -> bool {
    let after_number = row
        .text
        .trim_start_matches(|next: char| next.is_ascii_digit() || " >+".contains(next));
    after_number.starts_with(['|', '│'])
        || is_underline(&row.text)
        || neighbours
            .after(row.number)
            .is_some_and(|next| is_underline(&next.text))
}

fn lines_after(neighbours: &mut Neighbours, rows: &mut Vec<Row>, rule: &Rule) {
    let matches = |pattern: &Option<Pattern>, row: &Row| {
        pattern
            .as_ref()
            .is_some_and(|pattern| pattern.matches(&row.text))
    };
    let (start, depth) = (rows.len(), indent(&rows[rows.len() - 1].text));
    let takes_all =
        (rule.until.is_some() || rule.through.is_some()) && rule.body.is_none() && !rule.indented;
    let (mut blanks, mut ended) = (0, false);
    while rows.len() - start < rule.limit.unwrap_or(MOST_AFTER)
        && let Some(row) = neighbours.after(rows[rows.len() - 1].number)
    {
        if matches(&rule.until, &row) {
            ended = true;
            break;
        }
        ended = matches(&rule.through, &row);
        blanks = if row.text.is_empty() { blanks + 1 } else { 0 };
        let belongs = ended
            || takes_all
            || if row.text.is_empty() {
                blanks <= rule.gap
            } else {
                (rule.indented && indent(&row.text) > depth)
                    || matches(&rule.body, &row)
                    || (rule.role == Meaning::Error && trace::continues(&row.text))
                    || (rule.snippet && is_snippet(neighbours, &row))
            };
        if belongs {
            rows.push(row);
        }
        if ended || !belongs {
            break;
        }
    }
    // With no end in sight, the paragraph is all that can be trusted.
    if takes_all && !ended && rows.len() - start == rule.limit.unwrap_or(MOST_AFTER) {
        let paragraph = rows[start..].iter().position(|row| row.text.is_empty());
        rows.truncate(start + paragraph.unwrap_or(rows.len()));
    }
    while rows.len() > start && rows.pop_if(|row| row.text.is_empty()).is_some() {}
}

/// Replaces each `$name`. A group that matched nothing takes the separator before it along.
fn fill<'a>(template: &str, group: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_at(
            part.find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
                .unwrap_or(part.len()),
        );
        match group(name) {
            Some(value) => text.push_str(value),
            None => text.truncate(text.trim_end_matches([' ', ':', ',', ';']).len()),
        }
        text.push_str(if text.is_empty() {
            rest.trim_start_matches([' ', ':', ',', ';'])
        } else {
            rest
        });
    }
    text
}
