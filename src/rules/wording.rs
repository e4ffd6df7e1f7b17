//! Tools' wording that makes no finding by itself: stack frames, progress lines, libraries' paths and the like.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::file::{Definitions, Digested};
use super::pattern::has_match;
use super::phrase::{Phrase, PhraseRole};
use super::prefilter::{Prefilter, Scratch};
use crate::line::{BlockText, Prefixes, indent};
use crate::model::Kind;
use crate::text::encoding::decode;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/wording.json"));

/// The phrases, prefixes and garbled marks of all rule files.
pub struct Wording {
    pub prefixes: Prefixes,
    pub garbled: Garbled,
    /// Sorted by role.
    phrases: Vec<Phrase>,
}

/// A `[[prefix]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PrefixWords {
    #[serde(default)]
    scripts: Vec<String>,
    #[serde(default)]
    levels: Vec<String>,
    #[serde(default)]
    quotes: Vec<String>,
    /// Prefixes that these words must strip, for `rules --check`.
    #[serde(default)]
    pub samples: Vec<String>,
}

/// The built-in wording, as the build script writes it.
#[derive(Deserialize)]
struct Digest {
    phrases: Vec<Digested<Phrase>>,
    prefixes: Vec<PrefixWords>,
    garbled: Vec<GarbledForms>,
}

impl Wording {
    /// The user's wording, followed by `overrides` if given, or else by the built-in wording.
    pub(super) fn new(users: &Definitions, overrides: Option<&Definitions>) -> Self {
        let mut phrases: Vec<Phrase> = users.phrases.iter().map(Phrase::guarded).collect();
        let digest: Digest;
        let (prefix_tables, garbled_tables) = if let Some(overrides) = overrides {
            phrases.extend(overrides.phrases.iter().map(Phrase::guarded));
            (&overrides.prefixes, &overrides.garbled)
        } else {
            digest = serde_json::from_slice(BUILT_IN).expect("a test loads the built-in wording");
            for digested in digest.phrases {
                let mut phrase = digested.table;
                phrase.guard_with(digested.required);
                phrases.push(phrase);
            }
            (&digest.prefixes, &digest.garbled)
        };
        phrases.sort_by_key(|phrase| phrase.role as u8);

        let mut prefixes = Prefixes::default();
        for words in prefix_tables.iter().chain(&users.prefixes) {
            prefixes.scripts.extend_from_slice(&words.scripts);
            prefixes.levels.extend_from_slice(&words.levels);
            prefixes.quotes.extend_from_slice(&words.quotes);
        }
        Self {
            prefixes,
            garbled: Garbled::new(users.garbled.iter().chain(garbled_tables)),
            phrases,
        }
    }

    pub fn with_role(&self, role: PhraseRole) -> impl Iterator<Item = &Phrase> {
        let first = self
            .phrases
            .partition_point(|phrase| (phrase.role as u8) < role as u8);
        self.phrases[first..]
            .iter()
            .take_while(move |phrase| phrase.role == role)
    }

    pub fn find(&self, role: PhraseRole, text: &str) -> Option<&Phrase> {
        self.with_role(role).find(|phrase| phrase.matches(text))
    }

    /// Whether some phrase with this role matches.
    pub fn has(&self, role: PhraseRole, text: &str) -> bool {
        self.find(role, text).is_some()
    }

    fn group(&self, role: PhraseRole, text: &str, name: &str) -> Option<String> {
        let groups = self.find(role, text)?.pattern.groups(text)?;
        groups.get(name).map(str::to_owned)
    }

    pub fn is_progress(&self, text: &str) -> bool {
        self.has(PhraseRole::Progress, text)
    }

    pub fn is_good_news(&self, text: &str) -> bool {
        self.has(PhraseRole::GoodNews, text)
    }

    pub fn is_cleanup(&self, text: &str) -> bool {
        self.has(PhraseRole::Cleanup, text)
    }

    /// How far a progress line says that the build is, such as `12/340` or `42%`.
    pub fn reached(&self, text: &str) -> Option<String> {
        self.group(PhraseRole::Progress, text, "reached")
    }

    /// The kind of stack frame that a line is.
    pub fn frame(&self, text: &str) -> Option<&Phrase> {
        self.find(PhraseRole::Frame, text)
    }

    pub fn is_frame(&self, text: &str) -> bool {
        self.frame(text).is_some()
    }

    /// Whether a line belongs to the frame `above` it, as the source line does in a Python traceback.
    pub fn ends_frame(&self, above: &str, text: &str) -> bool {
        indent(text) > indent(above)
            && self
                .with_role(PhraseRole::Frame)
                .any(|frame| frame.indented && frame.matches(above))
    }

    /// Whether a line belongs to the frame `below` it, as the function's line does in a Go trace.
    pub fn starts_frame(&self, text: &str, below: &str) -> bool {
        self.with_role(PhraseRole::Frame).any(|frame| {
            let before = frame.before.as_ref();
            before.is_some_and(|before| frame.matches(below) && before.matches(text))
        })
    }

