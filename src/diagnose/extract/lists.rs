//! Errors that are listed under one heading, as a linter lists them under their file.

use super::neighbours::{ListItem, Neighbours, Row};
use crate::line::LinePart;
use crate::rules::{Pattern, Rule};

/// How many lines may stand between two items, or between the heading and the first.
const MOST_BETWEEN: usize = 2000;

pub struct List {
    pub heading: Row,
    /// For the first item: the lines from the heading down to it.
    pub lead: Vec<Row>,
}

/// The list that the line at `item` is in, if its rule has one.
pub fn around(neighbours: &mut Neighbours, item: LinePart, rule: &Rule) -> Option<List> {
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
