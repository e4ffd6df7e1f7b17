//! Lines that are records, with the text in one of their fields: JSON, and logfmt's `key=value`.

mod fields;
mod json;
mod logfmt;

use std::collections::BTreeMap;

use super::opened::Opened;
use fields::{
    Fields, MESSAGE_KEYS, STREAM_KEYS, adds_to_message, first_text, full_message, message_key,
};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// With the name of the field that holds the text.
    Json(String),
    Logfmt(String),
    /// `go test -json`
    GoEvent,
    /// cargo's `--message-format json`
    CargoMessage,
}

impl Record {
    /// The tool's own record that a line is. One is enough to tell.
    pub fn of_tool(line: &str) -> Option<Self> {
        [Self::GoEvent, Self::CargoMessage]
            .into_iter()
            .find(|record| record.fields(line.as_bytes()).is_some())
    }

    /// The record that a line is, if a field with one of the usual names holds text.
    pub fn with_usual_field(line: &str) -> Option<Self> {
        let is_message = |key: &str| MESSAGE_KEYS.contains(&key);
        if let Some(fields) = json::fields(line.as_bytes(), is_message) {
            return message_key(&fields).map(Self::Json);
        }
        let fields = logfmt::fields(line.as_bytes(), is_message)?;
        message_key(&fields).map(Self::Logfmt)
    }

    /// The JSON record whose field has the most words in `lines`.
    pub fn with_wordiest_field(lines: &[&str]) -> Option<Self> {
        let mut blanks = BTreeMap::new();
        for line in lines {
            let fields = json::fields(line.as_bytes(), |_| true).unwrap_or_default();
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
            Self::Json(message) => json::fields(line, |key| is_wanted(message, key)),
            Self::Logfmt(message) => logfmt::fields(line, |key| is_wanted(message, key)),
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

    /// Says whether the line was such a record.
    pub fn take_off(&self, line: &mut Opened) -> bool {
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
        if let Some(name) = first_text(&fields, stream_keys) {
            line.name_stream_as(name.to_owned());
        }
        true
    }
}

/// Whether a logger's record is read for the field `key`, if its text is in `message_key`.
fn is_wanted(message_key: &str, key: &str) -> bool {
    key == message_key || adds_to_message(key)
}

fn go_event_fields(line: &[u8]) -> Option<Fields> {
    let is_known = |key: &str| matches!(key, "Action" | "Package" | "ImportPath" | "Output");
    let fields = json::fields(line, is_known)?;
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
    json::fields(line, |key| key == "message")
}
