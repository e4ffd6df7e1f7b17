//! Converts JUnit, TRX and NUnit XML reports to text that reads like a log.
//!
//! The rules in `assets/rules/junit-xml.toml` match that text.

mod dialect;
mod printer;
mod xml;

use std::io::{self, Read, Write};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use crate::buffer::Buffer;
use crate::text::encoding::utf8_reader;
use dialect::{Dialect, Element, Trx};
use printer::JunitPrinter;
use xml::{Visitor, XmlElement};

pub use printer::{Listed, XmlLine};

/// The root element must start within this many bytes.
pub const HEAD: usize = 64 * 1024;
const WRITE_BUFFER: usize = 128 * 1024;

// Matches: `<?xml version="1.0"?><testsuites>`
static ROOT_ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let prolog = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*";
    let root = "testsuites?|TestRun|test-run|test-results|test-suite";
    let source = format!(r"(?s-u)^(?:\xef\xbb\xbf)?{prolog}<(?:\w+:)?({root})(?:[\s>/]|$)");
    Regex::new(&source).expect("tests cover the pattern")
});

// Matches: `<?xml version="1.0" encoding="ISO-8859-1"`
static DECLARED_ENCODING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^\s*<\?xml[^>]*encoding=["']([\w.-]+)"#).expect("tests cover the pattern")
});

/// Whether a file of this name may be a test report.
pub fn has_report_name(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(b".xml") || name.ends_with(b".trx")
}

pub fn is_junit(head: &[u8]) -> bool {
    let start = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head);
    start.trim_ascii_start().starts_with(b"<") && ROOT_ELEMENT.is_match(head)
}

/// The results of converting a report, besides its text.
pub struct Converted {
    /// A description of the damage, if the report has any. Everything before it is kept.
    pub damage: Option<String>,
    pub xml_lines: Vec<XmlLine>,
}

/// Converts the report in `file`, whose first bytes are `head`.
pub fn convert(head: &[u8], file: impl Read, text: impl Write) -> io::Result<Converted> {
    let mut writer = Writer::new(text)?;
    let damage = writer.add_file(head, file)?;
    let xml_lines = std::mem::take(&mut writer.printer.xml_lines);
    writer.finish()?;
    Ok(Converted { damage, xml_lines })
}

/// A test's result from a CI's API.
pub struct TestCaseResult<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub seconds: Option<f64>,
    pub outcome: CaseOutcome,
    pub message: &'a str,
    pub trace: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaseOutcome {
    Passed,
    Failed,
    Skipped,
}

/// Writes one text for any number of report files and single results.
pub struct Writer<W: Write> {
    printer: JunitPrinter<io::BufWriter<W>>,
    pub listed: Listed,
}

impl<W: Write> Writer<W> {
    pub fn new(text: W) -> io::Result<Self> {
        let out = io::BufWriter::with_capacity(WRITE_BUFFER, text);
        Ok(Self {
            printer: JunitPrinter::new(out)?,
            listed: Listed::All,
        })
    }

    /// Returns a description of the damage, if the file has any.
    pub fn add_file(&mut self, head: &[u8], file: impl Read) -> io::Result<Option<String>> {
        let declared = DECLARED_ENCODING.captures(head);
        let encoding = declared.and_then(|declared| Encoding::for_label(&declared[1]));
        // A UTF-16 file has been converted to UTF-8 already, whatever it declares.
        let encoding = encoding.unwrap_or(UTF_8).output_encoding();
        let mut decoded = utf8_reader(file, encoding);
        let root = ROOT_ELEMENT
            .captures(head)
            .map(|start| String::from_utf8_lossy(&start[1]).into_owned());
        let mut translator = Translator {
            dialect: Dialect::from_root_tag(&root.unwrap_or_default()),
            open: Vec::new(),
            printer: &mut self.printer,
        };
        let damage = if let Dialect::Trx(trx) = &mut translator.dialect {
            let copy = Buffer::spool();
            io::copy(&mut decoded, &mut &copy)?;
            copy.close();
            xml::read(copy.reader(), &mut TrxFirstPass(trx))?;
            xml::read(copy.reader(), &mut translator)?
        } else {
            xml::read(decoded, &mut translator)?
        };
        if damage.is_some() {
            self.listed = Listed::BeforeDamage;
        }
        Ok(damage)
    }

    pub fn add_case(&mut self, case: &TestCaseResult) -> io::Result<()> {
        let seconds = case.seconds.map(|seconds| seconds.to_string());
        self.printer.start(Element {
            class: case.class.into(),
            name: case.name.into(),
            seconds: seconds.unwrap_or_default(),
            ..Element::new("testcase")
        })?;
        match case.outcome {
            CaseOutcome::Passed => {}
            CaseOutcome::Failed => self.add_outcome("failure", case)?,
            CaseOutcome::Skipped => self.add_outcome("skipped", case)?,
        }
        self.printer.end("testcase")
    }

    fn add_outcome(&mut self, tag: &str, case: &TestCaseResult) -> io::Result<()> {
        self.printer.start(Element {
            message: case.message.into(),
            ..Element::new(tag)
        })?;
        self.printer.text(case.trace.as_bytes())?;
        self.printer.end(tag)
    }

    pub fn finish(self) -> io::Result<()> {
        self.printer.finish(self.listed)
    }
}

/// Translates a file's elements to JUnit's, and passes them to the printer.
struct Translator<'a, W> {
    dialect: Dialect,
    /// The translated tags of the open elements.
    open: Vec<String>,
    printer: &'a mut JunitPrinter<W>,
}

impl<W: Write> Visitor for Translator<'_, W> {
    fn start(&mut self, raw: &XmlElement, line: u64) -> io::Result<()> {
        let parent = self.open.last().map_or("", String::as_str);
        let element = self.dialect.translate(raw, parent);
        self.open.push(element.tag.clone());
        self.printer.file_line = line;
        self.printer.start(element)
    }

    fn end(&mut self) -> io::Result<()> {
        self.printer.end(&self.open.pop().unwrap_or_default())
    }

    fn wants_text(&self) -> bool {
        self.printer.wants_text()
    }

    fn text(&mut self, piece: &[u8]) -> io::Result<()> {
        self.printer.text(piece)
    }
}

/// The first of two passes over a TRX file, for `Trx::look_ahead`.
struct TrxFirstPass<'a>(&'a mut Trx);

impl Visitor for TrxFirstPass<'_> {
    fn start(&mut self, raw: &XmlElement, _: u64) -> io::Result<()> {
        self.0.look_ahead(raw);
        Ok(())
    }

    fn end(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Wanted text is streamed in pieces. The parser would hold unwanted text in memory whole.
    fn wants_text(&self) -> bool {
        true
    }

    fn text(&mut self, _: &[u8]) -> io::Result<()> {
        Ok(())
    }
}
