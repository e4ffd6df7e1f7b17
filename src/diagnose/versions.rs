//! The versions of tools, images and packages that a job's log names, and their changes between two jobs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::line::BlockText;
use crate::model::VersionChange;
use crate::rules::{FoundPhrase, JobText, PhraseRole, Rules};

const MOST_NAMES: usize = 50_000;
const MOST_VERSIONS_OF_ONE: usize = 16;
const LONGEST_TEXT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Versions {
    /// Keyed by normalised name.
    known: BTreeMap<String, VersionsOfName>,
}

#[derive(Serialize, Deserialize)]
struct VersionsOfName {
    name: String,
    precedence: u8,
    /// A build may use several versions, or upgrade as it goes.
    versions: BTreeSet<String>,
}

struct Mention {
    name: String,
    version: String,
    precedence: u8,
}

impl Versions {
    pub fn read(text: JobText, rules: &Rules) -> Self {
        let wording = rules.wording();
        let mut versions = Self::default();
        let find_mentions = |block_text: &BlockText| {
            let mut mentions = Vec::new();
            wording.find_in_block(PhraseRole::Version, block_text, |found| {
                add_mentions(found, &mut mentions)
            });
            mentions
        };
        for &span in &text.job.spans {
            text.scan_blocks(span, find_mentions, |_, mentions| {
                for mention in mentions {
                    versions.add(mention);
                }
            });
        }
        versions
    }

    fn add(&mut self, mention: Mention) {
        let key = normalised(&mention.name);
        if self.known.len() >= MOST_NAMES && !self.known.contains_key(&key) {
            return;
        }
        let known = self.known.entry(key).or_insert(VersionsOfName {
            name: mention.name,
            precedence: mention.precedence,
            versions: BTreeSet::new(),
        });
        if known.versions.len() < MOST_VERSIONS_OF_ONE {
            known.versions.insert(mention.version);
        }
    }

    /// The versions that differ. Names in the `cause`'s text come first, then images and toolchains.
    ///
    /// A name that only one job has is no change: the other may have had it in a cache, or have stopped sooner.
    pub fn changes_since(&self, earlier: &Self, cause: &str) -> Vec<VersionChange> {
        let cause = normalised(cause);
        let mut changes = Vec::new();
        for (key, now) in &self.known {
            let Some(then) = earlier.known.get(key) else {
                continue;
            };
            let before = only_in(&then.versions, &now.versions);
            let after = only_in(&now.versions, &then.versions);
            if before.is_empty() || after.is_empty() {
                continue;
            }
            let change = VersionChange {
                name: now.name.clone(),
                before,
                after,
                is_named: is_named_in(&cause, key),
            };
            changes.push((change, now.precedence));
        }
        changes.sort_by_key(|(change, precedence)| Reverse((change.is_named, *precedence)));
        changes.into_iter().map(|(change, _)| change).collect()
    }
}

fn add_mentions(found: FoundPhrase, mentions: &mut Vec<Mention>) {
    let phrase = found.phrase;
    if let Some(before) = &phrase.before
        && !before.matches(found.above)
    {
        return;
    }
    let all_groups = match &phrase.items {
        Some(items) => items.all_groups(found.text),
        None => Vec::from_iter(phrase.pattern.groups(found.text)),
    };
    for groups in all_groups {
        let name = groups.fill(phrase.name.as_deref().unwrap_or("$name"));
        if let Some(version) = groups.get("version")
            && (1..=LONGEST_TEXT).contains(&name.len())
            && version.len() <= LONGEST_TEXT
        {
            mentions.push(Mention {
                name,
                version: version.to_owned(),
                precedence: phrase.precedence,
            });
        }
    }
}

/// Installers and importers spell one name with either case, and with dashes or underscores.
fn normalised(text: &str) -> String {
    text.to_lowercase().replace('_', "-")
}

/// The `versions` that are not among the `others`, as a list. One tool may print `3.12` where another prints `3.12.1`.
fn only_in(versions: &BTreeSet<String>, others: &BTreeSet<String>) -> String {
    let mut missing = Vec::new();
    for version in versions {
        if !others.iter().any(|other| is_start_of(version, other)) {
            missing.push(version.as_str());
        }
    }
    missing.join(", ")
}

/// Whether `long` is the version `short`, perhaps with more parts.
fn is_start_of(short: &str, long: &str) -> bool {
    long.strip_prefix(short)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_named_in(cause: &str, name: &str) -> bool {
    for (start, _) in cause.match_indices(name) {
        let follows_word =
            cause[..start].ends_with(|last: char| last.is_alphanumeric() || last == '-');
        let after = &cause[start + name.len()..];
        let goes_on = match after.strip_prefix('-') {
            // A folder of a package may have its version after a dash.
            Some(after_dash) => after_dash.starts_with(char::is_alphabetic),
            None => after.starts_with(char::is_alphanumeric),
        };
        if !follows_word && !goes_on {
            return true;
        }
    }
    false
}
