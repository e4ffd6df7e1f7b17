//! From a git remote's URL to its forge and its project there.

use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use url::Url;

use super::http::settings;
use super::http::urls::{host, with_path};
use super::registry::forges;
use super::service::{Forge, TokenSources};
use crate::text::pattern;

/// The ways to learn more of a remote's host than its name says.
pub struct HostLookups<'a> {
    pub tokens: &'a TokenSources<'a>,
    /// The host that an SSH alias stands for.
    pub ssh_host: &'a dyn Fn(&str) -> Option<String>,
    pub ask_server: &'a dyn Fn(&Url) -> Option<&'static dyn Forge>,
}

pub struct GitRemote {
    /// A guess for an SSH remote, whose port is not the API's.
    server: Url,
    is_ssh: bool,
    path: String,
}

pub struct ForgeProject {
    pub forge: &'static dyn Forge,
    pub root: Url,
    /// The project's path, such as `OWNER/REPO`.
    pub path: String,
}

impl GitRemote {
    /// `None` for a remote on this machine.
    pub fn parse(remote: &str) -> Option<Self> {
        let mut remote = remote.to_owned();
        // Matches: "git@host.example:owner/repo.git"
        let scp_form = pattern!(r"^(?:[^@/]+@)?([^:/]{2,}):([^/].*|/[^/].*)$");
        if let Some(captures) = scp_form.captures(&remote) {
            remote = format!("ssh://{}/{}", &captures[1], &captures[2]);
        }
        let url = Url::parse(&remote).ok()?;
        let is_ssh = !["http", "https"].contains(&url.scheme());
        let git_host = url.host_str().filter(|name| !name.is_empty())?;
        let mut server = server_for_ssh(git_host)?;
        if !is_ssh && !is_hosted(git_host) {
            server = Url::parse(&url.origin().ascii_serialization()).ok()?;
        }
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

    /// A remote does not say which service it is. The user's variables decide, then the host's name, then a login, and
    /// then the server.
    pub fn project(mut self, lookups: &HostLookups) -> Result<ForgeProject> {
        let sources = lookups.tokens;
        if self.named_project(sources).is_none() {
            self.resolve_alias(lookups.ssh_host);
        }
        if let Some(project) = self.named_project(sources) {
            return Ok(project);
        }
        let name = host(&self.server);
        let by_name = forges().find(|forge| forge.is_known_host(name));
        let by_login = || forges().find(|forge| forge.is_logged_in(name, sources));
        let by_server = || (lookups.ask_server)(&self.server);
        if let Some(forge) = by_name.or_else(by_login).or_else(by_server) {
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

    /// The project, if a variable names its server.
    fn named_project(&self, sources: &TokenSources) -> Option<ForgeProject> {
        forges().find_map(|forge| {
            let variables = forge.server_variables().iter();
            let mut settings = variables.filter_map(|name| (sources.env)(name));
            let root = settings.find_map(|setting| self.root_named_by(&setting))?;
            Some(self.project_under(forge, root))
        })
    }

    /// People with two accounts use aliases such as `work` and `github.com-work`. A host's real name stays, unless it
    /// leads to a hosted service: SSH may reach a server by an address at which its web pages are not.
    fn resolve_alias(&mut self, ssh_host: &dyn Fn(&str) -> Option<String>) {
        let written = host(&self.server);
        if !self.is_ssh || is_hosted(written) {
            return;
        }
        let is_real_name = pattern!(r"\.(?:[a-z]+|\d+)$").is_match(written);
        if let Some(real) = ssh_host(written)
            && (!is_real_name || is_hosted(&real))
            && let Some(server) = server_for_ssh(&real)
        {
            self.server = server;
        }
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

fn is_hosted(git_host: &str) -> bool {
    forges().any(|forge| forge.web_host(git_host).is_some())
}

fn server_for_ssh(git_host: &str) -> Option<Url> {
    let web_host = forges().find_map(|forge| forge.web_host(git_host));
    settings::server(web_host.unwrap_or(git_host))
}

/// The host that the user's SSH configuration gives for `alias`. This makes no connection.
pub fn ssh_host(alias: &str) -> Option<String> {
    let mut ssh = Command::new("ssh");
    let output = ssh
        .args(["-G", "--", alias])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let settings = String::from_utf8_lossy(&output.stdout);
    let host = settings
        .lines()
        .find_map(|line| line.strip_prefix("hostname "))?;
    Some(host.to_owned())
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
        let lookups = HostLookups {
            tokens: &sources,
            ssh_host: &|alias| match alias {
                "work" | "github.com-work" | "github.work" => Some("ssh.github.com".into()),
                "office" => Some("code.example".into()),
                _ => Some("192.0.2.7".into()),
            },
            ask_server: &|root| forges().next().filter(|_| host(root) == "git.example"),
        };
        match GitRemote::parse(remote).map(|remote| remote.project(&lookups)) {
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
            "git@work:o/r",
            "git@github.com-work:o/r",
            "github.work:o/r",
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
        assert_eq!(project("office:o/r"), "GitHub https://code.example/ o/r");
        assert_eq!(
            project("git@gitlab.example:o/r"),
            "GitLab https://gitlab.example/ o/r"
        );
        assert_eq!(
            project("git@codeberg.org:o/r"),
            "Gitea https://codeberg.org/ o/r"
        );
        assert_eq!(
            project("https://git.example/o/r"),
            "Gitea https://git.example/ o/r"
        );
        assert!(project("git@other.example:o/r").contains("or GH_HOST=other.example or"));
        for remote in ["/srv/r.git", "../r", "file:///srv/r", r"C:\repos\r"] {
            assert_eq!(project(remote), "local", "{remote}");
        }
    }
}
