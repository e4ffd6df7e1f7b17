//! The CIs of one input: the primary one, and those that its commit's checks link to.

use std::collections::HashSet;
use std::rc::Rc;

use url::Url;

use crate::model::{RunFacts, Status, is_same_commit, short_commit};
use crate::remote::http::{Fault, FaultKind, HttpClient, LinkGuard, Result, json, settings};
use crate::remote::registry;
use crate::remote::service::{
    Address, BaseHint, ByteBudget, Check, CiClient, CiJob, Listing, LogLoader, job,
};

const MOST_LINKS: usize = 100;
/// After its checks have ended, a linked CI is dropped when this many listings in a row fail.
const MOST_FAILED_LISTINGS: u32 = 3;

pub struct Connections {
    /// The CI that the input names.
    pub primary: Connection,
    primary_url: Url,
    /// Created when the first link is followed, because creating it resolves the primary CI's host.
    guard: Option<LinkGuard>,
    /// A job's `connection` is its link's index here, plus one.
    links: Vec<LinkedBuild>,
}

pub struct Connection {
    pub ci: Box<dyn CiClient>,
    pub logs: LogLoader,
}

impl Connection {
    pub fn new(address: &dyn Address, http: Rc<HttpClient>, budget: ByteBudget) -> Self {
        Self {
            ci: address.client(http.clone()),
            logs: LogLoader::new(http, budget),
        }
    }
}

impl Connections {
    pub fn new(primary: Connection, primary_url: Url) -> Self {
        Self {
            primary,
            primary_url,
            guard: None,
            links: Vec::new(),
        }
    }

    pub fn for_job(&mut self, job: &CiJob) -> &mut Connection {
        match job.connection.checked_sub(1) {
            Some(link) => &mut self.links[link].connection,
            None => &mut self.primary,
        }
    }

    /// The jobs that other CIs have for the commit of `run`, as part of `run`.
    pub fn list_checks(&mut self, run: &RunFacts) -> Result<Listing> {
        let checks = self.primary.ci.checks()?;
        let mut listing = Listing::default();
        for group in group_by_build(checks) {
            let Some(position) = self.link_for(&group) else {
                listing.is_live |= has_running(&group.checks);
                for check in &group.checks {
                    listing.jobs.push(job_from_check(check, None, run));
                }
                continue;
            };
            let link = &mut self.links[position];
            let listed = link.refresh(group.checks);
            listing.is_live |= listed.is_live;
            let checks = listed.checks.clone();
            match listed.jobs.clone() {
                Ok(mut jobs) if !jobs.is_empty() => {
                    link.adopt(position, &mut jobs);
                    apply_check_verdict(&checks, &mut jobs);
                    listing.jobs.append(&mut jobs);
                }
                result => {
                    // Only here do the checks decide: one may be left running after its build has ended.
                    listing.is_live |= has_running(&checks);
                    let fault = result.as_ref().err();
                    for check in &checks {
                        listing.jobs.push(job_from_check(check, fault, run));
                    }
                }
            }
        }
        job::gather_into_run(&mut listing.jobs, run);
        Ok(listing)
    }

    /// The position of the link to the group's build. The link is made if it is new.
    fn link_for(&mut self, group: &CheckGroup) -> Option<usize> {
        let address = group.address.as_deref()?;
        let build_key = group.build_key.clone()?;
        let is_to_build = |link: &LinkedBuild| link.build_key == build_key;
        if let Some(position) = self.links.iter().position(is_to_build) {
            return Some(position);
        }
        if self.links.len() >= MOST_LINKS {
            return None;
        }
        let guard = self.guard.get_or_insert_with(|| {
            let variables = registry::server_variables();
            LinkGuard::for_links_from(&self.primary_url, &variables, &settings::variable)
        });
        let access = address.access(&registry::USER_TOKEN_SOURCES);
        let http = HttpClient::new(
            self.primary.logs.http.catalog.clone(),
            access,
            Some(guard.clone()),
        );
        let connection = Connection::new(address, http.into(), self.primary.logs.budget.clone());
        self.links.push(LinkedBuild {
            connection,
            build_key,
            name: String::new(),
            has_several_jobs: false,
            last_listing: None,
        });
        Some(self.links.len() - 1)
    }

    /// The jobs of earlier runs. `has_primary_jobs` says whether the primary CI listed any job.
    pub fn earlier(&mut self, count: usize, has_primary_jobs: bool) -> Result<Vec<CiJob>> {
        let mut jobs = self.primary.ci.earlier(count)?;
        for linked_jobs in
            self.ask_failed_links("earlier runs on another CI", |ci| ci.earlier(count))
        {
            join_by_commit(linked_jobs, &mut jobs, has_primary_jobs);
        }
        Ok(jobs)
    }

