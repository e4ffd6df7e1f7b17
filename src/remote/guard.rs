//! Keeps a link that anybody may have written away from this machine and its network.

use std::net::IpAddr;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;
use url::Url;

use super::fault::{Kind, Result};
use super::settings::{self, Lookup};
use super::urls;

/// A list of the hosts that links may lead to, wherever they are.
const HOSTS: &str = "WHYRED_HOSTS";

#[derive(Clone, Debug)]
pub struct Guard {
    /// The forge that gave the link is itself on a loopback or private address.
    is_forge_inside: bool,
    /// The servers that the user's variables name.
    named: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Public,
    Inside,
    /// Where clouds keep their credentials, and no CI is.
    LinkLocal,
}

impl Guard {
    pub fn for_links_from(forge: &Url, env: Lookup) -> Self {
        let is_inside = |address: &IpAddr| reach(*address) != Reach::Public;
        Self::new(addresses_of(forge).iter().any(is_inside), env)
    }

    fn new(is_forge_inside: bool, env: Lookup) -> Self {
        let mut variables = vec![settings::JENKINS_SERVER, settings::AZURE_SERVER, HOSTS];
        variables.extend(settings::GITHUB_SERVERS);
        variables.extend(settings::GITLAB_SERVERS);
        let mut named = Vec::new();
        for value in variables.into_iter().filter_map(env) {
            named.extend(value.split(',').map(|entry| entry.trim().to_owned()));
        }
        Self {
            is_forge_inside,
            named,
        }
    }

    /// Whether `url` may be fetched from an address that its host has.
    fn allows(&self, url: &Url, address: IpAddr) -> bool {
        let is_named = |setting: &String| {
            settings::names_origin(setting, url) || setting.eq_ignore_ascii_case(urls::host(url))
        };
        match reach(address) {
            Reach::Public => true,
            Reach::Inside if self.is_forge_inside => true,
            Reach::Inside | Reach::LinkLocal => self.named.iter().any(is_named),
        }
    }

    fn check(&self, url: &Url, mut addresses: impl Iterator<Item = IpAddr>) -> Result<()> {
        if addresses.all(|address| self.allows(url, address)) {
            return Ok(());
        }
        let host = urls::host(url);
        Err(Kind::Other.because(format!(
            "{host} is on this machine or a private network, so the link was not followed; \
             {HOSTS}={host} allows it"
        )))
    }

    /// A proxy looks the host up for itself, so this can only ask beforehand.
    pub fn check_for_proxy(&self, url: &Url) -> Result<()> {
        self.check(url, addresses_of(url).into_iter())
    }
}

/// As the resolver, the guard judges the very addresses that are connected to, after a redirect too.
impl Resolver for Guard {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, ureq::Error> {
        let resolved = DefaultResolver::default().resolve(uri, config, timeout)?;
        if let Some(proxy) = config.proxy()
            && proxy.uri().authority() == uri.authority()
        {
            return Ok(resolved);
        }
        let url = Url::parse(&uri.to_string()).map_err(|_| ureq::Error::HostNotFound)?;
        let addresses = resolved.iter().map(|socket| socket.ip());
        self.check(&url, addresses)
            .map_err(|fault| ureq::Error::Io(fault.into()))?;
        Ok(resolved)
    }
}

fn addresses_of(url: &Url) -> Vec<IpAddr> {
    let sockets = url.socket_addrs(|| None).unwrap_or_default();
    sockets.iter().map(|socket| socket.ip()).collect()
}

fn reach(address: IpAddr) -> Reach {
    match address.to_canonical() {
        IpAddr::V4(address) if address.is_link_local() => Reach::LinkLocal,
        IpAddr::V6(address) if address.is_unicast_link_local() => Reach::LinkLocal,
        IpAddr::V4(address) => match address.octets() {
            _ if address.is_loopback() || address.is_private() => Reach::Inside,
            // "This network", carriers' and VPNs' shared range, and multicast and above.
            [0, ..] | [100, 64..128, ..] | [224..=255, ..] => Reach::Inside,
            _ => Reach::Public,
        },
        IpAddr::V6(address) => match address.octets() {
            // NAT64 reaches the IPv4 address at its end.
            [0, 0x64, 0xff, 0x9b, .., a, b, c, d] => reach([a, b, c, d].into()),
            [0x20..0x40, ..] => Reach::Public,
            _ => Reach::Inside,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is looked up or sent.
    fn allows(is_forge_inside: bool, hosts: &str, address: &str) -> bool {
        let env = |name: &str| (name == HOSTS).then(|| hosts.to_owned());
        let url = "http://ci.example:8080/job/a/1".parse().unwrap();
        Guard::new(is_forge_inside, &env).allows(&url, address.parse().unwrap())
    }

    #[test]
    fn a_link_leads_inside_only_from_a_forge_inside_or_to_a_named_host() {
        for public in ["203.0.113.9", "2001:db8::1", "64:ff9b::cb00:7109"] {
            assert!(allows(false, "", public), "{public}");
        }
        let inside = [
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "::",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
        ];
        for address in inside {
            assert!(!allows(false, "", address), "{address}");
            assert!(
                !allows(false, "ci.example:9090, other.example", address),
                "{address}"
            );
            assert!(allows(true, "", address), "{address}");
            assert!(
                allows(false, "other.example, ci.example:8080", address),
                "{address}"
            );
        }
        for link_local in ["169.254.7.7", "fe80::1"] {
            assert!(!allows(true, "", link_local), "{link_local}");
        }
    }
}
