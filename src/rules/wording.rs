//! Tools' wording that makes no finding by itself: stack frames, progress lines, libraries' paths and the like.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use thread_local::ThreadLocal;

use super::digest::DigestedWording;
use super::file::{Definitions, Digested};
use super::garbled::Garbled;
use super::pattern::has_match;
use super::pattern_source;
use super::phrase::{Phrase, PhraseRole};
use super::prefilter::{Prefilter, Scratch};
use crate::line::{BlockText, KnownPrefixes, Layers, Prefixes, Shape, indent};
use crate::model::Kind;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/wording.digest"));
const IS_TESTED: &str = "a test loads the built-in wording";
/// Up to this many phrases are quicker to try in turn than to pick from with a prefilter.
const FEW_PHRASES: usize = 4;
/// Each thread remembers this many of its searches for a phrase, in texts of up to this many bytes.
const REMEMBERED_SEARCHES: usize = 512;
const LONGEST_REMEMBERED: usize = 400;

/// The phrases, prefixes and garbled marks of all rule files.
pub struct Wording {
    pub prefixes: Prefixes,
    pub garbled: Garbled,
    by_role: [RolePhrases; PhraseRole::COUNT],
    /// The phrases of several roles, which are sought in one sweep.
    of_facts: OnceLock<RolePhrases>,
    /// By a hash of the role and the text. Reading a finding asks the same of a line several times, and the traces in a
    /// flood share most of their lines.
    searches: ThreadLocal<RefCell<Vec<PhraseSearch>>>,
}

#[derive(Clone, Default)]
struct PhraseSearch {
    role: Option<PhraseRole>,
    text: String,
    /// The index of the first phrase that matches.
    found: Option<usize>,
}

/// The phrases of one role. Each part is prepared on first use.
#[derive(Default)]
struct RolePhrases {
    /// The phrases from files, which come before the built-in ones.
    written: Vec<Phrase>,
    built_in_json: Option<&'static str>,
    all: OnceLock<Vec<Phrase>>,
    prefilter: OnceLock<Prefilter>,
}

impl RolePhrases {
    fn all(&self) -> &[Phrase] {
        self.all.get_or_init(|| {
            let mut all: Vec<Phrase> = self.written.iter().map(Phrase::guarded).collect();
            let json = self.built_in_json.unwrap_or("[]");
            for digested in serde_json::from_str::<Vec<Digested<Phrase>>>(json).expect(IS_TESTED) {
                let mut phrase = digested.table;
                phrase.guard_with(digested.required);
                all.push(phrase);
            }
            all
        })
    }

    /// The indexes of the phrases that may match `text`, in order.
    fn likely(&self, text: &str) -> impl Iterator<Item = usize> + use<> {
        let (few, picked) = match self.all().len() {
            count @ ..=FEW_PHRASES => (0..count, Vec::new()),
            _ => (0..0, self.prefilter().candidates(text, Layers::default())),
        };
        few.chain(picked.into_iter().map(usize::from))
    }

    fn prefilter(&self) -> &Prefilter {
        self.prefilter.get_or_init(|| {
            let required = self.all().iter().map(|phrase| &phrase.pattern.required);
            Prefilter::new(required.map(pattern_source::triggers))
        })
    }
}

/// A `[[prefix]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PrefixWords {
    #[serde(default)]
    pub(super) shapes: Vec<Shape>,
    #[serde(default)]
    scripts: Vec<String>,
    #[serde(default)]
    levels: Vec<String>,
    #[serde(default)]
    quotes: Vec<String>,
    /// Prefixes that the table must take off, for `rules --check`.
    #[serde(default)]
    pub samples: Vec<String>,
}

impl Wording {
    /// The user's wording, followed by `overrides` if given, or else by the built-in wording.
    pub(super) fn new(users: &Definitions, overrides: Option<&Definitions>) -> Self {
        let mut by_role: [RolePhrases; PhraseRole::COUNT] =
            std::array::from_fn(|_| RolePhrases::default());
        let mut built_in = Definitions::default();
        if overrides.is_none() {
            let digest: DigestedWording = postcard::from_bytes(BUILT_IN).expect(IS_TESTED);
            for (role, json) in digest.phrases {
                let role: PhraseRole = serde_json::from_value(role.into()).expect(IS_TESTED);
                by_role[role as usize].built_in_json = Some(json);
            }
            built_in.prefixes = serde_json::from_str(digest.prefixes).expect(IS_TESTED);
            built_in.garbled = serde_json::from_str(digest.garbled).expect(IS_TESTED);
        }
        let standard = overrides.unwrap_or(&built_in);
        for phrase in users.phrases.iter().chain(&standard.phrases) {
            by_role[phrase.role as usize].written.push(phrase.clone());
        }

        let mut known = KnownPrefixes::default();
        for table in standard.prefixes.iter().chain(&users.prefixes) {
            known.shapes.extend_from_slice(&table.shapes);
            known.scripts.extend_from_slice(&table.scripts);
            known.levels.extend_from_slice(&table.levels);
            known.quotes.extend_from_slice(&table.quotes);
        }
        Self {
            prefixes: Prefixes::new(known),
            garbled: Garbled::new(users.garbled.iter().chain(&standard.garbled)),
            by_role,
            of_facts: OnceLock::new(),
            searches: ThreadLocal::new(),
        }
    }

