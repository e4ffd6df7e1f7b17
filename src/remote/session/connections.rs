//! The CIs of one input: the primary one, and those that its commit's checks link to.

use std::collections::HashSet;
use std::rc::Rc;

use url::Url;

use crate::model::{RunFacts, Status, is_same_commit, short_commit};
use crate::remote::address::Address;
use crate::remote::azure::Azure;
use crate::remote::buildbot::Buildbot;
use crate::remote::github::GitHub;
use crate::remote::gitlab::GitLab;
use crate::remote::http::fault::{Fault, Kind, Result};
use crate::remote::http::transport::Guard;
use crate::remote::http::{Client, json, settings};
use crate::remote::jenkins::Jenkins;
use crate::remote::service::client::{BaseHint, Check, Ci, Listing};
use crate::remote::service::job::{self, Job};
use crate::remote::service::logs::{Allowance, Logs};
use crate::remote::tokens;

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

pub struct Connection {
    pub ci: Box<dyn Ci>,
    pub logs: Logs,
}

impl Connection {
    /// `None` for an address that is no CI's.
    pub fn to(address: Address, http: Rc<Client>, allowance: Rc<Allowance>) -> Option<Self> {
        let logs = Logs::new(http.clone(), allowance);
        let ci: Box<dyn Ci> = match address {
            Address::GitHub(address) => Box::new(GitHub::new(http, address)),
            Address::GitLab(address) => Box::new(GitLab::new(http, address)),
            Address::Jenkins(build) => Box::new(Jenkins::new(http, build)),
            Address::Buildbot(address) => Box::new(Buildbot::new(http, address)),
            Address::Azure(build) => Box::new(Azure::new(http, build)),
            Address::Plain(_) => return None,
        };
        Some(Self { ci, logs })
    }
}

const MOST_LINKS: usize = 100;
/// A CI whose checks have ended is given up when it has not answered this often in a row.
const MOST_MISSES: u32 = 3;

pub struct Links {
    /// The client of the forge that lists the checks.
    forge: Rc<Client>,
    forge_url: Url,
    allowance: Rc<Allowance>,
    guard: Option<Guard>,
    /// A job's `connection` is its link's place here, plus one.
    pub followed: Vec<Link>,
}

/// A build that some checks lead to.
pub struct Link {
    address: Address,
    pub connection: Connection,
    /// The shortest of its checks' names.
    name: String,
    has_several_jobs: bool,
    last_look: Option<Look>,
}

/// What a link gave, and what its checks said then.
struct Look {
    checks: Vec<Check>,
    jobs: Result<Vec<Job>>,
    is_live: bool,
    /// How often in a row the CI has not answered, since its checks ended.
    misses: u32,
}

/// The checks that lead to one build. Some CIs make one for the build and one for each of its jobs.
struct Group {
    address: Option<Address>,
    checks: Vec<Check>,
}

impl Links {
    pub fn new(forge: Rc<Client>, forge_url: Url, allowance: Rc<Allowance>) -> Self {
        Self {
            forge,
            forge_url,
            allowance,
            guard: None,
            followed: Vec::new(),
        }
    }

    /// The jobs of `checks`, as part of `run`.
    pub fn list(&mut self, checks: Vec<Check>, run: &RunFacts) -> Listing {
        let mut listing = Listing::default();
        for group in groups(checks) {
            listing.is_live |= has_running(&group.checks);
            let Some(position) = group.address.and_then(|address| self.link_to(address)) else {
                for check in &group.checks {
                    listing.jobs.push(unread(check, None, run));
                }
                continue;
            };
            let link = &mut self.followed[position];
            let look = link.look(group.checks);
            listing.is_live |= look.is_live;
            let checks = look.checks.clone();
            match look.jobs.clone() {
                Ok(mut jobs) if !jobs.is_empty() => {
                    link.adopt(position, &mut jobs);
                    give_verdict(&checks, &mut jobs);
                    listing.jobs.append(&mut jobs);
                }
                result => {
                    let fault = result.as_ref().err();
                    for check in &checks {
                        listing.jobs.push(unread(check, fault, run));
                    }
                }
            }
        }
        job::gather_into_run(&mut listing.jobs, run);
        listing
    }

    /// The position of the link to `address`, which is made if it is new.
    fn link_to(&mut self, address: Address) -> Option<usize> {
        let is_to_address = |link: &Link| link.address == address;
        if let Some(position) = self.followed.iter().position(is_to_address) {
            return Some(position);
        }
        if self.followed.len() >= MOST_LINKS {
            return None;
        }
        let guard = self
            .guard
            .get_or_insert_with(|| Guard::for_links_from(&self.forge_url, &settings::variable));
        let access = tokens::access(&address, &tokens::USERS_STORES);
        let http = Client::new(self.forge.catalog.clone(), access, Some(guard.clone()));
        let connection = Connection::to(address.clone(), http.into(), self.allowance.clone())?;
        self.followed.push(Link {
            connection,
            address,
            name: String::new(),
            has_several_jobs: false,
            last_look: None,
        });
        Some(self.followed.len() - 1)
    }
}

