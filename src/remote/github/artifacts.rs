//! JUnit files in a run's artifacts. Only an artifact's name and time tie it to a job.

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor, Read};

use super::api::{Api, status};
use super::jobs::{JobLister, ListedJob};
use crate::buffer::Buffer;
use crate::model::Status;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::{Result, empty_if_absent, fetch_small, none_if_absent};
use crate::remote::service::FetchedTestReport;
use crate::source::junit;
use crate::text::pattern;

const LARGEST_ARTIFACT: u64 = 20 << 20;
/// The most bytes of XML to unpack from one artifact.
const MOST_UNPACKED: u64 = 256 << 20;
const MOST_FOR_A_JOB: usize = 5;
/// Seconds of tolerance, because a job and its upload are timed by different clocks.
const CLOCK_SLACK: f64 = 5.0;

#[derive(Default)]
pub struct Artifacts {
    by_run: HashMap<u64, RunArtifacts>,
}

struct RunArtifacts {
    artifacts: Vec<Value>,
    /// The jobs that had ended when the artifacts were listed.
    ended: HashSet<u64>,
}

impl Artifacts {
    pub fn test_reports(
        &mut self,
        api: &Api,
        jobs: &JobLister,
        listed: &ListedJob,
    ) -> Result<Vec<FetchedTestReport>> {
        let in_run = jobs.listed.values().filter(|other| other.run == listed.run);
        let mut siblings: Vec<&Value> = in_run.map(|other| &other.job).collect();
        siblings.retain(|job| status(job) != Status::Skipped);
        let artifacts = self.list_artifacts(api, listed, &siblings)?;

        let mut reports = Vec::new();
        for artifact in worth_reading(artifacts, &listed.job, &siblings) {
            let path = format!(
                "actions/runs/{}/artifacts/{}",
                listed.run,
                json::id(artifact)
            );
            let source = api.page(&path);
            let size = artifact["size_in_bytes"].as_u64();
            if size.is_some_and(|size| size <= LARGEST_ARTIFACT) {
                reports.extend(read_report(api, artifact, source)?);
            } else if is_named_for_tests(artifact) {
                let limit = LARGEST_ARTIFACT >> 20;
                let message =
                    format!("this artifact is over {limit} MiB, so its tests are not read");
                api.http.remark(&source, message);
            }
        }
        Ok(reports)
    }

    /// The artifacts of a job's run, listed again if the job has ended since the last listing.
    fn list_artifacts(
        &mut self,
        api: &Api,
        listed: &ListedJob,
        siblings: &[&Value],
    ) -> Result<&[Value]> {
        let job_id = json::id(&listed.job);
        let known = self.by_run.get(&listed.run);
        if !known.is_some_and(|known| known.ended.contains(&job_id)) {
            let path = format!("actions/runs/{}/artifacts?per_page=100", listed.run);
            let ended = siblings.iter().filter(|job| status(job) != Status::Running);
            let listing = RunArtifacts {
                artifacts: empty_if_absent(api.all(&path, "/artifacts"))?,
                ended: ended.map(|job| json::id(job)).collect(),
            };
            self.by_run.insert(listed.run, listing);
        }
        Ok(&self.by_run[&listed.run].artifacts)
    }
}

/// The artifacts that belong to `job` and may hold its tests, likeliest first.
fn worth_reading<'a>(artifacts: &'a [Value], job: &Value, siblings: &[&Value]) -> Vec<&'a Value> {
    let has_failed = status(job) == Status::Failed;
    let mut chosen: Vec<&Value> = artifacts.iter().collect();
    chosen.retain(|artifact| artifact["expired"] != true);
    chosen.retain(|artifact| has_failed || is_named_for_tests(artifact));
    chosen.retain(|artifact| owner(artifact, siblings) == Some(json::id(job)));
    chosen.sort_by_key(|artifact| !is_named_for_tests(artifact));
    chosen.truncate(MOST_FOR_A_JOB);
    chosen
}

fn is_named_for_tests(artifact: &Value) -> bool {
    let name = artifact["name"].as_str().unwrap_or_default();
    pattern!(r"(?i)test|unit|surefire|result|report|spec").is_match(name)
}

/// The job that made an artifact: of those running at the time, the one that shares most words with its name. A tie
/// goes to the job that failed.
fn owner(artifact: &Value, jobs: &[&Value]) -> Option<u64> {
    let mut candidates = jobs.to_vec();
    candidates.retain(|job| may_have_made(job, artifact));
    let artifact_words = words(&artifact["name"]);
    let shared_words = |job: &Value| words(&job["name"]).intersection(&artifact_words).count();
    let best = candidates.iter().map(|job| shared_words(job)).max()?;
    candidates.retain(|job| shared_words(job) == best);
    if candidates.len() > 1 {
        candidates.retain(|job| status(job) == Status::Failed);
    }
    match candidates[..] {
        [only] => Some(json::id(only)),
        _ => None,
    }
}

fn may_have_made(job: &Value, artifact: &Value) -> bool {
    let Some(created) = json::time(&artifact["created_at"]) else {
        return true;
    };
    let Some(start) = json::time(&job["started_at"]) else {
        return true;
    };
    let end = json::time(&job["completed_at"]);
    start - CLOCK_SLACK <= created && end.is_none_or(|end| created <= end + CLOCK_SLACK)
}

fn words(name: &Value) -> HashSet<String> {
    let name = name.as_str().unwrap_or_default();
    let words = name.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// `None` if the artifact holds no JUnit file.
fn read_report(api: &Api, artifact: &Value, source: String) -> Result<Option<FetchedTestReport>> {
    let url = api.url(&format!("actions/artifacts/{}/zip", json::id(artifact)));
    let Some(download) = none_if_absent(fetch_small(&api.http, &url, 2 * LARGEST_ARTIFACT))? else {
        return Ok(None);
    };
    let text = Buffer::spool();
    let mut writer = junit::Writer::new(&text)?;
    let mut has_report = false;
    let mut add_if_report = |file: &mut dyn Read| -> io::Result<()> {
        let mut head = Vec::new();
        file.take(junit::HEAD as u64).read_to_end(&mut head)?;
        if junit::is_junit(&head) {
            has_report = true;
            if let Some(damage) = writer.add_file(&head, head.chain(file))? {
                let message =
                    format!("damaged JUnit XML ({damage}); showing the tests before that");
                api.http.remark(&source, message);
            }
        }
        Ok(())
    };
    // An artifact may also be a bare file of any kind.
    if !download.bytes.starts_with(b"PK") {
        add_if_report(&mut &download.bytes[..])?;
    } else if let Err(error) = read_members(download.bytes, add_if_report) {
        api.http
            .remark(&source, format!("this artifact is damaged: {error}"));
    }
    writer.finish()?;
    Ok(has_report.then_some(FetchedTestReport { source, text }))
}

/// Passes each member of a zip archive that is named like a test report to `read`.
fn read_members(
    zip: Vec<u8>,
    mut read: impl FnMut(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(zip))?;
    let mut room = MOST_UNPACKED;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        if junit::has_report_name(member.name_raw()) {
            let mut member = member.take(room);
            read(&mut member)?;
            room = member.limit();
        }
    }
    Ok(())
}
