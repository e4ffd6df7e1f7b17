//! Helpers that build, encode and label URLs.

use url::Url;

pub fn without_login(url: &Url) -> Url {
    let mut url = url.clone();
    // The setters fail only for a URL that cannot have a login.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}

/// The URL without the parts that can hold a secret.
pub fn label(url: &Url) -> String {
    let origin = url.origin().ascii_serialization();
    let path = url.path().trim_end_matches('/');
    format!("{origin}{path}")
}

/// The host, with the port unless that is the default.
pub fn host(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

/// Appends `path`, which may have a query, to `base`. The result always has the origin of `base`.
pub fn join_path(base: &Url, path: &str) -> Url {
    let (path, query) = match path.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (path, None),
    };
    let base_path = base.path().trim_end_matches('/');
    let mut url = with_path(base, &format!("{base_path}/{path}"));
    url.set_query(query);
    url
}

/// Replaces the path, and drops the query and the fragment.
pub fn with_path(server: &Url, path: &str) -> Url {
    let mut url = server.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

pub fn decode(segment: &str) -> String {
    percent_encoding::percent_decode_str(segment)
        .decode_utf8_lossy()
        .into_owned()
}

pub fn encode(value: &str) -> String {
    url::form_urlencoded::byte_serialize(value.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

/// Encodes a name such as a branch's, but keeps its slashes.
pub fn encode_path(name: &str) -> String {
    let segments: Vec<String> = name.split('/').map(encode).collect();
    segments.join("/")
}

pub fn query_value(url: &Url, name: &str) -> Option<String> {
    let (_, value) = url
        .query_pairs()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.into_owned())
}
