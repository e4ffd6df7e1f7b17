//! Resolves `@` and `@NAME`: from the git checkout in the working directory to a change on its forge.

use std::path::Path;

use anyhow::{Context, Result, bail};
use url::Url;

use super::address::{Address, github, gitlab};
use super::http::settings::{self, GITHUB_SERVERS, GITLAB_SERVERS};
use super::http::urls::{host, with_path};
use super::service::client::USUAL_BASES;
use super::service::{Branch, Change};
use super::tokens::{Stores, USERS_STORES};
use crate::provider::names::is_commit;
use crate::source::git::git_text;
use crate::text::pattern;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    GitHub,
    GitLab,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Remote {
    /// For an SSH remote this is a guess, since its port is not the API's.
    pub server: Url,
    is_ssh: bool,
    path: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Project {
    pub service: Service,
    pub root: Url,
    /// Such as `OWNER/REPO`.
    pub path: String,
}

impl Remote {
    /// `None` for one on this machine.
    pub fn parse(remote: &str) -> Option<Self> {
        let mut remote = remote.to_owned();
        let scp_form = pattern!(r"^(?:[^@/]+@)?([^:/]{2,}):([^/].*|/[^/].*)$");
        if let Some(captures) = scp_form.captures(&remote) {
            remote = format!("ssh://{}/{}", &captures[1], &captures[2]);
        }
        let url = Url::parse(&remote).ok()?;
        let is_ssh = !["http", "https"].contains(&url.scheme());
        let server = match url.host_str().filter(|name| !name.is_empty())? {
            "ssh.github.com" => settings::server("github.com")?,
            "altssh.gitlab.com" => settings::server("gitlab.com")?,
            name if is_ssh => settings::server(name)?,
            _ => Url::parse(&url.origin().ascii_serialization()).ok()?,
        };
        let path = url
            .path()
            .trim_matches('/')
            .trim_end_matches(".git")
            .to_owned();
        Some(Self {
            server,
            is_ssh,
            path,
        })
    }

    pub fn project(&self, stores: &Stores) -> Result<Project> {
        for (service, variables) in [
            (Service::GitHub, &GITHUB_SERVERS[..]),
            (Service::GitLab, &GITLAB_SERVERS[..]),
        ] {
            let mut settings = variables.iter().filter_map(|name| (stores.env)(name));
            if let Some(root) = settings.find_map(|setting| self.root_named_by(&setting)) {
                return Ok(self.project_under(service, root));
            }
        }
        let name = host(&self.server);
        let service = if name.contains("github") || name.ends_with(".ghe.com") {
            Service::GitHub
        } else if name.contains("gitlab") {
            Service::GitLab
        } else if (stores.gh)(name).is_some() {
            Service::GitHub
        } else {
            let setting = settings::setting_for(&self.server);
            bail!(
                "cannot tell which service {name} is; \
                 set GH_HOST={setting} or GITLAB_HOST={setting}, or give a build's URL"
            )
        };
        Ok(self.project_under(service, self.server.clone()))
    }

    fn root_named_by(&self, setting: &str) -> Option<Url> {
        let named = settings::server(setting)?;
        if self.is_ssh && named.host() == self.server.host() {
            Some(named)
        } else if settings::names_origin(setting, &self.server) {
            Some(with_path(&self.server, named.path()))
        } else {
            None
        }
    }

    /// An HTTP remote's path starts with the server's own prefix.
    fn project_under(&self, service: Service, root: Url) -> Project {
        let prefix = format!("{}/", root.path().trim_matches('/'));
        let mut path = self.path.as_str();
        if !self.is_ssh {
            path = path.strip_prefix(&prefix).unwrap_or(path);
        }
        let path = path.to_owned();
        Project {
            service,
            root,
            path,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(remote: &str) -> String {
        let env = |name: &str| match name {
            "GITLAB_HOST" => Some("https://corp.example:8443/git".into()),
            "GH_HOST" => Some("code.example".into()),
            _ => None,
        };
        let stores = Stores {
            env: &env,
            gh: &|_| None,
            glab: &|_| None,
        };
        match Remote::parse(remote).map(|remote| remote.project(&stores)) {
            Some(Ok(project)) => format!("{:?} {} {}", project.service, project.root, project.path),
            Some(Err(error)) => error.to_string(),
            None => "local".into(),
        }
    }

    #[test]
    fn each_form_of_a_remote_leads_to_its_project() {
        for remote in [
            "git@github.com:o/r.git",
            "https://u:p@github.com/o/r/",
            "ssh://git@ssh.github.com:443/o/r.git",
        ] {
            assert_eq!(project(remote), "GitHub https://github.com/ o/r");
        }
        for remote in [
            "ssh://git@corp.example:2222/a/b/c.git",
            "https://corp.example:8443/git/a/b/c.git",
        ] {
            assert_eq!(
                project(remote),
                "GitLab https://corp.example:8443/git a/b/c"
            );
        }
        assert_eq!(
            project("code.example:o/r"),
            "GitHub https://code.example/ o/r"
        );
        assert!(project("git@other.example:o/r").contains("set GH_HOST=other.example or"));
        for remote in ["/srv/r.git", "../r", "file:///srv/r", r"C:\repos\r"] {
            assert_eq!(project(remote), "local", "{remote}");
        }
    }
}
