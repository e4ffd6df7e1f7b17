//! Jenkins. A build, its matrix cells and its MultiJob sub-builds are the jobs of one run.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use url::Url;

use super::address::{self, Build, below, decode, label};
use super::ci::{self, Ci, Job, Listing};
use super::fault::{Kind, Result};
use super::http::Client;
use super::jenkins_console::{self, Tail};
use super::json::{self, Value};
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{Owner, RunFacts, Status};

const FIELDS: &str = "number,url,result,building,inProgress,timestamp,duration";
const MOST_BUILDS: usize = 500;
/// `builds` lists no more than this.
const RECENT: usize = 100;

pub struct Jenkins<'a> {
    http: &'a Client<'a>,
    address: Build,
    version: Option<String>,
    /// The replies about builds that are over, by job and number.
    settled: HashMap<(String, u64), Value>,
    tails: HashMap<Url, Tail>,
}

impl<'a> Jenkins<'a> {
    pub fn new(http: &'a Client<'a>, address: Build) -> Self {
        Self {
            http,
            address,
            version: None,
            settled: HashMap::new(),
            tails: HashMap::new(),
        }
    }

    fn api(&mut self, path: &str, tree: &str) -> Result<Value> {
        let reply = json::get(
            self.http,
            &below(
                &self.address.root,
                &format!("{path}/api/json?tree={}", address::encode(tree)),
            ),
        )?;
        self.version = reply.jenkins.or(self.version.take());
        Some(reply.value)
            .filter(Value::is_object)
            .ok_or_else(json::strange)
    }

