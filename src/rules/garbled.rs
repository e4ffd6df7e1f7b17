//! Marks such as `✓` that a console garbled by reading UTF-8 in another code page: `Γ£ô`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::line::BlockText;

/// A `[garbled]` table: the garbled forms of each mark.
pub type GarbledForms = BTreeMap<String, Vec<String>>;

/// Finds and restores garbled marks.
#[derive(Default)]
pub struct Garbled {
    forms: Vec<String>,
    /// The correct mark for each of `forms`.
    marks: Vec<String>,
    /// Built on the first text that is not ASCII. `None` if there are too many forms.
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Garbled {
    pub(super) fn new<'a>(tables: impl Iterator<Item = &'a GarbledForms>) -> Self {
        let mut garbled = Self::default();
        for (mark, forms) in tables.flatten() {
            // A mark with a newline would shift the line numbers.
            let is_valid = |form: &&String| !form.is_ascii() && !mark.contains('\n');
            for form in forms.iter().filter(is_valid) {
                garbled.forms.push(form.clone());
                garbled.marks.push(mark.clone());
            }
        }
        garbled
    }

    /// Whether any line of a block holds a garbled mark.
    pub fn is_in(&self, block_text: &BlockText) -> bool {
        let mut cleaned = block_text.lines().iter().filter(|line| !line.is_plain);
        cleaned.any(|line| self.finder_for(block_text.text_of(line)).is_some())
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
        let finder = self.finder.get_or_init(|| {
            // With this kind of match, the finder skips ahead with vector instructions.
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .build(&self.forms)
                .ok()
        });
        finder.as_ref().filter(|finder| finder.is_match(text))
    }
}
