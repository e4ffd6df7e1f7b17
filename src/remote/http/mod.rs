//! The HTTP client: redirects, retries and rate limits. A token is sent only to its own origin.

mod access;
pub mod cache;
pub mod download;
pub mod fault;
pub mod json;
pub mod settings;
pub mod transport;
pub mod urls;

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::http::StatusCode;
use url::Url;

use super::tokens::Access;
use crate::source::Catalog;
use access::Refusal;
use fault::{Fault, Kind, Result};
use json::Memo;
use transport::{Guard, Response, Transport, header};

pub const TRIES: u32 = 3;
const MOST_REDIRECTS: usize = 8;
const MOST_TIMEOUTS_IN_A_ROW: u32 = 2 * TRIES;
/// A rate limit that lasts longer is reported, not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(61);

pub struct Client {
    pub catalog: Arc<Catalog>,
    pub memo: Memo,
    transport: Transport,
    access: Access,
    bar: RefCell<Option<Bar>>,
    timeouts_in_a_row: Cell<u32>,
}

/// While it lasts every request fails at once, so that a hundred jobs do not each wait for the same answer.
struct Bar {
    until: Instant,
    fault: Fault,
}

/// The reply at the end of the redirects.
struct Answer {
    response: Response,
    url: Url,
}

impl Client {
    /// With a `guard`, for a link that anybody may have written.
    pub fn new(catalog: Arc<Catalog>, access: Access, guard: Option<Guard>) -> Self {
        Self {
            catalog,
            memo: Memo::default(),
            transport: Transport::new(guard),
            access,
            bar: RefCell::default(),
            timeouts_in_a_row: Cell::new(0),
        }
    }

    /// Tells the user what is being waited for. `None` clears that.
    pub fn doing(&self, what: Option<String>) {
        self.catalog.change(|contents| contents.doing = what);
    }

    /// Records that something could not be read, once however often it is polled.
    pub fn report(&self, source: &str, message: impl ToString) {
        if !self.has_problem(source) {
            self.catalog.unreadable(source, message);
        }
    }

    /// The same, for something that the run is whole without.
    pub fn remark(&self, source: &str, message: impl ToString) {
        if !self.has_problem(source) {
            self.catalog.remark(source, message);
        }
    }

    fn has_problem(&self, source: &str) -> bool {
        self.catalog.read(|contents| {
            let mut problems = contents.problems.iter();
            problems.any(|problem| problem.source == source)
        })
    }

    /// Waits, and says whether to go on.
    pub fn pause(&self, time: Duration) -> bool {
        self.catalog.next_wanted(time, |_| false);
        !self.catalog.is_stopped()
    }

    /// Waits four times as long after each try, and says whether to make another.
    pub fn back_off(&self, tries: u32) -> bool {
        if tries >= TRIES {
            return false;
        }
        let milliseconds = 50 * 4_u64.pow(tries);
        self.pause(Duration::from_millis(milliseconds))
    }

    /// What to say of a web page that came in place of `wanted`.
    pub fn web_page(&self, wanted: &str) -> Fault {
        let remedy = &self.access.remedy;
        Kind::Strange.because(format!(
            "got a web page in place of {wanted}; if it is a login page, {remedy}"
        ))
    }

    /// Gives a successful reply to `read`. Both are repeated after a transient fault.
    pub fn get<T>(
        &self,
        url: &Url,
        etag: Option<&str>,
        mut read: impl FnMut(Response) -> Result<T>,
    ) -> Result<T> {
        if let Some(bar) = &*self.bar.borrow()
            && Instant::now() < bar.until
        {
            return Err(bar.fault.clone());
        }
        let is_success = |status: StatusCode| {
            status.is_success() || (status == StatusCode::NOT_MODIFIED && etag.is_some())
        };
        let mut tries = 0;
        loop {
            tries += 1;
            let result = match self.follow_redirects(url, etag) {
                Ok(answer) if is_success(answer.response.status()) => read(answer.response),
                Ok(answer) => {
                    let refusal = Refusal::read(answer.response, &self.access, url, &answer.url);
                    if let Some(wait) = refusal.rate_limit() {
                        self.wait_out_limit(wait, tries, &answer.url)?;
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

    /// Fails, and bars the server, once it has timed out too often in a row.
    fn count_timeouts<T>(&self, result: &Result<T>) -> Result<()> {
        match result {
            Err(fault) if fault.kind == Kind::Timeout => {
                let timeouts = self.timeouts_in_a_row.get() + 1;
                self.timeouts_in_a_row.set(timeouts);
                if timeouts >= MOST_TIMEOUTS_IN_A_ROW {
                    self.bar_for(LONGEST_WAIT, fault);
                    return Err(fault.clone());
                }
            }
            _ => self.timeouts_in_a_row.set(0),
        }
        Ok(())
    }

    fn follow_redirects(&self, url: &Url, etag: Option<&str>) -> Result<Answer> {
        let mut url = url.clone();
        let mut token = self.access.token.as_ref();
        for _ in 0..=MOST_REDIRECTS {
            // Once dropped it stays dropped, or another origin could choose what it is used for.
            token = token.filter(|token| token.origin == url.origin());
            let mut headers = self.access.headers.to_vec();
            if let Some(token) = token {
                headers.push((token.header, &token.value));
            }
            if let Some(etag) = etag {
                headers.push(("if-none-match", etag));
            }
            let response = self.transport.get(&url, &headers)?;
            match header(&response, "location") {
                Some(location) if response.status().is_redirection() => {
                    url = redirect_target(&url, location)?;
                }
                _ => return Ok(Answer { response, url }),
            }
        }
        let remedy = &self.access.remedy;
        let message = format!("redirected in circles; if that is to log in, {remedy}");
        Err(Kind::Strange.because(message))
    }

    /// Fails, and bars the server, if the wait is too long or is not worth another try.
    fn wait_out_limit(&self, wait: Duration, tries: u32, url: &Url) -> Result<()> {
        let host = urls::host(url);
        let seconds = wait.as_secs();
        if wait <= LONGEST_WAIT && tries < TRIES {
            let waiting = format!("waiting {seconds} s for the rate limit of {host}");
            self.doing(Some(waiting));
            let goes_on = self.pause(wait);
            self.doing(None);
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
        let fault = Kind::Limited.because(message);
        self.bar_for(wait, &fault);
        Err(fault)
    }

    fn bar_for(&self, time: Duration, fault: &Fault) {
        let bar = Bar {
            until: Instant::now() + time,
            fault: fault.clone(),
        };
        self.bar.replace(Some(bar));
    }
}

fn redirect_target(from: &Url, location: &str) -> Result<Url> {
    match from.join(location) {
        Ok(target) if ["https", from.scheme()].contains(&target.scheme()) => Ok(target),
        _ => Err(Kind::Other.because("redirected to an insecure or invalid address")),
    }
}
