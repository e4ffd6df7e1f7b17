//! A streaming XML reader that passes elements and text to a visitor.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::text::pattern;

const BUFFER: usize = 128 * 1024;
const CDATA_START: &[u8] = b"<![CDATA[";
const CDATA_END: &[u8] = b"]]>";
/// The limit on nesting. No real report comes near it.
const DEEPEST: usize = 1000;

/// An element as written in the file, without namespaces.
pub struct XmlElement {
    pub tag: String,
    attributes: Vec<(String, String)>,
}

impl XmlElement {
    /// An attribute's value, or empty if it is missing.
    pub fn get(&self, name: &str) -> &str {
        let mut attributes = self.attributes.iter();
        attributes
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }

    pub fn first_of(&self, names: &[&str]) -> &str {
        let mut values = names.iter().map(|name| self.get(name));
        values.find(|value| !value.is_empty()).unwrap_or_default()
    }

    /// The sum of these attributes.
    pub fn count(&self, names: &[&str]) -> u64 {
        let numbers = names
            .iter()
            .filter_map(|name| self.get(name).trim().parse().ok());
        numbers.fold(0, u64::saturating_add)
    }
}

pub trait Visitor {
    /// `line` is the file's line on which the start tag ends.
    fn start(&mut self, element: &XmlElement, line: u64) -> io::Result<()>;

    /// Ends the innermost open element.
    fn end(&mut self) -> io::Result<()>;

    fn wants_text(&self) -> bool;

    fn text(&mut self, piece: &[u8]) -> io::Result<()>;
}

/// Reads `file` to its end, or up to the first damage, and returns a description of that.
pub fn read(file: impl Read, visitor: &mut impl Visitor) -> io::Result<Option<String>> {
    let file = BufReader::with_capacity(BUFFER, file);
    let mut reader = Reader::from_reader(LineCounter { file, line: 1 });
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
                visitor.start(&parse_element(&start), reader.get_ref().line)?;
            }
            Event::Empty(start) => {
                visitor.start(&parse_element(&start), reader.get_ref().line)?;
                visitor.end()?;
            }
            Event::End(_) => {
                depth -= 1;
                visitor.end()?;
            }
            Event::Text(text) => visitor.text(text.as_bytes())?,
            Event::CData(text) => visitor.text(text.as_bytes())?,
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                visitor.text(unescaped(&reference).as_bytes())?;
                may_hold_text = true;
            }
            Event::Eof if depth > 0 => {
                return Ok(Some("it ends in the middle of an element".into()));
            }
            Event::Eof => return Ok(None),
            _ => {}
        }
        if may_hold_text && visitor.wants_text() {
            pass_text(&mut reader.stream(), visitor)?;
        }
    }
}

fn parse_element(start: &BytesStart) -> XmlElement {
    let mut attributes = Vec::new();
    for attribute in start.html_attributes().with_checks(false).flatten() {
        let name = attribute.key.local_name().as_ref().to_owned();
        attributes.push((name, unescaped(&attribute.value).into_owned()));
    }
    let tag = start.local_name().as_ref().to_owned();
    XmlElement { tag, attributes }
}

/// Replaces predefined and numeric references, such as `&lt;` and `&#10;`. Any other stays as written.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    pattern!(r"&#?\w+;").replace_all(text, |reference: &regex_lite::Captures| {
        let written = &reference[0];
        unescape(written).unwrap_or(written.into()).into_owned()
    })
}

/// Streams the next text and CDATA sections to the visitor. The parser would hold each in memory whole, and a suite's
/// output can be most of the file.
fn pass_text(stream: &mut impl BufRead, visitor: &mut impl Visitor) -> io::Result<()> {
    loop {
        let ahead = stream.fill_buf()?;
        if ahead.starts_with(CDATA_START) {
            stream.consume(CDATA_START.len());
            pass_cdata(stream, visitor)?;
            continue;
        }
        let length = memchr::memchr2(b'<', b'&', ahead).unwrap_or(ahead.len());
        if length == 0 {
            return Ok(());
        }
        visitor.text(&ahead[..length])?;
        stream.consume(length);
    }
}

fn pass_cdata(stream: &mut impl BufRead, visitor: &mut impl Visitor) -> io::Result<()> {
    let mut piece = Vec::new();
    while stream.take(BUFFER as u64).read_until(b'>', &mut piece)? > 0 {
        if let Some(last) = piece.strip_suffix(CDATA_END) {
            return visitor.text(last);
        }
        // The closing `]]>` may be split between two pieces.
        let safe = piece.len().saturating_sub(CDATA_END.len() - 1);
        visitor.text(&piece[..safe])?;
        piece.drain(..safe);
    }
    visitor.text(&piece)
}

/// A reader that counts the lines consumed.
struct LineCounter<R> {
    file: BufReader<R>,
    line: u64,
}

impl<R: Read> Read for LineCounter<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl<R: Read> BufRead for LineCounter<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.file.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        let consumed = self.file.buffer().get(..length).unwrap_or_default();
        self.line += bytecount::count(consumed, b'\n') as u64;
        self.file.consume(length);
    }
}
