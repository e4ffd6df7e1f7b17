//! Which proxy a URL goes through, by the variables as curl reads them.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};
use url::{Host, Url};

use super::fault::{Kind, Result};
use super::settings::{first_set, variable};

pub fn for_url(url: &Url) -> Result<Option<Proxy>> {
    let names = match url.scheme() {
        "https" => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
    };
    let Some(setting) = first_set(&names, &variable) else {
        return Ok(None);
    };
    let exempt = first_set(&["no_proxy", "NO_PROXY"], &variable);
    if exempt.is_some_and(|list| is_exempt(url, &list.value)) {
        return Ok(None);
    }
    match Proxy::new(&setting.value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => {
            let message = format!("{} must name an http:// or https:// proxy", setting.name);
            Err(Kind::Other.because(message))
        }
    }
}

fn is_exempt(url: &Url, list: &str) -> bool {
    let mut entries = list
        .split([',', ' ', '\t'])
        .filter(|entry| !entry.is_empty());
    entries.any(|entry| match url.host() {
        _ if entry == "*" => true,
        Some(Host::Domain(name)) => covers_name(entry, name),
        Some(Host::Ipv4(address)) => covers_address(entry, address.into()),
        Some(Host::Ipv6(address)) => covers_address(entry, address.into()),
        None => false,
    })
}

/// A name covers its subdomains.
fn covers_name(entry: &str, name: &str) -> bool {
    let entry = entry
        .trim_start_matches('*')
        .trim_matches('.')
        .to_ascii_lowercase();
    let name = name.trim_end_matches('.');
    name == entry || name.ends_with(&format!(".{entry}"))
}

fn covers_address(entry: &str, address: IpAddr) -> bool {
    let entry = entry.trim_matches(['[', ']']);
    if let Ok(range) = entry.parse::<IpNet>() {
        return range.contains(&address);
    }
    if let Some(start) = entry.strip_suffix('*') {
        return address.to_string().starts_with(start);
    }
    entry.parse() == Ok(address)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_cover_their_subdomains_and_ranges_their_addresses() {
        let list = "one.example, .Two.example ,10.0.0.0/8,[::1] 192.0.2.7";
        let is_exempt =
            |host: &str| super::is_exempt(&format!("https://{host}/").parse().unwrap(), list);
        for host in [
            "one.example",
            "ci.one.example:8443",
            "two.example",
            "10.2.3.4",
            "[::1]",
            "192.0.2.7",
        ] {
            assert!(is_exempt(host), "{host}");
        }
        for host in [
            "someone.example",
            "one.example.org",
            "11.0.0.1",
            "192.0.2.70",
        ] {
            assert!(!is_exempt(host), "{host}");
        }
    }
}
