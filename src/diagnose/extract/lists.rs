//! Errors that are listed under one heading, as a linter lists them under their file.

use super::neighbours::{ListItem, Neighbours, Row};
use crate::diagnose::lines::LinePart;
use crate::diagnose::rules::{Rule, has_match};

/// How many lines may stand between two items, or between the heading and the first.
const MOST_BETWEEN: usize = 2000;

pub struct List {
    pub heading: Row,
    /// For the first item: the lines from the heading down to it.
    pub lead: Vec<Row>,
}

/// The list that the line at `item` is in, if its rule has one. A blank line ends it, unless it matches `before`.
pub fn around(neighbours: &mut Neighbours, item: LinePart, rule: &Rule) -> Option<List> {
    let under = rule.reach.under.as_ref()?;
    let log = neighbours.within.log;
    let mut passed = Vec::new();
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
            passed.clear();
        }
        // Walking to the heading from every item would take quadratic time.
        if let Some(latest) = neighbours.latest_item.as_ref()
            && (latest.log, latest.at) == (log, row.at)
            && under.matches(&latest.heading.text)
            && !is_first
        {
            break latest.heading.clone();
        }
        let ends_list = row.text.is_empty() && !has_match(&rule.reach.before, "");
        if ends_list || passed.len() == MOST_BETWEEN {
            return None;
        }
        passed.push(row);
    };
    *neighbours.latest_item = Some(ListItem {
        log,
        at: item,
        heading: heading.clone(),
    });

    let mut lead = Vec::new();
    if is_first {
        lead.push(heading.clone());
        lead.extend(passed.into_iter().rev());
    }
    Some(List { heading, lead })
}
