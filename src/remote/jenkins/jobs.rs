//! A build, its matrix cells and its MultiJob sub-builds as the jobs of one run, and their test reports.

use std::collections::{HashMap, HashSet, VecDeque};

use super::api::{self, Api, JenkinsAddress, REVISION, status};
use crate::model::{RunFacts, Status};
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{decode, join_path};
use crate::remote::http::{Result, empty_if_absent};
use crate::remote::service::job::{self, ClosingLine};
use crate::remote::service::{CiJob, FetchedTestReport};
use crate::source::junit::{CaseOutcome, TestCaseResult};

const FIELDS: &str = "number,url,result,building,inProgress,timestamp,duration,builtOn";
const MOST_BUILDS: usize = 500;

/// Without this filter, the reply includes every test's output.
const TREE: &str = "suites[cases[className,name,status,duration,errorDetails,errorStackTrace]]";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BuildId {
    /// The job's path, such as `job/folder/job/name`.
    pub job: String,
    pub number: u64,
}

impl BuildId {
    pub fn path(&self) -> String {
        format!("{}/{}", self.job, self.number)
    }
}

#[derive(Default)]
pub struct Builds {
    /// The replies about finished builds.
    finished: HashMap<BuildId, Value>,
}

impl Builds {
    pub fn get(&mut self, api: &mut Api, id: &BuildId) -> Result<Value> {
        if let Some(build) = self.finished.get(id) {
            return Ok(build.clone());
        }
        let actions = format!("actions[{REVISION},causes[shortDescription]]");
        let tree = format!("{FIELDS},{actions},runs[{FIELDS}],subBuilds[url,result]");
        let build = api.get(&id.path(), &tree)?;
        let is_running = |build: &Value| status(build) == Status::Running;
        if !is_running(&build) && !json::list(&build["runs"]).iter().any(is_running) {
            self.finished.insert(id.clone(), build.clone());
        }
        Ok(build)
    }

    /// The build's own job comes first. `named_cell` is the cell that the user asked for.
    pub fn jobs(
        &mut self,
        api: &mut Api,
        top: &BuildId,
        named_cell: Option<&str>,
    ) -> Result<Vec<CiJob>> {
        let build = self.get(api, top)?;
        let run = RunFacts {
            key: api.page(&top.path()),
            name: format!("#{}", top.number),
            shown_number: Some(top.number.to_string()),
            numbers: vec![top.number],
            started: api::started(&build),
            commit: api::commit(&top.job, &build),
            ..RunFacts::default()
        };
        let mut jobs = Vec::new();
        let mut seen = HashSet::from([top.clone()]);
        let mut unread = VecDeque::from([(top.clone(), build)]);
        while let Some((id, build)) = unread.pop_front() {
            let is_of_top_job = id.job == top.job;
            let cells = cells_of(api, &id, &build);
            jobs.push(parent_job(api, &run, &id, &build, &cells));
            for cell in cells {
                let axes = decode(&cell.axes);
                let title = if is_of_top_job {
                    axes.clone()
                } else {
                    format!("{} » {axes}", api::job_name(&id.job))
                };
                let path = format!("{}/{}/{}", id.job, cell.axes, id.number);
                let mut job = to_job(api, &run, &path, json::one_line(&title), cell.build);
                job.facts.is_named = named_cell.map(decode) == Some(axes);
                jobs.push(job);
            }
            for summary in json::list(&build["subBuilds"]) {
                let Some(id) = linked_build(api, summary).and_then(build_id) else {
                    continue;
                };
                if seen.len() >= MOST_BUILDS {
                    let message = format!("only the first {MOST_BUILDS} sub-builds were read");
                    api.http.report(&run.key, message);
                } else if seen.insert(id.clone()) {
                    let sub_build = self.sub_build(api, &id, summary);
                    unread.push_back((id, sub_build));
                }
            }
        }
        Ok(jobs)
    }

