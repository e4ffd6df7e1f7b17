//! One GET over the wire: TLS with the system's certificates, proxies and timeouts.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;
use url::Url;

use super::fault::{Fault, Result};
use super::guard::Guard;
use super::{proxy, urls};

pub type Response = ureq::http::Response<ureq::Body>;

const CONNECTING: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(30);

pub struct Transport {
    agent: Agent,
    guard: Option<Guard>,
}

impl Transport {
    pub fn new(guard: Option<Guard>) -> Self {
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
        let proxy = proxy::for_url(&url)?;
        let mut route = urls::host(&url).to_owned();
        if proxy.is_some() {
            route += " through the proxy";
            if let Some(guard) = &self.guard {
                guard.check_for_proxy(&url)?;
            }
        }
        let response = request.config().proxy(proxy).build().call();
        response.map_err(|error| Fault::of_network(error, &route))
    }
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok().map(str::trim)
}
