//! The list of CI services, and the lookups that ask all of them. A new service is one folder and one row here.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use url::Url;

use super::http::settings::{self, EnvLookup};
use super::http::urls::{self, with_path, without_login};
use super::http::{HttpClient, ServerAccess};
use super::service::{Address, DOWNLOAD_REMEDY, Forge, Service, TokenSources};

/// The first service to claim a URL or a git remote wins.
const SERVICES: &[&dyn Service] = &[
    &super::buildbot::Buildbot,
    &super::azure::Azure,
    &super::gitea::Gitea,
    &super::github::GitHub,
    &super::gitlab::GitLab,
    &super::jenkins::Jenkins,
];

/// A locked keyring can keep a command-line tool waiting.
const CLI_TIMEOUT: Duration = Duration::from_secs(10);

pub const USER_TOKEN_SOURCES: TokenSources = TokenSources {
    env: &settings::variable,
    cli: &ask_cli,
};

/// `None` for a URL that no service recognises, which is a plain download.
pub fn recognise(url: &Url, env: EnvLookup) -> Option<Box<dyn Address>> {
    let url = without_login(url);
    let matches = SERVICES
        .iter()
        .filter_map(|service| service.recognise(&url, env));
    matches.min_by_key(|address| address.is_weak_match())
}

/// The forge that the server at `root` says it is. A host whose name already tells is not asked.
pub fn ask_server(http: &HttpClient, root: &Url) -> Option<&'static dyn Forge> {
    if forges().any(|forge| forge.is_known_host(urls::host(root))) {
        return None;
    }
    forges().find(|forge| forge.is_running_at(http, root))
}

/// Reads `url` as a page of the forge that its server says it is. Forges have some forms of page in common.
pub fn recognise_by_asking(http: &HttpClient, url: &Url) -> Option<Box<dyn Address>> {
    let url = without_login(url);
    let root = with_path(&url, "");
    let forge = ask_server(http, &root)?;
    let variable = *forge.server_variables().first()?;
    forge.recognise(&url, &|name| (name == variable).then(|| root.to_string()))
}

/// The URL to fetch for a plain download, without any login.
pub fn download_url(url: &Url) -> Url {
    let url = without_login(url);
    let raw = SERVICES
        .iter()
        .find_map(|service| service.download_url(&url));
    raw.unwrap_or(url)
}

/// A plain download, such as an artifact, needs the token of the service that serves it.
pub fn download_access(url: &Url, sources: &TokenSources) -> ServerAccess {
    let claimed = SERVICES
        .iter()
        .find_map(|service| service.download_access(url, sources));
    let mut access = claimed.unwrap_or_else(|| ServerAccess {
        remedy: DOWNLOAD_REMEDY.into(),
        ..ServerAccess::default()
    });
    access.token.take_if(|token| token.origin != url.origin());
    access
}

pub fn forges() -> impl Iterator<Item = &'static dyn Forge> {
    SERVICES.iter().filter_map(|service| service.as_forge())
}

pub fn server_variables() -> Vec<&'static str> {
    let variables = SERVICES
        .iter()
        .flat_map(|service| service.server_variables());
    variables.copied().collect()
}

/// Runs a service's command-line tool, and returns the token if it prints exactly one word.
fn ask_cli(program: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    for name in forges().flat_map(Forge::token_variables) {
        command.env_remove(name);
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(command.output()));
    let output = receiver.recv_timeout(CLI_TIMEOUT).ok()?.ok()?;
    let token = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    if !output.status.success() || token.is_empty() || token.contains(char::is_whitespace) {
        return None;
    }
    Some(token)
}

#[cfg(test)]
mod tests {
    use std::any::Any;

    use super::*;
    use crate::remote::azure::api::AzureAddress;
    use crate::remote::buildbot::api::BuildbotAddress;
    use crate::remote::github::api::{GitHubAddress, Page, RunPage};
    use crate::remote::gitlab::api::GitLabAddress;
    use crate::remote::jenkins::api::JenkinsAddress;

    fn read(url: &str) -> String {
        let url = url.parse().unwrap();
        let env = |name: &str| (name == "GITLAB_HOST").then(|| "https://corp.example/git".into());
        let Some(address) = recognise(&url, &env) else {
            return format!("plain {}", download_url(&url));
        };
        let address: Box<dyn Any> = address;
        if let Some(GitHubAddress { repository, page }) = address.downcast_ref() {
            match page {
                Page::Run(RunPage { id, attempt, job }) => {
                    format!("{} {id} {attempt:?} {job:?}", repository.api)
                }
                page => format!("{} {page:?}", repository.name()),
            }
        } else if let Some(address) = address.downcast_ref::<GitLabAddress>() {
            format!("{} {} {:?}", address.root, address.project, address.page)
        } else if let Some(build) = address.downcast_ref::<JenkinsAddress>() {
            let cell = build.cell.as_deref().unwrap_or("-");
            format!("{} {} {cell} {}", build.root, build.job, build.selector)
        } else if let Some(address) = address.downcast_ref::<BuildbotAddress>() {
            format!("{} {:?}", address.root, address.page)
        } else {
            let build = address.downcast_ref::<AzureAddress>().unwrap();
            format!("{} {} {:?}", build.project, build.id, build.job)
        }
    }

