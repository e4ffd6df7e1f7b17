//! Hides the lines that are like a given one.

use super::LineFilter;
use crate::buffer::blocks::Block;
use crate::engine::Log;
use crate::rules::Wording;
use crate::text::pattern;

/// Stands for a word that varies.
const ANY: &str = "…";

pub struct UnlikeFilter {
    form: LineForm,
    /// The longest word of the form, which rules out most lines at once.
    clue: String,
}

/// What like lines share.
#[derive(PartialEq, Eq)]
struct LineForm {
    words: String,
    is_progress: bool,
}

impl UnlikeFilter {
    pub fn of(text: &str, wording: &Wording) -> Self {
        let form = form_of(text, wording);
        let words = form.words.split(' ').filter(|&word| word != ANY);
        let clue = words
            .max_by_key(|word| word.len())
            .unwrap_or_default()
            .to_owned();
        Self { form, clue }
    }

    pub fn label(&self) -> String {
        match &*self.form.words {
            "" => "not blank".to_owned(),
            words => format!("not like {words}"),
        }
    }
}

impl LineFilter for UnlikeFilter {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let mut text = String::new();
        block.each_line(|index, raw| {
            log.envelope.text(raw, &mut text);
            if !text.contains(&self.clue) || form_of(&text, log.wording()) != self.form {
                keep(index, &text);
            }
        });
    }
}

/// A line without its numbers, paths and quoted names. Of a progress line only the first word is left, since the rest
/// names what it works on: `Compiling …`.
fn form_of(text: &str, wording: &Wording) -> LineForm {
    let varies = pattern!(r#"[\d/\\]|^[`'"‘“].*[`'"’”]\W*$"#);
    let is_progress = wording.is_progress(wording.prefixes.content(text));
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        let word = if varies.is_match(word) { ANY } else { word };
        if word != ANY || words.last() != Some(&ANY) {
            words.push(word);
        }
        if is_progress && word.starts_with(char::is_alphabetic) {
            words.push(ANY);
            break;
        }
    }
    let words = words.join(" ");
    LineForm { words, is_progress }
}
