//! A rule's regular expression, compiled when a line first needs it, and compiled well once it has proved busy.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;
use serde::Deserialize;

use super::fragments;

/// The slow engine takes about as long over this many bytes as the fast one takes to build.
const BUSY: usize = 8 * 1024;

#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub source: String,
    quick_to_build: OnceLock<Result<Regex, String>>,
    quick_to_run: OnceLock<Result<Regex, String>>,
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
        self.source.clone().into()
    }
}

impl Pattern {
    fn build(&self, for_speed: bool) -> Result<Regex, String> {
        // Its literals have been found before a pattern is tried.
        let config = Config::new()
            .utf8_empty(false)
            .hybrid(for_speed)
            .onepass(for_speed)
            .auto_prefilter(false);
        let source = fragments::expand(&self.source);
        let build = |unicode| {
            let built = Regex::builder()
                .configure(config.clone())
                .syntax(syntax::Config::new().unicode(unicode).utf8(false))
                .build(&source);
            built.map_err(|error| {
                error
                    .syntax_error()
                    .map_or("it is too large".into(), ToString::to_string)
            })
        };
        // ASCII classes compile many times faster, so Unicode is only for the patterns that need it.
        build(false).or_else(|_| build(true))
    }

    fn regex(&self, text: &str) -> &Result<Regex, String> {
        match self.quick_to_run.get() {
            Some(regex) => regex,
            None if self.bytes_seen.fetch_add(text.len(), Ordering::Relaxed) + text.len()
                < BUSY =>
            {
                self.quick_to_build.get_or_init(|| self.build(false))
            }
            None => self.quick_to_run.get_or_init(|| self.build(true)),
        }
    }

    /// What is wrong with the pattern, in a few words.
    pub fn fault(&self) -> Option<&str> {
        Some(
            self.regex("")
                .as_ref()
                .err()?
                .lines()
                .last()?
                .trim_start_matches("error: "),
        )
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex(text)
            .as_ref()
            .is_ok_and(|regex| regex.is_match(text))
    }

    /// The named groups that took part in a match, if there is one.
    pub fn groups(&self, text: &str) -> Option<Vec<(&str, String)>> {
        let regex = self.regex(text).as_ref().ok()?;
        let mut found = regex.create_captures();
        regex.captures(text, &mut found);
        let group = |name| {
            Some((
                name,
                String::from_utf8_lossy(&text.as_bytes()[found.get_group_by_name(name)?])
                    .trim()
                    .to_owned(),
            ))
        };
        let names = regex.group_info().pattern_names(found.pattern()?).flatten();
        Some(
            names
                .filter_map(group)
                .filter(|(_, text)| !text.is_empty())
                .collect(),
        )
    }
}
