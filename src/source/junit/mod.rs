//! JUnit XML to text that reads like a log. `assets/rules/junit-xml.toml` reads that text.

mod element;
mod page;
mod xml;

use std::io::{self, Read, Write};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use element::Element;
use page::Page;

/// The root element must start within this many bytes.
pub const HEAD: usize = 64 * 1024;
const WRITE_BUFFER: usize = 128 * 1024;

static START: LazyLock<Regex> = LazyLock::new(|| {
    let prolog = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*";
    let source = format!(r"(?s-u)^(?:\xef\xbb\xbf)?{prolog}<(?:\w+:)?testsuites?(?:[\s>/]|$)");
    Regex::new(&source).expect("tests cover the pattern")
});

static DECLARED_ENCODING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^\s*<\?xml[^>]*encoding=["']([\w.-]+)"#).expect("tests cover the pattern")
});

pub fn is_junit(head: &[u8]) -> bool {
    let start = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head);
    start.trim_ascii_start().starts_with(b"<") && START.is_match(head)
}

/// Writes the text of the file that starts with `head`. Returns what is wrong with the file, if it is damaged: all
/// that came before the damage is kept.
pub fn convert(head: &[u8], file: impl Read, text: impl Write) -> io::Result<Option<String>> {
    let mut writer = Writer::new(text)?;
    let damage = writer.add_file(head, file)?;
    writer.finish()?;
    Ok(damage)
}

/// One test's result, as a CI's API gives it.
pub struct Case<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub seconds: Option<f64>,
    pub outcome: Outcome,
    pub message: &'a str,
    pub trace: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
}

/// Makes one text of any number of files and results.
pub struct Writer<W: Write> {
    page: Page<io::BufWriter<W>>,
    is_damaged: bool,
}

impl<W: Write> Writer<W> {
    pub fn new(text: W) -> io::Result<Self> {
        let out = io::BufWriter::with_capacity(WRITE_BUFFER, text);
        Ok(Self {
            page: Page::new(out)?,
            is_damaged: false,
        })
    }

    /// Returns what is wrong with the file, if it is damaged.
    pub fn add_file(&mut self, head: &[u8], file: impl Read) -> io::Result<Option<String>> {
        let declared = DECLARED_ENCODING.captures(head);
        let encoding = declared.and_then(|declared| Encoding::for_label(&declared[1]));
        // A file in UTF-16 has been decoded already, whatever it says.
        let encoding = encoding.unwrap_or(UTF_8).output_encoding();
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .strip_bom(true)
            .build(file);
        let damage = xml::read(decoded, &mut self.page)?;
        self.is_damaged |= damage.is_some();
        Ok(damage)
    }

    pub fn add_case(&mut self, case: &Case) -> io::Result<()> {
        let seconds = case.seconds.map(|seconds| seconds.to_string());
        self.page.start(Element {
            tag: "testcase".into(),
            class: case.class.into(),
            name: case.name.into(),
            seconds: seconds.unwrap_or_default(),
            ..Element::default()
        })?;
        match case.outcome {
            Outcome::Passed => {}
            Outcome::Failed => self.add_outcome("failure", case)?,
            Outcome::Skipped => self.add_outcome("skipped", case)?,
        }
        self.page.end("testcase")
    }

    fn add_outcome(&mut self, tag: &str, case: &Case) -> io::Result<()> {
        self.page.start(Element {
            tag: tag.into(),
            message: case.message.into(),
            ..Element::default()
        })?;
        self.page.text(case.trace.as_bytes())?;
        self.page.end(tag)
    }

    pub fn finish(self) -> io::Result<()> {
        self.page.finish(self.is_damaged)
    }
}
