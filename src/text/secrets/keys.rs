//! The lines of a private key.

use std::sync::LazyLock;

use regex::Regex;

use super::forms::{MASK, compiled};

pub fn is_edge_of_key(line: &str, edge: &str) -> bool {
    line.contains(edge) && line.contains("PRIVATE KEY")
}

/// `None` if the line holds no part of a key.
/// A key's lines are known by their look too, since the line that begins the key may be far above.
pub fn mask_key_body(line: &str, is_in_key: bool) -> Option<String> {
    static FULL_LINE: LazyLock<Regex> = LazyLock::new(|| {
        compiled(
            r"(?:^|\\n|[\s\x22'])\+?(?<secret>[A-Za-z0-9+/]{60,76}={0,2})(?:$|\\[nr]|[\s\x22'])",
        )
    });
    static SHORT_LINE: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"^\W*(?:\w\s+\W*)?(?<secret>=?[A-Za-z0-9+/]{2,}={0,2})(?:\\n)?[\x22',]*$")
    });
    let mut text = line.to_owned();
    let mut start = 0;
    while let Some(captures) = FULL_LINE.captures_at(&text, start)
        && let Some(body) = captures.name("secret")
    {
        let range = body.range();
        start = range.end;
        if looks_random(body.as_str()) {
            start = range.start + MASK.len();
            text.replace_range(range, MASK);
        }
    }
    if text != line {
        return Some(text);
    }
    if !is_in_key {
        return None;
    }
    let range = SHORT_LINE.captures(line)?.name("secret")?.range();
    text.replace_range(range, MASK);
    Some(text)
}

/// Unlike a hash, a path or a name.
fn looks_random(text: &str) -> bool {
    let count = |is_counted: fn(&u8) -> bool| text.bytes().filter(is_counted).count();
    let least = text.len() / 6;
    count(u8::is_ascii_uppercase) >= least
        && count(u8::is_ascii_lowercase) >= least
        && count(|byte| *byte == b'/') < least
}
