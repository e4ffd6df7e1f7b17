//! Resolves `@` and `@NAME`: from the git checkout in the working directory to a change on its forge.

use std::path::Path;

use anyhow::{Context, Result, bail};
use url::Url;

use super::git_remote::{ForgeProject, GitRemote, HostLookups, ssh_host};
use super::http::HttpClient;
use super::registry::{self, USER_TOKEN_SOURCES, forges};
use super::service::{Address, Branch, Change, DEFAULT_BRANCH_NAMES};
use crate::model::is_commit;
use crate::source::git::{git_text, why_no_checkout};

pub struct Resolved {
    pub address: Box<dyn Address>,
    pub server: Url,
    /// The local branch, if the name refers to one.
    pub branch: Option<String>,
}

enum NameTarget {
    LocalBranch(String),
    RemoteBranch { remote: String, name: String },
    Other(Change),
}

pub fn has_remote() -> bool {
    !remotes().is_empty()
}

/// `name` is the text after the `@`. `http` may ask a server which service it runs, and must hold no token.
pub fn resolve(name: &str, http: &HttpClient) -> Result<Resolved> {
    if let Some(why) = why_no_checkout() {
        bail!("{why}; go to a checkout, or give a build's URL");
    }
    let remotes = remotes();
    let mut remote = default_remote(&remotes)?;
    let mut branch = None;
    let mut change = match resolve_name(name, &remotes)? {
        NameTarget::LocalBranch(local) => {
            remote = remote_of(&local).unwrap_or(remote);
            let change = change_on_server(&local, &remote);
            branch = Some(local);
            change
        }
        NameTarget::RemoteBranch {
            remote: named_remote,
            name,
        } => {
            remote = named_remote;
            named_branch(name)
        }
        NameTarget::Other(change) => change,
    };
    // In a fork, pull request numbers belong to the upstream project.
    let is_number = branch.is_none() && matches!(change, Change::Request(_));
    if is_number && has_remote_named("upstream", &remotes) {
        remote = "upstream".into();
    }
    let project = project_of(&remote, http)?;
    if let Change::Branch(branch) = &mut change {
        branch.related = related_projects(&project, &remotes, http);
    }
    let server = project.root.clone();
    let address = project
        .forge
        .change_address(project.root, project.path, change);
    Ok(Resolved {
        address: address.context("the remote's URL is not valid")?,
        server,
        branch,
    })
}

/// A note for the user, if the local branch has commits after `pushed`.
pub fn note_of_unpushed(branch: &str, pushed: &str) -> Option<String> {
    let range = format!("{pushed}..refs/heads/{branch}");
    let count = git(&["rev-list", "--count", &range, "--"])?;
    match count.as_str() {
        "0" => None,
        "1" => Some("1 local commit is not in this run: push it to have it built".into()),
        _ => Some(format!(
            "{count} local commits are not in this run: push them to have them built"
        )),
    }
}

fn has_remote_named(name: &str, remotes: &[String]) -> bool {
    remotes.iter().any(|remote| remote == name)
}

fn default_remote(remotes: &[String]) -> Result<String> {
    if has_remote_named("origin", remotes) {
        return Ok("origin".into());
    }
    remotes.first().cloned().context(
        "this checkout has no remote; \
         add one with `git remote add origin URL`, or give a build's URL",
    )
}

/// The paths of the checkout's other projects on the server of `project`.
fn related_projects(project: &ForgeProject, remotes: &[String], http: &HttpClient) -> Vec<String> {
    let mut paths = Vec::new();
    for remote in ["upstream", "origin"] {
        if has_remote_named(remote, remotes)
            && let Ok(other) = project_of(remote, http)
            && other.root == project.root
            && other.path != project.path
        {
            paths.push(other.path);
        }
    }
    paths
}

fn resolve_name(name: &str, remotes: &[String]) -> Result<NameTarget> {
    if name.is_empty() {
        if let Some(branch) = symbolic_ref("HEAD") {
            return Ok(NameTarget::LocalBranch(branch));
        }
        let commit = commit_of("HEAD").context("this checkout has no commit")?;
        return Ok(NameTarget::Other(Change::Commit(commit)));
    }
    let is_relative = name.contains(['~', '^']);
    if !is_relative && commit_of(&format!("refs/heads/{name}")).is_some() {
        return Ok(NameTarget::LocalBranch(name.to_owned()));
    }
    let commit = commit_of(name);
    let is_known_hash = is_commit(name) && commit.is_some();
    if !is_known_hash && let Ok(number) = name.trim_start_matches(['#', '!']).parse() {
        return Ok(NameTarget::Other(Change::Request(number)));
    }
    if let Some((remote, name)) = name.split_once('/')
        && has_remote_named(remote, remotes)
        && !is_relative
    {
        return Ok(NameTarget::RemoteBranch {
            remote: remote.to_owned(),
            name: name.to_owned(),
        });
    }
    if commit.is_none() && is_relative {
        bail!("git knows no such commit in this checkout");
    }
    Ok(NameTarget::Other(match commit {
        Some(commit) => Change::Commit(commit),
        None if is_commit(name) => Change::Commit(name.to_owned()),
        None => named_branch(name.to_owned()),
    }))
}

