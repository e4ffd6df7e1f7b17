//! Prints JUnit elements as text: one line for each result, with its message and output below it.
//!
//! A result looks like `<failed> shop.CartTest.adds (0.25s)`.

use std::io::{self, Write};

use super::dialect::{Element, is_failure, is_retry, shows_text};
use crate::model::Counts;
use crate::provider::junit::{BANNER, INCOMPLETE, TOTALS};

const NO_NAME: &str = "(no name)";

/// A failure's line in the printed text, and the line of its element in the XML.
pub struct XmlLine {
    pub text_line: u64,
    pub file_line: u64,
}

struct OpenSuite {
    name: String,
    /// The counts that the suite declares.
    tests: u64,
    failed: u64,
    skipped: u64,
    /// The running totals when the suite started.
    before: Counts,
    retries_before: u64,
}

#[derive(Default)]
struct OpenCase {
    id: String,
    /// The duration as printed, such as ` (0.25s)`, or empty.
    time: String,
    has_failed: bool,
    /// The `status` attribute says that the test failed. There may be no `<failure>` element.
    has_failed_status: bool,
    is_skipped: bool,
    was_retried: bool,
    /// The next lines printed continue the test's failure.
    is_in_failure: bool,
}

pub struct JunitPrinter<W> {
    out: W,
    lines_written: u64,
    /// The XML line of the latest element.
    pub file_line: u64,
    pub xml_lines: Vec<XmlLine>,
    /// The open `<testsuites>` elements. Their names are not part of a test's id.
    roots: Vec<OpenSuite>,
    suites: Vec<OpenSuite>,
    case: Option<OpenCase>,
    counts: Counts,
    /// The failed attempts of retried tests. Some producers count each as a failure.
    retries: u64,
    /// The number of open elements whose text is printed.
    open_text_elements: usize,
    /// A heading that is printed only if text follows.
    heading: Option<String>,
    /// A failure's message. It is printed unless the element's text starts with it.
    message: String,
    /// Text arrives in pieces. This many bytes are not printed yet, because so far they match the start of `message`.
    held_back: usize,
    is_at_line_start: bool,
    /// The element's text has not started, so whitespace is only the XML's layout.
    is_before_text: bool,
}

