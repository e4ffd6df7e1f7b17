//! Walks the XML as a stream, and tells the page of its elements and its text.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::element::Element;
use super::page::Page;
use crate::text::pattern;

const BUFFER: usize = 128 * 1024;
const CDATA_START: &[u8] = b"<![CDATA[";
const CDATA_END: &[u8] = b"]]>";
/// No report nests its suites so deep.
const DEEPEST: usize = 1000;

/// Returns the damage that ended the file, if any did.
pub fn read(file: impl Read, page: &mut Page<impl Write>) -> io::Result<Option<String>> {
    let mut reader = Reader::from_reader(BufReader::with_capacity(BUFFER, file));
    reader.config_mut().allow_dangling_amp = true;
    let mut depth = 0;
    let mut bytes = Vec::new();
    loop {
        bytes.clear();
        let event = match reader.read_event_into(&mut bytes) {
            Ok(event) => event,
            Err(error) => {
                let position = reader.error_position();
                return Ok(Some(format!("{error}, at byte {position}")));
            }
        };
        let mut may_hold_text = false;
        match event {
            Event::Start(_) if depth == DEEPEST => {
                return Ok(Some(format!("its elements nest more than {DEEPEST} deep")));
            }
            Event::Start(start) => {
                depth += 1;
                may_hold_text = true;
                page.start(element(&start))?;
            }
            Event::Empty(start) => {
                page.start(element(&start))?;
                page.end(start.local_name().as_ref())?;
            }
            Event::End(end) => {
                depth -= 1;
                page.end(end.local_name().as_ref())?;
            }
            Event::Text(text) => page.text(text.as_bytes())?,
            Event::CData(text) => page.text(text.as_bytes())?,
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                page.text(decoded(&reference).as_bytes())?;
                may_hold_text = true;
            }
            Event::Eof if depth > 0 => {
                return Ok(Some("it ends in the middle of an element".into()));
            }
            Event::Eof => return Ok(None),
            _ => {}
        }
        if may_hold_text && page.wants_text() {
            pass_text(&mut reader.stream(), page)?;
        }
    }
}

fn element(start: &BytesStart) -> Element {
    let mut element = Element {
        tag: start.local_name().as_ref().to_owned(),
        ..Element::default()
    };
    for attribute in start.html_attributes().with_checks(false).flatten() {
        let field = match attribute.key.local_name().as_ref() {
            "name" => &mut element.name,
            "classname" => &mut element.class,
            "time" => &mut element.seconds,
            "message" => &mut element.message,
            "type" => &mut element.kind,
            "status" => &mut element.status,
            "failures" => &mut element.failures,
            "errors" => &mut element.errors,
            _ => continue,
        };
        *field = decoded(&attribute.value).into_owned();
    }
    element
}

/// With the predefined and numeric references replaced. Any other stays as it is written.
fn decoded(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    pattern!(r"&#?\w+;").replace_all(text, |reference: &regex_lite::Captures| {
        let written = &reference[0];
        unescape(written).unwrap_or(written.into()).into_owned()
    })
}

/// Passes on the text and the CDATA sections that come next, piece by piece. The parser would hold each of them whole,
/// and a suite's output can be most of the file.
fn pass_text(stream: &mut impl BufRead, page: &mut Page<impl Write>) -> io::Result<()> {
    loop {
        let ahead = stream.fill_buf()?;
        if ahead.starts_with(CDATA_START) {
            stream.consume(CDATA_START.len());
            pass_cdata(stream, page)?;
            continue;
        }
        let length = memchr::memchr2(b'<', b'&', ahead).unwrap_or(ahead.len());
        if length == 0 {
            return Ok(());
        }
        page.text(&ahead[..length])?;
        stream.consume(length);
    }
}

fn pass_cdata(stream: &mut impl BufRead, page: &mut Page<impl Write>) -> io::Result<()> {
    let mut piece = Vec::new();
    while stream.take(BUFFER as u64).read_until(b'>', &mut piece)? > 0 {
        if let Some(last) = piece.strip_suffix(CDATA_END) {
            return page.text(last);
        }
        // The end may lie across two pieces.
        let safe = piece.len().saturating_sub(CDATA_END.len() - 1);
        page.text(&piece[..safe])?;
        piece.drain(..safe);
    }
    page.text(&piece)
}
