//! Why a request failed, in words that name the remedy and hold no secret.

use std::{fmt, io};

use crate::source::files::reason;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The server wants a token, and none was sent.
    Anonymous,
    Missing,
    Limited,
    /// The reply is not of the sort that was asked for.
    Strange,
    /// Asking again may help.
    Passing,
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
    pub fn may_pass(&self) -> bool {
        matches!(self.kind, Kind::Passing | Kind::Timeout)
    }

    /// The library's own words are used only where they cannot hold a URL.
    pub fn of_network(error: ureq::Error, host: &str) -> Self {
        use io::ErrorKind::{
            BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof,
        };
        let unreachable = |why: &str| {
            Kind::Other.because(format!(
                "cannot reach {host} ({why}); check the address, the network and HTTPS_PROXY"
            ))
        };
        let insecure = |error: &dyn fmt::Display| {
            Kind::Other.because(format!(
                "no secure connection to {host} ({error}); a private authority belongs in the system's certificates"
            ))
        };
        let silent =
            || Kind::Timeout.because(format!("{host} did not answer in time; try again later"));
        match error {
            ureq::Error::Timeout(_) => silent(),
            ureq::Error::Io(error) => match error.kind() {
                _ if error
                    .get_ref()
                    .is_some_and(|inner| inner.is::<rustls::Error>()) =>
                {
                    insecure(&error)
                }
                TimedOut => silent(),
                UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => {
                    Kind::Passing.because(format!("{host} dropped the connection; try again later"))
                }
                _ => unreachable(&reason(&error)),
            },
            ureq::Error::Rustls(error) => insecure(&error),
            ureq::Error::Tls(why) => insecure(&why),
            ureq::Error::HostNotFound => unreachable("no such host"),
            ureq::Error::ConnectionFailed => unreachable("no connection"),
            ureq::Error::ConnectProxyFailed(_) => unreachable("the proxy refused"),
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
                Kind::Other.because("the URL or the token has characters that HTTP cannot carry")
            }
            _ => Kind::Passing.because(format!("{host} sent a damaged reply; try again later")),
        }
    }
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
