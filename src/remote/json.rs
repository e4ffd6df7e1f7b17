//! The values in an API's replies. They are read field by field, so that one odd value costs only itself.

use url::Url;

use super::fault::{Fault, Kind, Result};
use super::urls;
use crate::model::{Commit, Time};
use crate::provider::names;

pub use serde_json::Value;

/// In characters.
const LONGEST_TEXT: usize = 300;

pub fn strange() -> Fault {
    Kind::Strange.because("the reply is not what this CI's API sends; check the address")
}

/// A number that the reply is of no use without.
pub fn required_number(value: &Value) -> Result<u64> {
    value.as_u64().ok_or_else(strange)
}

/// A string that the reply is of no use without.
pub fn required_str(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(strange)
}

/// The list that must be at the JSON `pointer` of a reply.
pub fn list_at<'a>(reply: &'a Value, pointer: &str) -> Result<&'a [Value]> {
    match reply.pointer(pointer) {
        Some(Value::Array(items)) => Ok(items),
        _ => Err(strange()),
    }
}

/// Empty for what is not a list.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A server's words as one short line.
pub fn tidy(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_TEXT).collect();
    start.replace(char::is_control, " ")
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(tidy)
}

pub fn commit(value: &Value) -> Option<String> {
    text(value).filter(|word| names::is_commit(word))
}

pub fn time(value: &Value) -> Option<Time> {
    let timestamp: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(timestamp.as_duration().as_secs_f64())
}

/// From the time in one field to that in another.
pub fn seconds_between(start: &Value, end: &Value) -> Option<f64> {
    let seconds = time(end)? - time(start)?;
    if seconds >= 0.0 { Some(seconds) } else { None }
}

/// From its id, and its whole message.
pub fn commit_with_subject(id: &Value, message: &Value) -> Option<Commit> {
    let subject = message.as_str().and_then(|text| text.lines().next());
    Some(Commit {
        commit: commit(id)?,
        subject: tidy(subject.unwrap_or_default()),
    })
}

/// A web address, without any login.
pub fn link(value: &Value) -> Option<Url> {
    let url = Url::parse(value.as_str()?).ok()?;
    if !["http", "https"].contains(&url.scheme()) {
        return None;
    }
    Some(urls::without_login(&url))
}
