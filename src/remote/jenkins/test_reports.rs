//! A build's test report.

use super::api::Api;
use crate::buffer::Buffer;
use crate::remote::ci::TestReport;
use crate::remote::fault::{Result, empty_if_absent};
use crate::remote::json::{self, Value};
use crate::source::junit::{self, Case, Outcome};

/// Without it, every test's output comes too.
const TREE: &str = "suites[cases[className,name,status,duration,errorDetails,errorStackTrace]]";

/// `None` for a build that has none, and for a matrix's parent, whose cells have their own.
pub fn of(api: &mut Api, build: &str) -> Result<Option<TestReport>> {
    let path = format!("{build}/testReport");
    let report = empty_if_absent(api.get(&path, TREE))?;
    let suites = json::list(&report["suites"]);
    if suites.is_empty() {
        return Ok(None);
    }
    let text = Buffer::spool();
    let mut writer = junit::Writer::new(&text)?;
    for listed in suites.iter().flat_map(|suite| json::list(&suite["cases"])) {
        writer.add_case(&case(listed))?;
    }
    writer.finish()?;
    let source = api.page(&path);
    Ok(Some(TestReport { source, text }))
}

fn case(listed: &Value) -> Case<'_> {
    let text = |field: &str| listed[field].as_str().unwrap_or_default();
    Case {
        class: text("className"),
        name: text("name"),
        seconds: listed["duration"].as_f64(),
        outcome: match text("status") {
            "FAILED" | "REGRESSION" => Outcome::Failed,
            "SKIPPED" => Outcome::Skipped,
            _ => Outcome::Passed,
        },
        message: text("errorDetails"),
        trace: text("errorStackTrace"),
    }
}
