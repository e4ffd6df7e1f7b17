//! Marks such as `✓`, as a console shows them that reads UTF-8 in another code page.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

use crate::text::encoding::decode;

/// A `[garbled]` table: the forms of each mark.
pub type GarbledForms = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub struct Garbled {
    forms: Vec<String>,
    /// The mark of each form.
    marks: Vec<String>,
    /// Not built for a log that is all ASCII. `None` if there are too many forms.
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Garbled {
    pub fn new<'a>(tables: impl Iterator<Item = &'a GarbledForms>) -> Self {
        let mut garbled = Self::default();
        for (mark, forms) in tables.flatten() {
            // A mark must not start another line, or the lines would lose their numbers.
            let is_valid = |form: &&String| !form.is_ascii() && !mark.contains('\n');
            for form in forms.iter().filter(is_valid) {
                garbled.forms.push(form.clone());
                garbled.marks.push(mark.clone());
            }
        }
        garbled
    }

    /// Whether any of these raw lines holds a garbled mark.
    pub fn is_in(&self, lines: &[u8]) -> bool {
        if lines.is_ascii() {
            return false;
        }
        let mut start = 0;
        let mut ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
        ends.any(|end| {
            let line = &lines[start..end];
            start = end + 1;
            !line.is_ascii() && self.finder_for(&decode(line)).is_some()
        })
    }

    pub fn mended<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.finder_for(text) {
            Some(finder) => finder.replace_all(text, &self.marks).into(),
            None => text.into(),
        }
    }

    /// The finder, if it finds anything in `text`.
    fn finder_for(&self, text: &str) -> Option<&AhoCorasick> {
        if text.is_ascii() {
            return None;
        }
        let finder = self
            .finder
            .get_or_init(|| AhoCorasick::new(&self.forms).ok());
        finder.as_ref().filter(|finder| finder.is_match(text))
    }
}