    /// The last try of each of the base's jobs, as one run.
    pub fn base(&mut self, hint: &BaseHint) -> Result<Vec<CiJob>> {
        let base = self.primary.ci.base(hint)?;
        let mut jobs = base.jobs;
        let hint = BaseHint {
            branch: Some(base.branch.clone()),
            commit: base.commit,
        };
        let linked = self.ask_failed_links("the base on another CI", |ci| Ok(ci.base(&hint)?.jobs));
        jobs.extend(linked.into_iter().flatten());

        job::keep_last_tries(&mut jobs);
        let name = json::one_line(&base.branch);
        let Some(first) = jobs.first() else {
            let message = format!(
                "{name} has no finished run of these jobs; --against INPUT names another base"
            );
            return Err(FaultKind::Other.because(message));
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

    /// Gets jobs from each linked CI whose build has a failure. A fault becomes a remark about `source`.
    fn ask_failed_links(
        &mut self,
        source: &str,
        ask: impl Fn(&mut dyn CiClient) -> Result<Vec<CiJob>>,
    ) -> Vec<Vec<CiJob>> {
        let mut answers = Vec::new();
        for (position, link) in self.links.iter_mut().enumerate() {
            if !link.has_failed() {
                continue;
            }
            match ask(&mut *link.connection.ci) {
                Ok(mut jobs) => {
                    link.adopt(position, &mut jobs);
                    answers.push(jobs);
                }
                Err(fault) => self.primary.logs.http.remark(source, fault),
            }
        }
        answers
    }
}

/// Moves another CI's jobs into the runs of the same commits. If the primary CI has no jobs, their own runs are kept.
fn join_by_commit(mut linked_jobs: Vec<CiJob>, jobs: &mut Vec<CiJob>, has_primary_jobs: bool) {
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
            job.move_to(&run);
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

/// A build on another CI that some checks link to.
struct LinkedBuild {
    build_key: String,
    connection: Connection,
    /// The shortest name among the checks.
    name: String,
    has_several_jobs: bool,
    last_listing: Option<LinkListing>,
}

/// A linked build's jobs, and its checks at the time of listing.
struct LinkListing {
    checks: Vec<Check>,
    jobs: Result<Vec<CiJob>>,
    is_live: bool,
    /// Failed listings in a row since the checks ended.
    failures: u32,
}

/// The checks that link to one build. Some CIs make a check for the build and one for each of its jobs.
struct CheckGroup {
    address: Option<Box<dyn Address>>,
    /// `None` if the link is not to be followed.
    build_key: Option<String>,
    checks: Vec<Check>,
}

impl LinkedBuild {
    /// Lists the build again only if it is live or its checks have changed.
    fn refresh(&mut self, checks: Vec<Check>) -> &LinkListing {
        let names = checks.iter().map(|check| &check.name);
        let shortest = names.min_by_key(|name| name.len());
        self.name = shortest.cloned().unwrap_or_default();
        let listed = match self.last_listing.take() {
            Some(last) if last.checks == checks && !last.is_live => last,
            last => self.list_again(checks, last),
        };
        if let Ok(jobs) = &listed.jobs {
            let names: HashSet<&str> = jobs.iter().map(CiJob::name).collect();
            self.has_several_jobs |= names.len() > 1;
        }
        self.last_listing.insert(listed)
    }

    fn list_again(&mut self, checks: Vec<Check>, last: Option<LinkListing>) -> LinkListing {
        match (self.connection.ci.list(), last) {
            (Ok(listing), _) => LinkListing {
                checks,
                jobs: Ok(listing.jobs),
                is_live: listing.is_live,
                failures: 0,
            },
            (Err(fault), Some(last)) if last.jobs.is_ok() => {
                self.after_failure(checks, last, &fault)
            }
            (Err(fault), _) => LinkListing {
                checks,
                jobs: Err(fault),
                is_live: false,
                failures: 0,
            },
        }
    }

    /// Keeps the jobs of the `last` listing when a new listing fails.
    fn after_failure(&self, checks: Vec<Check>, last: LinkListing, fault: &Fault) -> LinkListing {
        if !last.is_live && !has_running(&checks) {
            return LinkListing { checks, ..last };
        }
        let mut failures = last.failures + 1;
        if has_running(&checks) {
            failures = 0;
        }
        let is_live = failures < MOST_FAILED_LISTINGS;
        let http = &self.connection.logs.http;
        if is_live {
            let notice = format!("cannot update {}: {fault}", self.name);
            http.catalog.notice(notice);
        } else {
            let message = format!("no longer followed: {fault}");
            http.report(&self.name, message);
        }
        LinkListing {
            checks,
            jobs: last.jobs,
            is_live,
            failures,
        }
    }

    fn has_failed(&self) -> bool {
        let Some(LinkListing { jobs: Ok(jobs), .. }) = &self.last_listing else {
            return false;
        };
        jobs.iter().any(|job| job.job_status() == Status::Failed)
    }

    /// Names the jobs after the check, and routes their log requests through this link, which is at `position`.
    fn adopt(&self, position: usize, jobs: &mut [CiJob]) {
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

fn group_by_build(checks: Vec<Check>) -> Vec<CheckGroup> {
    let mut groups: Vec<CheckGroup> = Vec::new();
    for check in checks {
        let link = check.link.as_ref();
        let address = link.and_then(|link| registry::recognise(link, &settings::variable));
        let build_key = address.as_ref().and_then(|address| address.build_key());
        let is_of_build =
            |group: &&mut CheckGroup| build_key.is_some() && group.build_key == build_key;
        match groups.iter_mut().find(is_of_build) {
            Some(group) => group.checks.push(check),
            None => groups.push(CheckGroup {
                address,
                build_key,
                checks: vec![check],
            }),
        }
    }
    groups
}

/// A failed check fails the run, whatever the linked build says.
fn apply_check_verdict(checks: &[Check], jobs: &mut [CiJob]) {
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
    let worst_first = |job: &&mut CiJob| (job.job_status(), job.facts.delegates);
    if let Some(worst) = jobs.iter_mut().min_by_key(worst_first) {
        worst.facts.is_named = true;
    }
}

/// A job made from the check alone, for a build that cannot be read.
fn job_from_check(check: &Check, fault: Option<&Fault>, run: &RunFacts) -> CiJob {
    let source = check.link.as_ref().map_or(run.key.clone(), Url::to_string);
    let mut job = CiJob::new(source, run, check.name.clone(), check.status);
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
