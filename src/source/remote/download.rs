//! A reply's body as a stream that shows its progress and outlives a dropped connection.

use std::io::{self, Cursor, Read};
use std::time::{Duration, Instant};

use flate2::Crc;
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::http::Client;
use super::transport::{Response, header};
use super::{address, json};
use crate::provider::pattern;
use crate::source::Catalog;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

pub struct Download<'a> {
    http: &'a Client<'a>,
    url: Url,
    label: String,
    /// Progress is shown under this name, if there is one.
    pub title: Option<String>,
    body: Body,
    /// The count and the checksum of the bytes given out.
    given: (u64, Crc),
    tries: u32,
    shown: Option<Instant>,
}

struct Body {
    headers: ureq::http::HeaderMap,
    length: Option<u64>,
    is_page: bool,
    reader: Box<dyn Read>,
}

impl Body {
    fn of(response: Response, url: &Url) -> Result<Self> {
        let media = header(&response, "content-type")
            .unwrap_or_default()
            .to_ascii_lowercase();
        let (parts, body) = response.into_parts();
        let (length, mut reader, mut head) =
            (body.content_length(), body.into_reader(), Vec::new());
        // Text that says it is text may be live, and is not waited on.
        if !media.starts_with("text/plain") {
            reader
                .by_ref()
                .take(256)
                .read_to_end(&mut head)
                .map_err(|error| broken(error, url))?;
        }
        let start = String::from_utf8_lossy(&head)
            .trim_start_matches('\u{feff}')
            .trim_start()
            .to_ascii_lowercase();
        let is_page = start.starts_with("<!doctype html")
            || start.starts_with("<html")
            || media.contains("html") && start.starts_with('<');
        Ok(Self {
            headers: parts.headers,
            length,
            is_page,
            reader: Box::new(Cursor::new(head).chain(reader)),
        })
    }
}

fn broken(error: io::Error, url: &Url) -> Fault {
    Fault::of_network(error.into(), address::host(url))
}

impl<'a> Download<'a> {
    /// A log or an archive.
    pub fn start(http: &'a Client<'a>, url: &Url) -> Result<Self> {
        let download = Self::of_anything(http, url)?;
        if download.body.is_page {
            Err(http.web_page("a raw log"))
        } else {
            Ok(download)
        }
    }

    pub fn of_anything(http: &'a Client<'a>, url: &Url) -> Result<Self> {
        let (body, label) = (
            http.get(url, None, |response| Body::of(response, url))?,
            address::label(url),
        );
        let title = label.rsplit('/').next().map(str::to_owned);
        Ok(Self {
            http,
            url: url.clone(),
            label,
            title,
            body,
            given: (0, Crc::new()),
            tries: 0,
            shown: None,
        })
    }

    pub fn catalog(&self) -> &'a Catalog {
        self.http.catalog
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The name that the server suggests.
    pub fn file_name(&self) -> Option<String> {
        let disposition = self
            .body
            .headers
            .get("content-disposition")?
            .to_str()
            .ok()?;
        Some(json::tidy(
            &pattern!(r#"filename="?([^";]+)"#).captures(disposition)?[1],
        ))
    }

    /// Asks again and passes over what was given out, since CIs ignore `Range`.
    fn resume(&mut self) -> Result<()> {
        let (url, (count, sum)) = (&self.url, &self.given);
        self.body = self.http.get(url, None, |response| {
            let mut body = Body::of(response, url)?;
            let mut known = flate2::CrcReader::new(body.reader.by_ref().take(*count));
            let passed =
                io::copy(&mut known, &mut io::sink()).map_err(|error| broken(error, url))?;
            if passed != *count || known.crc().sum() != sum.sum() {
                return Err(
                    Kind::Other.because("it changed on the server during the download; try again")
                );
            }
            Ok(body)
        })?;
        Ok(())
    }

    fn show_progress(&mut self) {
        let is_due = self
            .shown
            .is_none_or(|shown| shown.elapsed() > PROGRESS_EVERY);
        let Some(title) = self.title.as_ref().filter(|_| is_due) else {
            return;
        };
        let megabytes = |bytes: u64| format!("{:.1}", bytes as f64 / 1e6);
        let of = self
            .body
            .length
            .map(|length| format!(" of {}", megabytes(length)))
            .unwrap_or_default();
        self.http.doing(Some(format!(
            "downloading {title}: {}{of} MB",
            megabytes(self.given.0)
        )));
        self.shown = Some(Instant::now());
    }
}

impl Read for Download<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.catalog().is_stopped() {
                return Err(Kind::Other.because("the download was stopped").into());
            }
            self.show_progress();
            match self.body.reader.read(into) {
                Ok(count) => {
                    self.given.0 += count as u64;
                    self.given.1.update(&into[..count]);
                    return Ok(count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.tries = self.tries.saturating_add(1);
                    if !self.http.back_off(self.tries) {
                        return Err(broken(error, &self.url).into());
                    }
                    self.resume()?;
                }
            }
        }
    }
}

/// A small part of a live log, read whole so that none of it is taken without the rest.
pub fn piece(http: &Client, url: &Url, most: u64) -> Result<(ureq::http::HeaderMap, Vec<u8>)> {
    http.get(url, None, |response| {
        let (body, mut bytes) = (Body::of(response, url)?, Vec::new());
        if body.is_page {
            return Err(http.web_page("a raw log"));
        }
        body.reader
            .take(most)
            .read_to_end(&mut bytes)
            .map_err(|error| broken(error, url))?;
        Ok((body.headers, bytes))
    })
}