impl<W: Write> JunitPrinter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        writeln!(out, "{BANNER}")?;
        Ok(Self {
            out,
            lines_written: 1,
            file_line: 1,
            xml_lines: Vec::new(),
            roots: Vec::new(),
            suites: Vec::new(),
            case: None,
            counts: Counts::default(),
            retries: 0,
            open_text_elements: 0,
            heading: None,
            message: String::new(),
            held_back: 0,
            is_at_line_start: true,
            is_before_text: true,
        })
    }

    pub fn wants_text(&self) -> bool {
        self.open_text_elements > 0
    }

    pub fn start(&mut self, element: Element) -> io::Result<()> {
        let tag = element.tag.as_str();
        if shows_text(tag) {
            if self.held_back > 0 {
                self.write_message()?;
            }
            self.open_text_elements += 1;
            self.is_before_text = true;
        }
        match tag {
            "testsuites" => self.roots.push(self.new_suite(&element)),
            "testsuite" => self.start_suite(&element)?,
            "testcase" => self.case = Some(self.new_case(&element)),
            "system-out" | "system-err" => self.start_output(),
            "skipped" => {
                self.start_output();
                self.message = element.message;
                if let Some(case) = &mut self.case {
                    case.is_skipped = true;
                }
            }
            _ if is_failure(tag) || is_retry(tag) => self.start_failure(element)?,
            _ => {}
        }
        Ok(())
    }

    fn start_suite(&mut self, element: &Element) -> io::Result<()> {
        let suite = self.new_suite(element);
        self.line(&format!("<suite> {}", suite.name))?;
        self.suites.push(suite);
        Ok(())
    }

    fn new_suite(&self, element: &Element) -> OpenSuite {
        OpenSuite {
            name: on_one_line(&element.name),
            tests: element.tests,
            failed: element.failed,
            skipped: element.skipped,
            before: self.counts,
            retries_before: self.retries,
        }
    }

    fn class_of(&self, element: &Element) -> String {
        let class = on_one_line(&element.class);
        let mut suites = self.suites.iter().map(|suite| suite.name.as_str());
        if class.is_empty() {
            return suites.next_back().unwrap_or_default().to_owned();
        }
        // Node gives every test the class "test", so use its suites. Under pytest, "test" is a real module.
        let outermost = self.suites.first();
        if class == "test" && outermost.is_some_and(|suite| suite.name != "pytest") {
            return suites.collect::<Vec<_>>().join(".");
        }
        class
    }

    fn new_case(&self, element: &Element) -> OpenCase {
        let name = on_one_line(&element.name);
        let class = self.class_of(element);
        let id = if name.starts_with(&class) {
            name
        } else if name.is_empty() {
            class
        } else {
            format!("{class}.{name}")
        };
        let time = match element.duration() {
            Some(seconds) => format!(" ({seconds}s)"),
            None => String::new(),
        };
        OpenCase {
            id: if id.is_empty() { NO_NAME.into() } else { id },
            time,
            has_failed_status: element.has_failed_status(),
            is_skipped: matches!(element.status.as_str(), "notrun" | "skipped" | "disabled"),
            ..OpenCase::default()
        }
    }

    fn start_output(&mut self) {
        let owner = match &mut self.case {
            Some(case) => {
                case.is_in_failure = false;
                Some(&case.id)
            }
            None => self.suites.last().map(|suite| &suite.name),
        };
        self.heading = Some(format!("<output> {}", owner.map_or("", String::as_str)));
    }

    fn start_failure(&mut self, element: Element) -> io::Result<()> {
        // A failure outside any test belongs to its suite, as when a class cannot be set up.
        let belongs_to_suite = self.case.is_none();
        let mut case = self
            .case
            .take()
            .unwrap_or_else(|| self.new_case(&Element::default()));
        self.heading = None;
        if is_retry(&element.tag) {
            self.retries += 1;
            case.was_retried = true;
            case.is_in_failure = false;
            self.line(&format!("<retried> {}", case.id))?;
        } else if !case.has_failed {
            case.has_failed = true;
            case.is_in_failure = true;
            self.write_failed(&format!("{}{}", case.id, case.time), 1)?;
        } else if !case.is_in_failure {
            self.heading = Some(format!("<output> {}", case.id));
        }
        if !belongs_to_suite {
            self.case = Some(case);
        }
        self.message = element.failure_message();
        Ok(())
    }

    pub fn end(&mut self, tag: &str) -> io::Result<()> {
        if shows_text(tag) {
            self.write_message()?;
            self.open_text_elements = self.open_text_elements.saturating_sub(1);
            self.heading = None;
            self.is_before_text = true;
        }
        let suite = match tag {
            "testsuites" => self.roots.pop(),
            "testsuite" => self.suites.pop(),
            "testcase" => return self.end_case(),
            _ => None,
        };
        suite.map_or(Ok(()), |suite| self.end_suite(&suite))
    }

    /// A suite that lists no failure may still count some, as when it could not be started or crashed.
    fn end_suite(&mut self, suite: &OpenSuite) -> io::Result<()> {
        self.count_unlisted(suite);
        let retries = self.retries - suite.retries_before;
        let unlisted = suite.failed.saturating_sub(retries);
        if unlisted == 0 || self.counts.failed != suite.before.failed {
            return Ok(());
        }
        let name = if suite.name.is_empty() {
            NO_NAME
        } else {
            &suite.name
        };
        self.write_failed(name, unlisted)?;
        self.line(&format!(
            "the suite counts {unlisted} failed, and lists none"
        ))
    }

    /// Some producers list only the tests that failed, and count the others.
    fn count_unlisted(&mut self, suite: &OpenSuite) {
        if self.counts.passed != suite.before.passed || self.retries != suite.retries_before {
            return;
        }
        let failed = suite.failed.max(self.counts.failed - suite.before.failed);
        let listed_skips = self.counts.skipped - suite.before.skipped;
        let rest = suite
            .tests
            .saturating_sub(failed)
            .saturating_sub(listed_skips);
        let skipped = suite.skipped.saturating_sub(listed_skips).min(rest);
        if rest > 0 {
            let passed = Some(rest - skipped);
            self.counts.add(Counts {
                passed,
                skipped,
                ..Counts::default()
            });
        }
    }

    fn write_failed(&mut self, title: &str, tests: u64) -> io::Result<()> {
        self.counts.failed = self.counts.failed.saturating_add(tests);
        self.line(&format!("<failed> {title}"))?;
        self.xml_lines.push(XmlLine {
            text_line: self.lines_written,
            file_line: self.file_line,
        });
        Ok(())
    }

    fn end_case(&mut self) -> io::Result<()> {
        let Some(case) = self.case.take() else {
            return Ok(());
        };
        // A failure was printed when its element started.
        if case.has_failed {
            return Ok(());
        }
        if case.has_failed_status {
            return self.write_failed(&format!("{}{}", case.id, case.time), 1);
        }
        if case.is_skipped {
            self.counts.skipped = self.counts.skipped.saturating_add(1);
            return self.line(&format!("<skipped> {}", case.id));
        }
        self.counts.passed = Some(self.counts.passed.unwrap_or(0).saturating_add(1));
        if case.was_retried {
            self.counts.flaky += 1;
        }
        self.line(&format!("<passed> {}{}", case.id, case.time))
    }

    pub fn text(&mut self, mut text: &[u8]) -> io::Result<()> {
        let mut indentation: &[u8] = &[];
        if self.is_before_text && self.held_back == 0 {
            let blanks;
            (blanks, text) = text.split_at(text.len() - text.trim_ascii_start().len());
            indentation = blanks.rsplit(|&byte| byte == b'\n').next().unwrap_or(&[]);
        }
        if self.open_text_elements == 0 || text.is_empty() {
            return Ok(());
        }
        if self.is_before_text {
            let rest_of_message = &self.message.as_bytes()[self.held_back..];
            let repeats_message = text.starts_with(rest_of_message);
            if !repeats_message && rest_of_message.starts_with(text) {
                self.held_back += text.len();
                return Ok(());
            }
            self.start_text(repeats_message)?;
            // Keep the indentation, by which the rules recognise a stack trace's first frame.
            if !repeats_message {
                self.write_text(indentation)?;
            }
        }
        self.write_text(text)
    }

    /// Prints the heading and the message, and then the text that was held back.
    fn start_text(&mut self, repeats_message: bool) -> io::Result<()> {
        self.is_before_text = false;
        let held_text = self.message.as_bytes()[..self.held_back].to_vec();
        if repeats_message {
            self.message.clear();
        }
        self.write_message()?;
        self.write_heading()?;
        self.end_line()?;
        self.write_text(&held_text)
    }

    fn write_heading(&mut self) -> io::Result<()> {
        match self.heading.take() {
            Some(heading) => self.line(&heading),
            None => Ok(()),
        }
    }

    fn write_message(&mut self) -> io::Result<()> {
        let message = std::mem::take(&mut self.message);
        self.held_back = 0;
        if message.is_empty() {
            return Ok(());
        }
        self.write_heading()?;
        self.end_line()?;
        self.write_text(message.as_bytes())
    }

    /// A line that starts with `<` is indented, so that it cannot be taken for a result.
    fn write_text(&mut self, text: &[u8]) -> io::Result<()> {
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if self.is_at_line_start && line.starts_with(b"<") {
                self.out.write_all(b" ")?;
            }
            self.out.write_all(line)?;
            self.is_at_line_start = line.ends_with(b"\n");
            self.lines_written += u64::from(self.is_at_line_start);
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if !self.is_at_line_start {
            self.write_text(b"\n")?;
        }
        Ok(())
    }

    fn line(&mut self, text: &str) -> io::Result<()> {
        self.end_line()?;
        self.lines_written += 1;
        writeln!(self.out, "{text}")
    }

    pub fn finish(mut self, listed: Listed) -> io::Result<()> {
        self.write_message()?;
        let Counts {
            passed,
            failed,
            skipped,
            flaky,
        } = self.counts;
        let passed = passed.unwrap_or(0);
        let others = format!(", {passed} passed ({flaky} flaky), {skipped} skipped");
        let end = match listed {
            Listed::All => others,
            Listed::BeforeDamage => others + INCOMPLETE,
            Listed::OnlyFailures => String::new(),
        };
        self.line(&format!("{TOTALS}{failed} failed{end}"))?;
        self.out.flush()
    }
}

/// Which of a run's tests a report has.
#[derive(Clone, Copy)]
pub enum Listed {
    All,
    BeforeDamage,
    OnlyFailures,
}

fn on_one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}