impl Link {
    /// Asks the CI only if there may be news.
    fn look(&mut self, checks: Vec<Check>) -> &Look {
        let names = checks.iter().map(|check| &check.name);
        let shortest = names.min_by_key(|name| name.len());
        self.name = shortest.cloned().unwrap_or_default();
        let look = match self.last_look.take() {
            Some(last) if last.checks == checks && !last.is_live => last,
            last => self.look_again(checks, last),
        };
        if let Ok(jobs) = &look.jobs {
            let names: HashSet<&str> = jobs.iter().map(Job::name).collect();
            self.has_several_jobs |= names.len() > 1;
        }
        self.last_look.insert(look)
    }

    fn look_again(&mut self, checks: Vec<Check>, last: Option<Look>) -> Look {
        match (self.connection.ci.list(), last) {
            (Ok(listing), _) => Look {
                checks,
                jobs: Ok(listing.jobs),
                is_live: listing.is_live,
                misses: 0,
            },
            (Err(fault), Some(last)) if last.jobs.is_ok() => self.miss(checks, last, &fault),
            (Err(fault), _) => Look {
                checks,
                jobs: Err(fault),
                is_live: false,
                misses: 0,
            },
        }
    }

    /// The CI has not answered, so the jobs that it gave `last` stay.
    fn miss(&self, checks: Vec<Check>, last: Look, fault: &Fault) -> Look {
        if !last.is_live && !has_running(&checks) {
            return Look { checks, ..last };
        }
        let mut misses = last.misses + 1;
        if has_running(&checks) {
            misses = 0;
        }
        let is_live = misses < MOST_MISSES;
        let http = &self.connection.logs.http;
        if is_live {
            let notice = format!("cannot update {}: {fault}", self.name);
            http.catalog.notice(notice);
        } else {
            let message = format!("no longer followed: {fault}");
            http.report(&self.name, message);
        }
        Look {
            checks,
            jobs: last.jobs,
            is_live,
            misses,
        }
    }

    pub fn has_failed(&self) -> bool {
        let Some(Look { jobs: Ok(jobs), .. }) = &self.last_look else {
            return false;
        };
        jobs.iter().any(|job| job.whole_status() == Status::Failed)
    }

    /// Names its CI's jobs after the check, and has their logs fetched through this link, which is at `position`.
    pub fn adopt(&self, position: usize, jobs: &mut [Job]) {
        for job in jobs {
            job.connection = position + 1;
            job.facts.is_named = false;
            if self.has_several_jobs {
                job.rename(format!("{} / {}", self.name, job.name()));
            } else {
                job.rename(self.name.clone());
            }
        }
    }
}

fn has_running(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.status == Status::Running)
}

fn groups(checks: Vec<Check>) -> Vec<Group> {
    let gitlab = settings::gitlab_root(&settings::variable);
    let mut groups: Vec<Group> = Vec::new();
    for check in checks {
        let mut address = None;
        if let Some(link) = &check.link {
            address = Address::of(link, gitlab.as_ref()).whole_build();
        }
        let is_of_build = |group: &&mut Group| address.is_some() && group.address == address;
        match groups.iter_mut().find(is_of_build) {
            Some(group) => group.checks.push(check),
            None => groups.push(Group {
                address,
                checks: vec![check],
            }),
        }
    }
    groups
}

/// A red check keeps the run red, whatever the build that it leads to says.
fn give_verdict(checks: &[Check], jobs: &mut [Job]) {
    let is_red = checks
        .iter()
        .any(|check| check.status == Status::Failed && !check.may_fail);
    for job in jobs.iter_mut() {
        if is_red {
            job.run.verdict = Some(Status::Failed);
        } else if checks.iter().all(|check| check.may_fail) {
            job.run.verdict = None;
            job.allow_to_fail();
        }
    }
    if !checks.iter().any(|check| check.is_named) {
        return;
    }
    let mildness = |job: &&mut Job| (job.whole_status(), job.facts.delegates);
    if let Some(worst) = jobs.iter_mut().min_by_key(mildness) {
        worst.facts.is_named = true;
    }
}

/// A check whose build cannot be read is a job with what the check says.
fn unread(check: &Check, fault: Option<&Fault>, run: &RunFacts) -> Job {
    let source = check.link.as_ref().map_or(run.key.clone(), Url::to_string);
    let mut job = Job::new(source, run, check.name.clone(), check.status);
    job.key = format!("check {} {}", check.name, job.source);
    job.run.verdict = None;
    job.facts.is_named = check.is_named;
    check.describe(&mut job);
    if let Some(fault) = fault {
        job.add_note(&format!("(It cannot be read: {fault}.)"));
    }
    if check.may_fail {
        job.allow_to_fail();
    }
    job
}
