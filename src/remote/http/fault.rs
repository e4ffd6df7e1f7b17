//! Why a request failed, in words that name the remedy and hold no secret.

use std::{fmt, io};

use crate::source::reason;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The server wants a token, and none was sent.
    Anonymous,
    Missing,
    Expired,
    /// A finished log lacks its end.
    Cut,
    Limited,
    /// The reply is not of the sort that was asked for.
    Strange,
    /// Asking again may help.
    Transient,
    Timeout,
    Other,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    message: String,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault {
            kind: self,
            message: message.into(),
        }
    }
}

impl Fault {
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, Kind::Transient | Kind::Timeout)
    }

    /// Whether asking again may help, now or once a rate limit is over.
    pub fn is_temporary(&self) -> bool {
        self.is_transient() || self.kind == Kind::Limited
    }

    /// Whether the server has no such thing, or will not say.
    pub fn is_absence(&self) -> bool {
        matches!(self.kind, Kind::Missing | Kind::Expired)
    }

    /// The library's own words are used only where they cannot hold a URL.
    pub fn of_network(error: ureq::Error, host: &str) -> Self {
        match error {
            ureq::Error::Timeout(_) => timed_out(host),
            ureq::Error::Io(error) => Self::of_socket(error, host),
            ureq::Error::Rustls(error) => insecure(host, &error),
            ureq::Error::Tls(why) => insecure(host, &why),
            ureq::Error::HostNotFound => cannot_reach(host, "no such host"),
            ureq::Error::ConnectionFailed => cannot_reach(host, "no connection"),
            ureq::Error::ConnectProxyFailed(_) => cannot_reach(host, "the proxy refused"),
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
                Kind::Other.because("the URL or the token has characters that HTTP cannot carry")
            }
            _ => Kind::Transient.because(format!("{host} sent a damaged reply; try again later")),
        }
    }

    fn of_socket(error: io::Error, host: &str) -> Self {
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
                Kind::Transient.because(format!("{host} dropped the connection; try again later"))
            }
            _ => cannot_reach(host, &reason(&error)),
        }
    }
}

fn cannot_reach(host: &str, why: &str) -> Fault {
    Kind::Other.because(format!(
        "cannot reach {host} ({why}); check the address, the network and HTTPS_PROXY"
    ))
}

fn insecure(host: &str, why: &dyn fmt::Display) -> Fault {
    Kind::Other.because(format!(
        "no secure connection to {host} ({why}); \
         a private authority belongs in the system's certificates"
    ))
}

fn timed_out(host: &str) -> Fault {
    Kind::Timeout.because(format!("{host} did not answer in time; try again later"))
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
            .unwrap_or_else(|error| Kind::Other.because(reason(&error)))
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::new(io::ErrorKind::UnexpectedEof, fault)
    }
}

/// `None` for what the server does not have. Any other fault stays one.
pub fn if_there<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(fault) if fault.is_absence() => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// An empty list, or JSON's null, for what the server does not have.
pub fn empty_if_absent<T: Default>(result: Result<T>) -> Result<T> {
    Ok(if_there(result)?.unwrap_or_default())
}
