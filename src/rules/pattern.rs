//! A rule's regular expression. It is compiled on first use, and compiled again for speed once it has proved busy.
//!
//! The groups of a match fill the rule's templates, such as `$test: $detail`.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex_automata::meta::{Cache, Config, Regex};
use regex_automata::util::iter::Searcher;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::util::syntax;
use regex_automata::{Input, Match, PatternID};
use serde::Deserialize;
use thread_local::ThreadLocal;

use super::pattern_source;
use crate::text::literals::{Literal, Required};

/// Searching this many bytes with the slow engine takes about as long as building the fast one.
const BUSY_BYTES: usize = 8 * 1024;

/// How much faster it is to look for a pattern's literals than to run the slow engine.
const LITERALS_FASTER_BY: usize = 16;
const TEMPLATE_SEPARATORS: [char; 5] = [' ', ':', ',', ';', '›'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum CompileMode {
    FastBuild,
    FastSearch,
}

/// A regular expression, or why there is none.
type Compiled = Box<Result<Engine, String>>;

#[derive(Debug)]
struct Engine {
    regex: Regex,
    /// The regex's own pool of caches takes a lock on all threads but one. `None` for the slow engine, whose few
    /// searches are not worth the memory.
    caches: Option<Box<ThreadLocal<RefCell<Cache>>>>,
}

impl Engine {
    #[inline]
    fn with_cache<T>(&self, search: impl FnOnce(&mut Cache) -> T) -> T {
        let new_cache = || self.regex.create_cache();
        match &self.caches {
            Some(caches) => search(&mut caches.get_or(|| new_cache().into()).borrow_mut()),
            None => search(&mut new_cache()),
        }
    }

    /// The first match in `input`, whose groups are put in `slots`.
    fn capture(&self, input: &Input, slots: &mut Vec<Option<NonMaxUsize>>) -> Option<Match> {
        slots.resize(self.regex.group_info().slot_len(), None);
        let pattern = self.with_cache(|cache| self.regex.search_slots_with(cache, input, slots))?;
        Some(Match::new(pattern, slots[0]?.get()..slots[1]?.get()))
    }

    fn named_groups(&self, slots: &[Option<NonMaxUsize>], text: &str) -> Groups<'_> {
        let mut groups = Groups::default();
        let names = self.regex.group_info().pattern_names(PatternID::ZERO);
        let (bounds, _) = slots.as_chunks();
        for (name, bounds) in names.zip(bounds) {
            if let (Some(name), [Some(start), Some(end)]) = (name, bounds) {
                let bytes = start.get()..end.get();
                match text.get(bytes.clone()) {
                    Some(group) => groups.push(name, group),
                    // An ASCII class can end in the middle of a character.
                    None => groups.push(name, &String::from_utf8_lossy(&text.as_bytes()[bytes])),
                }
            }
        }
        groups
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub source: String,
    /// Until the pattern is busy, lines without these literals are rejected unsearched. So most patterns are never
    /// compiled.
    pub(super) required: Required,
    fast_to_build: OnceLock<Compiled>,
    fast_to_search: OnceLock<Compiled>,
    bytes_seen: AtomicUsize,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }
}

impl Clone for Pattern {
    fn clone(&self) -> Self {
        Self {
            source: self.source.clone(),
            required: self.required.clone(),
            ..Self::default()
        }
    }
}

