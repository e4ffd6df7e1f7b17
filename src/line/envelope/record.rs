//! Structured log lines, whose text is in one of their fields: JSON, and logfmt's `key=value`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::prefix::{level_label, level_of_initial};
use super::unwrapped::UnwrappedLine;

/// The usual names of the field that holds the text, the likeliest first.
const MESSAGE_KEYS: [&str; 12] = [
    "log",
    "message",
    "msg",
    "MESSAGE",
    "@message",
    "textPayload",
    "text",
    "line",
    "output",
    "body",
    "jsonPayload",
    "fields",
];
const LEVEL_KEYS: [&str; 6] = [
    "level",
    "@level",
    "log.level",
    "lvl",
    "levelname",
    "severity",
];
const STREAM_KEYS: [&str; 5] = [
    "container",
    "container_name",
    "CONTAINER_NAME",
    "pod",
    "service",
];
/// Fields whose text is appended to the message.
const ERROR_KEYS: [&str; 7] = [
    "error",
    "err",
    "exception",
    "exc_info",
    "stack",
    "stacktrace",
    "stack_trace",
];

/// The lowest numeric levels of an error and of a warning.
const ERROR_NUMBER: u64 = 50;
const WARNING_NUMBER: u64 = 40;
/// A line with one `key=value` is an assignment, not logfmt.
const FEWEST_PAIRS: usize = 2;

const GO_ACTIONS: [&str; 13] = [
    "start",
    "run",
    "pause",
    "cont",
    "pass",
    "bench",
    "fail",
    "output",
    "skip",
    "attr",
    "artifacts",
    "build-output",
    "build-fail",
];

/// The fields of a record that the parser was asked for.
type Fields = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// `Json` and `Logfmt` hold the name of the field that has the text.
    Json(String),
    Logfmt(String),
    /// `go test -json`
    GoEvent,
    /// cargo's `--message-format json`
    CargoMessage,
}

impl Record {
    /// Recognises a record of Go or cargo, for which a single line is enough evidence.
    pub fn of_tool(line: &str) -> Option<Self> {
        [Self::GoEvent, Self::CargoMessage]
            .into_iter()
            .find(|record| record.fields(line.as_bytes()).is_some())
    }

    /// Recognises a logger's record whose text is under one of the usual keys.
    pub fn with_usual_field(line: &str) -> Option<Self> {
        let is_message = |key: &str| MESSAGE_KEYS.contains(&key);
        if let Some(fields) = json_fields(line.as_bytes(), is_message) {
            return message_key(&fields).map(Self::Json);
        }
        let fields = logfmt_fields(line.as_bytes(), is_message)?;
        message_key(&fields).map(Self::Logfmt)
    }

    /// Takes the JSON field with the most words in `lines` as the text, if it averages at least two words a line.
    pub fn with_wordiest_field(lines: &[&str]) -> Option<Self> {
        let mut blanks = BTreeMap::new();
        for line in lines {
            let fields = json_fields(line.as_bytes(), |_| true).unwrap_or_default();
            for (key, value) in fields {
                let count = value.as_str().map_or(0, |text| text.matches(' ').count());
                *blanks.entry(key).or_insert(0) += count;
            }
        }
        let (key, count) = blanks.into_iter().max_by_key(|(_, count)| *count)?;
        if count < lines.len() {
            return None;
        }
        Some(Self::Json(key))
    }

    pub fn fits(&self, line: &str) -> bool {
        let fields = self.fields(line.as_bytes());
        fields.is_some_and(|fields| self.text(&fields).is_some())
    }

    fn fields(&self, line: &[u8]) -> Option<Fields> {
        match self {
            Self::Json(message) => json_fields(line, |key| is_wanted(message, key)),
            Self::Logfmt(message) => logfmt_fields(line, |key| is_wanted(message, key)),
            Self::GoEvent => go_event_fields(line),
            Self::CargoMessage => cargo_message_fields(line),
        }
    }

    fn text(&self, fields: &Fields) -> Option<String> {
        match self {
            Self::Json(key) | Self::Logfmt(key) => full_message(fields, key),
            Self::GoEvent => Some(fields.get("Output")?.as_str()?.to_owned()),
            Self::CargoMessage => Some(fields.get("message")?["rendered"].as_str()?.to_owned()),
        }
    }

    /// Replaces the line with the record's text, and returns whether the line was such a record.
    pub fn take_off(&self, line: &mut UnwrappedLine) -> bool {
        let Some(fields) = self.fields(line.body()) else {
            return false;
        };
        match self.text(&fields) {
            Some(text) => line.replace(text.into_bytes()),
            None if matches!(self, Self::GoEvent | Self::CargoMessage) => {
                line.replace(Vec::new());
                line.is_void = true;
            }
            None => return false,
        }
        let stream_keys: &[&str] = match self {
            Self::GoEvent => &["Package"],
            _ => &STREAM_KEYS,
        };
        let mut names = stream_keys
            .iter()
            .filter_map(|key| text_under(&fields, key));
        if let Some(name) = names.find(|name| !name.is_empty()) {
            line.name_stream_as(name.to_owned());
        }
        true
    }
}

