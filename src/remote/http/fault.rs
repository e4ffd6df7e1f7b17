//! Why a request failed. Messages name the remedy and hold no secret.

use std::{fmt, io};

use url::Url;

use super::urls;
use crate::source::reason;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The server wants a token, and none was sent.
    NeedsToken,
    NotFound,
    Expired,
    /// A finished log lacks its end.
    Truncated,
    RateLimited,
    /// The reply is not of the kind that was requested.
    Unexpected,
    /// Asking again may help.
    Transient,
    Timeout,
    Other,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    message: String,
}

impl FaultKind {
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault {
            kind: self,
            message: message.into(),
        }
    }
}

impl Fault {
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, FaultKind::Transient | FaultKind::Timeout)
    }

    /// Whether asking again may help, now or once a rate limit is over.
    pub fn is_temporary(&self) -> bool {
        self.is_transient() || self.kind == FaultKind::RateLimited
    }

    /// Whether the server has no such thing, or will not say.
    pub fn is_absent(&self) -> bool {
        matches!(self.kind, FaultKind::NotFound | FaultKind::Expired)
    }

    /// Quotes the library's message only where that cannot hold a URL.
    pub fn from_network(error: ureq::Error, host: &str) -> Self {
        match error {
            ureq::Error::Timeout(_) => timed_out(host),
            ureq::Error::Io(error) => Self::from_socket(error, host),
            ureq::Error::Rustls(error) => insecure(host, &error),
            ureq::Error::Tls(why) => insecure(host, &why),
            ureq::Error::HostNotFound => cannot_reach(host, "no such host"),
            ureq::Error::ConnectionFailed => cannot_reach(host, "no connection"),
            ureq::Error::ConnectProxyFailed(_) => cannot_reach(host, "the proxy refused"),
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => FaultKind::Other
                .because("the URL or the token has characters that HTTP cannot carry"),
            _ => FaultKind::Transient
                .because(format!("{host} sent a damaged reply; try again later")),
        }
    }

    /// A fault in reading the body of a reply from `url`.
    pub fn from_read(error: io::Error, url: &Url) -> Self {
        Self::from_network(error.into(), urls::host(url))
    }

    fn from_socket(error: io::Error, host: &str) -> Self {
        use io::ErrorKind::{
            BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof,
        };
        if let Some(inner) = error.get_ref() {
            if inner.is::<Self>() {
                return error.into();
            }
            if inner.is::<rustls::Error>() {
                return insecure(host, &error);
            }
        }
        match error.kind() {
            TimedOut => timed_out(host),
            UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => {
                FaultKind::Transient
                    .because(format!("{host} dropped the connection; try again later"))
            }
            _ => cannot_reach(host, &reason(&error)),
        }
    }
}

fn cannot_reach(host: &str, why: &str) -> Fault {
    FaultKind::Other.because(format!(
        "cannot reach {host} ({why}); check the address, the network and HTTPS_PROXY"
    ))
}

fn insecure(host: &str, why: &dyn fmt::Display) -> Fault {
    FaultKind::Other.because(format!(
        "no secure connection to {host} ({why}); \
         a private authority belongs in the system's certificates"
    ))
}

fn timed_out(host: &str) -> Fault {
    FaultKind::Timeout.because(format!("{host} did not answer in time; try again later"))
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        error
            .downcast()
            .unwrap_or_else(|error| FaultKind::Other.because(reason(&error)))
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::new(io::ErrorKind::UnexpectedEof, fault)
    }
}

/// Turns an absent resource into `None`. Other faults stay faults.
pub fn none_if_absent<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(fault) if fault.is_absent() => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// Turns an absent resource into an empty list or JSON's null.
pub fn empty_if_absent<T: Default>(result: Result<T>) -> Result<T> {
    Ok(none_if_absent(result)?.unwrap_or_default())
}
