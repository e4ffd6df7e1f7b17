//! An API's replies and pages. They are read field by field, so that one odd value costs only itself.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;

pub use serde_json::Value;
use url::Url;

use super::address;
use super::fault::{Fault, Kind, Result};
use super::http::Client;
use super::transport::{Response, header};
use crate::model::Time;
use crate::provider::{names, pattern};

const LARGEST_REPLY: u64 = 32 << 20;
const MOST_PAGES: usize = 50;

#[derive(Clone)]
pub struct Reply {
    pub value: Value,
    /// The version of a Jenkins server.
    pub jenkins: Option<String>,
    /// The next page's query.
    next: Option<String>,
}

/// Replies by URL with their ETags. Polling for what has not changed then costs nothing of a rate limit.
pub type Memo = RefCell<HashMap<Url, (String, Reply)>>;

pub fn get(http: &Client, url: &Url) -> Result<Reply> {
    let known = http.memo.borrow().get(url).cloned();
    http.get(
        url,
        known.as_ref().map(|(etag, _)| etag.as_str()),
        |mut response| {
            if let Some((_, reply)) = known.as_ref().filter(|_| response.status() == 304) {
                return Ok(reply.clone());
            }
            let (mut body, host) = (Vec::new(), address::host(url));
            let read = response
                .body_mut()
                .as_reader()
                .take(LARGEST_REPLY)
                .read_to_end(&mut body);
            read.map_err(|error| Fault::of_network(error.into(), host))?;
            let value =
                serde_json::from_slice(&body).map_err(|error| match body.trim_ascii_start() {
                    [b'<', ..] => http.web_page("the API's reply"),
                    _ if error.is_eof() => Kind::Passing.because(format!(
                        "{host} sent an empty or cut reply; try again later"
                    )),
                    _ => strange(),
                })?;
            let jenkins = header(&response, "x-jenkins").map(str::to_owned);
            let reply = Reply {
                value,
                jenkins,
                next: next_query(&response, url),
            };
            if let Some(etag) = header(&response, "etag") {
                http.memo
                    .borrow_mut()
                    .insert(url.clone(), (etag.to_owned(), reply.clone()));
            }
            Ok(reply)
        },
    )
}

pub fn strange() -> Fault {
    Kind::Strange.because("the reply is not what this CI's API sends; check the address")
}

/// Only the query of a link is used: behind a proxy the rest may name another host.
fn next_query(response: &Response, url: &Url) -> Option<String> {
    let link = header(response, "link")
        .and_then(|link| pattern!(r#"<[^>?]*\?([^>]*)>; *rel="?next"#).captures(link));
    link.map(|found| found[1].to_owned()).or_else(|| {
        let page: u64 = header(response, "x-next-page")?.parse().ok()?;
        let others: Vec<_> = url
            .query()?
            .split('&')
            .filter(|pair| !pair.starts_with("page="))
            .collect();
        Some(format!("{}&page={page}", others.join("&")))
    })
}

/// The first `most` items to `keep` of a list, which is at the JSON `pointer` of each page.
pub fn pages(
    http: &Client,
    url: &Url,
    pointer: &str,
    most: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let (mut url, mut items, mut empty) = (url.clone(), Vec::new(), 0);
    for _ in 0..MOST_PAGES {
        let reply = get(http, &url)?;
        let page = reply
            .value
            .pointer(pointer)
            .and_then(Value::as_array)
            .ok_or_else(strange)?;
        // A page can be empty because its items are hidden, so one is not the end.
        empty = if page.is_empty() { empty + 1 } else { 0 };
        items.extend(
            page.iter()
                .filter(|item| keep(item))
                .take(most - items.len())
                .cloned(),
        );
        match reply
            .next
            .filter(|next| items.len() < most && empty < 3 && url.query() != Some(next))
        {
            Some(next) => url.set_query(Some(&next)),
            None => return Ok(items),
        }
    }
    http.report(
        &address::label(&url),
        format!("only the first {MOST_PAGES} pages were read"),
    );
    Ok(items)
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A server's words as one short line.
pub fn tidy(text: &str) -> String {
    text.chars()
        .take(300)
        .map(|character| {
            if character.is_control() {
                ' '
            } else {
                character
            }
        })
        .collect()
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(tidy)
}

pub fn commit(value: &Value) -> Option<String> {
    text(value).filter(|word| names::is_commit(word))
}

pub fn time(value: &Value) -> Option<Time> {
    Some(
        value
            .as_str()?
            .parse::<jiff::Timestamp>()
            .ok()?
            .as_duration()
            .as_secs_f64(),
    )
}
