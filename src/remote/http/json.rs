//! JSON from an API: ETags, pagination, and field readers.
//!
//! Replies are read field by field, so that one odd value does not lose the whole reply.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;

use ureq::http::{HeaderMap, StatusCode};
use url::Url;

use super::fault::{Fault, FaultKind, Result};
use super::transport::{Response, header};
use super::{HttpClient, urls};
use crate::model::{Commit, Time, is_commit};
use crate::text::pattern;

pub use serde_json::Value;

const LARGEST_REPLY: u64 = 32 << 20;
const MOST_PAGES: usize = 50;
/// A page can be empty because its items are hidden, so only this many empty pages in a row end a list.
const MOST_EMPTY_PAGES: usize = 3;

/// The JSON pointer of a list that is the whole reply.
pub const WHOLE_REPLY: &str = "";

/// The most characters that `one_line` keeps.
const LONGEST_TEXT: usize = 300;

/// An API that serves lists in pages.
pub trait PagedApi {
    fn http(&self) -> &HttpClient;

    fn url(&self, path: &str) -> Url;

    /// The query for the next page, where the reply has no link to it. `seen` items have been listed so far.
    fn unlinked_next_query(&self, _reply: &JsonReply, _url: &Url, _seen: usize) -> Option<String> {
        None
    }

    fn get(&self, path: &str) -> Result<Value> {
        Ok(get(self.http(), &self.url(path))?.value)
    }

    /// The list at the JSON `pointer` of the first page.
    fn first_page(&self, path: &str, pointer: &str) -> Result<Vec<Value>> {
        let reply = self.get(path)?;
        Ok(list_at(&reply, pointer)?.to_vec())
    }

    /// Every item of the list at the JSON `pointer` of each page.
    fn all(&self, path: &str, pointer: &str) -> Result<Vec<Value>> {
        self.list(path, pointer, usize::MAX, |_| true)
    }

    /// The first `most` items that pass `keep`, from the list at the JSON `pointer` of each page.
    fn list(
        &self,
        path: &str,
        pointer: &str,
        most: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        let mut url = self.url(path);
        let mut items = Vec::new();
        let mut empty_pages = 0;
        let mut seen = 0;
        for _ in 0..MOST_PAGES {
            let reply = get(self.http(), &url)?;
            let page = list_at(&reply.value, pointer)?;
            empty_pages = if page.is_empty() { empty_pages + 1 } else { 0 };
            let room = most - items.len();
            let kept = page.iter().filter(|item| keep(item));
            items.extend(kept.take(room).cloned());

            seen += page.len();
            let linked = next_query(&reply.headers, &url);
            let Some(next) = linked.or_else(|| self.unlinked_next_query(&reply, &url, seen)) else {
                return Ok(items);
            };
            let leads_to_itself = url.query() == Some(&next);
            if items.len() >= most || empty_pages >= MOST_EMPTY_PAGES || leads_to_itself {
                return Ok(items);
            }
            url.set_query(Some(&next));
        }
        let message = format!("only the first {MOST_PAGES} pages were read");
        self.http().report(&urls::label(&url), message);
        Ok(items)
    }
}

