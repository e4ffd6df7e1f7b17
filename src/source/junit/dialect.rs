//! The elements of a JUnit report, and the translation of TRX and NUnit elements into them.

use std::collections::HashMap;

use super::xml::XmlElement;

const FAILED: &str = "failed";
const SKIPPED: &str = "skipped";

/// A JUnit element. Its attributes are kept as written, and are empty where missing.
#[derive(Default)]
pub struct Element {
    pub tag: String,
    pub name: String,
    pub class: String,
    pub seconds: String,
    pub message: String,
    pub kind: String,
    pub status: String,
    /// The counts that a suite declares.
    pub tests: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Element {
    pub fn new(tag: &str) -> Self {
        Self {
            tag: tag.into(),
            ..Self::default()
        }
    }

    /// Whether a test's `status` says that it failed.
    pub fn has_failed_status(&self) -> bool {
        let status = self.status.to_ascii_lowercase();
        status.starts_with("fail") || status.starts_with("error")
    }

    /// The duration in seconds.
    pub fn duration(&self) -> Option<f64> {
        parse_seconds(&self.seconds).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
    }

    /// The failure's message, prefixed with the exception's type unless it names that already.
    pub fn failure_message(self) -> String {
        let is_exception = self.kind.contains("Exception") || self.kind.contains("Error");
        let message = self.message.trim();
        if !is_exception || message.contains(&self.kind) {
            message.to_owned()
        } else if message.is_empty() {
            self.kind
        } else {
            format!("{}: {message}", self.kind)
        }
    }
}

pub fn shows_text(tag: &str) -> bool {
    let is_output = matches!(tag, "system-out" | "system-err" | "stackTrace" | "skipped");
    is_output || is_failure(tag) || is_retry(tag)
}

pub fn is_failure(tag: &str) -> bool {
    matches!(tag, "failure" | "error")
}

pub fn is_retry(tag: &str) -> bool {
    matches!(
        tag,
        "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError"
    )
}

/// Parses a number in any locale: `0.25`, `0,25`, `1,200.5` or `1.200,5`.
fn parse_seconds(text: &str) -> Option<f64> {
    let Some((whole, fraction)) = text.rsplit_once(['.', ',']) else {
        return text.parse().ok();
    };
    let whole = whole.replace(['.', ','], "");
    format!("{whole}.{fraction}").parse().ok()
}

pub enum Dialect {
    Junit,
    /// NUnit 2 and 3.
    Nunit(Nunit),
    Trx(Trx),
}

#[derive(Default)]
pub struct Nunit {
    /// The status of the latest test or suite.
    status: &'static str,
    /// The `<failure>` of the latest test or suite is its own, and not a repeat of another's.
    shows_failure: bool,
}

#[derive(Default)]
pub struct Trx {
    /// The class of each test, by id. A result may name only its method.
    classes: HashMap<String, String>,
    /// The id of the open `<UnitTest>`.
    test_id: String,
    /// The status of the latest result.
    status: &'static str,
    has_failed_test: bool,
}

impl Dialect {
    pub fn from_root_tag(tag: &str) -> Self {
        match tag {
            "TestRun" => Self::Trx(Trx::default()),
            "test-run" | "test-results" | "test-suite" => Self::Nunit(Nunit::default()),
            _ => Self::Junit,
        }
    }

