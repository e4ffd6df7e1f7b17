//! The HTTP client: redirects, retries and rate limits. A token is sent only to its own origin.

mod access;
mod cache;
mod download;
mod fault;
pub mod json;
pub mod settings;
mod transport;
pub mod urls;

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::http::StatusCode;
use url::Url;

use crate::source::Catalog;
use access::Refusal;
use json::EtagCache;
use transport::{Response, Transport};

pub use access::{AuthToken, ServerAccess};
pub use cache::LogCache;
pub use download::{Download, Expected, Framing, fetch_small};
pub use fault::{Fault, FaultKind, Result, empty_if_absent, none_if_absent};
pub use transport::{LinkGuard, header};

pub const TRIES: u32 = 3;
const MOST_REDIRECTS: usize = 8;
const MOST_TIMEOUTS_IN_A_ROW: u32 = 2 * TRIES;
/// A rate limit that lasts longer is reported, not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(61);

pub struct HttpClient {
    pub catalog: Arc<Catalog>,
    etag_cache: EtagCache,
    transport: Transport,
    access: ServerAccess,
    lockout: RefCell<Option<Lockout>>,
    timeouts_in_a_row: Cell<u32>,
}

/// During a lockout every request fails at once, so that a hundred jobs do not each wait for the same fault.
struct Lockout {
    until: Instant,
    fault: Fault,
}

/// The reply at the end of the redirects.
struct FinalResponse {
    response: Response,
    url: Url,
}

impl HttpClient {
    /// Pass a `guard` for a link that anybody may have written.
    pub fn new(catalog: Arc<Catalog>, access: ServerAccess, guard: Option<LinkGuard>) -> Self {
        Self {
            catalog,
            etag_cache: EtagCache::default(),
            transport: Transport::new(guard),
            access,
            lockout: RefCell::default(),
            timeouts_in_a_row: Cell::new(0),
        }
    }

    /// Tells the user what is being waited for. `None` clears the message.
    pub fn show_activity(&self, what: Option<String>) {
        self.catalog.change(|contents| contents.current_task = what);
    }

    /// Records that `source` could not be read. Repeats from later polls are dropped.
    pub fn report(&self, source: &str, message: impl ToString) {
        if !self.has_problem(source) {
            self.catalog.unreadable(source, message);
        }
    }

    /// Like `report`, for a problem that leaves the run complete.
    pub fn remark(&self, source: &str, message: impl ToString) {
        if !self.has_problem(source) {
            self.catalog.remark(source, message);
        }
    }

    /// The items, or none after reporting that `source` could not be read.
    pub fn or_report<T>(&self, source: &str, items: Result<Vec<T>>) -> Vec<T> {
        items
            .inspect_err(|fault| self.report(source, fault))
            .unwrap_or_default()
    }

    fn has_problem(&self, source: &str) -> bool {
        self.catalog.read(|contents| {
            let mut problems = contents.problems.iter();
            problems.any(|problem| problem.source == source)
        })
    }

    /// Waits, and returns false if the program is stopping.
    fn pause(&self, time: Duration) -> bool {
        self.catalog.next_wanted(time, |_| false);
        !self.catalog.is_stopped()
    }

    /// Waits four times as long after each try. Returns whether to try again.
    fn back_off(&self, tries: u32) -> bool {
        if tries >= TRIES {
            return false;
        }
        let milliseconds = 50 * 4_u64.pow(tries);
        self.pause(Duration::from_millis(milliseconds))
    }

    /// The fault for a web page that came in place of `wanted`.
    fn web_page_fault(&self, wanted: &str) -> Fault {
        let remedy = &self.access.remedy;
        FaultKind::Unexpected.because(format!(
            "got a web page in place of {wanted}; if it is a login page, {remedy}"
        ))
    }

