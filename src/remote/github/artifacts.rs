//! JUnit files in a run's artifacts. Nothing ties an artifact to a job but its name and its time.

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor, Read};

use super::api::{self, Api, status};
use super::jobs::{Jobs, Listed};
use crate::buffer::Buffer;
use crate::model::Status;
use crate::remote::http::download::piece;
use crate::remote::http::fault::{Result, empty_if_absent, if_there};
use crate::remote::http::json::{self, Value};
use crate::remote::service::client::TestReport;
use crate::source::junit;
use crate::text::pattern;

const LARGEST_ARTIFACT: u64 = 20 << 20;
/// Of the XML in one artifact.
const MOST_UNPACKED: u64 = 256 << 20;
const MOST_FOR_A_JOB: usize = 5;
/// In seconds: the times of a job and of its upload are from different clocks.
const CLOCK_SLACK: f64 = 5.0;

#[derive(Default)]
pub struct Artifacts {
    by_run: HashMap<u64, OfRun>,
}

struct OfRun {
    artifacts: Vec<Value>,
    /// The jobs that had ended when those were listed.
    ended: HashSet<u64>,
}

impl Artifacts {
    pub fn test_reports(
        &mut self,
        api: &Api,
        jobs: &Jobs,
        listed: &Listed,
    ) -> Result<Vec<TestReport>> {
        let in_run = jobs.listed.values().filter(|other| other.run == listed.run);
        let mut siblings: Vec<&Value> = in_run.map(|other| &other.job).collect();
        siblings.retain(|job| status(job) != Status::Skipped);
        let of_run = self.of_run(api, listed, &siblings)?;

        let mut reports = Vec::new();
        for artifact in worth_reading(of_run, &listed.job, &siblings) {
            let path = format!(
                "actions/runs/{}/artifacts/{}",
                listed.run,
                api::id(artifact)
            );
            let source = api.page(&path);
            let size = artifact["size_in_bytes"].as_u64();
            if size.is_some_and(|size| size <= LARGEST_ARTIFACT) {
                reports.extend(read(api, artifact, source)?);
            } else if is_named_for_tests(artifact) {
                let limit = LARGEST_ARTIFACT >> 20;
                let message =
                    format!("this artifact is over {limit} MiB, so its tests are not read");
                api.http.remark(&source, message);
            }
        }
        Ok(reports)
    }

    /// The artifacts of a job's run. They are listed again if the job has ended since the last time.
    fn of_run(&mut self, api: &Api, listed: &Listed, siblings: &[&Value]) -> Result<&[Value]> {
        let job_id = api::id(&listed.job);
        let known = self.by_run.get(&listed.run);
        if !known.is_some_and(|known| known.ended.contains(&job_id)) {
            let path = format!("actions/runs/{}/artifacts?per_page=100", listed.run);
            let ended = siblings.iter().filter(|job| status(job) != Status::Running);
            let of_run = OfRun {
                artifacts: empty_if_absent(api.all(&path, "/artifacts"))?,
                ended: ended.map(|job| api::id(job)).collect(),
            };
            self.by_run.insert(listed.run, of_run);
        }
        Ok(&self.by_run[&listed.run].artifacts)
    }
}

/// Those of a run's `artifacts` that belong to `job` and may hold its tests, likeliest first.
fn worth_reading<'a>(artifacts: &'a [Value], job: &Value, siblings: &[&Value]) -> Vec<&'a Value> {
    let has_failed = status(job) == Status::Failed;
    let mut chosen: Vec<&Value> = artifacts.iter().collect();
    chosen.retain(|artifact| artifact["expired"] != true);
    chosen.retain(|artifact| has_failed || is_named_for_tests(artifact));
    chosen.retain(|artifact| owner(artifact, siblings) == Some(api::id(job)));
    chosen.sort_by_key(|artifact| !is_named_for_tests(artifact));
    chosen.truncate(MOST_FOR_A_JOB);
    chosen
}

fn is_named_for_tests(artifact: &Value) -> bool {
    let name = artifact["name"].as_str().unwrap_or_default();
    pattern!(r"(?i)test|unit|surefire|result|report|spec").is_match(name)
}

/// Of the jobs that ran when it was made, the one whose name it has most of. A tie goes to the one that failed.
fn owner(artifact: &Value, jobs: &[&Value]) -> Option<u64> {
    let mut candidates = jobs.to_vec();
    candidates.retain(|job| may_have_made(job, artifact));
    let artifact_words = words(&artifact["name"]);
    let agreement = |job: &Value| words(&job["name"]).intersection(&artifact_words).count();
    let best = candidates.iter().map(|job| agreement(job)).max()?;
    candidates.retain(|job| agreement(job) == best);
    if candidates.len() > 1 {
        candidates.retain(|job| status(job) == Status::Failed);
    }
    match candidates[..] {
        [only] => Some(api::id(only)),
        _ => None,
    }
}

fn may_have_made(job: &Value, artifact: &Value) -> bool {
    let Some(made) = json::time(&artifact["created_at"]) else {
        return true;
    };
    let Some(start) = json::time(&job["started_at"]) else {
        return true;
    };
    let end = json::time(&job["completed_at"]);
    start - CLOCK_SLACK <= made && end.is_none_or(|end| made <= end + CLOCK_SLACK)
}

fn words(name: &Value) -> HashSet<String> {
    let name = name.as_str().unwrap_or_default();
    let words = name.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// `None` if it holds no JUnit file.
fn read(api: &Api, artifact: &Value, source: String) -> Result<Option<TestReport>> {
    let url = api.url(&format!("actions/artifacts/{}/zip", api::id(artifact)));
    let Some(download) = if_there(piece(&api.http, &url, 2 * LARGEST_ARTIFACT))? else {
        return Ok(None);
    };
    let mut archive =
        zip::ZipArchive::new(Cursor::new(download.bytes)).map_err(io::Error::other)?;
    let text = Buffer::spool();
    let mut writer = junit::Writer::new(&text)?;
    let mut has_report = false;
    let mut room = MOST_UNPACKED;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(io::Error::other)?;
        if !junit::has_report_name(member.name_raw()) {
            continue;
        }
        let mut member = member.take(room);
        let mut head = Vec::new();
        let mut start = member.by_ref().take(junit::HEAD as u64);
        start.read_to_end(&mut head)?;
        if junit::is_junit(&head) {
            has_report = true;
            if let Some(damage) = writer.add_file(&head, head.chain(&mut member))? {
                let message =
                    format!("damaged JUnit XML ({damage}); showing the tests before that");
                api.http.remark(&source, message);
                break;
            }
        }
        room = member.limit();
    }
    writer.finish()?;
    if !has_report {
        return Ok(None);
    }
    Ok(Some(TestReport { source, text }))
}
