//! A pipeline's test report, whose suites are named after jobs.

use std::collections::{HashMap, HashSet};

use super::jobs::PartJobs;
use crate::buffer::Buffer;
use crate::model::Status;
use crate::remote::ci::TestReport;
use crate::remote::fault::{Result, empty_if_absent};
use crate::remote::job::{self, Job};
use crate::remote::json::{self, Value};
use crate::source::junit::{self, Case, Outcome};
use crate::text::pattern;

#[derive(Default)]
pub struct TestReports {
    /// By their pipelines' ids.
    parts: HashMap<u64, PartJobs>,
    replies: HashMap<u64, Reply>,
}

struct Reply {
    report: Value,
    /// The pages of the jobs that had ended when it was asked for.
    ended: HashSet<String>,
}

impl Reply {
    fn get(PartJobs { part, jobs }: &PartJobs) -> Result<Self> {
        let path = format!("pipelines/{}/test_report", part.id);
        let ended = jobs.iter().filter(|job| !job.is_running());
        Ok(Self {
            report: empty_if_absent(part.project.get(&path))?,
            ended: ended.map(|job| job.source.clone()).collect(),
        })
    }
}

impl TestReports {
    pub fn remember(&mut self, parts: Vec<PartJobs>) {
        for part in parts {
            self.parts.insert(part.part.id, part);
        }
    }

    /// That of the job whose page is `source`.
    pub fn of(&mut self, source: &str) -> Result<Option<TestReport>> {
        let has_job = |part: &&PartJobs| part.jobs.iter().any(|job| job.source == source);
        let Some(part_jobs) = self.parts.values().find(has_job) else {
            return Ok(None);
        };
        let PartJobs { part, jobs } = part_jobs;
        let known = self.replies.get(&part.id);
        if !known.is_some_and(|reply| reply.ended.contains(source)) {
            self.replies.insert(part.id, Reply::get(part_jobs)?);
        }
        let asked_for: Vec<&Job> = jobs.iter().filter(|job| job.source == source).collect();
        let mut cases: Vec<&Value> = Vec::new();
        for suite in json::list(&self.replies[&part.id].report["test_suites"]) {
            let name = suite["name"].as_str().unwrap_or_default();
            let name = format!("{}{name}", part.prefix);
            // Finding the owner looks at every job, so it is done only where it may be this one.
            let may_own = asked_for.iter().any(|job| is_of_suite(job, &name));
            if may_own && owner(&name, jobs).as_deref() == Some(source) {
                cases.extend(json::list(&suite["test_cases"]));
            }
        }
        if cases.is_empty() {
            return Ok(None);
        }
        let text = Buffer::spool();
        let mut writer = junit::Writer::new(&text)?;
        for listed in cases {
            writer.add_case(&case(listed))?;
        }
        writer.finish()?;
        let source = format!("{}/-/pipelines/{}/test_report", part.project.web, part.id);
        Ok(Some(TestReport { source, text }))
    }
}

fn is_of_suite(job: &Job, suite: &str) -> bool {
    let shard_suffix = pattern!(r"(?:[ :]+\d+[ :/]+\d+|: \[.*\])$");
    job.name() == suite || shard_suffix.replace(job.name(), "") == suite
}

/// The page of a suite's job, in its last try. The shards of a job share a suite, which goes to the one that failed.
fn owner(suite: &str, jobs: &[Job]) -> Option<String> {
    let mut candidates = jobs.to_vec();
    for (attempt, job) in (1..).zip(&mut candidates) {
        job.attempt = attempt;
    }
    job::keep_last_tries(&mut candidates);
    candidates.retain(|job| is_of_suite(job, suite));
    if candidates.len() > 1 {
        candidates.retain(|job| job.status() == Status::Failed);
    }
    match &candidates[..] {
        [only] => Some(only.source.clone()),
        _ => None,
    }
}

fn case(listed: &Value) -> Case<'_> {
    let text = |field: &str| listed[field].as_str().unwrap_or_default();
    Case {
        class: text("classname"),
        name: text("name"),
        seconds: listed["execution_time"].as_f64(),
        outcome: match text("status") {
            "failed" | "error" => Outcome::Failed,
            "skipped" => Outcome::Skipped,
            _ => Outcome::Passed,
        },
        message: text("system_output"),
        trace: text("stack_trace"),
    }
}
