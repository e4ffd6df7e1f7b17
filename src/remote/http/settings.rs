//! Reads environment variables, and matches those that name a server against URLs.

use url::{Host, Url};

use super::urls;

/// Reads an environment variable. Tests pass their own.
pub type EnvLookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A non-empty value, with the variable or tool that it came from.
pub struct NamedValue {
    pub name: &'static str,
    pub value: String,
}

pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    if value.is_empty() { None } else { Some(value) }
}

/// The first of the variables that is set.
pub fn first_set(names: &[&'static str], env: EnvLookup) -> Option<NamedValue> {
    for &name in names {
        if let Some(value) = env(name) {
            return Some(NamedValue { name, value });
        }
    }
    None
}

/// Parses a setting that names a server. A bare host name means HTTPS.
pub fn server(setting: &str) -> Option<Url> {
    if setting.contains("://") {
        return Url::parse(setting).ok();
    }
    Url::parse(&format!("https://{setting}")).ok()
}

/// Whether `setting` names the origin of `url`. Loopback crosses no network, so there a bare name allows HTTP too.
pub fn names_origin(setting: &str, url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let is_its_origin = server(setting).is_some_and(|server| server.origin() == url.origin());
    is_its_origin || (is_loopback && setting == urls::host(url))
}

/// The value that a variable needs in order to name the server of `url`.
pub fn setting_for(url: &Url) -> String {
    let origin = url.origin().ascii_serialization();
    origin.trim_start_matches("https://").into()
}
