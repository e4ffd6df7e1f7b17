//! Picks fields out of a line such as `time=10:00:00 level=info msg="some text"`.

use serde_json::Value;

use super::fields::Fields;

/// A line with one pair is an assignment.
const FEWEST_PAIRS: usize = 2;

pub fn fields(line: &[u8], is_wanted: impl Fn(&str) -> bool) -> Option<Fields> {
    let after_key = line.iter().find(|&&byte| !is_in_key(byte.into()));
    if after_key != Some(&b'=') {
        return None;
    }
    let mut rest = simdutf8::basic::from_utf8(line).ok()?.trim_end();
    let mut fields = Fields::new();
    let mut pairs = 0;
    while !rest.is_empty() {
        let key_length = rest.find(|next| !is_in_key(next))?;
        let (key, after_key) = rest.split_at(key_length);
        let value = leading_value(after_key.strip_prefix('=')?)?;
        if is_wanted(key) {
            fields.insert(key.to_owned(), Value::String(value.text));
        }
        rest = value.rest.trim_start();
        pairs += 1;
    }
    if pairs < FEWEST_PAIRS {
        return None;
    }
    Some(fields)
}

fn is_in_key(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

struct LeadingValue<'a> {
    text: String,
    rest: &'a str,
}

/// A word, or a string that is quoted as in JSON.
fn leading_value(text: &str) -> Option<LeadingValue<'_>> {
    if !text.starts_with('"') {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let text = word.to_owned();
        return Some(LeadingValue { text, rest });
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    let unquoted = strings.next()?.ok()?;
    Some(LeadingValue {
        text: unquoted,
        rest: &text[strings.byte_offset()..],
    })
}
