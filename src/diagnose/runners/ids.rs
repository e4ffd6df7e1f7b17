//! Normalises test ids, and finds a test by the shorter name that a report gives it.

use std::collections::BTreeSet;

use crate::model::Target;
use crate::text::pattern;
use crate::text::width::clip;

/// The characters that can follow a file, class or package in a test's id.
pub const SCOPE_SEPARATORS: [char; 4] = [':', '.', ' ', '#'];
const LONGEST_ID: usize = 1000;
/// Ignored in keys, since one runner names a test's file where another names its module.
const EXTENSIONS: [&str; 6] = ["py", "js", "ts", "jsx", "tsx", "rb"];
/// Ends each word of a key. It sorts before every letter.
const WORD_END: char = '\0';

/// Rewrites `adds(shop.CartTest)` as `shop.CartTest.adds`, the form that runners accept.
pub fn tidy_id(name: &str) -> String {
    let name = clip(name.trim(), LONGEST_ID);
    if !name.ends_with(')') {
        return name;
    }
    let method_in_class = pattern!(r"^(\w[^\s(\[]*(?:\[.*\]|\(.*\))?) ?\(((?:[\w$]+\.)+[\w$]+)\)$");
    let Some(parts) = method_in_class.captures(&name) else {
        return name;
    };
    let method = &parts[1];
    let class = &parts[2];
    // The brackets may hold a test's arguments instead: `rounds(1.5)`.
    let is_number = class.starts_with(|first: char| first.is_ascii_digit());
    if is_number || (method.contains('.') && !method.ends_with([']', ')'])) {
        return name;
    }
    if class.ends_with(&format!(".{method}")) {
        return class.to_owned();
    }
    format!("{class}.{method}")
}

/// The ids that a pass of test `id` vouches for: its file's and its own. A file that cannot be loaded fails under its
/// own name, as `tests/test_cart.py`, and a pass of `tests/test_cart.py::test_add` shows that it loads.
pub fn ids_cleared_by_pass(id: &str) -> impl Iterator<Item = &str> {
    let file = id.split_once("::").map(|(file, _)| file);
    file.into_iter().chain([id])
}

/// Finds tests by the last words of their names.
#[derive(Clone, Default, Hash)]
pub struct NameIndex {
    entries: BTreeSet<IndexedName>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct IndexedName {
    key: Box<str>,
    test: usize,
    name: Target,
}

impl NameIndex {
    pub fn add(&mut self, name: Target, test: usize) {
        let key = key(&name).into();
        self.entries.insert(IndexedName { key, test, name });
    }

    fn with_key_start<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a IndexedName> {
        let first = IndexedName {
            key: start.into(),
            ..IndexedName::default()
        };
        let from_first = self.entries.range(first..);
        from_first.take_while(move |entry| entry.key.starts_with(start))
    }

    /// The tests whose names end with `name` and fit it best, in order.
    pub fn ending_with(&self, name: &str) -> Vec<usize> {
        let sought = key(name);
        if sought.is_empty() {
            return Vec::new();
        }
        best_fitting(self.with_key_start(&sought), name)
    }

    /// The test with the longest name that `name` ends with.
    pub fn end_of(&self, name: &str) -> Option<usize> {
        let whole = key(name);
        for (gap, _) in whole.rmatch_indices(WORD_END) {
            let end = &whole[..=gap];
            let equal = self
                .with_key_start(end)
                .take_while(|entry| *entry.key == *end);
            if let Some(&test) = best_fitting(equal, name).first() {
                return Some(test);
            }
        }
        None
    }
}

/// A name's words in reverse order. If one name ends with another, its key starts with the other's key.
fn key(name: &str) -> String {
    let mut key = String::new();
    for word in name.rsplit(|next: char| !next.is_alphanumeric() && next != '_') {
        if !word.is_empty() && (key.is_empty() || !EXTENSIONS.contains(&word)) {
            key.push_str(word);
            key.push(WORD_END);
        }
    }
    key
}

fn best_fitting<'a>(entries: impl Iterator<Item = &'a IndexedName>, name: &str) -> Vec<usize> {
    let mut best = None;
    let mut tests = Vec::new();
    for entry in entries {
        let fit = Some(NameFit::new(&entry.name, name));
        if fit > best {
            best = fit;
            tests.clear();
        }
        if fit == best {
            tests.push(entry.test);
        }
    }
    tests.sort_unstable();
    tests.dedup();
    tests
}

/// How well a known name fits another with the same last words. Greater is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NameFit {
    is_equal: bool,
    /// The length of the common suffix in bytes. Tests' parameters may differ only in punctuation.
    shared_end: usize,
}

impl NameFit {
    fn new(known: &str, name: &str) -> Self {
        let from_end = known.bytes().rev().zip(name.bytes().rev());
        Self {
            is_equal: known == name,
            shared_end: from_end.take_while(|(one, other)| one == other).count(),
        }
    }
}