    pub fn with_role(&self, role: PhraseRole) -> impl Iterator<Item = &Phrase> {
        self.by_role[role as usize].all().iter()
    }

    /// The phrases with this role that may match `text`, in order.
    pub fn likely(&self, role: PhraseRole, text: &str) -> impl Iterator<Item = &Phrase> {
        let phrases = &self.by_role[role as usize];
        phrases.likely(text).map(|index| &phrases.all()[index])
    }

    pub fn find(&self, role: PhraseRole, text: &str) -> Option<&Phrase> {
        let phrases = &self.by_role[role as usize];
        let all = phrases.all();
        let search = || phrases.likely(text).find(|&index| all[index].matches(text));
        if text.len() > LONGEST_REMEMBERED {
            return Some(&all[search()?]);
        }
        let none_yet = || vec![PhraseSearch::default(); REMEMBERED_SEARCHES].into();
        let mut searches = self.searches.get_or(none_yet).borrow_mut();
        let hash = FxBuildHasher.hash_one((role as usize, text));
        let remembered = &mut searches[hash as usize % REMEMBERED_SEARCHES];
        if remembered.role != Some(role) || remembered.text != text {
            remembered.role = Some(role);
            text.clone_into(&mut remembered.text);
            remembered.found = search();
        }
        Some(&all[remembered.found?])
    }

    /// Calls `visit` with each match in a block of a phrase that gives a version, a machine or flags.
    pub fn find_facts_in_block(&self, block_text: &BlockText, mut visit: impl FnMut(FoundPhrase)) {
        let phrases = self.of_facts.get_or_init(|| {
            let roles = [PhraseRole::Version, PhraseRole::Machine, PhraseRole::Flags];
            let all = roles.into_iter().flat_map(|role| self.with_role(role));
            RolePhrases {
                all: Vec::from_iter(all.cloned()).into(),
                ..RolePhrases::default()
            }
        });
        let scratch = &mut Scratch::default();
        let prefilter = phrases.prefilter();
        prefilter.each_candidate(
            block_text,
            &self.prefixes,
            scratch,
            |block_line, line, picked| {
                for &index in picked {
                    let phrase = &phrases.all()[usize::from(index)];
                    let mut texts = line.layers.starts().map(|start| &line.text[start..]);
                    if let Some(text) = texts.find(|text| phrase.matches(text)) {
                        let above = block_text.text_above(block_line);
                        visit(FoundPhrase {
                            phrase,
                            text,
                            above,
                        });
                    }
                }
            },
        );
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

    /// How far a line says that the build is, such as `12/340` or `42%`.
    pub fn reached(&self, text: &str) -> Option<String> {
        let in_work = || self.group(PhraseRole::Work, text, "reached");
        self.group(PhraseRole::Progress, text, "reached")
            .or_else(in_work)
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
                .likely(PhraseRole::Frame, above)
                .any(|frame| frame.indented && frame.matches(above))
    }

    /// Whether a line belongs to the frame `below` it, as the function's line does in a Go trace.
    pub fn starts_frame(&self, text: &str, below: &str) -> bool {
        self.likely(PhraseRole::Frame, below).any(|frame| {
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

    pub fn is_echo(&self, text: &str) -> bool {
        self.has(PhraseRole::Echo, text)
    }

    /// Whether a line echoes what a loop does between two attempts.
    pub fn is_echo_of_loop(&self, text: &str) -> bool {
        self.group(PhraseRole::Echo, text, "loop").is_some()
    }

    pub fn is_between_attempts(&self, text: &str) -> bool {
        self.has(PhraseRole::BetweenAttempts, text)
    }

    /// The flag or the rule that a line of a warning names.
    pub fn warning_name(&self, text: &str) -> Option<String> {
        let phrase = self.find(PhraseRole::WarningName, text)?;
        let groups = phrase.pattern.groups(text)?;
        let name = groups.fill(phrase.name.as_deref().unwrap_or("$name"));
        (!name.is_empty()).then_some(name)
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
        let blames = self.likely(PhraseRole::Blame, message);
        let mut phrases = blames.chain(self.likely(PhraseRole::Heading, message));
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

pub struct FoundPhrase<'a> {
    pub phrase: &'a Phrase,
    /// The line from where the phrase matched, so usually without its prefixes.
    pub text: &'a str,
    /// The previous line. Empty for a block's first line.
    pub above: &'a str,
}