fn named_branch(name: String) -> Change {
    let related = Vec::new();
    Change::Branch(Branch { name, related })
}

/// The name or URL of the remote that a branch is pushed to.
fn remote_of(branch: &str) -> Option<String> {
    let pushed_to =
        config(&format!("branch.{branch}.pushRemote")).or_else(|| config("remote.pushDefault"));
    if pushed_to.is_some() && !tracks_request(branch) {
        return pushed_to;
    }
    // A branch may track the remote that it started from, yet be pushed to `origin` under its own name.
    let tracked = config(&format!("branch.{branch}.remote")).filter(|remote| remote != ".")?;
    if !is_on_remote(&tracked, branch) && is_on_remote("origin", branch) {
        None
    } else {
        Some(tracked)
    }
}

fn tracks_request(branch: &str) -> bool {
    config(&format!("branch.{branch}.merge")).is_some_and(|merge| !merge.starts_with("refs/heads/"))
}

/// The pull request or remote branch that a local branch tracks. Tracking the default branch does not count: any new
/// branch may do that.
fn change_on_server(local: &str, remote: &str) -> Change {
    let tracked = config(&format!("branch.{local}.merge")).unwrap_or_default();
    let segments: Vec<&str> = tracked.split('/').collect();
    if let ["refs", folder, number, _] = segments[..]
        && forges().any(|forge| forge.request_ref_folder() == folder)
        && let Ok(number) = number.parse()
    {
        return Change::Request(number);
    }
    let tracked = tracked.trim_start_matches("refs/heads/");
    let default = symbolic_ref(&format!("refs/remotes/{remote}/HEAD"));
    let is_default =
        DEFAULT_BRANCH_NAMES.contains(&tracked) || default == Some(format!("{remote}/{tracked}"));
    let is_pushed_as_itself = is_on_remote(remote, local);
    let tracks_local =
        config(&format!("branch.{local}.remote")).is_some_and(|remote| remote == ".");
    if tracked.is_empty() || is_default || is_pushed_as_itself || tracks_local {
        return named_branch(local.to_owned());
    }
    named_branch(tracked.to_owned())
}

fn project_of(remote: &str, http: &HttpClient) -> Result<ForgeProject> {
    let url = git(&["remote", "get-url", "--", remote]).unwrap_or(remote.to_owned());
    let lookups = HostLookups {
        tokens: &USER_TOKEN_SOURCES,
        ssh_host: &ssh_host,
        ask_server: &|root| registry::ask_server(http, root),
    };
    match GitRemote::parse(&url) {
        Some(parsed) => parsed.project(&lookups),
        None => bail!("this checkout's remote is a folder, not a server; give a build's URL"),
    }
}

fn git(arguments: &[&str]) -> Option<String> {
    git_text(Path::new("."), arguments)
}

fn config(key: &str) -> Option<String> {
    git(&["config", "--get", key])
}

fn commit_of(name: &str) -> Option<String> {
    let commit = format!("{name}^{{commit}}");
    git(&[
        "rev-parse",
        "--quiet",
        "--verify",
        "--end-of-options",
        &commit,
    ])
}

/// The branch that a name such as `HEAD` points to.
fn symbolic_ref(name: &str) -> Option<String> {
    // `--short` would keep `heads/` before a branch that is named like a tag.
    let full = git(&["symbolic-ref", "--quiet", name])?;
    let short = ["refs/heads/", "refs/remotes/"]
        .iter()
        .find_map(|start| full.strip_prefix(start));
    short.map(str::to_owned)
}

fn is_on_remote(remote: &str, branch: &str) -> bool {
    commit_of(&format!("refs/remotes/{remote}/{branch}")).is_some()
}

fn remotes() -> Vec<String> {
    let listed = git(&["remote"]).unwrap_or_default();
    listed.lines().map(str::to_owned).collect()
}
