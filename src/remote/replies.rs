//! Asks an API for JSON: one reply, or a list page by page.

use std::io::Read;

use ureq::http::StatusCode;
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::http::Client;
use super::json::{self, Value};
use super::memo::Reply;
use super::transport::{Response, header};
use super::urls;
use crate::text::pattern;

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
        Err(_) => Err(json::strange()),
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
        let page = json::list_at(&reply.value, pointer)?;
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
