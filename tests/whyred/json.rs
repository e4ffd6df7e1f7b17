//! Reading the JSON report. `src/testing.rs` includes this file too.

use serde_json::Value;

// Each suite has its own: that of `src` calls the library, and that of `tests/whyred` starts the binary.
pub use super::report_on;

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    match value.as_array() {
        Some(items) => items,
        None => panic!("{value} is not a list"),
    }
}

#[track_caller]
pub fn string(value: &Value) -> &str {
    match value.as_str() {
        Some(text) => text,
        None => panic!("{value} is not a string"),
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn each<'a>(objects: &'a Value, field: &str) -> Vec<&'a Value> {
    list(objects).iter().map(|object| &object[field]).collect()
}

/// The first job in the report on one log.
#[track_caller]
pub fn job_in(log: &str) -> Value {
    first_job(&report_on(log)).clone()
}

/// The cause that one log must have.
#[track_caller]
pub fn cause_in(log: &str) -> Value {
    let job = job_in(log);
    assert_eq!(job["findings"][0]["role"], "cause", "{log}\n{job:#}");
    job["findings"][0].clone()
}

pub fn first_job(report: &Value) -> &Value {
    &report["runs"][0]["jobs"][0]
}

/// The jobs of every run.
pub fn all_jobs(report: &Value) -> Vec<&Value> {
    let runs = list(&report["runs"]);
    runs.iter().flat_map(|run| list(&run["jobs"])).collect()
}

/// `NAME STATUS` for each job of a run.
#[track_caller]
pub fn jobs(report: &Value, run: usize) -> Vec<String> {
    let jobs = list(&report["runs"][run]["jobs"]);
    jobs.iter().map(name_and_status).collect()
}

/// `NAME STATUS` of a job or a step.
pub fn name_and_status(object: &Value) -> String {
    format!("{} {}", string(&object["name"]), string(&object["status"]))
}

pub fn run_names(report: &Value) -> Vec<&str> {
    let runs = list(&report["runs"]);
    runs.iter().map(|run| string(&run["name"])).collect()
}

/// The first cause in a report, or null.
pub fn cause(report: &Value) -> &Value {
    for job in all_jobs(report) {
        let finding = &job["findings"][0];
        if finding["role"] == "cause" {
            return finding;
        }
    }
    &Value::Null
}

/// A job's cause and its other errors.
pub fn errors(job: &Value) -> Vec<&Value> {
    let is_error = |finding: &&Value| finding["role"] == "cause" || finding["role"] == "error";
    list(&job["findings"]).iter().filter(is_error).collect()
}

/// A finding's place, as `file:line`.
pub fn place(finding: &Value) -> String {
    let location = &finding["location"];
    let file = location["file"].as_str().unwrap_or("?");
    format!("{file}:{}", location["line"])
}

/// Each error as `message at place for targets`.
pub fn reasons(job: &Value) -> Vec<String> {
    let mut reasons = Vec::new();
    for error in errors(job) {
        let mut text = string(&error["message"]).to_owned();
        if !error["location"].is_null() {
            text += &format!(" at {}", place(error));
        }
        let targets: Vec<_> = list(&error["targets"]).iter().map(string).collect();
        reasons.push(format!("{text} for {}", targets.join(", ")));
    }
    reasons
}

/// Each failure in a report as `message: field`.
pub fn failures_with(report: &Value, field: &str) -> Vec<String> {
    let describe = |failure: &Value| format!("{}: {}", string(&failure["message"]), failure[field]);
    list(&report["failures"]).iter().map(describe).collect()
}