    /// Passes a successful reply to `read`. A transient fault in the request or in `read` repeats both.
    fn get<T>(
        &self,
        url: &Url,
        etag: Option<&str>,
        mut read: impl FnMut(Response) -> Result<T>,
    ) -> Result<T> {
        if let Some(lockout) = &*self.lockout.borrow()
            && Instant::now() < lockout.until
        {
            return Err(lockout.fault.clone());
        }
        let is_success = |status: StatusCode| {
            status.is_success() || (status == StatusCode::NOT_MODIFIED && etag.is_some())
        };
        let mut tries = 0;
        loop {
            tries += 1;
            let result = match self.follow_redirects(url, etag) {
                Ok(last) if is_success(last.response.status()) => read(last.response),
                Ok(last) => {
                    let refusal = Refusal::read(last.response, &self.access, url, &last.url);
                    if let Some(wait) = refusal.rate_limit() {
                        self.wait_out_limit(wait, tries, &last.url)?;
                        continue;
                    }
                    Err(refusal.fault())
                }
                Err(fault) => Err(fault),
            };
            self.count_timeouts(&result)?;
            match result {
                Err(fault) if fault.is_transient() && self.back_off(tries) => continue,
                result => return result,
            }
        }
    }

    /// Fails and starts a lockout after too many timeouts in a row.
    fn count_timeouts<T>(&self, result: &Result<T>) -> Result<()> {
        match result {
            Err(fault) if fault.kind == FaultKind::Timeout => {
                let timeouts = self.timeouts_in_a_row.get() + 1;
                self.timeouts_in_a_row.set(timeouts);
                if timeouts >= MOST_TIMEOUTS_IN_A_ROW {
                    self.lock_out_for(LONGEST_WAIT, fault);
                    return Err(fault.clone());
                }
            }
            _ => self.timeouts_in_a_row.set(0),
        }
        Ok(())
    }

    fn follow_redirects(&self, url: &Url, etag: Option<&str>) -> Result<FinalResponse> {
        let mut url = url.clone();
        let mut token = self.access.token.as_ref();
        for _ in 0..=MOST_REDIRECTS {
            // A dropped token stays dropped. Otherwise another origin could redirect back and choose its use.
            token = token.filter(|token| token.origin == url.origin());
            let mut headers = self.access.headers.to_vec();
            if let Some(token) = token {
                headers.push((token.header, &token.value));
            }
            if let Some(etag) = etag {
                headers.push(("if-none-match", etag));
            }
            let response = self.transport.get(&url, &headers)?;
            match header(response.headers(), "location") {
                Some(location) if response.status().is_redirection() => {
                    url = redirect_target(&url, location)?;
                }
                _ => return Ok(FinalResponse { response, url }),
            }
        }
        let remedy = &self.access.remedy;
        let message = format!("redirected in circles; if that is to log in, {remedy}");
        Err(FaultKind::Unexpected.because(message))
    }

    /// Fails and starts a lockout if the wait is too long, or the tries are used up.
    fn wait_out_limit(&self, wait: Duration, tries: u32, url: &Url) -> Result<()> {
        let host = urls::host(url);
        let seconds = wait.as_secs();
        if wait <= LONGEST_WAIT && tries < TRIES {
            let waiting = format!("waiting {seconds} s for the rate limit of {host}");
            self.show_activity(Some(waiting));
            let goes_on = self.pause(wait);
            self.show_activity(None);
            if goes_on {
                return Ok(());
            }
        }
        let minutes = seconds.div_ceil(60).max(1);
        let mut message =
            format!("the rate limit of {host} is used up; try again in {minutes} min");
        if self.access.token.is_none() {
            message += &format!(", or {}", self.access.remedy);
        }
        let fault = FaultKind::RateLimited.because(message);
        self.lock_out_for(wait, &fault);
        Err(fault)
    }

    fn lock_out_for(&self, time: Duration, fault: &Fault) {
        let lockout = Lockout {
            until: Instant::now() + time,
            fault: fault.clone(),
        };
        self.lockout.replace(Some(lockout));
    }
}

fn redirect_target(from: &Url, location: &str) -> Result<Url> {
    match from.join(location) {
        Ok(target) if ["https", from.scheme()].contains(&target.scheme()) => Ok(target),
        _ => Err(FaultKind::Other.because("redirected to an insecure or invalid address")),
    }
}
