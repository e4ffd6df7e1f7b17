//! A reply's body as a stream that shows its progress and outlives a dropped connection.

use std::io::{self, Cursor, Read};
use std::time::{Duration, Instant};

use flate2::Crc;
use url::Url;

use super::fault::{Fault, Kind, Result};
use super::transport::{Response, header};
use super::{Client, json, urls};
use crate::provider::layout::last_part;
use crate::remote::service::logs::Framing;
use crate::source::Catalog;
use crate::text::pattern;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);
/// How many bytes of a body are enough to tell a web page.
const HEAD: u64 = 256;

pub struct Download<'a> {
    http: &'a Client,
    url: Url,
    label: String,
    /// Progress is shown under this name, if there is one.
    pub title: Option<String>,
    body: Body,
    /// How many bytes have been given out.
    given: u64,
    /// Of the bytes given out.
    checksum: Crc,
    tries: u32,
    progress_shown: Option<Instant>,
}

struct Body {
    headers: ureq::http::HeaderMap,
    length: Option<u64>,
    is_page: bool,
    reader: Box<dyn Read>,
}

impl Body {
    fn of(response: Response, url: &Url) -> Result<Self> {
        let media_type = header(&response, "content-type").unwrap_or_default();
        let media_type = media_type.to_ascii_lowercase();
        let (parts, body) = response.into_parts();
        let length = body.content_length();
        let mut reader = body.into_reader();
        let mut head = Vec::new();
        // Text that says it is text may be live, and is not waited on.
        if !media_type.starts_with("text/plain") {
            let read = reader.by_ref().take(HEAD).read_to_end(&mut head);
            read.map_err(|error| broken(error, url))?;
        }
        Ok(Self {
            headers: parts.headers,
            length,
            is_page: is_web_page(&head, &media_type),
            reader: Box::new(Cursor::new(head).chain(reader)),
        })
    }
}

fn is_web_page(head: &[u8], media_type: &str) -> bool {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let start = text.trim_start_matches('\u{feff}').trim_start();
    if media_type.contains("html") {
        return start.starts_with('<');
    }
    start.starts_with("<!doctype html") || start.starts_with("<html")
}

fn broken(error: io::Error, url: &Url) -> Fault {
    Fault::of_network(error.into(), urls::host(url))
}

impl<'a> Download<'a> {
    /// A log or an archive.
    pub fn start(http: &'a Client, url: &Url) -> Result<Self> {
        let download = Self::of_anything(http, url)?;
        if download.body.is_page {
            Err(http.web_page("a raw log"))
        } else {
            Ok(download)
        }
    }

    pub fn of_anything(http: &'a Client, url: &Url) -> Result<Self> {
        let body = http.get(url, None, |response| Body::of(response, url))?;
        let label = urls::label(url);
        let title = Some(last_part(&label).to_owned());
        Ok(Self {
            http,
            url: url.clone(),
            label,
            title,
            body,
            given: 0,
            checksum: Crc::new(),
            tries: 0,
            progress_shown: None,
        })
    }

    pub fn catalog(&self) -> &'a Catalog {
        &self.http.catalog
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn framing(&self) -> Framing {
        if self.body.length.is_some() {
            Framing::Length
        } else if self.body.headers.contains_key("transfer-encoding") {
            Framing::Chunks
        } else {
            Framing::Unknown
        }
    }

    /// The name that the server suggests.
    pub fn file_name(&self) -> Option<String> {
        let disposition = self.body.headers.get("content-disposition")?;
        let disposition = disposition.to_str().ok()?;
        let captures = pattern!(r#"filename="?([^";]+)"#).captures(disposition)?;
        Some(json::tidy(&captures[1]))
    }

    /// Asks again and passes over what was given out, since CIs ignore `Range`.
    fn resume(&mut self) -> Result<()> {
        self.body = self.http.get(&self.url, None, |response| {
            let mut body = Body::of(response, &self.url)?;
            self.skip_given(&mut body)?;
            Ok(body)
        })?;
        Ok(())
    }

    fn skip_given(&self, body: &mut Body) -> Result<()> {
        let mut start = flate2::CrcReader::new(body.reader.by_ref().take(self.given));
        let skipped = io::copy(&mut start, &mut io::sink());
        let skipped = skipped.map_err(|error| broken(error, &self.url))?;
        if skipped != self.given || start.crc().sum() != self.checksum.sum() {
            let message = "it changed on the server during the download; try again";
            return Err(Kind::Other.because(message));
        }
        Ok(())
    }

    fn show_progress(&mut self) {
        let Some(title) = &self.title else {
            return;
        };
        if let Some(shown) = self.progress_shown
            && shown.elapsed() <= PROGRESS_EVERY
        {
            return;
        }
        let megabytes = |bytes: u64| format!("{:.1}", bytes as f64 / 1e6);
        let mut amount = megabytes(self.given);
        if let Some(length) = self.body.length {
            amount += &format!(" of {}", megabytes(length));
        }
        let progress = format!("downloading {title}: {amount} MB");
        self.http.doing(Some(progress));
        self.progress_shown = Some(Instant::now());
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
                    self.given += count as u64;
                    self.checksum.update(&into[..count]);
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

pub struct Piece {
    pub headers: ureq::http::HeaderMap,
    pub bytes: Vec<u8>,
}

/// Something small, such as a part of a live log, read whole so that none of it is taken without the rest.
pub fn piece(http: &Client, url: &Url, most: u64) -> Result<Piece> {
    http.get(url, None, |response| {
        let body = Body::of(response, url)?;
        if body.is_page {
            return Err(http.web_page("a raw log"));
        }
        let mut bytes = Vec::new();
        let read = body.reader.take(most).read_to_end(&mut bytes);
        read.map_err(|error| broken(error, url))?;
        Ok(Piece {
            headers: body.headers,
            bytes,
        })
    })
}