    #[test]
    fn the_links_that_people_hold_are_known() {
        for (path, expected) in [
            ("o/r/pull/12/files#diff-1", "o/r Change(Request(12))"),
            ("o/r/pull/12/checks?check_run_id=9", "o/r Check(9)"),
            ("o/r/runs/9", "o/r Check(9)"),
            ("o/r/commit/0a1b2c3", "o/r Change(Commit(\"0a1b2c3\"))"),
            ("g/p/-/merge_requests/4/diffs", "g/p Change(Request(4))"),
            (
                "g/p/-/pipelines/latest?ref=a%2Fb",
                "g/p Latest(Some(\"a/b\"))",
            ),
            ("g/p/-/pipelines/a/b/latest", "g/p Latest(Some(\"a/b\"))"),
            (
                "bb/#/builders/3/builds/7",
                "/bb/ Build { builder: \"3\", number: Some(7) }",
            ),
            ("#buildrequests/5?redirect_to_build=true", " Request(5)"),
            (
                "org/shop/_build/results?buildId=8&view=logs&j=ab",
                "/org/shop 8 Some(\"ab\")",
            ),
        ] {
            let address = read(&format!("https://ci.example/{path}"));
            assert!(address.ends_with(expected), "{path}: {address}");
        }
    }

    #[test]
    fn github_s_api_is_found_from_its_pages() {
        let api = "https://api.github.com/repos/o/r";
        assert_eq!(
            read("https://github.com/o/r/actions/runs/7/attempts/2"),
            format!("{api} 7 Some(2) None")
        );
        assert_eq!(
            read("http://www.github.com/o/r/actions/runs/7/job/9?pr=1#step:2:3"),
            format!("{api} 7 None Some(9)")
        );
        assert_eq!(
            read("https://a.ghe.com/o/r/actions/runs/7"),
            "https://api.a.ghe.com/repos/o/r 7 None None"
        );
        assert_eq!(
            read("https://github.com.example/o/r/actions/runs/7/"),
            "https://github.com.example/api/v3/repos/o/r 7 None None"
        );
    }

    #[test]
    fn gitlab_projects_nest_and_may_have_a_prefix() {
        assert_eq!(
            read("https://gitlab.com/a/b/c/-/pipelines/3/failures"),
            "https://gitlab.com/ a/b/c Pipeline(3)"
        );
        assert_eq!(
            read("https://corp.example/git/a/b/-/jobs/4"),
            "https://corp.example/git a/b Job(4)"
        );
        assert_eq!(
            read("https://corp.example/gitops/b/-/pipelines/latest"),
            "https://corp.example/ gitops/b Latest(None)"
        );
    }

    #[test]
    fn jenkins_has_many_ways_to_name_a_build() {
        for (path, expected) in [
            ("job/a/", " job/a - lastBuild"),
            (
                "ci/view/all/job/a/view/b/job/x%252Fy/12/consoleFull",
                "ci job/a/job/x%252Fy - 12",
            ),
            (
                "job/job/lastFailedBuild/display/redirect",
                " job/job - lastFailedBuild",
            ),
            (
                "job/m/os=linux,cc=gcc/5/console",
                " job/m os=linux,cc=gcc 5",
            ),
            ("job/m/5/os=linux/", " job/m os=linux 5"),
            (
                "ci/blue/organizations/jenkins/f%2Fa/detail/x%2Fy/8/pipeline/3",
                "ci job/f/job/a/job/x%252Fy - 8",
            ),
            ("blue/organizations/jenkins/a/detail/a/8/", " job/a - 8"),
        ] {
            assert_eq!(
                read(&format!("https://ci.example/{path}")),
                format!("https://ci.example/{expected}")
            );
        }
    }

    #[test]
    fn anything_else_is_plain() {
        for path in [
            "job/a/3/artifact/out.log",
            "g/p/-/jobs/4/artifacts/raw/a.log",
            "o/r/actions/runs/99999999999999999999",
        ] {
            assert_eq!(
                read(&format!("https://u:p@ci.example/{path}")),
                format!("plain https://ci.example/{path}")
            );
        }
        assert_eq!(
            read("https://ci.example/bb/#/builders/1/builds/2/steps/3/logs/stdio"),
            "plain https://ci.example/bb/api/v2/builders/1/builds/2/steps/3/logs/stdio/raw"
        );
    }

