//! What to search for to find a failure again.

use crate::diagnose::symbols;
use crate::model::{Finding, Kind};
use crate::rules::Wording;

/// How many of a message's first characters are looked for in its headline.
const LEAD_CHARACTERS: usize = 12;
const MOST_WORDS: usize = 12;
/// A shorter part of a symbol's name would match too much.
const SHORTEST_NAME: usize = 3;

/// A pattern for the words of a finding's headline that do not vary.
pub fn pattern_for(finding: &Finding, headline: &str, wording: &Wording) -> String {
    let lead: String = finding.message.chars().take(LEAD_CHARACTERS).collect();
    let text = match headline.find(&lead) {
        Some(start) => &headline[start..],
        None => wording.prefixes.content(headline),
    };
    // Linkers word the same missing symbol differently.
    if finding.kind == Kind::Link
        && text.contains("undefined")
        && let Some(pattern) = for_missing_symbol(text)
    {
        return pattern;
    }
    for_steady_words(text)
}

/// By the longest part of the symbol's name.
fn for_missing_symbol(text: &str) -> Option<String> {
    let quoted = text.split(['`', '‘']).nth(1).unwrap_or(text);
    let name = symbols::bare_name(quoted.trim_end_matches(['\'', '’']));
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let longest = name.split(is_separator).max_by_key(|part| part.len())?;
    if longest.len() < SHORTEST_NAME {
        return None;
    }
    Some(format!("undefined.*{longest}"))
}

/// Anything may stand in place of a path or of a word with a digit.
fn for_steady_words(text: &str) -> String {
    let varies = |word: &&str| {
        word.contains(['/', '\\']) || word.contains(|character: char| character.is_ascii_digit())
    };
    let words: Vec<_> = text.split_whitespace().take(MOST_WORDS).collect();
    let mut phrases = Vec::new();
    for steady in words.split(varies) {
        if !steady.is_empty() {
            let phrase = regex::escape(&steady.join(" "));
            phrases.push(phrase.replace(' ', " +"));
        }
    }
    if phrases.is_empty() {
        regex::escape(text.trim())
    } else {
        phrases.join(".*")
    }
}
