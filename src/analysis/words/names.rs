//! Jobs' names, without the start that they all share.

use crate::analysis::{Cell, Report};
use crate::text::inert;

/// A shorter shared start is not worth dropping.
const SHORTEST_PREFIX: usize = 8;

pub fn short_names(report: &Report, cells: &[Cell]) -> Vec<String> {
    let mut names = Vec::new();
    for &cell in cells {
        let name = report.job(cell).map_or("", |job| &job.name);
        names.push(name.strip_prefix("Matrix - ").unwrap_or(name));
    }
    let shared = shared_prefix(&names);
    names
        .iter()
        .map(|name| inert(&name[shared..]).into_owned())
        .collect()
}

/// How many leading bytes to drop. They end with a separator, and stop before any bracket or quote.
fn shared_prefix(names: &[&str]) -> usize {
    let Some(&first) = names.first() else {
        return 0;
    };
    if names.iter().all(|&name| name == first) {
        return 0;
    }
    let mut shared = 0;
    for (separator, _) in first.match_indices(['_', '-', ' ', '/', '.', ':']) {
        let prefix = &first[..=separator];
        let goes_on_after_it = |name: &&str| name.len() > prefix.len() && name.starts_with(prefix);
        if prefix.contains(['(', '[', '\'']) || !names.iter().all(goes_on_after_it) {
            break;
        }
        shared = prefix.len();
    }
    if shared < SHORTEST_PREFIX { 0 } else { shared }
}