    #[test]
    fn a_weak_match_gives_way_to_a_later_service() {
        assert_eq!(
            read("https://ci.example/ci/job/pull/12"),
            "https://ci.example/ci job/pull - 12"
        );
    }

    /// The origin that gets the token for `url`, and the header's value. gh is logged in to `stored.example`.
    fn sent(url: &str, variables: &str) -> Option<String> {
        let env = |name: &str| {
            let prefix = format!("{name}=");
            let mut pairs = variables.split(' ');
            let value = pairs.find_map(|pair| pair.strip_prefix(&prefix))?;
            Some(value.to_owned())
        };
        let cli = |program: &str, arguments: &[&str]| {
            let host = *arguments.last()?;
            let is_stored = host == "stored.example" || host.ends_with(".github.com");
            (program == "gh" && is_stored).then(|| "kept".into())
        };
        let sources = TokenSources {
            env: &env,
            cli: &cli,
        };
        let url = url.parse().unwrap();
        let access = match recognise(&url, &env) {
            Some(address) => address.access(&sources),
            None => download_access(&url, &sources),
        };
        let token = access.token?;
        let origin = token.origin.ascii_serialization();
        Some(format!("{origin} {}", token.value))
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
        let named = "OAUTH_TOKEN=a GITLAB_HOST=corp.example";
        assert_eq!(
            run("https://corp.example", named).unwrap(),
            "https://corp.example Bearer a"
        );
        assert_eq!(run("https://gitlab.com", named), None);
    }

    #[test]
    fn an_azure_token_goes_to_azure_or_to_the_server_that_is_named() {
        let run = |server: &str, variables: &str| {
            sent(&format!("{server}/o/p/_build/results?buildId=1"), variables)
        };
        let token = "AZURE_DEVOPS_EXT_PAT=a";
        assert_eq!(
            run("https://dev.azure.com", token).unwrap(),
            "https://dev.azure.com Basic OmE="
        );
        for other in [
            "http://dev.azure.com",
            "https://dev.azure.com.example",
            "https://corp.example",
        ] {
            assert_eq!(run(other, token), None, "{other}");
        }
        let named = "AZURE_DEVOPS_EXT_PAT=a SYSTEM_COLLECTIONURI=https://corp.example/o";
        assert!(run("https://corp.example", named).is_some());
        assert_eq!(run("https://dev.azure.com", named), None);
    }

    #[test]
    fn a_gitea_token_goes_only_to_the_server_that_is_named_with_it() {
        let named = "GITEA_TOKEN=a GITEA_HOST=corp.example FORGEJO_TOKEN=b FORGEJO_SERVER_URL=https://codeberg.org";
        let request = |server: &str, variables| sent(&format!("{server}/o/r/pulls/1"), variables);
        assert_eq!(
            request("https://corp.example", named).unwrap(),
            "https://corp.example token a"
        );
        assert_eq!(
            request("https://codeberg.org", named).unwrap(),
            "https://codeberg.org token b"
        );
        for other in [
            "http://corp.example",
            "https://corp.example:8443",
            "https://gitea.com",
        ] {
            assert_eq!(request(other, named), None, "{other}");
        }
        assert_eq!(
            request(
                "https://codeberg.org",
                "GITEA_TOKEN=a FORGEJO_TOKEN=b GH_TOKEN=c"
            ),
            None
        );
    }

    #[test]
    fn a_plain_url_gets_a_token_only_from_its_own_ci() {
        let all = "GH_TOKEN=a GITLAB_TOKEN=b \
               JENKINS_URL=https://ci.example/j JENKINS_USER_ID=u JENKINS_API_TOKEN=t";
        assert_eq!(
            sent("https://ci.example/j/job/a/1/artifact/x", all).unwrap(),
            "https://ci.example Basic dTp0"
        );
        assert_eq!(
            sent("https://api.github.com/repos/o/r/x", all).unwrap(),
            "https://api.github.com token a"
        );
        assert!(
            sent(
                "https://dev.azure.com/o/p/_apis/build/builds/1/logs/2",
                "AZURE_DEVOPS_EXT_PAT=a"
            )
            .is_some()
        );
        for path in [
            "o/_apis/x",
            "api/v1/repos/o/r",
            "build.log",
            "job/a/1/",
            "api/v3/repos/o/r",
            "api/v4/projects/1",
        ] {
            assert_eq!(sent(&format!("https://other.example/{path}"), all), None);
        }
    }
}
