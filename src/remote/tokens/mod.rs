//! Which token, if any, belongs to a server.

#[cfg(test)]
mod tests;

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use url::{Origin, Url};

use super::address::Address;
use super::http::settings::{self, Lookup, Setting, first_set, names_origin, server, setting_for};
use super::http::urls;

const GITHUB_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITLAB_TOKENS: [&str; 2] = ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const GITLAB_OAUTH_TOKEN: &str = "OAUTH_TOKEN";
const AZURE_TOKEN: &str = "AZURE_DEVOPS_EXT_PAT";

/// A locked keyring can keep a client waiting.
const CLIENT_PATIENCE: Duration = Duration::from_secs(10);

/// Where tokens are looked for.
pub struct Stores<'a> {
    pub env: Lookup<'a>,
    /// The token that gh has stored for a host.
    pub gh: Lookup<'a>,
    pub glab: Lookup<'a>,
}

pub const USERS_STORES: Stores = Stores {
    env: &settings::variable,
    gh: &|host| ask("gh", &["auth", "token", "--hostname", host]),
    glab: &|host| ask("glab", &["config", "get", "token", "--host", host]),
};

#[derive(Default)]
pub struct Access {
    pub token: Option<Token>,
    /// How to give this server a token.
    pub remedy: String,
    pub is_github: bool,
    /// Sent with every request.
    pub headers: &'static [(&'static str, &'static str)],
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
    fn new(server: &Url, header: &'static str, scheme: &str, secret: Setting) -> Self {
        Self {
            origin: server.origin(),
            header,
            value: format!("{scheme}{}", secret.value),
            from: secret.name,
            secret: secret.value,
        }
    }

    fn bearer(server: &Url, secret: Setting) -> Self {
        Self::new(server, "authorization", "Bearer ", secret)
    }

    fn basic(server: &Url, from: &'static str, user: &str, password: &str) -> Self {
        let login = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
        let secret = if password.is_empty() { user } else { password };
        Self {
            origin: server.origin(),
            header: "authorization",
            value: format!("Basic {login}"),
            from,
            secret: secret.to_owned(),
        }
    }

    /// Whether a server's `text` repeats it.
    pub fn is_in(&self, text: &str) -> bool {
        let as_sent = self.value.rsplit(' ').next().unwrap_or_default();
        text.contains(&self.secret) || text.contains(as_sent)
    }
}

pub fn access(address: &Address, stores: &Stores) -> Access {
    match address {
        Address::GitHub(address) => {
            github(&address.repository.web, &address.repository.api, stores)
        }
        Address::GitLab(address) => gitlab(&address.root, stores),
        Address::Jenkins(build) => jenkins(&build.root, stores.env),
        Address::Azure(build) => azure(&build.project, stores.env),
        Address::Buildbot(_) => Access {
            remedy: "put USER:PASSWORD@ before the host in the URL".into(),
            ..Access::default()
        },
        Address::Plain(url) => plain(url, stores),
    }
}

/// The login that the user wrote into a URL.
pub fn in_url(url: &Url) -> Option<Token> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let user = urls::decode(url.username());
    let password = urls::decode(url.password().unwrap_or_default());
    Some(Token::basic(url, "the URL", &user, &password))
}

fn github(web: &Url, api: &Url, stores: &Stores) -> Access {
    let secret = github_secret(web, stores);
    Access {
        token: secret.map(|secret| Token::new(api, "authorization", "token ", secret)),
        remedy: github_remedy(web),
        is_github: true,
        headers: &[],
    }
}

fn github_remedy(web: &Url) -> String {
    if names_origin("github.com", web) {
        return "set GH_TOKEN or run `gh auth login`".into();
    }
    let host = urls::host(web);
    let variable = if host.ends_with(".ghe.com") {
        GITHUB_TOKENS[0]
    } else {
        ENTERPRISE_TOKENS[0]
    };
    let setting = setting_for(web);
    format!("set {variable} and GH_HOST={setting}, or run `gh auth login --hostname {host}`")
}

fn github_secret(web: &Url, stores: &Stores) -> Option<Setting> {
    let env = stores.env;
    if let Some(setting) = first_set(&settings::GITHUB_SERVERS, env)
        && names_origin(&setting.value, web)
        && !names_origin("github.com", web)
        && let Some(secret) = first_set(&ENTERPRISE_TOKENS, env)
    {
        return Some(secret);
    }

    let is_tenant = |setting: &String| {
        server(setting).is_some_and(|url| urls::host(&url).ends_with(".ghe.com"))
    };
    // Inside a workflow, the usual variables hold a token of the server that runs it.
    let tenant = env("GH_HOST").filter(is_tenant);
    let issuer = tenant.or_else(|| env("GITHUB_SERVER_URL"));
    if names_origin(issuer.as_deref().unwrap_or("github.com"), web)
        && let Some(secret) = first_set(&GITHUB_TOKENS, env)
    {
        return Some(secret);
    }

    let host = urls::host(web);
    // gh answers for any subdomain of github.com with the token of github.com.
    if !names_origin(host, web) || host.ends_with(".github.com") {
        return None;
    }
    let value = (stores.gh)(host)?;
    Some(Setting { name: "gh", value })
}