    /// The numbers of the job's newest `count` builds to `keep`.
    fn builds(&mut self, count: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<u64>> {
        let (job, mut numbers) = (self.address.job.clone(), Vec::new());
        for field in ["builds", "allBuilds"] {
            let reply = self.api(&job, &format!("{field}[number,result,building]"))?;
            let builds = json::list(&reply[field]);
            numbers = builds
                .iter()
                .filter(|build| keep(build))
                .filter_map(|build| build["number"].as_u64())
                .collect();
            if numbers.len() >= count || builds.len() < RECENT {
                break;
            }
        }
        numbers.truncate(count);
        Ok(numbers)
    }

    /// A name such as `lastBuild` is resolved once, so that a newer build does not take over.
    fn number(&mut self) -> Result<u64> {
        let which = self.address.which.clone();
        if which.starts_with(|first: char| first.is_ascii_digit()) {
            return which
                .parse()
                .map_err(|_| Kind::Missing.because("no such build; check the address"));
        }
        let fits = |build: &Value| match (which.as_str(), build["result"].as_str()) {
            ("lastBuild", _) => true,
            _ if status(build) == Status::Running => false,
            ("lastFailedBuild", result) => result == Some("FAILURE"),
            ("lastStableBuild", result) => result == Some("SUCCESS"),
            ("lastUnstableBuild", result) => result == Some("UNSTABLE"),
            ("lastSuccessfulBuild", result) => matches!(result, Some("SUCCESS" | "UNSTABLE")),
            ("lastUnsuccessfulBuild", result) => result != Some("SUCCESS"),
            _ => true,
        };
        let none = || {
            Kind::Missing.because(format!(
                "it has no {which}; if it is a folder, give a job or branch in it"
            ))
        };
        let number = self.builds(1, fits)?.pop().ok_or_else(none)?;
        self.address.which = number.to_string();
        Ok(number)
    }

    fn build(&mut self, job: &str, number: u64) -> Result<Value> {
        if let Some(build) = self.settled.get(&(job.to_owned(), number)) {
            return Ok(build.clone());
        }
        let tree = format!(
            "{FIELDS},actions[lastBuiltRevision[SHA1]],runs[{FIELDS}],subBuilds[url,result]"
        );
        let build = self.api(&format!("{job}/{number}"), &tree)?;
        if json::list(&build["runs"])
            .iter()
            .chain([&build])
            .all(|build| status(build) != Status::Running)
        {
            self.settled.insert((job.to_owned(), number), build.clone());
        }
        Ok(build)
    }

    /// The build that a reply links to. Only the path is used: the host is whatever the server believes it is called.
    fn linked(&self, item: &Value) -> Option<(Build, u64)> {
        let build = address::jenkins(
            &below(&self.address.root, "")
                .join(item["url"].as_str()?)
                .ok()?,
        )?;
        let number = build.which.parse().ok()?;
        Some((build, number))
    }

    fn jobs(&mut self, number: u64) -> Result<Vec<Job>> {
        let top = self.address.job.clone();
        let build = self.build(&top, number)?;
        let revisions = json::list(&build["actions"])
            .iter()
            .map(|action| &action["lastBuiltRevision"]["SHA1"]);
        let commits: HashSet<_> = revisions.filter_map(json::commit).collect();
        let run = RunFacts {
            changes: None,
            key: label(&below(&self.address.root, &format!("{top}/{number}"))),
            name: format!("#{number}"),
            numbers: vec![number],
            started: build["timestamp"]
                .as_f64()
                .map(|milliseconds| milliseconds / 1000.0),
            // With a shared library there are several, and nothing says which is the project's.
            commit: commits
                .iter()
                .next()
                .filter(|_| commits.len() == 1)
                .cloned(),
        };
        let (mut jobs, mut seen) = (Vec::new(), HashSet::from([(top.clone(), number)]));
        let mut queue = VecDeque::from([(top.clone(), number, build)]);
        while let Some((job, number, build)) = queue.pop_front() {
            // A branch's name is encoded twice.
            let name = json::tidy(&decode(&decode(job.rsplit('/').next().unwrap_or_default())));
            let mut parent = self.job(&run, &format!("{job}/{number}"), name.clone(), &build);
            let cells = json::list(&build["runs"])
                .iter()
                .filter(|cell| cell["number"] == number);
            parent.facts.delegates = cells
                .chain(json::list(&build["subBuilds"]))
                .any(|child| status(child) == Status::Failed);
            jobs.push(parent);
            for cell in json::list(&build["runs"]) {
                // A cell with another number is inherited from an older build.
                let own = self.linked(cell).filter(|(_, own)| *own == number);
                let Some(axes) = own
                    .and_then(|(build, _)| build.cell)
                    .map(|axes| (decode(&axes), axes))
                else {
                    continue;
                };
                let title = if job == top {
                    axes.0.clone()
                } else {
                    format!("{name} » {}", axes.0)
                };
                let is_named = self.address.cell.as_deref().map(decode) == Some(axes.0);
                jobs.push(Job {
                    is_named,
                    ..self.job(
                        &run,
                        &format!("{job}/{}/{number}", axes.1),
                        json::tidy(&title),
                        cell,
                    )
                });
            }
            for summary in json::list(&build["subBuilds"]) {
                let Some((Build { job, .. }, number)) = self.linked(summary) else {
                    continue;
                };
                if seen.len() >= MOST_BUILDS {
                    self.http.report(
                        &run.key,
                        format!("only the first {MOST_BUILDS} sub-builds were read"),
                    );
                } else if seen.insert((job.clone(), number)) {
                    let build = self.build(&job, number).unwrap_or_else(|fault| {
                        self.http.report(
                            &label(&below(&self.address.root, &format!("{job}/{number}/api"))),
                            fault,
                        );
                        summary.clone()
                    });
                    queue.push_back((job, number, build));
                }
            }
        }
        Ok(jobs)
    }

    fn job(&self, run: &RunFacts, path: &str, name: String, build: &Value) -> Job {
        let page = below(&self.address.root, path);
        let mut job = Job::new(label(&page), run, name, status(build));
        if job.status() == Status::Skipped && build["duration"] == 0 {
            job.facts.note = Some(ci::NEVER_RAN.into());
        } else {
            job.log = Some(below(&page, "consoleText"));
        }
        // A job that is made anew counts from 1 again.
        job.edition = build["timestamp"].as_u64().map(|time| time.to_string());
        job.facts.seconds = build["duration"]
            .as_f64()
            .filter(|time| *time > 0.0)
            .map(|time| time / 1000.0);
        job
    }
}

fn status(build: &Value) -> Status {
    match build["result"].as_str() {
        // A build can have a result long before it ends.
        _ if build["building"] == true || build["inProgress"] == true => Status::Running,
        Some("SUCCESS") => Status::Passed,
        Some("FAILURE" | "UNSTABLE") => Status::Failed,
        Some("ABORTED") => Status::Cancelled,
        Some("NOT_BUILT") => Status::Skipped,
        _ => Status::Unknown,
    }
}

impl Ci for Jenkins<'_> {
    fn list(&mut self) -> Result<Listing> {
        let number = self.number()?;
        let jobs = self.jobs(number)?;
        Ok(Listing {
            is_live: jobs.iter().any(Job::is_running),
            jobs,
        })
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        let (own, mut jobs) = (self.number()?, Vec::new());
        for number in self.builds(count, |build| {
            build["number"].as_u64().is_some_and(|number| number < own)
        })? {
            match self.jobs(number) {
                Ok(more) => jobs.extend(more.into_iter().map(|job| Job {
                    is_named: false,
                    ..job
                })),
                Err(fault) => {
                    self.http.report(
                        &label(&below(
                            &self.address.root,
                            &format!("{}/{number}", self.address.job),
                        )),
                        fault,
                    );
                }
            }
        }
        Ok(jobs)
    }

    fn tail(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        let tail = self
            .tails
            .entry(url.clone())
            .or_insert_with(|| Tail::new(self.version.as_deref()));
        tail.advance(logs, job, url, buffer)
    }

    fn owners(&mut self, logs: &Logs, job: &Job, url: &Url, log: &Buffer) -> Vec<Owner> {
        jenkins_console::owners(logs, job, url, log).unwrap_or_default()
    }
}
