//! A build's jobs, in all their attempts. Each attempt has a timeline.

use std::collections::{HashMap, HashSet};

use super::api::{self, Api, status};
use super::timeline::Timeline;
use crate::model::{RunFacts, Status};
use crate::remote::fault::{Kind, Result};
use crate::remote::job::{self, Job};
use crate::remote::json::{self, Value};
use crate::remote::urls::encode;

const MOST_EARLIER_TIMELINES: usize = 50;

#[derive(Default)]
pub struct Attempts {
    /// The records of earlier attempts, by their timelines' ids.
    settled: HashMap<String, Vec<Value>>,
    /// The keys of the jobs that were seen before they had a log. They stay with the logs of their tasks.
    by_tasks: HashSet<String>,
}

impl Attempts {
    /// Each attempt is a run.
    pub fn jobs(&mut self, api: &Api, build: &Value) -> Result<Vec<Job>> {
        let id = api::id(build);
        let pipeline = json::text(&build["definition"]["name"]).unwrap_or("build".into());
        let number = json::text(&build["buildNumber"]).unwrap_or(id.to_string());
        let run = RunFacts {
            key: api.page(id),
            name: format!("{pipeline} #{number}"),
            shown_number: Some(number),
            numbers: vec![id],
            started: json::time(&build["queueTime"]),
            commit: json::commit(&build["sourceVersion"]),
            verdict: job::verdict_of(status(build)),
            ..RunFacts::default()
        };
        let mistake = validation_error(build);
        let mut jobs = Vec::new();
        if mistake.is_none() && build["status"] != "notStarted" {
            jobs = self.of_all_timelines(api, id, &run)?;
        }
        if jobs.is_empty() && status(build) != Status::Running {
            jobs.push(Job::for_empty_run(run.key.clone(), &run, pipeline, mistake));
        }
        let latest = job::latest_attempt(&jobs);
        job::split_into_attempts(&mut jobs, &run, latest);
        Ok(jobs)
    }

    fn of_all_timelines(&mut self, api: &Api, build: u64, run: &RunFacts) -> Result<Vec<Job>> {
        let latest = match records(api, &format!("builds/{build}/timeline")) {
            Err(fault) if fault.is_absence() => {
                let message = "the build's logs have expired or were deleted; run it again";
                return Err(Kind::Expired.because(message));
            }
            result => result?,
        };
        let timeline = Timeline {
            api,
            build,
            run,
            records: &latest,
            latest: &latest,
        };
        let mut jobs = timeline.jobs(&mut self.by_tasks);
        let in_latest = jobs.len();
        for id in earlier_timelines(&latest) {
            if let Err(fault) = self.read_once(api, build, id) {
                let source = format!("an earlier attempt of {}", run.key);
                api.http.report(&source, fault);
                continue;
            }
            let earlier = Timeline {
                records: &self.settled[id],
                ..timeline
            };
            let mut more = earlier.jobs(&mut self.by_tasks);
            more.retain(|job| !jobs.iter().any(|known| is_same_try(known, job)));
            jobs.append(&mut more);
        }
        job::move_last_tries(&mut jobs[..in_latest]);
        Ok(jobs)
    }

    /// Makes sure that the records of the earlier timeline `id` are in `settled`.
    fn read_once(&mut self, api: &Api, build: u64, id: &str) -> Result<()> {
        if !self.settled.contains_key(id) {
            let path = format!("builds/{build}/timeline/{}", encode(id));
            self.settled.insert(id.to_owned(), records(api, &path)?);
        }
        Ok(())
    }
}

fn validation_error(build: &Value) -> Option<String> {
    let results = json::list(&build["validationResults"]);
    let error = results.iter().find(|result| result["result"] == "error")?;
    json::text(&error["message"])
}

fn records(api: &Api, timeline_path: &str) -> Result<Vec<Value>> {
    let reply = api.get(timeline_path)?;
    Ok(json::list(&reply["records"]).to_vec())
}

/// The ids of those that the `latest` records name.
fn earlier_timelines(latest: &[Value]) -> Vec<&str> {
    let mut ids = Vec::new();
    for record in latest {
        for attempt in json::list(&record["previousAttempts"]) {
            ids.extend(attempt["timelineId"].as_str());
        }
    }
    ids.sort_unstable();
    ids.dedup();
    ids.truncate(MOST_EARLIER_TIMELINES);
    ids
}

fn is_same_try(one: &Job, other: &Job) -> bool {
    one.name() == other.name() && one.attempt == other.attempt
}
