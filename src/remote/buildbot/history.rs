//! A builder's other builds: those before a given one, and that of the base.

use super::api::{self, Api, PROPERTIES, status};
use crate::remote::ci::{BaseRun, USUAL_BASES, is_its_own_base, nearest_base};
use crate::remote::fault::Result;
use crate::remote::json::{self, Value};

const BUILDS_IN_A_PAGE: usize = 100;
/// The API cannot filter by branch, so this many pages of a builder's builds are looked through.
const MOST_PAGES: usize = 5;

pub const DEFAULT_BRANCH: &str = "the default branch";

/// The newest `count` of the builder and branch of `shown` that came before it, and are not among those `listed`.
pub fn before(api: &Api, shown: &Value, listed: &[Value], count: usize) -> Result<Vec<Value>> {
    let is_wanted = |build: &Value| {
        let is_listed = listed
            .iter()
            .any(|other| other["buildid"] == build["buildid"]);
        !is_listed && api::branch(build) == api::branch(shown)
    };
    let below = Some(api::number(shown));
    builds_of(api, api::builder(shown), below, count, is_wanted)
}

/// The branch that a build's properties say its change is to be merged into.
pub fn target_branch(build: &Value) -> Option<String> {
    let text = |name| json::text(api::property(build, name));
    text("basename").or_else(|| text("target_branch"))
}

/// The finished build of `branch`, or of the default one, that is at `commit` or else nearest in time to `shown`.
pub fn base(
    api: &Api,
    shown: &Value,
    branch: Option<&str>,
    commit: &Option<String>,
) -> Result<Option<Value>> {
    let is_of_base = |build: &Value| match branch {
        Some(_) => api::branch(build) == branch,
        None => api::branch(build).is_none_or(|name| USUAL_BASES.contains(&name)),
    };
    if branch.is_none() && is_of_base(shown) {
        let name = api::branch(shown).unwrap_or(DEFAULT_BRANCH);
        return Err(is_its_own_base(name));
    }
    let is_usable = |build: &Value| {
        has_verdict(build) && build["buildid"] != shown["buildid"] && is_of_base(build)
    };
    let builds = builds_of(api, api::builder(shown), None, BUILDS_IN_A_PAGE, is_usable)?;
    let candidates = builds.into_iter().map(as_candidate).collect();
    let started = shown["started_at"].as_f64();
    Ok(nearest_base(candidates, commit.as_slice(), started))
}

fn has_verdict(build: &Value) -> bool {
    status(build).is_passed_or_failed() && build["results"] != api::RETRY
}

fn as_candidate(build: Value) -> BaseRun<Value> {
    BaseRun {
        commit: api::commit(&build),
        started: build["started_at"].as_f64(),
        run: build,
    }
}

/// The newest `count` builds to `keep` of a builder, numbered below `below`.
fn builds_of(
    api: &Api,
    builder: u64,
    mut below: Option<u64>,
    count: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for _ in 0..MOST_PAGES + count / BUILDS_IN_A_PAGE {
        let mut path = format!("builders/{builder}/builds");
        path += &format!("?order=-number&limit={BUILDS_IN_A_PAGE}&{PROPERTIES}");
        if let Some(number) = below {
            path += &format!("&number__lt={number}");
        }
        let page = api.list(&path, "builds")?;
        for build in &page {
            let is_below = below.is_none_or(|number| api::number(build) < number);
            if is_below && keep(build) {
                kept.push(build.clone());
            }
        }
        below = page.last().map(api::number);
        if page.len() < BUILDS_IN_A_PAGE || kept.len() >= count {
            break;
        }
    }
    kept.truncate(count);
    Ok(kept)
}
