//! In a multibranch project, the base is a job beside that of the branch or the pull request.

use super::api::{self, Api, REVISION};
use super::jobs::BuildId;
use crate::model::Time;
use crate::remote::ci::{BaseRun, USUAL_BASES, is_its_own_base, nearest_base};
use crate::remote::fault::{Kind, Result};
use crate::remote::json::{self, Value};
use crate::remote::urls::encode;

fn project_of(job: &str) -> Result<&str> {
    let Some((project, _)) = job.rsplit_once("/job/") else {
        let message = "this job is not of a multibranch project; --against URL names a base";
        return Err(Kind::Missing.because(message));
    };
    Ok(project)
}

/// Jenkins does not know which branch is the default one.
pub fn usual_branch(api: &mut Api, job: &str) -> Result<String> {
    let project = api.get(project_of(job)?, "jobs[name]")?;
    let siblings = json::list(&project["jobs"]);
    let is_there = |name: &&str| siblings.iter().any(|sibling| sibling["name"] == *name);
    match USUAL_BASES.into_iter().find(is_there) {
        Some(branch) if api::job_name(job) == branch => Err(is_its_own_base(branch)),
        Some(branch) => Ok(branch.to_owned()),
        None => Err(Kind::Missing.because(
            "no job beside this one has a default branch's name; --against URL names a base",
        )),
    }
}

/// The finished build of `branch` at `commit`, or else the newest that started by `time`.
pub fn build(
    api: &mut Api,
    job: &str,
    branch: &str,
    commit: Option<&String>,
    time: Option<Time>,
) -> Result<Option<BuildId>> {
    let name = encode(&branch.replace('/', "%2F"));
    let job = format!("{}/job/{name}", project_of(job)?);
    let tree = format!("builds[number,result,building,timestamp,actions[{REVISION}]]");
    let reply = api.get(&job, &tree)?;
    let mut candidates = Vec::new();
    for build in json::list(&reply["builds"]) {
        if let Some(number) = build["number"].as_u64()
            && api::status(build).is_passed_or_failed()
        {
            candidates.push(BaseRun {
                run: number,
                commit: commit.filter(|commit| has_built(build, commit)).cloned(),
                started: api::started(build),
            });
        }
    }
    let number = nearest_base(candidates, commit.cloned().as_slice(), time);
    Ok(number.map(|number| BuildId { job, number }))
}

fn has_built(build: &Value, commit: &str) -> bool {
    let actions = json::list(&build["actions"]).iter();
    let mut built = actions.filter_map(|action| json::commit(&action["lastBuiltRevision"]["SHA1"]));
    built.any(|built| built == commit)
}
