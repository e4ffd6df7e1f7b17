//! What a reply that is not a success means: a rate limit to wait out, or a fault and its remedy.

use std::io::Read;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use url::Url;

use super::fault::{Fault, Kind};
use super::json::{self, Value};
use super::transport::{Response, header};
use super::urls;
use crate::remote::tokens::Access;

const LARGEST_BODY: u64 = 16 << 10;
/// A shorter value in a query is not taken for a secret.
const SHORTEST_SECRET: usize = 4;
/// How long a rate limit is taken to last if the server does not say.
const USUAL_LIMIT_SECONDS: u64 = 2;
const GITHUB_LIMIT_SECONDS: u64 = 60;
const LONGEST_LIMIT_SECONDS: u64 = 24 * 60 * 60;

pub struct Refusal<'a> {
    response: Response,
    access: &'a Access,
    asked: &'a Url,
    /// Where the redirects ended.
    answered: &'a Url,
    /// A colon and the API's own words. Empty if it has none, or they might repeat a secret.
    explanation: String,
}

impl<'a> Refusal<'a> {
    pub fn read(
        mut response: Response,
        access: &'a Access,
        asked: &'a Url,
        answered: &'a Url,
    ) -> Self {
        let reader = response.body_mut().as_reader().take(LARGEST_BODY);
        let body: Value = serde_json::from_reader(reader).unwrap_or_default();
        let mut refusal = Self {
            response,
            access,
            asked,
            answered,
            explanation: String::new(),
        };
        if let Some(message) = body["message"].as_str()
            && !message.is_empty()
            && !refusal.may_hold_secret(message)
        {
            refusal.explanation = format!(": {}", json::tidy(message));
        }
        refusal
    }

    fn is_from_other_origin(&self) -> bool {
        self.asked.origin() != self.answered.origin()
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
        let mut pairs = self.asked.query_pairs().chain(self.answered.query_pairs());
        pairs.any(|(_, value)| value.len() >= SHORTEST_SECRET && message.contains(&*value))
    }

    /// How long to wait, if it is a rate limit.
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
            None if self.access.is_github => GITHUB_LIMIT_SECONDS,
            None => USUAL_LIMIT_SECONDS,
        };
        Some(Duration::from_secs(seconds))
    }

    /// In seconds. The header may give those, or a date.
    fn retry_after(&self) -> Option<u64> {
        let text = header(&self.response, "retry-after")?;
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
        let prefixed = header(&self.response, &format!("x-{name}"));
        prefixed.or(header(&self.response, name))
    }

    pub fn fault(&self) -> Fault {
        let host = urls::host(self.answered);
        let status = self.response.status().as_u16();
        let explanation = &self.explanation;
        match status {
            401 | 403 => self.denied(status),
            404 => self.not_found(),
            410 => {
                let message = "the log has expired or was deleted (410); run the build again";
                Kind::Expired.because(message)
            }
            408 | 500..=599 => Kind::Transient.because(format!(
                "{host} is in trouble ({status}{explanation}); try again later"
            )),
            _ => Kind::Strange.because(format!(
                "{host} did not accept the request ({status}{explanation}); check the address"
            )),
        }
    }

    fn denied(&self, status: u16) -> Fault {
        let host = urls::host(self.answered);
        if self.is_from_other_origin() {
            return Kind::Other.because(format!(
                "redirected to {host}, which gets no token and refused ({status}); try again"
            ));
        }
        let explanation = &self.explanation;
        let remedy = &self.access.remedy;
        match self.source_of_sent_token() {
            None => Kind::Anonymous.because(format!(
                "{host} wants a token or a login ({status}{explanation}); {remedy}"
            )),
            Some(source) => Kind::Other.because(format!(
                "{host} refused the token from {source} ({status}{explanation}); \
                 check its expiry and its permissions"
            )),
        }
    }

    fn not_found(&self) -> Fault {
        let message = if self.is_from_other_origin() {
            let host = urls::host(self.answered);
            format!("not found on {host} (404); it may have been deleted")
        } else if let Some(source) = self.source_of_sent_token() {
            format!(
                "not found (404); check the address, and that the token from {source} may see it"
            )
        } else {
            let remedy = &self.access.remedy;
            format!("not found (404); check the address, and if it is private, {remedy}")
        };
        Kind::Missing.because(message)
    }

    fn source_of_sent_token(&self) -> Option<&'static str> {
        match &self.access.token {
            Some(token) if token.origin == self.asked.origin() => Some(token.from),
            _ => None,
        }
    }
}

fn seconds_until(unix_time: i64) -> u64 {
    let seconds = unix_time.saturating_sub(Timestamp::now().as_second());
    seconds.max(0).unsigned_abs()
}
