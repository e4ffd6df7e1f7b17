//! Finds the lines of a page that the phrases of one role match, without trying each phrase on each line.

use super::phrase::{Phrase, PhraseRole};
use super::prefilter::Prefilter;
use super::wording::Wording;
use crate::line::Page;

pub struct PhraseFinder<'a> {
    wording: &'a Wording,
    phrases: Vec<&'a Phrase>,
    prefilter: Prefilter,
}

pub struct FoundPhrase<'a> {
    pub phrase: &'a Phrase,
    /// The line, without as many of its prefixes as the phrase needs.
    pub text: &'a str,
    /// Empty at the top of the page.
    pub above: &'a str,
}

impl<'a> PhraseFinder<'a> {
    pub fn new(wording: &'a Wording, role: PhraseRole) -> Self {
        let phrases: Vec<&Phrase> = wording.with_role(role).collect();
        let required = phrases.iter().map(|phrase| &phrase.pattern.required);
        let prefilter = Prefilter::new((0..=u16::MAX).zip(required));
        Self {
            wording,
            phrases,
            prefilter,
        }
    }

    pub fn find(&self, page: &Page, mut visit: impl FnMut(FoundPhrase)) {
        let bytes = page.text().as_bytes();
        let mut sightings = Vec::new();
        self.prefilter.find_anywhere(bytes, &mut sightings);
        let mut sightings = sightings.iter().peekable();
        let mut candidates = Vec::new();
        let mut above = "";
        for line in page.lines() {
            let whole = page.text_of(line);
            let layers = self.wording.prefixes.peel(whole);
            self.prefilter
                .find_in_line(page, line, layers, &mut sightings, &mut candidates);
            candidates.sort_unstable();
            candidates.dedup();
            for &candidate in &candidates {
                let phrase = self.phrases[usize::from(candidate)];
                let mut texts = layers.starts().map(|start| &whole[start..]);
                if let Some(text) = texts.find(|text| phrase.matches(text)) {
                    visit(FoundPhrase {
                        phrase,
                        text,
                        above,
                    });
                }
            }
            above = whole;
        }
    }
}
