//! The fields that loggers give a record, and the text that they amount to.

use serde_json::{Map, Value};

use crate::line::envelope::prefix::{level_mark, level_of_initial};

/// The usual names of the field that holds the text, the likeliest first.
pub const MESSAGE_KEYS: [&str; 12] = [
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
pub const STREAM_KEYS: [&str; 5] = [
    "container",
    "container_name",
    "CONTAINER_NAME",
    "pod",
    "service",
];
/// Fields whose text goes on with the message.
const ERROR_KEYS: [&str; 7] = [
    "error",
    "err",
    "exception",
    "exc_info",
    "stack",
    "stacktrace",
    "stack_trace",
];

/// Where a level is a number, these are the lowest of an error and of a warning.
const ERROR_NUMBER: u64 = 50;
const WARNING_NUMBER: u64 = 40;

/// Those fields of a record that were asked for.
pub type Fields = Map<String, Value>;

/// Whether the field holds a level, a stream's name or an error.
pub fn adds_to_message(key: &str) -> bool {
    LEVEL_KEYS.contains(&key) || STREAM_KEYS.contains(&key) || ERROR_KEYS.contains(&key)
}

/// The likeliest of the usual fields that holds text.
pub fn message_key(fields: &Fields) -> Option<String> {
    let key = MESSAGE_KEYS
        .into_iter()
        .find(|key| text_under(fields, key).is_some())?;
    Some(key.to_owned())
}

/// The first text under one of `keys` that is not empty.
pub fn first_text<'a>(fields: &'a Fields, keys: &[&str]) -> Option<&'a str> {
    let mut texts = keys.iter().filter_map(|key| text_under(fields, key));
    texts.find(|text| !text.is_empty())
}

/// The message under `key`, with its level before it and its errors after it.
pub fn full_message(fields: &Fields, key: &str) -> Option<String> {
    let message = text_under(fields, key).or_else(|| errors_in(fields).next())?;
    if fields.len() == 1 {
        return Some(message.to_owned());
    }
    let mark = mark_of(fields).unwrap_or_default();
    let mut text = format!("{mark}{message}");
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

fn mark_of(fields: &Fields) -> Option<&'static str> {
    let level = LEVEL_KEYS.iter().find_map(|key| fields.get(*key))?;
    let word = match level.as_u64() {
        Some(ERROR_NUMBER..) => "error",
        Some(WARNING_NUMBER..) => "warning",
        _ => level.as_str()?,
    };
    let word = word.as_bytes();
    level_mark(level_of_initial(word).unwrap_or(word))
}

/// Of an error that is an object, its stack says the most.
fn errors_in(fields: &Fields) -> impl Iterator<Item = &str> {
    let values = ERROR_KEYS.iter().filter_map(|key| fields.get(*key));
    let texts = values.filter_map(|value| value["stack"].as_str().or_else(|| text_of(value)));
    texts.filter(|text| !text.is_empty())
}
