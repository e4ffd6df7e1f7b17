//! The replies that a client remembers. Polling for what has not changed then costs nothing of a rate limit.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;
use url::Url;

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
