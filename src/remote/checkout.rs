//! Resolves `@` and `@NAME`: from the git checkout in the working directory to a change on its forge.

use std::path::Path;

use anyhow::{Context, Result, bail};
use url::Url;

use super::http::settings;
use super::http::urls::{host, with_path};
use super::registry::{USER_TOKEN_SOURCES, forges};
use super::service::{Address, Branch, Change, DEFAULT_BRANCH_NAMES, Forge, TokenSources};
use crate::model::is_commit;
use crate::source::git::git_text;
use crate::text::pattern;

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

/// `name` is the text after the `@`.
pub fn resolve(name: &str) -> Result<Resolved> {
    if git(&["rev-parse", "--git-dir"]).is_none() {
        bail!(
            "this is no git checkout, or git is not installed; \
             go to a checkout, or give a build's URL"
        );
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
    let project = project_of(&remote)?;
    if let Change::Branch(branch) = &mut change {
        branch.related = related_projects(&project, &remotes);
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
fn related_projects(project: &ForgeProject, remotes: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    for remote in ["upstream", "origin"] {
        if has_remote_named(remote, remotes)
            && let Ok(other) = project_of(remote)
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

fn project_of(remote: &str) -> Result<ForgeProject> {
    let url = git(&["remote", "get-url", "--", remote]).unwrap_or(remote.to_owned());
    match GitRemote::parse(&url) {
        Some(parsed) => parsed.project(&USER_TOKEN_SOURCES),
        None => bail!("this checkout's remote is a folder, not a server; give a build's URL"),
    }
}

struct GitRemote {
    /// A guess for an SSH remote, whose port is not the API's.
    server: Url,
    is_ssh: bool,
    path: String,
}

struct ForgeProject {
    forge: &'static dyn Forge,
    root: Url,
    /// The project's path, such as `OWNER/REPO`.
    path: String,
}

impl GitRemote {
    /// `None` for a remote on this machine.
    fn parse(remote: &str) -> Option<Self> {
        let mut remote = remote.to_owned();
        // Matches: "git@host.example:owner/repo.git"
        let scp_form = pattern!(r"^(?:[^@/]+@)?([^:/]{2,}):([^/].*|/[^/].*)$");
        if let Some(captures) = scp_form.captures(&remote) {
            remote = format!("ssh://{}/{}", &captures[1], &captures[2]);
        }
        let url = Url::parse(&remote).ok()?;
        let is_ssh = !["http", "https"].contains(&url.scheme());
        let git_host = url.host_str().filter(|name| !name.is_empty())?;
        let server = match forges().find_map(|forge| forge.web_host(git_host)) {
            Some(web_host) => settings::server(web_host)?,
            None if is_ssh => settings::server(git_host)?,
            None => Url::parse(&url.origin().ascii_serialization()).ok()?,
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

    /// A remote does not say which service it is. The user's variables decide, then the host's name, then a login.
    fn project(&self, sources: &TokenSources) -> Result<ForgeProject> {
        for forge in forges() {
            let variables = forge.server_variables().iter();
            let mut settings = variables.filter_map(|name| (sources.env)(name));
            if let Some(root) = settings.find_map(|setting| self.root_named_by(&setting)) {
                return Ok(self.project_under(forge, root));
            }
        }
        let name = host(&self.server);
        let by_name = forges().find(|forge| forge.is_known_host(name));
        let by_login = || forges().find(|forge| forge.is_logged_in(name, sources));
        if let Some(forge) = by_name.or_else(by_login) {
            return Ok(self.project_under(forge, self.server.clone()));
        }
        let setting = settings::setting_for(&self.server);
        let variables = forges().filter_map(|forge| forge.server_variables().first());
        let choices: Vec<_> = variables
            .map(|variable| format!("{variable}={setting}"))
            .collect();
        let choices = choices.join(" or ");
        bail!("cannot tell which service {name} is; set {choices}, or give a build's URL")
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
    fn project_under(&self, forge: &'static dyn Forge, root: Url) -> ForgeProject {
        let prefix = format!("{}/", root.path().trim_matches('/'));
        let mut path = self.path.as_str();
        if !self.is_ssh {
            path = path.strip_prefix(&prefix).unwrap_or(path);
        }
        let path = path.to_owned();
        ForgeProject { forge, root, path }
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
    git(&["symbolic-ref", "--quiet", "--short", name])
}

fn is_on_remote(remote: &str, branch: &str) -> bool {
    commit_of(&format!("refs/remotes/{remote}/{branch}")).is_some()
}

fn remotes() -> Vec<String> {
    let listed = git(&["remote"]).unwrap_or_default();
    listed.lines().map(str::to_owned).collect()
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
        let sources = TokenSources {
            env: &env,
            cli: &|_, _| None,
        };
        match GitRemote::parse(remote).map(|remote| remote.project(&sources)) {
            Some(Ok(project)) => format!("{:?} {} {}", project.forge, project.root, project.path),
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