impl Pattern {
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let Some(engine) = self.engine_for(text) else {
            return false;
        };
        let input = Input::new(text).earliest(true);
        engine.with_cache(|cache| engine.regex.search_half_with(cache, &input).is_some())
    }

    pub fn groups(&self, text: &str) -> Option<Groups<'_>> {
        let engine = self.engine_for(text)?;
        let mut slots = Vec::new();
        engine.capture(&Input::new(text), &mut slots)?;
        Some(engine.named_groups(&slots, text))
    }

    /// The groups of each match.
    pub fn all_groups(&self, text: &str) -> Vec<Groups<'_>> {
        let Some(engine) = self.engine_for(text) else {
            return Vec::new();
        };
        let mut all = Vec::new();
        let mut slots = Vec::new();
        let mut searcher = Searcher::new(Input::new(text));
        while searcher
            .advance(|input| Ok(engine.capture(input, &mut slots)))
            .is_some()
        {
            all.push(engine.named_groups(&slots, text));
        }
        all
    }

    pub fn has_group(&self, name: &str) -> bool {
        self.source.match_indices(name).any(|(start, _)| {
            let before = &self.source[..start];
            let after = &self.source[start + name.len()..];
            (before.ends_with("(?<") || before.ends_with("(?P<")) && after.starts_with('>')
        })
    }

    pub fn names_a_place(&self) -> bool {
        ["<file>", "{{file}}", "{{place}}"]
            .iter()
            .any(|group| self.source.contains(group))
    }

    /// Where the first match starts.
    pub fn position(&self, text: &str) -> Option<usize> {
        let engine = self.engine_for(text)?;
        let first = engine.with_cache(|cache| engine.regex.search_with(cache, &Input::new(text)));
        Some(first?.start())
    }

    /// Why the pattern does not compile, in a few words. `None` if it does.
    pub fn compile_error(&self) -> Option<&str> {
        let error = self.compiled(0).as_ref().err()?;
        Some(error.lines().last()?.trim_start_matches("error: "))
    }

    /// The memory that the compiled pattern takes, in bytes.
    pub fn size(&self) -> usize {
        let engine = self.compiled(0).as_ref();
        engine.map_or(0, |engine| engine.regex.memory_usage())
    }

    /// The compiled pattern. `None` if it is invalid, or if its literals already rule `text` out.
    #[inline]
    fn engine_for(&self, text: &str) -> Option<&Engine> {
        let compiled = match self.fast_to_search.get() {
            Some(compiled) => &**compiled,
            None if self.has_literals(text) => self.compiled(text.len()),
            None => return self.note_rejection(text),
        };
        compiled.as_ref().ok()
    }

    /// Looking for literals is work too, so it brings the fast engine nearer.
    fn note_rejection(&self, text: &str) -> Option<&Engine> {
        let work = text.len().div_ceil(LITERALS_FASTER_BY);
        if self.bytes_seen.fetch_add(work, Ordering::Relaxed) >= BUSY_BYTES {
            self.compiled(0);
        }
        None
    }

    fn has_literals(&self, text: &str) -> bool {
        if self.required.folds_case {
            return true;
        }
        self.required
            .conditions
            .iter()
            .all(|any_of| any_of.iter().any(|literal| contains_literal(text, literal)))
    }

    /// The compiled pattern to use for searching another `bytes` bytes.
    fn compiled(&self, bytes: usize) -> &Result<Engine, String> {
        let seen = self.bytes_seen.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let (compiled, mode) = if seen >= BUSY_BYTES {
            (&self.fast_to_search, CompileMode::FastSearch)
        } else {
            (&self.fast_to_build, CompileMode::FastBuild)
        };
        compiled.get_or_init(|| {
            let caches = (mode == CompileMode::FastSearch).then(Box::default);
            Box::new(self.build(mode).map(|regex| Engine { regex, caches }))
        })
    }

    fn build(&self, mode: CompileMode) -> Result<Regex, String> {
        let for_speed = mode == CompileMode::FastSearch;
        let config = Config::new()
            .utf8_empty(false)
            .hybrid(for_speed)
            .onepass(for_speed)
            .auto_prefilter(false);
        let source = pattern_source::expand(&self.source);
        let mut builder = Regex::builder();
        builder.configure(config);
        // ASCII classes compile many times faster, so Unicode is only for the patterns that need it.
        let ascii = syntax::Config::new().unicode(false).utf8(false);
        if let Ok(regex) = builder.syntax(ascii).build(&source) {
            return Ok(regex);
        }
        let unicode = builder.syntax(ascii.unicode(true)).build(&source);
        unicode.map_err(|error| match error.syntax_error() {
            Some(syntax) => syntax.to_string(),
            None => "it is too large".to_owned(),
        })
    }
}

/// Whether an optional pattern is set and matches `text`.
pub fn has_match(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.matches(text))
}

/// The named groups that took part in a match, trimmed. Empty ones are left out.
#[derive(Default)]
pub struct Groups<'a> {
    all: Vec<NamedGroup<'a>>,
}

struct NamedGroup<'a> {
    name: &'a str,
    text: String,
}

impl<'a> Groups<'a> {
    /// The text of the first group with this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        let group = self.all.iter().find(|group| group.name == name)?;
        Some(&group.text)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.get(name)?.parse().ok()
    }

    /// The sum of all the groups with this name, if there are any.
    pub fn sum(&self, name: &str) -> Option<u64> {
        let named = self.all.iter().filter(|group| group.name == name);
        let numbers = named.filter_map(|group| group.text.parse().ok());
        numbers.reduce(u64::saturating_add)
    }

    /// Like `sum`, but zero if there is no such group.
    pub fn count(&self, name: &str) -> u64 {
        self.sum(name).unwrap_or(0)
    }

    /// The duration in the groups `minutes`, `seconds` and `millis`. `None` if none of them is a number.
    pub fn seconds(&self) -> Option<f64> {
        let number = |name| self.get(name)?.replace(',', ".").parse::<f64>().ok();
        let parts = [
            number("minutes").map(|minutes| minutes * 60.0),
            number("seconds"),
            number("millis").map(|millis| millis / 1000.0),
        ];
        parts.into_iter().flatten().reduce(|sum, part| sum + part)
    }

    pub fn push(&mut self, name: &'a str, text: &str) {
        let text = text.trim().to_owned();
        if !text.is_empty() {
            self.all.push(NamedGroup { name, text });
        }
    }

    pub fn append(&mut self, mut more: Self) {
        self.all.append(&mut more.all);
    }

    pub fn fill(&self, template: &str) -> String {
        fill_template(template, |name| self.get(name))
    }
}

/// Replaces each `$name`. A name with no value is dropped, with the separator before it.
pub fn fill_template<'a>(
    template: &str,
    mut value_of: impl FnMut(&str) -> Option<&'a str>,
) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let ends_name = |next: char| !next.is_ascii_alphanumeric() && next != '_';
        let (name, rest) = part.split_at(part.find(ends_name).unwrap_or(part.len()));
        match value_of(name) {
            Some(value) => text.push_str(value),
            None => text.truncate(text.trim_end_matches(TEMPLATE_SEPARATORS).len()),
        }
        if text.is_empty() {
            text.push_str(
                rest.trim_start_matches(TEMPLATE_SEPARATORS)
                    .trim_start_matches('.'),
            );
        } else {
            text.push_str(rest);
        }
    }
    text
}

#[inline]
fn contains_literal(line: &str, literal: &Literal) -> bool {
    if literal.is_at_start() {
        line.trim_ascii_start().starts_with(literal.text())
    } else if literal.is_at_end() {
        line.ends_with(literal.text())
    } else {
        line.contains(literal.text())
    }
}
