//! From a git remote to its project on GitHub or GitLab. Nothing in a remote names the service.

use anyhow::{Result, bail};
use url::Url;

use crate::remote::settings::{self, GITHUB_SERVERS, GITLAB_SERVERS};
use crate::remote::tokens::Stores;
use crate::remote::urls::{host, with_path};
use crate::text::pattern;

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
