//! Buildbot's pages, which are fragments of one.

use url::Url;

use crate::remote::http::urls::{below, with_path};
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub root: Url,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    /// A builder is a number or a name, still percent-encoded. With no number, its newest build.
    Build {
        builder: String,
        number: Option<u64>,
    },
    Request(u64),
    Change(u64),
}

pub fn recognise(url: &Url) -> Option<Address> {
    let fragment = url.fragment()?.split('?').next()?.trim_matches('/');
    let segments: Vec<&str> = fragment.split('/').collect();
    let page = match segments[..] {
        ["builders", builder] => Page::Build {
            builder: builder.to_owned(),
            number: None,
        },
        ["builders", builder, "builds", number]
        | ["builders", builder, "builds", number, "steps", _] => Page::Build {
            builder: builder.to_owned(),
            number: Some(number.parse().ok()?),
        },
        ["buildrequests", id] => Page::Request(id.parse().ok()?),
        ["changes", id] => Page::Change(id.parse().ok()?),
        _ => return None,
    };
    let root = with_path(url, url.path());
    Some(Address { root, page })
}

/// The raw form of a log's page.
pub fn raw_log(url: &Url) -> Option<Url> {
    let log_page = pattern!(r"^/?(builders/[^/]+/builds/\d+/steps/[^/]+/logs/[\w-]+)/?$");
    let captures = log_page.captures(url.fragment()?)?;
    let path = format!("api/v2/{}/raw", &captures[1]);
    Some(below(url, &path))
}
