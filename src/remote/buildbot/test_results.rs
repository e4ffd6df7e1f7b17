//! The test results that a step has reported to the master.

use super::api::Api;
use crate::remote::http::json::Value;
use crate::remote::http::{Result, empty_if_absent};
use crate::remote::service::{FetchedTestReport, MOST_TEST_RESULTS, too_many_test_results};
use crate::source::junit::{CaseOutcome, TestCaseResult};

/// The other categories of result are measurements and linters' messages.
const PASS_OR_FAIL: &str = "pass_fail";
const ONLY_PASSES: &str = "pass_only";
const ONLY_FAILURES: &str = "fail_only";

/// `None` if the step has reported no tests. `source` names the report.
pub fn of_step(api: &Api, step: u64, source: String) -> Result<Option<FetchedTestReport>> {
    let path = format!("steps/{step}/test_result_sets");
    let mut sets = empty_if_absent(api.list(&path, "test_result_sets"))?;
    sets.retain(|set| {
        [PASS_OR_FAIL, ONLY_PASSES, ONLY_FAILURES]
            .iter()
            .any(|&name| set["category"] == name)
    });
    let mut results = Vec::new();
    for set in &sets {
        let id = set["test_result_setid"].as_u64().unwrap_or_default();
        let path = format!(
            "test_result_sets/{id}/results?limit={}",
            MOST_TEST_RESULTS + 1
        );
        let listed = api.list(&path, "test_results")?;
        results.extend(listed.into_iter().map(|result| (set, result)));
        if results.len() > MOST_TEST_RESULTS {
            return Err(too_many_test_results());
        }
    }
    if results.is_empty() {
        return Ok(None);
    }
    let cases = results.iter().map(|(set, result)| test_case(set, result));
    if sets.iter().all(|set| set["category"] == ONLY_FAILURES) {
        return FetchedTestReport::from_failures(source, cases).map(Some);
    }
    FetchedTestReport::from_cases(source, cases).map(Some)
}

fn test_case<'a>(set: &Value, result: &'a Value) -> TestCaseResult<'a> {
    let text = |field: &str| result[field].as_str().unwrap_or_default();
    let (has_failed, message) = match set["category"].as_str() {
        Some(ONLY_FAILURES) if set["value_unit"] == "message" => (true, text("value")),
        Some(ONLY_FAILURES) => (true, ""),
        Some(PASS_OR_FAIL) => (text("value").trim() == "0", ""),
        _ => (false, ""),
    };
    TestCaseResult {
        class: "",
        name: result["test_name"]
            .as_str()
            .unwrap_or(text("test_code_path")),
        seconds: result["duration_ns"]
            .as_f64()
            .map(|nanoseconds| nanoseconds / 1e9),
        outcome: if has_failed {
            CaseOutcome::Failed
        } else {
            CaseOutcome::Passed
        },
        message,
        trace: "",
    }
}