    /// Falls back on the parent's `summary` if the sub-build cannot be read.
    fn sub_build(&mut self, api: &mut Api, id: &BuildId, summary: &Value) -> Value {
        match self.get(api, id) {
            Ok(build) => build,
            Err(fault) => {
                let page = api.page(&format!("{}/api", id.path()));
                api.http.report(&page, fault);
                summary.clone()
            }
        }
    }
}

struct MatrixCell<'a> {
    /// The axes, still percent-encoded: `os=linux,cc=gcc`.
    axes: String,
    build: &'a Value,
}

/// Skips cells with another build number, which are inherited from an older build.
fn cells_of<'a>(api: &Api, id: &BuildId, build: &'a Value) -> Vec<MatrixCell<'a>> {
    let mut cells = Vec::new();
    for build in json::list(&build["runs"]) {
        if let Some(linked_build) = linked_build(api, build)
            && linked_build.selector == id.number.to_string()
            && let Some(axes) = linked_build.cell
        {
            cells.push(MatrixCell { axes, build });
        }
    }
    cells
}

/// The build that a reply links to. Only the path is used, because the server may be wrong about its own host.
fn linked_build(api: &Api, item: &Value) -> Option<JenkinsAddress> {
    let url = join_path(&api.root, "").join(item["url"].as_str()?).ok()?;
    api::parse_url(&url)
}

fn build_id(build: JenkinsAddress) -> Option<BuildId> {
    Some(BuildId {
        number: build.selector.parse().ok()?,
        job: build.job,
    })
}

/// The build itself, apart from its `cells` and its sub-builds.
fn parent_job(
    api: &Api,
    run: &RunFacts,
    id: &BuildId,
    build: &Value,
    cells: &[MatrixCell],
) -> CiJob {
    let mut job = to_job(api, run, &id.path(), api::job_name(&id.job), build);
    let cell_builds = cells.iter().map(|cell| cell.build);
    let mut children = cell_builds.chain(json::list(&build["subBuilds"]));
    job.facts.delegates = children.any(|child| status(child) == Status::Failed);
    job
}

fn to_job(api: &Api, run: &RunFacts, path: &str, name: String, build: &Value) -> CiJob {
    let mut job = CiJob::new(api.page(path), run, name, status(build));
    if job.status() == Status::Skipped && build["duration"] == 0 {
        job.add_note(job::NEVER_RAN);
    } else {
        job.log = Some(join_path(&api.root, &format!("{path}/consoleText")));
    }
    let result = build["result"].as_str().unwrap_or_default();
    job.closing_line = ClosingLine::Always(format!("Finished: {result}"));
    if job.status() == Status::Failed {
        job.facts.termination = api::termination(build);
    }
    // The number alone is not enough: a job that is created again counts from 1 again.
    job.log_version = build["timestamp"].as_u64().map(|time| time.to_string());
    job.set_machine(json::text(&build["builtOn"]));
    if let Some(milliseconds) = build["duration"].as_f64()
        && milliseconds > 0.0
    {
        job.facts.seconds = Some(milliseconds / 1000.0);
    }
    job
}

/// `None` for a build without a report, and for a matrix's parent, whose cells have their own.
pub fn test_report(api: &mut Api, build: &str) -> Result<Option<FetchedTestReport>> {
    let path = format!("{build}/testReport");
    let report = empty_if_absent(api.get(&path, TREE))?;
    let suites = json::list(&report["suites"]);
    if suites.is_empty() {
        return Ok(None);
    }
    let cases = suites.iter().flat_map(|suite| json::list(&suite["cases"]));
    FetchedTestReport::from_cases(api.page(&path), cases.map(test_case)).map(Some)
}

fn test_case(listed: &Value) -> TestCaseResult<'_> {
    let text = |field: &str| listed[field].as_str().unwrap_or_default();
    TestCaseResult {
        class: text("className"),
        name: text("name"),
        seconds: listed["duration"].as_f64(),
        outcome: match text("status") {
            "FAILED" | "REGRESSION" => CaseOutcome::Failed,
            "SKIPPED" => CaseOutcome::Skipped,
            _ => CaseOutcome::Passed,
        },
        message: text("errorDetails"),
        trace: text("errorStackTrace"),
    }
}
