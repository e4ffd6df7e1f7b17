//! Sends a GET request: TLS, timeouts, the choice of proxy, and the guard against private addresses.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use ureq::config::Config;
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Proxy, ProxyProtocol};
use url::{Host, Url};

use super::fault::{Fault, FaultKind, Result};
use super::settings::{self, EnvLookup, first_set, variable};
use super::urls;

pub type Response = ureq::http::Response<ureq::Body>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The variable that lists hosts that links may lead to, even on a private network.
const HOSTS_VARIABLE: &str = "WHYRED_HOSTS";

pub struct Transport {
    agent: Agent,
    guard: Option<LinkGuard>,
}

impl Transport {
    pub fn new(guard: Option<LinkGuard>) -> Self {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but the other provider is a long C build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("whyred/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // The caller follows redirects, because only it knows which headers are secret.
            .max_redirects(0)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(2 * IDLE_TIMEOUT))
            .timeout_per_read(Some(IDLE_TIMEOUT))
            .timeout_per_write(Some(IDLE_TIMEOUT));
        let agent = match guard.clone() {
            Some(guard) => Agent::with_parts(config.build(), DefaultConnector::new(), guard),
            None => config.build().new_agent(),
        };
        Self { agent, guard }
    }

    pub fn get(&self, url: &Url, headers: &[(&str, &str)]) -> Result<Response> {
        let url = urls::without_login(url);
        let target = &url[..url::Position::AfterQuery];
        let mut request = self.agent.get(target);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let proxy = proxy_for(&url)?;
        let mut route = urls::host(&url).to_owned();
        if proxy.is_some() {
            route += " through the proxy";
            if let Some(guard) = &self.guard {
                guard.check_for_proxy(&url)?;
            }
        }
        let response = request.config().proxy(proxy).build().call();
        response.map_err(|error| Fault::from_network(error, &route))
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// Picks the proxy from the environment variables, as curl does.
fn proxy_for(url: &Url) -> Result<Option<Proxy>> {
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
            Err(FaultKind::Other.because(message))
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

/// Keeps a link that anybody may have written away from this machine and its network.
#[derive(Clone, Debug)]
pub struct LinkGuard {
    /// The forge that gave the link is itself on a loopback or private address.
    is_forge_private: bool,
    /// The servers that the user's variables name.
    allowed_servers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AddressScope {
    Public,
    Private,
    /// Clouds serve credentials on link-local addresses, and no CI runs there.
    LinkLocal,
}

impl LinkGuard {
    /// `server_variables` are the variables that name servers. Those servers are always allowed.
    pub fn for_links_from(forge: &Url, server_variables: &[&str], env: EnvLookup) -> Self {
        let is_private = |address: &IpAddr| scope_of(*address) != AddressScope::Public;
        let is_forge_private = addresses_of(forge).iter().any(is_private);
        Self::new(is_forge_private, server_variables, env)
    }

    fn new(is_forge_private: bool, server_variables: &[&str], env: EnvLookup) -> Self {
        let variables = server_variables.iter().copied().chain([HOSTS_VARIABLE]);
        let mut allowed_servers = Vec::new();
        for value in variables.filter_map(env) {
            allowed_servers.extend(value.split(',').map(|entry| entry.trim().to_owned()));
        }
        Self {
            is_forge_private,
            allowed_servers,
        }
    }

    /// Whether `url` may be fetched from `address`, which is one of its host's.
    fn allows(&self, url: &Url, address: IpAddr) -> bool {
        let is_named = |setting: &String| {
            settings::names_origin(setting, url) || setting.eq_ignore_ascii_case(urls::host(url))
        };
        match scope_of(address) {
            AddressScope::Public => true,
            AddressScope::Private if self.is_forge_private => true,
            AddressScope::Private | AddressScope::LinkLocal => {
                self.allowed_servers.iter().any(is_named)
            }
        }
    }

    fn check(&self, url: &Url, mut addresses: impl Iterator<Item = IpAddr>) -> Result<()> {
        if addresses.all(|address| self.allows(url, address)) {
            return Ok(());
        }
        let host = urls::host(url);
        Err(FaultKind::Other.because(format!(
            "{host} is on this machine or a private network, so the link was not followed; \
             {HOSTS_VARIABLE}={host} allows it"
        )))
    }

    /// A proxy resolves the host itself, so the guard can only check it beforehand.
    fn check_for_proxy(&self, url: &Url) -> Result<()> {
        self.check(url, addresses_of(url).into_iter())
    }
}

/// As the resolver, the guard checks the addresses that are actually connected to, also after a redirect.
impl Resolver for LinkGuard {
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

fn scope_of(address: IpAddr) -> AddressScope {
    match address.to_canonical() {
        IpAddr::V4(address) if address.is_link_local() => AddressScope::LinkLocal,
        IpAddr::V6(address) if address.is_unicast_link_local() => AddressScope::LinkLocal,
        IpAddr::V4(address) => match address.octets() {
            _ if address.is_loopback() || address.is_private() => AddressScope::Private,
            // "This network", carriers' and VPNs' shared range, and multicast and above.
            [0, ..] | [100, 64..128, ..] | [224..=255, ..] => AddressScope::Private,
            _ => AddressScope::Public,
        },
        IpAddr::V6(address) => match address.octets() {
            // NAT64 reaches the IPv4 address at its end.
            [0, 0x64, 0xff, 0x9b, .., a, b, c, d] => scope_of([a, b, c, d].into()),
            [0x20..0x40, ..] => AddressScope::Public,
            _ => AddressScope::Private,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

    /// Asks the guard directly: nothing is looked up or sent.
    fn allows(is_forge_private: bool, hosts: &str, address: &str) -> bool {
        let env = |name: &str| (name == HOSTS_VARIABLE).then(|| hosts.to_owned());
        let url = "http://ci.example:8080/job/a/1".parse().unwrap();
        LinkGuard::new(is_forge_private, &[], &env).allows(&url, address.parse().unwrap())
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