/// Whether the field `key` holds the message, a level, a stream's name or an error.
fn is_wanted(message_key: &str, key: &str) -> bool {
    key == message_key
        || LEVEL_KEYS.contains(&key)
        || STREAM_KEYS.contains(&key)
        || ERROR_KEYS.contains(&key)
}

fn go_event_fields(line: &[u8]) -> Option<Fields> {
    let is_known = |key: &str| matches!(key, "Action" | "Package" | "ImportPath" | "Output");
    let fields = json_fields(line, is_known)?;
    let action = fields.get("Action")?.as_str()?;
    if !GO_ACTIONS.contains(&action) || fields.len() == 1 {
        return None;
    }
    Some(fields)
}

fn cargo_message_fields(line: &[u8]) -> Option<Fields> {
    let is_message =
        line.starts_with(br#"{"reason":"compiler-"#) || line.starts_with(br#"{"reason":"build-"#);
    if !is_message {
        return None;
    }
    json_fields(line, |key| key == "message")
}

/// The first of the usual keys that holds text.
fn message_key(fields: &Fields) -> Option<String> {
    let key = MESSAGE_KEYS
        .into_iter()
        .find(|key| text_under(fields, key).is_some())?;
    Some(key.to_owned())
}

/// The message under `key`, with its level before it and its errors after it.
fn full_message(fields: &Fields, key: &str) -> Option<String> {
    let message = text_under(fields, key).or_else(|| errors_in(fields).next())?;
    if fields.len() == 1 {
        return Some(message.to_owned());
    }
    let label = label_of(fields).unwrap_or_default();
    let mut text = format!("{label}{message}");
    for error in errors_in(fields).filter(|&error| error != message) {
        let separator = if error.contains('\n') { "\n" } else { ": " };
        text.truncate(text.trim_end().len());
        text.push_str(separator);
        text.push_str(error);
    }
    Some(text)
}

fn text_under<'a>(fields: &'a Fields, key: &str) -> Option<&'a str> {
    text_of(fields.get(key)?)
}

/// A string, or the message inside an object.
fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Object(inner) => MESSAGE_KEYS
            .iter()
            .find_map(|key| inner.get(*key)?.as_str()),
        _ => None,
    }
}

fn label_of(fields: &Fields) -> Option<&'static str> {
    let level = LEVEL_KEYS.iter().find_map(|key| fields.get(*key))?;
    let word = match level.as_u64() {
        Some(ERROR_NUMBER..) => "error",
        Some(WARNING_NUMBER..) => "warning",
        _ => level.as_str()?,
    };
    let word = word.as_bytes();
    level_label(level_of_initial(word).unwrap_or(word))
}

/// The texts of the error fields. For an error that is an object, its stack is preferred to its message.
fn errors_in(fields: &Fields) -> impl Iterator<Item = &str> {
    let values = ERROR_KEYS.iter().filter_map(|key| fields.get(*key));
    let texts = values.filter_map(|value| value["stack"].as_str().or_else(|| text_of(value)));
    texts.filter(|text| !text.is_empty())
}

/// Picks the wanted fields out of a JSON object, without building the others.
fn json_fields(line: &[u8], is_wanted: impl Fn(&str) -> bool) -> Option<Fields> {
    if !line.starts_with(b"{") {
        return None;
    }
    let text = simdutf8::basic::from_utf8(line).ok()?;
    let mut parser = serde_json::Deserializer::from_str(text);
    let fields = parser.deserialize_map(FieldPicker { is_wanted }).ok()?;
    parser.end().ok()?;
    Some(fields)
}

struct FieldPicker<F> {
    is_wanted: F,
}

impl<'de, F: Fn(&str) -> bool> Visitor<'de> for FieldPicker<F> {
    type Value = Fields;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::new();
        while let Some(key) = object.next_key::<&str>()? {
            if (self.is_wanted)(key) {
                fields.insert(key.to_owned(), object.next_value()?);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(fields)
    }
}

/// Picks the wanted fields out of a line such as `time=10:00:00 level=info msg="some text"`.
fn logfmt_fields(line: &[u8], is_wanted: impl Fn(&str) -> bool) -> Option<Fields> {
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
        let (value, after_value) = split_value(after_key.strip_prefix('=')?)?;
        if is_wanted(key) {
            fields.insert(key.to_owned(), Value::String(value));
        }
        rest = after_value.trim_start();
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

/// Splits a logfmt value off the start of `text`: a word, or a string that is quoted as in JSON.
fn split_value(text: &str) -> Option<(String, &str)> {
    if !text.starts_with('"') {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        return Some((word.to_owned(), rest));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    let unquoted = strings.next()?.ok()?;
    Some((unquoted, &text[strings.byte_offset()..]))
}
