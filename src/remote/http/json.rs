//! JSON from an API: ETags, pagination, and field readers.
//!
//! Replies are read field by field, so that one odd value does not lose the whole reply.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;

use ureq::http::StatusCode;
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::transport::{Response, header};
use super::{Client, urls};
use crate::model::{Commit, Time};
use crate::provider::names;
use crate::text::pattern;

pub use serde_json::Value;

const LARGEST_REPLY: u64 = 32 << 20;
const MOST_PAGES: usize = 50;
/// A page can be empty because its items are hidden, so only this many in a row are the end.
const MOST_EMPTY_PAGES: usize = 3;

/// The JSON pointer of a list that is the whole reply.
pub const WHOLE_REPLY: &str = "";

pub fn get(http: &Client, url: &Url) -> Result<Reply> {
    let known = http.memo.get(url);
    let etag = known.as_ref().map(|known| known.etag.as_str());
    http.get(url, etag, |response| match &known {
        Some(known) if response.status() == StatusCode::NOT_MODIFIED => Ok(known.reply.clone()),
        _ => read(http, url, response),
    })
}

pub fn value(http: &Client, url: &Url) -> Result<Value> {
    Ok(get(http, url)?.value)
}

fn read(http: &Client, url: &Url, mut response: Response) -> Result<Reply> {
    let reply = Reply {
        value: parse(http, url, &mut response)?,
        jenkins_version: header(&response, "x-jenkins").map(str::to_owned),
        next_query: next_query(&response, url),
    };
    if let Some(etag) = header(&response, "etag") {
        http.memo.put(url, etag, &reply);
    }
    Ok(reply)
}

fn parse(http: &Client, url: &Url, response: &mut Response) -> Result<Value> {
    let host = urls::host(url);
    let mut reader = response.body_mut().as_reader().take(LARGEST_REPLY);
    let mut body = Vec::new();
    if let Err(error) = reader.read_to_end(&mut body) {
        return Err(Fault::of_network(error.into(), host));
    }
    match serde_json::from_slice(&body) {
        Ok(value) => Ok(value),
        Err(_) if body.trim_ascii_start().starts_with(b"<") => {
            Err(http.web_page("the API's reply"))
        }
        Err(error) if error.is_eof() => {
            let message = format!("{host} sent an empty or cut reply; try again later");
            Err(Kind::Transient.because(message))
        }
        Err(_) => Err(strange()),
    }
}

/// Only the query of a link is used: behind a proxy the rest may name another host.
fn next_query(response: &Response, url: &Url) -> Option<String> {
    if let Some(links) = header(response, "link")
        && let Some(captures) = pattern!(r#"<[^>?]*\?([^>]*)>; *rel="?next"#).captures(links)
    {
        return Some(captures[1].to_owned());
    }
    if let Some(token) = header(response, "x-ms-continuationtoken") {
        return query_with(url, "continuationToken=", &urls::encode(token));
    }
    let page: u64 = header(response, "x-next-page")?.parse().ok()?;
    query_with(url, "page=", &page.to_string())
}

fn query_with(url: &Url, key: &str, value: &str) -> Option<String> {
    let pairs = url.query()?.split('&');
    let others: Vec<&str> = pairs.filter(|pair| !pair.starts_with(key)).collect();
    Some(format!("{}&{key}{value}", others.join("&")))
}

/// The first `most` items to `keep` of a list, which is at the JSON `pointer` of each page.
pub fn pages(
    http: &Client,
    url: &Url,
    pointer: &str,
    most: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let mut url = url.clone();
    let mut items = Vec::new();
    let mut empty_pages = 0;
    for _ in 0..MOST_PAGES {
        let reply = get(http, &url)?;
        let page = list_at(&reply.value, pointer)?;
        empty_pages = if page.is_empty() { empty_pages + 1 } else { 0 };
        let room = most - items.len();
        let kept = page.iter().filter(|item| keep(item));
        items.extend(kept.take(room).cloned());

        let Some(next) = reply.next_query else {
            return Ok(items);
        };
        let leads_to_itself = url.query() == Some(&next);
        if items.len() >= most || empty_pages >= MOST_EMPTY_PAGES || leads_to_itself {
            return Ok(items);
        }
        url.set_query(Some(&next));
    }
    let message = format!("only the first {MOST_PAGES} pages were read");
    http.report(&urls::label(&url), message);
    Ok(items)
}

#[derive(Clone)]
pub struct Reply {
    pub value: Value,
    pub jenkins_version: Option<String>,
    /// The query that asks for the next page.
    pub next_query: Option<String>,
}

#[derive(Clone)]
pub struct Remembered {
    pub etag: String,
    pub reply: Reply,
}

#[derive(Default)]
pub struct Memo {
    by_url: RefCell<HashMap<Url, Remembered>>,
}

impl Memo {
    pub fn get(&self, url: &Url) -> Option<Remembered> {
        self.by_url.borrow().get(url).cloned()
    }

    pub fn put(&self, url: &Url, etag: &str, reply: &Reply) {
        let remembered = Remembered {
            etag: etag.to_owned(),
            reply: reply.clone(),
        };
        self.by_url.borrow_mut().insert(url.clone(), remembered);
    }
}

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
