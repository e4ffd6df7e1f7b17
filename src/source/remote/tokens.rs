//! Which token, if any, belongs to a server.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use url::{Host, Origin, Url};

use super::address::{self, Address};

const GITHUB: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// Finds a value by name: a variable's, or a host's token.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Access {
    pub token: Option<Token>,
    /// How to give this server a token.
    pub remedy: String,
    pub is_github: bool,
}

/// It has no `Debug`, so that it cannot be printed by accident.
pub struct Token {
    /// The only origin that may see it.
    pub origin: Origin,
    pub header: &'static str,
    pub value: String,
    /// Where it came from, for messages.
    pub from: &'static str,
    secret: String,
}

impl Token {
    fn new(
        server: &Url,
        header: &'static str,
        scheme: &str,
        (from, secret): (&'static str, String),
    ) -> Self {
        Self {
            origin: server.origin(),
            header,
            value: format!("{scheme}{secret}"),
            from,
            secret,
        }
    }

    fn basic(server: &Url, from: &'static str, user: &str, password: &str) -> Self {
        let pair = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
        let secret = if password.is_empty() { user } else { password }.to_owned();
        Self {
            secret,
            ..Self::new(server, "authorization", "Basic ", (from, pair))
        }
    }

    /// Whether a server's `text` repeats it.
    pub fn is_in(&self, text: &str) -> bool {
        text.contains(&self.secret)
            || self
                .value
                .rsplit(' ')
                .next()
                .is_some_and(|sent| text.contains(sent))
    }
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn access(url: &Url, address: &Address, env: Lookup, gh: Lookup) -> Access {
    let mut access = match address {
        Address::GitHub(run) => github(&run.web, &run.api, env, gh),
        Address::GitLab(pipeline) => gitlab(&pipeline.root, env),
        Address::Jenkins(build) => jenkins(&build.root, env),
        Address::Plain(url) => plain(url, env, gh),
    };
    if !url.username().is_empty() || url.password().is_some() {
        let [user, password] =
            [url.username(), url.password().unwrap_or_default()].map(address::decode);
        access.token = Some(Token::basic(url, "the URL", &user, &password));
    }
    access
}

fn first(names: &[&'static str], env: Lookup) -> Option<(&'static str, String)> {
    names.iter().find_map(|&name| Some((name, env(name)?)))
}

/// A bare host name means HTTPS.
fn server(setting: &str) -> Option<Url> {
    Url::parse(&if setting.contains("://") {
        setting.into()
    } else {
        format!("https://{setting}")
    })
    .ok()
}

/// Whether `setting` names the origin of `url`. Loopback crosses no network, so there a bare name allows HTTP too.
fn names(setting: &str, url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    server(setting).is_some_and(|server| server.origin() == url.origin())
        || is_loopback && setting == address::host(url)
}

fn github(web: &Url, api: &Url, env: Lookup, gh: Lookup) -> Access {
    let (host, is_public) = (address::host(web), names("github.com", web));
    let is_tenant = |setting: &String| {
        server(setting).is_some_and(|url| address::host(&url).ends_with(".ghe.com"))
    };
    // Inside a workflow, the usual variables hold a token of the server that runs it.
    let home = env("GH_HOST")
        .filter(is_tenant)
        .or_else(|| env("GITHUB_SERVER_URL"))
        .unwrap_or("github.com".into());
    let own_server = env("GH_HOST").or_else(|| env("GITHUB_SERVER_URL"));
    let found = first(&ENTERPRISE, env)
        .filter(|_| !is_public && own_server.is_some_and(|setting| names(&setting, web)))
        .or_else(|| first(&GITHUB, env).filter(|_| names(&home, web)))
        // gh answers for any subdomain of github.com with the token of github.com.
        .or_else(|| {
            (names(host, web) && !host.ends_with(".github.com")).then(|| Some(("gh", gh(host)?)))?
        });
    let remedy = if is_public {
        "set GH_TOKEN or run `gh auth login`".into()
    } else {
        let variable = if host.ends_with(".ghe.com") {
            GITHUB[0]
        } else {
            ENTERPRISE[0]
        };
        format!(
            "set {variable} and GH_HOST={}, or run `gh auth login --hostname {host}`",
            setting_for(web)
        )
    };
    Access {
        token: found.map(|found| Token::new(api, "authorization", "token ", found)),
        remedy,
        is_github: true,
    }
}

fn setting_for(url: &Url) -> String {
    url.origin()
        .ascii_serialization()
        .trim_start_matches("https://")
        .into()
}

/// The token that gh has stored for `host`.
pub fn ask_gh(host: &str) -> Option<String> {
    let mut command = Command::new("gh");
    command
        .args(["auth", "token", "--hostname", host])
        .stdin(Stdio::null());
    // gh would give these back for whatever host it is asked about.
    for name in GITHUB.iter().chain(&ENTERPRISE) {
        command.env_remove(name);
    }
    let (sender, receiver) = mpsc::channel();
    // A locked keyring can keep gh waiting.
    std::thread::spawn(move || sender.send(command.output()));
    let output = receiver
        .recv_timeout(Duration::from_secs(10))
        .ok()?
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|token| !token.is_empty())
}

fn gitlab_setting(env: Lookup) -> String {
    first(&["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"], env)
        .map_or("gitlab.com".into(), |(_, setting)| setting)
}

pub fn gitlab_root(env: Lookup) -> Option<Url> {
    server(&gitlab_setting(env))
}

fn gitlab(root: &Url, env: Lookup) -> Access {
    let token = first(&["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"], env)
        .map(|found| Token::new(root, "private-token", "", found))
        .or_else(|| {
            first(&["OAUTH_TOKEN"], env)
                .map(|found| Token::new(root, "authorization", "Bearer ", found))
        });
    let is_named = names(&gitlab_setting(env), root);
    let host = if is_named {
        String::new()
    } else {
        format!(" and GITLAB_HOST={}", setting_for(root))
    };
    let remedy = format!("set GITLAB_TOKEN (scope read_api){host}");
    Access {
        token: token.filter(|_| is_named),
        remedy,
        is_github: false,
    }
}

fn jenkins(root: &Url, env: Lookup) -> Access {
    let login = env("JENKINS_USER_ID").zip(env("JENKINS_API_TOKEN"));
    let login = login.filter(|_| env("JENKINS_URL").is_some_and(|setting| names(&setting, root)));
    let token = login.map(|(user, token)| Token::basic(root, "JENKINS_API_TOKEN", &user, &token));
    let remedy = format!(
        "set JENKINS_USER_ID, JENKINS_API_TOKEN and JENKINS_URL={}",
        address::label(root)
    );
    Access {
        token,
        remedy,
        is_github: false,
    }
}

/// An artifact, or a log's own place in an API, needs the token of the CI that serves it.
fn plain(url: &Url, env: Lookup, gh: Lookup) -> Access {
    let access = match server("github.com").filter(|_| names("api.github.com", url)) {
        Some(web) => github(&web, url, env, gh),
        None if url.path().starts_with("/api/v3/repos/") => github(url, url, env, gh),
        None if url.path().contains("/api/v4/projects/") => gitlab(url, env),
        None => Access {
            remedy: "download it in a browser and open the file".into(),
            ..jenkins(url, env)
        },
    };
    Access {
        token: access.token.filter(|token| token.origin == url.origin()),
        ..access
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the token for `url` goes and what is sent. gh is logged in to `stored.example`.
    fn sent(url: &str, variables: &str) -> Option<String> {
        let env = |name: &str| {
            Some(
                variables
                    .split(' ')
                    .find_map(|pair| pair.strip_prefix(&format!("{name}=")))?
                    .into(),
            )
        };
        let gh = |host: &str| {
            (host == "stored.example" || host.ends_with(".github.com")).then(|| "kept".into())
        };
        let url = url.parse().unwrap();
        let token = access(&url, &address::recognise(&url, None), &env, &gh).token?;
        Some(format!(
            "{} {}",
            token.origin.ascii_serialization(),
            token.value
        ))
    }

    #[test]
    fn github_tokens_go_only_to_their_own_server() {
        let run = |server: &str, variables: &str| {
            sent(&format!("{server}/o/r/actions/runs/1"), variables)
        };
        let all = "GH_TOKEN=a GITHUB_TOKEN=b GH_ENTERPRISE_TOKEN=c GH_HOST=corp.example";
        assert_eq!(
            run("https://github.com", all).unwrap(),
            "https://api.github.com token a"
        );
        assert_eq!(
            run("https://corp.example", all).unwrap(),
            "https://corp.example token c"
        );
        assert_eq!(
            run("https://stored.example", all).unwrap(),
            "https://stored.example token kept"
        );
        for other in [
            "https://github.com.example",
            "https://github.com:8443",
            "https://pages.github.com",
            "https://a.ghe.com",
            "http://corp.example",
            "https://corp.example:8443",
            "http://stored.example",
        ] {
            assert_eq!(run(other, all), None, "{other}");
        }
        assert_eq!(run("https://corp.example", "GH_ENTERPRISE_TOKEN=c"), None);
        assert_eq!(
            run("https://a.ghe.com", "GH_TOKEN=a GH_HOST=a.ghe.com").unwrap(),
            "https://api.a.ghe.com token a"
        );
        let in_workflow = "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://corp.example";
        assert_eq!(
            run("https://corp.example", in_workflow).unwrap(),
            "https://corp.example token b"
        );
        assert_eq!(run("https://github.com", in_workflow), None);
    }

    #[test]
    fn a_gitlab_token_belongs_to_one_server() {
        let run =
            |server: &str, variables: &str| sent(&format!("{server}/g/p/-/pipelines/1"), variables);
        assert_eq!(
            run("https://gitlab.com", "GITLAB_TOKEN=a").unwrap(),
            "https://gitlab.com a"
        );
        assert_eq!(run("http://gitlab.com", "GITLAB_TOKEN=a"), None);
        assert_eq!(run("https://corp.example", "GITLAB_TOKEN=a"), None);
        let own = "OAUTH_TOKEN=a GITLAB_HOST=corp.example";
        assert_eq!(
            run("https://corp.example", own).unwrap(),
            "https://corp.example Bearer a"
        );
        assert_eq!(run("https://gitlab.com", own), None);
    }

    #[test]
    fn a_plain_url_gets_a_token_only_from_its_own_ci() {
        let all = "GH_TOKEN=a GITLAB_TOKEN=b JENKINS_URL=https://ci.example/j JENKINS_USER_ID=u JENKINS_API_TOKEN=t";
        assert_eq!(
            sent("https://ci.example/j/job/a/1/artifact/x", all).unwrap(),
            "https://ci.example Basic dTp0"
        );
        assert_eq!(
            sent("https://api.github.com/repos/o/r/x", all).unwrap(),
            "https://api.github.com token a"
        );
        for path in [
            "build.log",
            "job/a/1/",
            "api/v3/repos/o/r",
            "api/v4/projects/1",
        ] {
            assert_eq!(sent(&format!("https://other.example/{path}"), all), None);
        }
    }
}
