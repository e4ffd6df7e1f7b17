//! How to authenticate to a server, and what its refusals mean: a rate limit to wait out, or a fault and its remedy.

use std::io::Read;
use std::time::Duration;

use base64::Engine;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use url::{Origin, Url};

use super::fault::{Fault, FaultKind};
use super::json::{self, Value};
use super::settings::NamedValue;
use super::transport::{Response, header};
use super::urls;

const LARGEST_BODY: u64 = 16 << 10;
/// A shorter query value is not treated as a secret.
const SHORTEST_SECRET: usize = 4;
/// The assumed length of a rate limit, if neither the reply nor the service gives one.
const USUAL_LIMIT_SECONDS: u64 = 2;

const LONGEST_LIMIT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Default)]
pub struct ServerAccess {
    pub token: Option<AuthToken>,
    /// The advice on how to give this server a token.
    pub remedy: String,
    /// How long a rate limit lasts when the reply does not say. `None` means a short default.
    pub rate_limit_seconds: Option<u64>,
    /// Headers to send with every request.
    pub headers: &'static [(&'static str, &'static str)],
}

/// A token has no `Debug`, so that it cannot be printed by accident.
pub struct AuthToken {
    /// The only origin that may see the token.
    pub origin: Origin,
    pub header: &'static str,
    pub value: String,
    /// The token's source, for messages: a variable or a tool.
    pub from: &'static str,
    secret: String,
}

impl AuthToken {
    pub fn new(server: &Url, header: &'static str, scheme: &str, secret: NamedValue) -> Self {
        Self {
            origin: server.origin(),
            header,
            value: format!("{scheme}{}", secret.value),
            from: secret.name,
            secret: secret.value,
        }
    }

    pub fn bearer(server: &Url, secret: NamedValue) -> Self {
        Self::new(server, "authorization", "Bearer ", secret)
    }

    pub fn basic(server: &Url, from: &'static str, user: &str, password: &str) -> Self {
        let login = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
        let secret = if password.is_empty() { user } else { password };
        Self {
            origin: server.origin(),
            header: "authorization",
            value: format!("Basic {login}"),
            from,
            secret: secret.to_owned(),
        }
    }

    /// The login that the user wrote into a URL: `https://USER:PASSWORD@host/`.
    pub fn from_url(url: &Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let user = urls::decode(url.username());
        let password = urls::decode(url.password().unwrap_or_default());
        Some(Self::basic(url, "the URL", &user, &password))
    }

    /// Whether a server's `text` repeats the token.
    fn is_in(&self, text: &str) -> bool {
        let as_sent = self.value.rsplit(' ').next().unwrap_or_default();
        text.contains(&self.secret) || text.contains(as_sent)
    }
}

pub struct Refusal<'a> {
    response: Response,
    access: &'a ServerAccess,
    requested_url: &'a Url,
    /// Where the redirects ended.
    final_url: &'a Url,
    /// A colon and the API's message. Empty if there is no message, or it might repeat a secret.
    explanation: String,
}

impl<'a> Refusal<'a> {
    pub fn read(
        mut response: Response,
        access: &'a ServerAccess,
        requested_url: &'a Url,
        final_url: &'a Url,
    ) -> Self {
        let reader = response.body_mut().as_reader().take(LARGEST_BODY);
        let body: Value = serde_json::from_reader(reader).unwrap_or_default();
        let mut refusal = Self {
            response,
            access,
            requested_url,
            final_url,
            explanation: String::new(),
        };
        if let Some(message) = body["message"].as_str()
            && !message.is_empty()
            && !refusal.may_hold_secret(message)
        {
            refusal.explanation = format!(": {}", json::one_line(message));
        }
        refusal
    }

    fn is_from_other_origin(&self) -> bool {
        self.requested_url.origin() != self.final_url.origin()
    }

    fn may_hold_secret(&self, message: &str) -> bool {
        if self.is_from_other_origin() || message.contains(['?', '%']) {
            return true;
        }
        if let Some(token) = &self.access.token
            && token.is_in(message)
        {
            return true;
        }
        let mut pairs = self
            .requested_url
            .query_pairs()
            .chain(self.final_url.query_pairs());
        pairs.any(|(_, value)| value.len() >= SHORTEST_SECRET && message.contains(&*value))
    }

