//! The variables that name servers.

use url::{Host, Url};

use super::urls;

/// Finds a value by name: a variable's, or a host's token.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub const GITHUB_SERVERS: [&str; 2] = ["GH_HOST", "GITHUB_SERVER_URL"];
pub const GITLAB_SERVERS: [&str; 3] = ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"];
pub const JENKINS_SERVER: &str = "JENKINS_URL";
pub const AZURE_SERVER: &str = "SYSTEM_COLLECTIONURI";

/// A variable that is set, and not to nothing.
pub struct Setting {
    pub name: &'static str,
    pub value: String,
}

pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    if value.is_empty() { None } else { Some(value) }
}

/// The first of the variables that is set.
pub fn first_set(names: &[&'static str], env: Lookup) -> Option<Setting> {
    for &name in names {
        if let Some(value) = env(name) {
            return Some(Setting { name, value });
        }
    }
    None
}

/// A bare host name means HTTPS.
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

/// What to set a variable to, to name the server of `url`.
pub fn setting_for(url: &Url) -> String {
    let origin = url.origin().ascii_serialization();
    origin.trim_start_matches("https://").into()
}

pub fn gitlab_setting(env: Lookup) -> String {
    first_set(&GITLAB_SERVERS, env).map_or("gitlab.com".into(), |setting| setting.value)
}

pub fn gitlab_root(env: Lookup) -> Option<Url> {
    server(&gitlab_setting(env))
}
