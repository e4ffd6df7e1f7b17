//! One GET over the wire: TLS with the system's certificates, proxies and timeouts.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::{address, tokens};

pub type Response = ureq::http::Response<ureq::Body>;

const CONNECTING: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(30);

pub struct Transport(Agent);

impl Transport {
    pub fn new() -> Self {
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
            // The caller follows redirects: only it knows which headers are secret.
            .max_redirects(0)
            .timeout_resolve(Some(CONNECTING))
            .timeout_connect(Some(CONNECTING))
            .timeout_recv_response(Some(2 * SILENCE))
            .timeout_per_read(Some(SILENCE))
            .timeout_per_write(Some(SILENCE));
        Self(config.build().new_agent())
    }

    pub fn get(&self, url: &Url, headers: &[(&str, &str)]) -> Result<Response> {
        let url = address::without_login(url);
        let target = &url[..url::Position::AfterQuery];
        let request = headers
            .iter()
            .fold(self.0.get(target), |request, (name, value)| {
                request.header(*name, *value)
            });
        let proxy = proxy(&url)?;
        let route = format!(
            "{}{}",
            address::host(&url),
            if proxy.is_some() {
                " through the proxy"
            } else {
                ""
            }
        );
        request
            .config()
            .proxy(proxy)
            .build()
            .call()
            .map_err(|error| Fault::of_network(error, &route))
    }
}

/// The proxy for the URL's scheme. ureq by itself would use the first that is set, for every scheme.
fn proxy(url: &Url) -> Result<Option<Proxy>> {
    let own = if url.scheme() == "https" {
        ["https_proxy", "HTTPS_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY"]
    };
    let mut names = own.into_iter().chain(["all_proxy", "ALL_PROXY"]);
    let is_exempt = Proxy::try_from_env()
        .zip(url.as_str().parse().ok())
        .is_some_and(|(any, uri)| any.is_no_proxy(&uri));
    let Some((name, value)) = names
        .find_map(|name| Some((name, tokens::variable(name)?)))
        .filter(|_| !is_exempt)
    else {
        return Ok(None);
    };
    match Proxy::new(&value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Kind::Other.because(format!("{name} must name an http:// or https:// proxy"))),
    }
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok().map(str::trim)
}
