//! Requests that persevere: redirects, retries and rate limits, with the token kept to its origin.

use std::cell::{Cell, RefCell};
use std::io::Read;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::tokens::Access;
use super::transport::{Response, Transport, header};
use super::{address, json};
use crate::source::Catalog;

pub const TRIES: u32 = 3;
const MOST_REDIRECTS: usize = 8;
/// A rate limit that lasts longer is reported, not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(61);

pub struct Client<'a> {
    pub catalog: &'a Catalog,
    pub memo: json::Memo,
    transport: Transport,
    access: Access,
    /// Until then every request fails at once, so that a hundred jobs do not each wait for the same answer.
    barred: RefCell<Option<(Instant, Fault)>>,
    timeouts_in_a_row: Cell<u32>,
}

impl<'a> Client<'a> {
    pub fn new(catalog: &'a Catalog, access: Access) -> Self {
        let (memo, barred) = Default::default();
        Self {
            catalog,
            memo,
            transport: Transport::new(),
            access,
            barred,
            timeouts_in_a_row: Cell::new(0),
        }
    }

    pub fn doing(&self, what: Option<String>) {
        self.catalog.change(|contents| contents.doing = what);
    }

    /// Records that something could not be read, once however often it is polled.
    pub fn report(&self, source: &str, message: impl ToString) {
        if self.catalog.change(|contents| {
            contents
                .problems
                .iter()
                .all(|problem| problem.source != source)
        }) {
            self.catalog.problem(source, message, true);
        }
    }

    /// Waits, and says whether to go on.
    pub fn pause(&self, time: Duration) -> bool {
        self.catalog.next_wanted(time, |_| false);
        !self.catalog.is_stopped()
    }

    pub fn back_off(&self, tries: u32) -> bool {
        tries < TRIES && self.pause(Duration::from_millis(50 << (2 * tries)))
    }

    /// What to say of a web page that came in place of `wanted`.
    pub fn web_page(&self, wanted: &str) -> Fault {
        let remedy = &self.access.remedy;
        Kind::Strange.because(format!(
            "got a web page in place of {wanted}; if it is a login page, {remedy}"
        ))
    }

    /// Gives a successful reply to `read`. Both are repeated after a fault that may pass.
    pub fn get<T>(
        &self,
        url: &Url,
        etag: Option<&str>,
        mut read: impl FnMut(Response) -> Result<T>,
    ) -> Result<T> {
        if let Some((_, fault)) = self
            .barred
            .borrow()
            .as_ref()
            .filter(|(until, _)| Instant::now() < *until)
        {
            return Err(fault.clone());
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let result = match self.follow(url, etag) {
                Ok((response, _)) if response.status().is_success() => read(response),
                Ok((response, _)) if response.status() == 304 && etag.is_some() => read(response),
                Ok((mut response, at)) => {
                    let said = self.explanation(&mut response, url, &at);
                    if let Some(wait) = self.rate_limit(&response, &said) {
                        self.sit_out(wait, tries, &at)?;
                        continue;
                    }
                    Err(self.refusal(response.status().as_u16(), &said, url, &at))
                }
                Err(fault) => Err(fault),
            };
            let timeout = result
                .as_ref()
                .err()
                .filter(|fault| fault.kind == Kind::Timeout);
            self.timeouts_in_a_row
                .set(timeout.map_or(0, |_| self.timeouts_in_a_row.get() + 1));
            if let Some(fault) = timeout.filter(|_| self.timeouts_in_a_row.get() >= 2 * TRIES) {
                return Err(self.bar(LONGEST_WAIT, fault.clone()));
            }
            if !result
                .as_ref()
                .is_err_and(|fault| fault.may_pass() && self.back_off(tries))
            {
                return result;
            }
        }
    }

    /// The reply at the end of the redirects, and who gave it.
    fn follow(&self, url: &Url, etag: Option<&str>) -> Result<(Response, Url)> {
        let (mut url, mut token) = (url.clone(), self.access.token.as_ref());
        for _ in 0..=MOST_REDIRECTS {
            // Once dropped it stays dropped, or another origin could choose what it is used for.
            token = token.filter(|token| token.origin == url.origin());
            let secret = token.map(|token| (token.header, token.value.as_str()));
            let headers: Vec<_> = secret
                .into_iter()
                .chain(etag.map(|etag| ("if-none-match", etag)))
                .collect();
            let response = self.transport.get(&url, &headers)?;
            let location =
                header(&response, "location").filter(|_| response.status().is_redirection());
            let Some(location) = location else {
                return Ok((response, url));
            };
            let next = url
                .join(location)
                .ok()
                .filter(|next| ["https", url.scheme()].contains(&next.scheme()));
            url = next.ok_or_else(|| {
                Kind::Other.because("redirected to an insecure or invalid address")
            })?;
        }
        let remedy = &self.access.remedy;
        Err(Kind::Strange.because(format!(
            "redirected in circles; if that is to log in, {remedy}"
        )))
    }