    /// The time to wait, if the refusal is a rate limit.
    pub fn rate_limit(&self) -> Option<Duration> {
        let mut seconds = self.retry_after();
        let is_used_up = self.limit_header("ratelimit-remaining") == Some("0");
        let is_limit = match self.response.status().as_u16() {
            429 => true,
            403 => is_used_up || seconds.is_some() || self.explanation.contains("rate limit"),
            _ => false,
        };
        if !is_limit {
            return None;
        }
        if seconds.is_none() && is_used_up {
            seconds = self.seconds_until_reset();
        }
        let seconds = match seconds {
            Some(seconds) => seconds.min(LONGEST_LIMIT_SECONDS),
            None => self
                .access
                .rate_limit_seconds
                .unwrap_or(USUAL_LIMIT_SECONDS),
        };
        Some(Duration::from_secs(seconds))
    }

    /// The seconds to wait. The header gives either seconds or a date.
    fn retry_after(&self) -> Option<u64> {
        let text = header(self.response.headers(), "retry-after")?;
        if let Ok(seconds) = text.parse() {
            return Some(seconds);
        }
        let date = DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(seconds_until(date.as_second()))
    }

    fn seconds_until_reset(&self) -> Option<u64> {
        let unix_time = self.limit_header("ratelimit-reset")?.parse().ok()?;
        Some(seconds_until(unix_time))
    }

    /// Some servers put `x-` before the name.
    fn limit_header(&self, name: &str) -> Option<&str> {
        let prefixed = header(self.response.headers(), &format!("x-{name}"));
        prefixed.or(header(self.response.headers(), name))
    }

    pub fn fault(&self) -> Fault {
        let host = urls::host(self.final_url);
        let status = self.response.status().as_u16();
        let explanation = &self.explanation;
        match status {
            401 | 403 => self.denied(status),
            404 => self.not_found(),
            410 => {
                let message = "the log has expired or was deleted (410); run the build again";
                FaultKind::Expired.because(message)
            }
            408 | 500..=599 => FaultKind::Transient.because(format!(
                "{host} is in trouble ({status}{explanation}); try again later"
            )),
            _ => FaultKind::Unexpected.because(format!(
                "{host} did not accept the request ({status}{explanation}); check the address"
            )),
        }
    }

    fn denied(&self, status: u16) -> Fault {
        let host = urls::host(self.final_url);
        if self.is_from_other_origin() {
            return FaultKind::Other.because(format!(
                "redirected to {host}, which gets no token and refused ({status}); try again"
            ));
        }
        let explanation = &self.explanation;
        let remedy = &self.access.remedy;
        match self.source_of_sent_token() {
            None => FaultKind::NeedsToken.because(format!(
                "{host} wants a token or a login ({status}{explanation}); {remedy}"
            )),
            Some(source) => FaultKind::Other.because(format!(
                "{host} refused the token from {source} ({status}{explanation}); \
                 check its expiry and its permissions"
            )),
        }
    }

    fn not_found(&self) -> Fault {
        let message = if self.is_from_other_origin() {
            let host = urls::host(self.final_url);
            format!("not found on {host} (404); it may have been deleted")
        } else if let Some(source) = self.source_of_sent_token() {
            format!(
                "not found (404); check the address, and that the token from {source} may see it"
            )
        } else {
            let remedy = &self.access.remedy;
            format!("not found (404); check the address, and if it is private, {remedy}")
        };
        FaultKind::NotFound.because(message)
    }

    fn source_of_sent_token(&self) -> Option<&'static str> {
        match &self.access.token {
            Some(token) if token.origin == self.requested_url.origin() => Some(token.from),
            _ => None,
        }
    }
}

fn seconds_until(unix_time: i64) -> u64 {
    let seconds = unix_time.saturating_sub(Timestamp::now().as_second());
    seconds.max(0).unsigned_abs()
}