    /// The underlying error that a line such as `Caused by: ...` names.
    pub fn caused_by(&self, text: &str) -> Option<String> {
        self.group(PhraseRole::CausedBy, text, "message")
    }

    /// Whether a line continues the trace under an error.
    pub fn continues_trace(&self, text: &str) -> bool {
        self.is_frame(text)
            || self.has(PhraseRole::CausedBy, text)
            || self.has(PhraseRole::TraceNote, text)
    }

    pub fn is_trace_link(&self, text: &str) -> bool {
        self.has(PhraseRole::TraceLink, text)
    }

    /// Whether the exception above a line was being handled when the one below it was raised.
    pub fn follows_handled(&self, text: &str) -> bool {
        self.group(PhraseRole::TraceLink, text, "handled").is_some()
    }

    pub fn is_built(&self, text: &str) -> bool {
        self.has(PhraseRole::Built, text)
    }

    pub fn is_advice(&self, text: &str) -> bool {
        self.has(PhraseRole::Advice, text)
    }

    pub fn says_missing(&self, message: &str) -> bool {
        self.has(PhraseRole::Missing, message)
    }

    pub fn is_excuse(&self, text: &str) -> bool {
        self.has(PhraseRole::Excuse, text)
    }

    /// The folder that a stream's name holds.
    pub fn folder_in(&self, stream: &str) -> Option<String> {
        self.group(PhraseRole::StreamFolder, stream, "folder")
    }

    /// The package that a stream's name holds.
    pub fn package_in(&self, stream: &str) -> Option<String> {
        self.group(PhraseRole::StreamPackage, stream, "package")
    }

    /// The checkout's root in `path`, if the path has a CI's usual form.
    pub fn checkout_of(&self, path: &str) -> Option<String> {
        self.group(PhraseRole::Checkout, path, "root")
    }

    pub fn is_library(&self, frame_or_path: &str) -> bool {
        self.has_for_path(PhraseRole::Library, frame_or_path)
    }

    /// A pattern with slashes also matches a path with backslashes.
    fn has_for_path(&self, role: PhraseRole, path: &str) -> bool {
        self.has(role, path) || (path.contains('\\') && self.has(role, &path.replace('\\', "/")))
    }

    pub fn is_nowhere(&self, path: &str) -> bool {
        self.has_for_path(PhraseRole::Nowhere, path)
    }

    /// Whether a path is one of the project's own files.
    pub fn is_own(&self, path: &str) -> bool {
        !self.is_library(path) && !self.is_nowhere(path)
    }

    /// Whether a message says only that something failed, without a reason.
    pub fn is_hollow(&self, kind: Kind, message: &str) -> bool {
        let blames = self.with_role(PhraseRole::Blame);
        let mut phrases = blames.chain(self.with_role(PhraseRole::Heading));
        phrases.any(|phrase| phrase.is_for(kind) && phrase.matches(message))
    }

    /// The first of `lines` that is the source of the assertion which failed with `message`.
    pub fn assertion_behind<'a>(
        &self,
        message: &str,
        mut lines: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let mut forms = self.with_role(PhraseRole::Assertion);
        let form = forms.find(|form| has_match(&form.explains, message))?;
        let groups = lines.find_map(|line| form.pattern.groups(line))?;
        groups.get("message").map(str::to_owned)
    }
}

/// Finds the lines that match the phrases of one role, without trying every phrase on every line.
pub struct PhraseFinder<'a> {
    wording: &'a Wording,
    phrases: Vec<&'a Phrase>,
    prefilter: Prefilter,
}

pub struct FoundPhrase<'a> {
    pub phrase: &'a Phrase,
    /// The line from where the phrase matched, so usually without its prefixes.
    pub text: &'a str,
    /// The previous line. Empty for a block's first line.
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

    pub fn find(&self, block_text: &BlockText, mut visit: impl FnMut(FoundPhrase)) {
        let prefixes = &self.wording.prefixes;
        let mut scratch = Scratch::default();
        let mut above = "";
        self.prefilter.each_line(
            block_text,
            prefixes,
            &mut scratch,
            |line, prefix_ends, candidates| {
                let whole = block_text.text_of(line);
                candidates.sort_unstable();
                candidates.dedup();
                for &candidate in candidates.iter() {
                    let phrase = self.phrases[usize::from(candidate)];
                    let mut texts = prefix_ends.starts().map(|start| &whole[start..]);
                    if let Some(text) = texts.find(|text| phrase.matches(text)) {
                        visit(FoundPhrase {
                            phrase,
                            text,
                            above,
                        });
                    }
                }
                above = whole;
            },
        );
    }
}

/// A `[garbled]` table: the garbled forms of each mark.
pub type GarbledForms = BTreeMap<String, Vec<String>>;

/// Restores marks such as `✓` that a console garbled by reading UTF-8 in another code page: `Γ£ô`.
#[derive(Default)]
pub struct Garbled {
    forms: Vec<String>,
    /// The correct mark for each of `forms`.
    marks: Vec<String>,
    /// Built on the first text that is not ASCII. `None` if there are too many forms.
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Garbled {
    fn new<'a>(tables: impl Iterator<Item = &'a GarbledForms>) -> Self {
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