    /// The API's own words for a refusal, unless they might repeat a secret.
    fn explanation(&self, response: &mut Response, asked: &Url, at: &Url) -> String {
        let body = serde_json::from_reader(response.body_mut().as_reader().take(16 << 10))
            .unwrap_or(json::Value::Null);
        let said = body["message"].as_str().unwrap_or_default();
        let is_safe = asked.origin() == at.origin()
            && !self
                .access
                .token
                .as_ref()
                .is_some_and(|token| token.is_in(said))
            && !asked
                .query_pairs()
                .chain(at.query_pairs())
                .any(|(_, value)| value.len() > 3 && said.contains(&*value))
            && !said.contains(['?', '%']);
        json::text(&body["message"])
            .filter(|_| is_safe)
            .map(|said| format!(": {said}"))
            .unwrap_or_default()
    }

    /// How long to wait, if the reply is a rate limit.
    fn rate_limit(&self, response: &Response, said: &str) -> Option<Duration> {
        let either = |name: &str| header(response, &format!("x-{name}")).or(header(response, name));
        let until = |time: i64| {
            time.saturating_sub(Timestamp::now().as_second())
                .max(0)
                .unsigned_abs()
        };
        let retry_after = header(response, "retry-after").and_then(|text| {
            let date = || {
                jiff::fmt::rfc2822::DateTimeParser::new()
                    .parse_timestamp(text)
                    .ok()
            };
            text.parse()
                .ok()
                .or_else(|| Some(until(date()?.as_second())))
        });
        let is_spent = either("ratelimit-remaining") == Some("0");
        let is_limit = match response.status().as_u16() {
            429 => true,
            403 => is_spent || retry_after.is_some() || said.contains("rate limit"),
            _ => false,
        };
        let reset = either("ratelimit-reset")
            .filter(|_| is_spent)
            .and_then(|time| time.parse().ok())
            .map(until);
        let seconds = retry_after
            .or(reset)
            .unwrap_or(if self.access.is_github { 60 } else { 2 });
        is_limit.then(|| Duration::from_secs(seconds.min(86_400)))
    }

    fn sit_out(&self, wait: Duration, tries: u32, at: &Url) -> Result<()> {
        let (host, seconds) = (address::host(at), wait.as_secs());
        if wait <= LONGEST_WAIT && tries < TRIES {
            self.doing(Some(format!(
                "waiting {seconds} s for the rate limit of {host}"
            )));
            let go_on = self.pause(wait);
            self.doing(None);
            if go_on {
                return Ok(());
            }
        }
        let minutes = seconds.div_ceil(60).max(1);
        let or = if self.access.token.is_none() {
            format!(", or {}", self.access.remedy)
        } else {
            String::new()
        };
        let message =
            format!("the rate limit of {host} is used up; try again in {minutes} min{or}");
        Err(self.bar(wait, Kind::Limited.because(message)))
    }

    fn bar(&self, time: Duration, fault: Fault) -> Fault {
        self.barred
            .replace(Some((Instant::now() + time, fault.clone())));
        fault
    }

    fn refusal(&self, status: u16, said: &str, asked: &Url, at: &Url) -> Fault {
        let (host, remedy, is_elsewhere) = (
            address::host(at),
            &self.access.remedy,
            asked.origin() != at.origin(),
        );
        let sent = self
            .access
            .token
            .as_ref()
            .filter(|token| token.origin == asked.origin())
            .map(|token| token.from);
        let (kind, message) = match (status, sent) {
            (401 | 403, _) if is_elsewhere => (
                Kind::Other,
                format!(
                    "redirected to {host}, which gets no token and refused ({status}); try again"
                ),
            ),
            (401 | 403, None) => (
                Kind::Anonymous,
                format!("{host} wants a token or a login ({status}{said}); {remedy}"),
            ),
            (401 | 403, Some(from)) => (
                Kind::Other,
                format!(
                    "{host} refused the token from {from} ({status}{said}); check its expiry and its permissions"
                ),
            ),
            (404, _) if is_elsewhere => (
                Kind::Missing,
                format!("not found on {host} (404); it may have been deleted"),
            ),
            (404, None) => (
                Kind::Missing,
                format!("not found (404); check the address, and if it is private, {remedy}"),
            ),
            (404, Some(from)) => (
                Kind::Missing,
                format!(
                    "not found (404); check the address, and that the token from {from} may see it"
                ),
            ),
            (410, _) => (
                Kind::Other,
                "the log has expired or was deleted (410); run the build again".into(),
            ),
            (408 | 500..=599, _) => (
                Kind::Passing,
                format!("{host} is in trouble ({status}{said}); try again later"),
            ),
            _ => (
                Kind::Strange,
                format!("{host} did not accept the request ({status}{said}); check the address"),
            ),
        };
        kind.because(message)
    }
}
