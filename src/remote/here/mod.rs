//! `@` and `@NAME`: from the checkout in the working directory to a change on its forge.

mod forge;

use std::path::Path;

use anyhow::{Context, Result, bail};
use url::Url;

use super::address::{Address, Branch, Change, github, gitlab};
use super::ci::USUAL_BASES;
use super::tokens::USERS_STORES;
use crate::provider::names::is_commit;
use crate::source::git::git_text;
use forge::{Project, Remote, Service};

pub struct Here {
    pub address: Address,
    pub server: Url,
    /// The local branch that was meant, if one was.
    pub branch: Option<String>,
}

/// What a name means in the checkout.
enum Meaning {
    LocalBranch(String),
    RemoteBranch { remote: String, name: String },
    Other(Change),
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

/// The branch that a name such as `HEAD` stands for.
fn symbolic_ref(name: &str) -> Option<String> {
    git(&["symbolic-ref", "--quiet", "--short", name])
}

fn is_on_remote(remote: &str, branch: &str) -> bool {
    commit_of(&format!("refs/remotes/{remote}/{branch}")).is_some()
}

fn remotes() -> Vec<String> {
    let listed = git(&["remote"]).unwrap_or_default();
    listed.lines().map(str::to_owned).collect()
}

pub fn has_remote() -> bool {
    !remotes().is_empty()
}

/// `name` is what follows the `@`.
pub fn find(name: &str) -> Result<Here> {
    if git(&["rev-parse", "--git-dir"]).is_none() {
        bail!(
            "this is no git checkout, or git is not installed; \
             go to a checkout, or give a build's URL"
        );
    }
    let remotes = remotes();
    let mut remote = default_remote(&remotes)?;
    let mut branch = None;
    let mut change = match meaning(name, &remotes)? {
        Meaning::LocalBranch(local) => {
            remote = remote_of(&local).unwrap_or(remote);
            let change = on_server(&local, &remote);
            branch = Some(local);
            change
        }
        Meaning::RemoteBranch {
            remote: named_remote,
            name,
        } => {
            remote = named_remote;
            named_branch(name)
        }
        Meaning::Other(change) => change,
    };
    // A fork's numbers are those of the project that it was forked from.
    let is_number = branch.is_none() && matches!(change, Change::Request(_));
    if is_number && is_among("upstream", &remotes) {
        remote = "upstream".into();
    }
    let project = project_of(&remote)?;
    if let Change::Branch(branch) = &mut change {
        branch.related = related_projects(&project, &remotes);
    }
    Ok(Here {
        server: project.root.clone(),
        address: address(project, change)?,
        branch,
    })
}

fn is_among(name: &str, remotes: &[String]) -> bool {
    remotes.iter().any(|remote| remote == name)
}

fn default_remote(remotes: &[String]) -> Result<String> {
    if is_among("origin", remotes) {
        return Ok("origin".into());
    }
    remotes.first().cloned().context(
        "this checkout has no remote; \
         add one with `git remote add origin URL`, or give a build's URL",
    )
}

/// The paths of the checkout's other projects on the server of `project`.
fn related_projects(project: &Project, remotes: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    for remote in ["upstream", "origin"] {
        if is_among(remote, remotes)
            && let Ok(other) = project_of(remote)
            && other.root == project.root
            && other.path != project.path
        {
            paths.push(other.path);
        }
    }
    paths
}

fn meaning(name: &str, remotes: &[String]) -> Result<Meaning> {
    if name.is_empty() {
        if let Some(branch) = symbolic_ref("HEAD") {
            return Ok(Meaning::LocalBranch(branch));
        }
        let commit = commit_of("HEAD").context("this checkout has no commit")?;
        return Ok(Meaning::Other(Change::Commit(commit)));
    }
    let is_relative = name.contains(['~', '^']);
    if !is_relative && commit_of(&format!("refs/heads/{name}")).is_some() {
        return Ok(Meaning::LocalBranch(name.to_owned()));
    }
    let commit = commit_of(name);
    let is_known_hash = is_commit(name) && commit.is_some();
    if !is_known_hash && let Ok(number) = name.trim_start_matches(['#', '!']).parse() {
        return Ok(Meaning::Other(Change::Request(number)));
    }
    if let Some((remote, name)) = name.split_once('/')
        && is_among(remote, remotes)
        && !is_relative
    {
        return Ok(Meaning::RemoteBranch {
            remote: remote.to_owned(),
            name: name.to_owned(),
        });
    }
    if commit.is_none() && is_relative {
        bail!("git knows no such commit in this checkout");
    }
    Ok(Meaning::Other(match commit {
        Some(commit) => Change::Commit(commit),
        None if is_commit(name) => Change::Commit(name.to_owned()),
        None => named_branch(name.to_owned()),
    }))
}

fn named_branch(name: String) -> Change {
    let related = Vec::new();
    Change::Branch(Branch { name, related })
}

/// The remote that a branch is pushed to. It may be a URL.
fn remote_of(branch: &str) -> Option<String> {
    let pushed_to =
        config(&format!("branch.{branch}.pushRemote")).or_else(|| config("remote.pushDefault"));
    if pushed_to.is_some() && !tracks_request(branch) {
        return pushed_to;
    }
    // A branch that was started from another's may have been pushed elsewhere under its own name.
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

/// A branch may have another name on the server. But one that was started from the default branch tracks that too.
fn on_server(local: &str, remote: &str) -> Change {
    let tracked = config(&format!("branch.{local}.merge")).unwrap_or_default();
    let segments: Vec<&str> = tracked.split('/').collect();
    if let ["refs", "pull" | "merge-requests", number, _] = segments[..]
        && let Ok(number) = number.parse()
    {
        return Change::Request(number);
    }
    let tracked = tracked.trim_start_matches("refs/heads/");
    let default = symbolic_ref(&format!("refs/remotes/{remote}/HEAD"));
    let is_default =
        USUAL_BASES.contains(&tracked) || default == Some(format!("{remote}/{tracked}"));
    let is_pushed_as_itself = is_on_remote(remote, local);
    let tracks_local =
        config(&format!("branch.{local}.remote")).is_some_and(|remote| remote == ".");
    if tracked.is_empty() || is_default || is_pushed_as_itself || tracks_local {
        return named_branch(local.to_owned());
    }
    named_branch(tracked.to_owned())
}

fn project_of(remote: &str) -> Result<Project> {
    let url = git(&["remote", "get-url", "--", remote]).unwrap_or(remote.to_owned());
    match Remote::parse(&url) {
        Some(parsed) => parsed.project(&USERS_STORES),
        None => bail!("this checkout's remote is a folder, not a server; give a build's URL"),
    }
}

fn address(project: Project, change: Change) -> Result<Address> {
    Ok(match project.service {
        Service::GitHub => Address::GitHub(github::Address {
            repository: github::Repository::on(&project.root, &project.path)
                .context("the remote's URL is not valid")?,
            page: github::Page::Change(change),
        }),
        Service::GitLab => Address::GitLab(gitlab::Address {
            root: project.root,
            project: project.path,
            page: gitlab::Page::Change(change),
        }),
    })
}

/// What to say if a local branch has commits after the one that was `pushed`.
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
