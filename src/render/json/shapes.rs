//! The fields of the JSON report, in the order in which they are written.

use serde::Serialize;

use crate::model::{
    Axis, Claim, Commit, History, Kind, Location, Role, Status, StatusFrom, TestStatus, Via,
};

#[derive(Serialize)]
pub struct Document<'a> {
    pub schema: u32,
    pub runs: Vec<Run<'a>>,
    pub failures: Vec<Failure<'a>>,
    pub unattributed: Vec<Finding<'a>>,
    pub problems: Vec<Problem<'a>>,
}

#[derive(Serialize)]
pub struct Run<'a> {
    pub name: &'a str,
    pub status: Status,
    pub commit: Option<&'a str>,
    pub base: bool,
    pub partial: bool,
    pub jobs: Vec<Job<'a>>,
}

#[derive(Serialize)]
pub struct Job<'a> {
    pub name: &'a str,
    pub status: Status,
    pub status_from: StatusFrom,
    pub seconds: Option<f64>,
    pub source: &'a str,
    pub axes: &'a [Axis],
    pub steps: Vec<Step<'a>>,
    pub note: Option<&'a str>,
    pub cause_missing: bool,
    pub sibling_index: Option<usize>,
    pub omitted: u64,
    pub may_fail: bool,
    pub tests: Option<Tests<'a>>,
    pub unfinished: Vec<&'a str>,
    pub changes: Vec<Change<'a>>,
    pub findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
pub struct Change<'a> {
    pub name: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

#[derive(Serialize)]
pub struct Tests<'a> {
    pub passed: Option<u64>,
    pub failed: u64,
    pub skipped: u64,
    pub flaky: u64,
    pub results: Vec<TestResult<'a>>,
}

#[derive(Serialize)]
pub struct TestResult<'a> {
    pub id: &'a str,
    pub status: TestStatus,
    pub attempts: u32,
    pub seconds: Option<f64>,
    pub source: &'a str,
    pub line: u64,
    pub signature: Option<String>,
}

#[derive(Serialize)]
pub struct Frame<'a> {
    pub file: &'a str,
    pub line: Option<u32>,
    pub function: Option<&'a str>,
    pub own: bool,
}

#[derive(Serialize)]
pub struct Step<'a> {
    pub name: &'a str,
    pub status: Status,
    pub seconds: Option<f64>,
    pub first_line: Option<u64>,
    pub last_line: Option<u64>,
    pub steps: Vec<Step<'a>>,
}

#[derive(Serialize)]
pub struct Finding<'a> {
    pub role: Role,
    pub kind: Kind,
    pub tool: &'a str,
    pub rule: &'a str,
    pub guess: bool,
    pub signature: String,
    pub message: &'a str,
    pub location: Option<&'a Location>,
    pub source: &'a str,
    pub line: u64,
    pub first_line: u64,
    pub last_line: u64,
    pub count: u64,
    pub targets: Vec<&'a str>,
    pub items: &'a [String],
    pub expected: Option<&'a str>,
    pub actual: Option<&'a str>,
    pub frames: Vec<Frame<'a>>,
    pub stream: Option<&'a str>,
    pub via: &'a [Via],
    pub rival: Option<usize>,
    pub reproduce: Option<Reproduce<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<Reason>>,
}

#[derive(Serialize)]
pub struct Reproduce<'a> {
    pub command: &'a str,
    pub directory: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Reason {
    pub points: i32,
    pub reason: &'static str,
}

#[derive(Serialize)]
pub struct Failure<'a> {
    pub signature: String,
    pub kind: Kind,
    pub message: &'a str,
    pub targets: Vec<&'a str>,
    pub history: Option<History>,
    pub current: bool,
    pub only_on: Option<&'a str>,
    pub on_base: Option<bool>,
    pub since: Option<Since<'a>>,
    pub commits: &'a [Commit],
    pub seen: Vec<Seen<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<Evidence<'a>>>,
}

#[derive(Serialize)]
pub struct Evidence<'a> {
    pub claim: Claim,
    pub run: usize,
    pub job_index: usize,
    pub source: &'a str,
    pub line: Option<u64>,
    pub shows: &'a str,
}

#[derive(Serialize)]
pub struct Since<'a> {
    pub first_failed: Option<&'a str>,
    pub last_passed: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Seen<'a> {
    pub run: usize,
    pub job_index: usize,
    pub job: &'a str,
    pub line: u64,
}

#[derive(Serialize)]
pub struct Problem<'a> {
    pub source: &'a str,
    pub message: &'a str,
}
