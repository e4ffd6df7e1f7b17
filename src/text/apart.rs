//! Clips a list of names so that they stay distinct.

use std::collections::{HashMap, HashSet};

use super::width::{clip_middle, width};

/// Clips each name to `columns`. If several would become equal, the words that they share are dropped first.
pub fn clip_distinct(names: &[String], columns: usize) -> Vec<String> {
    let mut clipped: Vec<String> = names
        .iter()
        .map(|name| clip_middle(name, columns))
        .collect();
    let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in clipped.iter().enumerate() {
        alike.entry(name.clone()).or_default().push(index);
    }
    for indexes in alike.into_values() {
        let group: Vec<&str> = indexes.iter().map(|&index| names[index].as_str()).collect();
        if group.iter().all(|name| *name == group[0]) {
            continue;
        }
        let shared = shared_words(&group);
        for index in indexes {
            clipped[index] = without_shared(&names[index], &shared, columns);
        }
    }
    clipped
}

/// Each word with the separator after it.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split_inclusive(|character: char| !character.is_alphanumeric())
}

fn shared_words<'a>(names: &[&'a str]) -> HashSet<&'a str> {
    let mut shared: HashSet<&str> = words(names[0]).collect();
    for name in names {
        let in_name: HashSet<&str> = words(name).collect();
        shared.retain(|word| in_name.contains(word));
    }
    shared
}

/// Drops shared words from the start of `name` until the rest fits.
fn without_shared(name: &str, shared: &HashSet<&str>, columns: usize) -> String {
    let mut kept = String::new();
    let mut rest = name;
    for word in words(name) {
        if width(&kept) + width(rest) <= columns {
            break;
        }
        rest = &rest[word.len()..];
        if !shared.contains(word) {
            kept += word;
        } else if !kept.ends_with('…') {
            kept.push('…');
        }
    }
    clip_middle(&(kept + rest), columns)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_differ_only_in_the_middle_keep_it() {
        let names = [
            "tests (ubuntu, 3.11, slow suite)",
            "tests (ubuntu, 3.12, slow suite)",
            "lint",
        ];
        let clipped = super::clip_distinct(&names.map(String::from), 12);
        assert_eq!(clipped, ["…11,…suite)", "…12,…suite)", "lint"]);
    }
}