/// The one word that a CI's own client prints.
fn ask(client: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(client);
    command.args(arguments).stdin(Stdio::null());
    // It would give these back for whatever host it is asked about.
    let variables = [
        GITHUB_TOKENS,
        ENTERPRISE_TOKENS,
        GITLAB_TOKENS,
        [GITLAB_OAUTH_TOKEN, "CI_JOB_TOKEN"],
    ];
    for name in variables.as_flattened() {
        command.env_remove(name);
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(command.output()));
    let output = receiver.recv_timeout(CLIENT_PATIENCE).ok()?.ok()?;
    let token = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    if !output.status.success() || token.is_empty() || token.contains(char::is_whitespace) {
        return None;
    }
    Some(token)
}

fn gitlab(root: &Url, stores: &Stores) -> Access {
    let mut remedy = String::from("set GITLAB_TOKEN (scope read_api)");
    let mut token = None;
    // Not even glab is asked about another server: it may answer for an unknown host with another's token.
    if names_origin(&settings::gitlab_setting(stores.env), root) {
        token = gitlab_token(root, stores);
    } else {
        remedy += &format!(" and GITLAB_HOST={}", setting_for(root));
    }
    Access {
        token,
        remedy,
        ..Access::default()
    }
}

/// That of the configured server, which is at `root`.
fn gitlab_token(root: &Url, stores: &Stores) -> Option<Token> {
    if let Some(secret) = first_set(&GITLAB_TOKENS, stores.env) {
        return Some(Token::new(root, "private-token", "", secret));
    }
    if let Some(secret) = first_set(&[GITLAB_OAUTH_TOKEN], stores.env) {
        return Some(Token::bearer(root, secret));
    }
    let secret = Setting {
        name: "glab",
        value: (stores.glab)(urls::host(root))?,
    };
    Some(Token::bearer(root, secret))
}

fn jenkins(root: &Url, env: Lookup) -> Access {
    let mut token = None;
    if env(settings::JENKINS_SERVER).is_some_and(|setting| names_origin(&setting, root))
        && let Some(user) = env("JENKINS_USER_ID")
        && let Some(secret) = env("JENKINS_API_TOKEN")
    {
        token = Some(Token::basic(root, "JENKINS_API_TOKEN", &user, &secret));
    }
    let server = urls::label(root);
    Access {
        token,
        remedy: format!("set JENKINS_USER_ID, JENKINS_API_TOKEN and JENKINS_URL={server}"),
        ..Access::default()
    }
}

fn azure(project: &Url, env: Lookup) -> Access {
    let host = urls::host(project);
    let is_hosted = names_origin(host, project)
        && (host == "dev.azure.com" || host.ends_with(".visualstudio.com"));
    let is_its_server = match env(settings::AZURE_SERVER) {
        Some(setting) => names_origin(&setting, project),
        None => is_hosted,
    };
    let mut remedy = format!("set {AZURE_TOKEN} (scope Build, read)");
    let mut token = None;
    if is_its_server {
        token = env(AZURE_TOKEN).map(|secret| Token::basic(project, AZURE_TOKEN, "", &secret));
    } else {
        remedy += &format!(" and {}={}", settings::AZURE_SERVER, setting_for(project));
    }
    Access {
        token,
        remedy,
        is_github: false,
        // Without it, a refusal is a sign-in page that claims success.
        headers: &[("x-tfs-fedauthredirect", "Suppress")],
    }
}

/// An artifact, or a log's own place in an API, needs the token of the CI that serves it.
fn plain(url: &Url, stores: &Stores) -> Access {
    let mut access = if names_origin("api.github.com", url)
        && let Some(web) = server("github.com")
    {
        github(&web, url, stores)
    } else if url.path().starts_with("/api/v3/repos/") {
        github(url, url, stores)
    } else if url.path().contains("/api/v4/projects/") {
        gitlab(url, stores)
    } else {
        Access {
            remedy: "download it in a browser and open the file".into(),
            ..jenkins(url, stores.env)
        }
    };
    access.token.take_if(|token| token.origin != url.origin());
    access
}
