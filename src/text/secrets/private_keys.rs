//! Finds the lines of private keys.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// For each line, the ranges that hold part of a key.
pub fn find(lines: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut found = Vec::new();
    let mut follows_key = false;
    for (index, line) in lines.iter().enumerate() {
        let next = lines.get(index + 1);
        let precedes_end = next.is_some_and(|next| has_key_marker(next, "-----END "));
        let mut parts = full_lines(line);
        if parts.is_empty() {
            parts.extend(short_line(line, follows_key, precedes_end));
        }
        follows_key = !parts.is_empty() || has_key_marker(line, "-----BEGIN ");
        found.push(parts);
    }
    found
}

fn has_key_marker(line: &str, marker: &str) -> bool {
    line.contains(marker) && line.contains("PRIVATE KEY")
}

/// Finds a key's full-length base64 lines by their look alone, since the BEGIN line may be far above.
fn full_lines(line: &str) -> Vec<Range<usize>> {
    static FULL_LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|\\n|[\s\x22'|\]])\+?([A-Za-z0-9+/]{60,76}={0,2})(?:$|\\[nr]|[\s\x22'])")
            .expect("tests cover the pattern")
    });
    let mut parts = Vec::new();
    let mut start = 0;
    while let Some(captures) = FULL_LINE.captures_at(line, start)
        && let Some(body) = captures.get(1)
    {
        start = body.end();
        if looks_random(body.as_str()) {
            parts.push(body.range());
        }
    }
    parts
}

/// Finds a key's short last line. That is the last word of the log line, whatever prefix the line has.
fn short_line(line: &str, follows_key: bool, precedes_end: bool) -> Option<Range<usize>> {
    static LAST_WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^[-+]?|[\s\x22'|\]])(=?[A-Za-z0-9+/]{2,}={0,2})(?:\\n)?[\x22',\s]*$")
            .expect("tests cover the pattern")
    });
    if !follows_key && !precedes_end {
        return None;
    }
    let word = LAST_WORD.captures(line)?.get(1)?;
    let letters_before = line[..word.start()].matches(char::is_alphanumeric).count();
    let is_alone = letters_before <= 1;
    let is_enclosed = follows_key && precedes_end;
    (is_alone || is_enclosed || looks_encoded(word.as_str())).then(|| word.range())
}

/// Whether a word looks like base64, which comes in groups of four. A PGP key's checksum also starts with `=`.
fn looks_encoded(word: &str) -> bool {
    let has_mixed_case =
        word.contains(char::is_lowercase) && word[1..].contains(char::is_uppercase);
    let is_whole = word.trim_start_matches('=').len().is_multiple_of(4);
    is_whole && (word.contains('=') || has_mixed_case)
}

/// Whether text mixes cases as random base64 does, unlike a hash, a path or a name.
fn looks_random(text: &str) -> bool {
    let count = |is_counted: fn(&u8) -> bool| text.bytes().filter(is_counted).count();
    let least = text.len() / 6;
    count(u8::is_ascii_uppercase) >= least
        && count(u8::is_ascii_lowercase) >= least
        && count(|byte| *byte == b'/') < least
}
