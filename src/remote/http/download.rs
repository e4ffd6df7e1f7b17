//! Streams a reply's body, shows the progress, and resumes after a dropped connection.

use std::io::{self, Cursor, Read};
use std::time::{Duration, Instant};

use flate2::Crc;
use ureq::http::HeaderMap;
use url::Url;

use super::fault::{Fault, FaultKind, Result};
use super::transport::{Response, header};
use super::{HttpClient, json, urls};
use crate::text::path::last_segment;
use crate::text::pattern;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);
/// Enough of a body to recognise a web page.
const SNIFFED_BYTES: u64 = 256;

pub struct Download<'a> {
    http: &'a HttpClient,
    pub url: Url,

    /// The name to show progress under. `None` shows no progress.
    pub title: Option<String>,
    body: ResponseBody,
    bytes_read: u64,
    /// The checksum of the bytes read so far.
    checksum: Crc,
    tries: u32,
    progress_shown: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// A log or an archive. A web page in its place is a fault.
    Log,
    Html,
}

/// How a reply marks the end of its body.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length,
    /// Chunked encoding. A proxy may end the chunks properly even when its own connection broke.
    Chunks,
    /// The connection closes, or the reply was compressed and its length is not passed on.
    Unknown,
}

struct ResponseBody {
    headers: HeaderMap,
    length: Option<u64>,
    is_page: bool,
    reader: Box<dyn Read>,
}

impl<'a> Download<'a> {
    pub fn start(http: &'a HttpClient, url: &Url, expected: Expected) -> Result<Self> {
        let body = http.get(url, None, |response| ResponseBody::new(response, url))?;
        if body.is_page && expected == Expected::Log {
            return Err(http.web_page_fault("a raw log"));
        }
        let title = Some(last_segment(&urls::label(url)).to_owned());
        Ok(Self {
            http,
            url: url.clone(),
            title,
            body,
            bytes_read: 0,
            checksum: Crc::new(),
            tries: 0,
            progress_shown: None,
        })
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
        let disposition = header(&self.body.headers, "content-disposition")?;
        // Matches: `attachment; filename="build.log"`
        let captures = pattern!(r#"filename="?([^";]+)"#).captures(disposition)?;
        Some(json::one_line(&captures[1]))
    }

    /// Requests the body again and skips the bytes already read, because CIs ignore `Range`.
    fn resume(&mut self) -> Result<()> {
        self.body = self.http.get(&self.url, None, |response| {
            let mut body = ResponseBody::new(response, &self.url)?;
            self.skip_bytes_read(&mut body)?;
            Ok(body)
        })?;
        Ok(())
    }

    fn skip_bytes_read(&self, body: &mut ResponseBody) -> Result<()> {
        let mut start = flate2::CrcReader::new(body.reader.by_ref().take(self.bytes_read));
        let skipped = io::copy(&mut start, &mut io::sink());
        let skipped = skipped.map_err(|error| Fault::from_read(error, &self.url))?;
        if skipped != self.bytes_read || start.crc().sum() != self.checksum.sum() {
            let message = "it changed on the server during the download; try again";
            return Err(FaultKind::Other.because(message));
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
        let mut amount = megabytes(self.bytes_read);
        if let Some(length) = self.body.length {
            amount += &format!(" of {}", megabytes(length));
        }
        let progress = format!("downloading {title}: {amount} MB");
        self.http.show_activity(Some(progress));
        self.progress_shown = Some(Instant::now());
    }
}

impl Read for Download<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.http.catalog.is_stopped() {
                return Err(FaultKind::Other.because("the download was stopped").into());
            }
            self.show_progress();
            match self.body.reader.read(into) {
                Ok(count) => {
                    self.bytes_read += count as u64;
                    self.checksum.update(&into[..count]);
                    return Ok(count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.tries = self.tries.saturating_add(1);
                    if !self.http.back_off(self.tries) {
                        return Err(Fault::from_read(error, &self.url).into());
                    }
                    self.resume()?;
                }
            }
        }
    }
}

pub struct SmallReply {
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

/// Reads up to `most` bytes at once, such as a part of a live log. A broken connection yields no partial result.
pub fn fetch_small(http: &HttpClient, url: &Url, most: u64) -> Result<SmallReply> {
    http.get(url, None, |response| {
        let body = ResponseBody::new(response, url)?;
        if body.is_page {
            return Err(http.web_page_fault("a raw log"));
        }
        let mut bytes = Vec::new();
        let read = body.reader.take(most).read_to_end(&mut bytes);
        read.map_err(|error| Fault::from_read(error, url))?;
        Ok(SmallReply {
            headers: body.headers,
            bytes,
        })
    })
}

impl ResponseBody {
    fn new(response: Response, url: &Url) -> Result<Self> {
        let media_type = header(response.headers(), "content-type").unwrap_or_default();
        let media_type = media_type.to_ascii_lowercase();
        let (parts, body) = response.into_parts();
        let length = body.content_length();
        let mut reader = body.into_reader();
        let mut head = Vec::new();
        // Plain text may be a live log, so do not wait for its first bytes.
        if !media_type.starts_with("text/plain") {
            let read = reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut head);
            read.map_err(|error| Fault::from_read(error, url))?;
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
