//! All the CIs of one input: the primary one, and those that its checks lead to.

use super::ci::{BaseHint, Listing};
use super::connection::Connection;
use super::fault::{Kind, Result};
use super::job::{self, Job};
use super::json;
use super::links::Links;
use crate::model::{RunFacts, is_same_commit, short_commit};

pub struct Connections {
    /// To the CI that the input names.
    pub primary: Connection,
    links: Links,
}

impl Connections {
    pub fn new(primary: Connection, links: Links) -> Self {
        Self { primary, links }
    }

    pub fn of_job(&mut self, job: &Job) -> &mut Connection {
        match job.connection.checked_sub(1) {
            Some(link) => &mut self.links.followed[link].connection,
            None => &mut self.primary,
        }
    }

    /// The jobs that other CIs have for the commit of `run`.
    pub fn list_checks(&mut self, run: &RunFacts) -> Result<Listing> {
        let checks = self.primary.ci.checks()?;
        Ok(self.links.list(checks, run))
    }

    /// Another CI is asked only if it has a failure. `has_primary_jobs` says whether the primary CI has any jobs.
    pub fn earlier(&mut self, count: usize, has_primary_jobs: bool) -> Result<Vec<Job>> {
        let mut jobs = self.primary.ci.earlier(count)?;
        let http = &self.primary.logs.http;
        for (position, link) in self.links.followed.iter_mut().enumerate() {
            if !link.has_failed() {
                continue;
            }
            match link.connection.ci.earlier(count) {
                Ok(mut linked_jobs) => {
                    link.adopt(position, &mut linked_jobs);
                    join_by_commit(linked_jobs, &mut jobs, has_primary_jobs);
                }
                Err(fault) => http.remark("earlier runs on another CI", fault),
            }
        }
        Ok(jobs)
    }

    /// The last try of each of the base's jobs, as one run.
    pub fn base(&mut self, hint: &BaseHint) -> Result<Vec<Job>> {
        let base = self.primary.ci.base(hint)?;
        let mut jobs = base.jobs;
        let hint = BaseHint {
            branch: Some(base.branch.clone()),
            commit: base.commit,
        };
        jobs.append(&mut self.base_on_other_cis(&hint));

        job::keep_last_tries(&mut jobs);
        let name = json::tidy(&base.branch);
        let Some(first) = jobs.first() else {
            let message = format!(
                "{name} has no finished run of these jobs; --against INPUT names another base"
            );
            return Err(Kind::Other.because(message));
        };
        if let (Some(wanted), Some(built)) = (&hint.commit, &first.run.commit)
            && !is_same_commit(wanted, built)
        {
            let message = format!(
                "{name} has no finished run at {}, so the nearest is used, at {}",
                short_commit(wanted),
                short_commit(built)
            );
            self.primary.logs.http.remark("the base", message);
        }
        let run = RunFacts {
            key: "base".into(),
            name: name.clone(),
            numbers: vec![0],
            base: Some(name),
            ..first.run.clone()
        };
        job::gather_into_run(&mut jobs, &run);
        for job in &mut jobs {
            job.key = format!("base {}", job.key);
        }
        Ok(jobs)
    }

    /// Only a CI that has a failure is asked.
    fn base_on_other_cis(&mut self, hint: &BaseHint) -> Vec<Job> {
        let http = &self.primary.logs.http;
        let mut jobs = Vec::new();
        for (position, link) in self.links.followed.iter_mut().enumerate() {
            if !link.has_failed() {
                continue;
            }
            match link.connection.ci.base(hint) {
                Ok(mut base) => {
                    link.adopt(position, &mut base.jobs);
                    jobs.append(&mut base.jobs);
                }
                Err(fault) => http.remark("the base on another CI", fault),
            }
        }
        jobs
    }
}

/// Puts another CI's jobs into the runs of their commits. Where the forge has no runs, theirs are the history.
fn join_by_commit(mut linked_jobs: Vec<Job>, jobs: &mut Vec<Job>, has_primary_jobs: bool) {
    linked_jobs.sort_by(|a, b| b.run.numbers.cmp(&a.run.numbers));
    let mut joined_keys = Vec::new();
    for of_one_run in linked_jobs.chunk_by(|a, b| a.run.key == b.run.key) {
        let linked_run = &of_one_run[0].run;
        let runs = jobs.iter().map(|job| &job.run);
        let at_commit = runs.filter(|run| have_same_commit(run, linked_run));
        let run = match at_commit.max_by_key(|run| &run.numbers) {
            Some(run) if !joined_keys.contains(&run.key) => run.clone(),
            _ if has_primary_jobs => continue,
            _ => linked_run.clone(),
        };
        joined_keys.push(run.key.clone());
        for job in of_one_run {
            let mut job = job.clone();
            job.run = RunFacts {
                verdict: job.run.verdict,
                ..run.clone()
            };
            jobs.push(job);
        }
    }
}

fn have_same_commit(one: &RunFacts, other: &RunFacts) -> bool {
    match (&one.commit, &other.commit) {
        (Some(one), Some(other)) => is_same_commit(one, other),
        _ => false,
    }
}