    /// `parent` is the translated tag of the enclosing element. An element that has no JUnit equivalent gets an empty
    /// tag.
    pub fn translate(&mut self, xml: &XmlElement, parent: &str) -> Element {
        match self {
            Self::Junit => from_junit(xml),
            Self::Nunit(nunit) => nunit.translate(xml, parent),
            Self::Trx(trx) => trx.translate(xml),
        }
    }
}

fn from_junit(xml: &XmlElement) -> Element {
    Element {
        tag: xml.tag.clone(),
        name: xml.get("name").into(),
        class: xml.get("classname").into(),
        seconds: xml.get("time").into(),
        message: xml.get("message").into(),
        kind: xml.get("type").into(),
        status: xml.get("status").into(),
        failed: xml.count(&["failures", "errors"]),
        skipped: xml.count(&["skipped", "skips", "disabled"]),
        tests: xml.count(&["tests"]),
    }
}

impl Nunit {
    fn translate(&mut self, xml: &XmlElement, parent: &str) -> Element {
        let tag = match xml.tag.as_str() {
            "test-run" | "test-results" => "testsuites",
            "test-suite" => "testsuite",
            "test-case" => "testcase",
            "failure" if self.shows_failure && self.status != SKIPPED => "failure",
            "reason" if parent == "testcase" && self.status == FAILED => "failure",
            "reason" if parent == "testcase" && self.status == SKIPPED => "skipped",
            "message" | "stack-trace" if matches!(parent, "failure" | "skipped") => "stackTrace",
            "output" => "system-out",
            _ => "",
        };
        let mut element = Element::new(tag);
        match tag {
            "testsuites" => element.failed = xml.count(&["failed", "failures", "errors"]),
            "testsuite" | "testcase" => {
                self.status = nunit_status(xml);
                // A suite's failure is repeated in its tests, unless it came in teardown or the suite has no tests.
                let is_empty = xml.get("total") == "0" && xml.get("site") != "Parent";
                self.shows_failure = tag == "testcase" || xml.get("site") == "TearDown" || is_empty;
                element.name = xml.first_of(&["fullname", "name"]).into();
                element.class.clone_from(&element.name);
                element.seconds = xml.first_of(&["duration", "time"]).into();
                element.status = self.status.into();
            }
            _ => {}
        }
        element
    }
}

fn nunit_status(xml: &XmlElement) -> &'static str {
    let result = xml.first_of(&["result", "success"]).to_ascii_lowercase();
    let was_run = !xml.get("executed").eq_ignore_ascii_case("false");
    match result.as_str() {
        "failed" | "failure" | "error" | "cancelled" | "notrunnable" | "false" => FAILED,
        "passed" | "success" | "warning" | "true" | "" if was_run => "",
        _ => SKIPPED,
    }
}

impl Trx {
    /// Collects facts that may come later in the file than they are needed: the tests' classes, and whether any failed.
    pub fn look_ahead(&mut self, xml: &XmlElement) {
        match xml.tag.as_str() {
            "UnitTestResult" => self.has_failed_test |= trx_status(xml) == FAILED,
            "UnitTest" => self.test_id = xml.get("id").into(),
            "TestMethod" => {
                // The class may be followed by its assembly: `Shop.CartTests, Shop, Version=1.0`.
                let class = xml.get("className").split(", ").next().unwrap_or_default();
                self.classes.insert(self.test_id.clone(), class.into());
            }
            _ => {}
        }
    }

    fn translate(&mut self, xml: &XmlElement) -> Element {
        match xml.tag.as_str() {
            "UnitTestResult" => self.test(xml),
            "ErrorInfo" if self.status == FAILED => Element::new("failure"),
            "ErrorInfo" | "StdOut" | "StdErr" => Element::new("system-out"),
            "Message" | "StackTrace" => Element::new("stackTrace"),
            "ResultSummary" => self.summary(xml),
            "RunInfo" if self.status == FAILED && trx_status(xml) == FAILED => {
                Element::new("error")
            }
            _ => Element::default(),
        }
    }

    fn test(&mut self, xml: &XmlElement) -> Element {
        self.status = trx_status(xml);
        let class = self.classes.get(xml.get("testId"));
        Element {
            name: xml.get("testName").into(),
            class: class.cloned().unwrap_or_default(),
            seconds: clock_to_seconds(xml.get("duration")).unwrap_or_default(),
            status: self.status.into(),
            ..Element::new("testcase")
        }
    }

    /// A run can fail with no failed test, as when its host crashes.
    fn summary(&mut self, xml: &XmlElement) -> Element {
        let has_failed_alone = trx_status(xml) == FAILED && !self.has_failed_test;
        self.status = if has_failed_alone { FAILED } else { "" };
        Element {
            name: "test run".into(),
            failed: has_failed_alone.into(),
            ..Element::new("testsuite")
        }
    }
}

/// An outcome that is not listed here is a failure. So is a missing one, since the schema's default is `Error`.
fn trx_status(xml: &XmlElement) -> &'static str {
    match xml.get("outcome") {
        "Passed" | "PassedButRunAborted" | "Completed" | "Warning" => "",
        "NotExecuted" | "Inconclusive" | "Pending" | "InProgress" => SKIPPED,
        _ => FAILED,
    }
}

/// Converts `00:01:02.5` to `62.500`.
fn clock_to_seconds(clock: &str) -> Option<String> {
    let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
    Some(format!("{:.3}", clock.split(':').try_fold(0.0, add)?))
}