/// The query that asks for the next page. The rest of a link is ignored: behind a proxy it may name another host.
fn next_query(headers: &HeaderMap, url: &Url) -> Option<String> {
    // Matches: `<https://ci.example/jobs?page=2>; rel="next"`
    if let Some(links) = header(headers, "link")
        && let Some(captures) = pattern!(r#"<[^>?]*\?([^>]*)>; *rel="?next"#).captures(links)
    {
        return Some(captures[1].to_owned());
    }
    let page: u64 = header(headers, "x-next-page")?.parse().ok()?;
    query_with(url, "page", &page.to_string())
}

/// The query of `url`, with one parameter replaced or added.
pub fn query_with(url: &Url, name: &str, value: &str) -> Option<String> {
    let prefix = format!("{name}=");
    let pairs = url.query()?.split('&');
    let others: Vec<&str> = pairs.filter(|pair| !pair.starts_with(&prefix)).collect();
    Some(format!("{}&{prefix}{value}", others.join("&")))
}

#[derive(Clone)]
pub struct JsonReply {
    pub value: Value,
    pub headers: HeaderMap,
}

/// The replies that came with an ETag. Polling for an unchanged one does not count against a rate limit.
pub type EtagCache = RefCell<HashMap<Url, JsonReply>>;

pub fn get(http: &HttpClient, url: &Url) -> Result<JsonReply> {
    let cached = http.etag_cache.borrow().get(url).cloned();
    let etag = cached
        .as_ref()
        .and_then(|reply| header(&reply.headers, "etag"));
    http.get(url, etag, |mut response| {
        if let Some(cached) = &cached
            && response.status() == StatusCode::NOT_MODIFIED
        {
            return Ok(cached.clone());
        }
        let value = parse(http, url, &mut response)?;
        let headers = response.into_parts().0.headers;
        let reply = JsonReply { value, headers };
        if header(&reply.headers, "etag").is_some() {
            http.etag_cache
                .borrow_mut()
                .insert(url.clone(), reply.clone());
        }
        Ok(reply)
    })
}

fn parse(http: &HttpClient, url: &Url, response: &mut Response) -> Result<Value> {
    if response.status() == StatusCode::NO_CONTENT {
        return Ok(Value::Null);
    }
    let host = urls::host(url);
    let mut reader = response.body_mut().as_reader().take(LARGEST_REPLY);
    let mut body = Vec::new();
    let read = reader.read_to_end(&mut body);
    read.map_err(|error| Fault::from_read(error, url))?;
    match serde_json::from_slice(&body) {
        Ok(value) => Ok(value),
        Err(_) if body.trim_ascii_start().starts_with(b"<") => {
            Err(http.web_page_fault("the API's reply"))
        }
        Err(error) if error.is_eof() => {
            let message = format!("{host} sent an empty or cut reply; try again later");
            Err(FaultKind::Transient.because(message))
        }
        Err(_) => Err(unexpected_reply()),
    }
}

pub fn unexpected_reply() -> Fault {
    FaultKind::Unexpected.because("the reply is not what this CI's API sends; check the address")
}

/// The `id` field, or 0.
pub fn id(item: &Value) -> u64 {
    item["id"].as_u64().unwrap_or_default()
}

pub fn required_number(value: &Value) -> Result<u64> {
    value.as_u64().ok_or_else(unexpected_reply)
}

pub fn required_str(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(unexpected_reply)
}

/// The list that must be at the JSON `pointer` of a reply.
fn list_at<'a>(reply: &'a Value, pointer: &str) -> Result<&'a [Value]> {
    match reply.pointer(pointer) {
        Some(Value::Array(items)) => Ok(items),
        // Go's servers write an empty list so.
        Some(Value::Null) if pointer != WHOLE_REPLY => Ok(&[]),
        _ => Err(unexpected_reply()),
    }
}

/// The items of an array, or none for any other value.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Shortens a server's text, and replaces its control characters with spaces.
pub fn one_line(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_TEXT).collect();
    start.replace(char::is_control, " ")
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(one_line)
}

pub fn commit(value: &Value) -> Option<String> {
    text(value).filter(|word| is_commit(word))
}

pub fn time(value: &Value) -> Option<Time> {
    let timestamp: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(timestamp.as_duration().as_secs_f64())
}

/// `None` if a time is missing, or `end` is before `start`.
pub fn seconds_between(start: &Value, end: &Value) -> Option<f64> {
    let seconds = time(end)? - time(start)?;
    if seconds >= 0.0 { Some(seconds) } else { None }
}

/// The commits of a list, given the JSON pointers of each item's id and message.
pub fn commits(items: &[Value], id_pointer: &str, message_pointer: &str) -> Vec<Commit> {
    let read = |item: &Value| {
        let message = item.pointer(message_pointer).and_then(Value::as_str);
        let subject = message.and_then(|text| text.lines().next());
        Some(Commit {
            commit: commit(item.pointer(id_pointer)?)?,
            subject: one_line(subject.unwrap_or_default()),
        })
    };
    items.iter().filter_map(read).collect()
}

/// An HTTP or HTTPS URL, without any login.
pub fn link(value: &Value) -> Option<Url> {
    let url = Url::parse(value.as_str()?).ok()?;
    if !["http", "https"].contains(&url.scheme()) {
        return None;
    }
    Some(urls::without_login(&url))
}
