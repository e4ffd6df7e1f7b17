//! What a URL from the browser's bar points at. Its shape decides how it is read, never who gets a token.

use url::Url;

use crate::provider::pattern;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    GitHub(Run),
    GitLab(Pipeline),
    Jenkins(Build),
    Plain(Url),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The repository's page.
    pub web: Url,
    /// The repository's `actions` in the API.
    pub api: Url,
    pub id: u64,
    pub attempt: Option<u64>,
    pub job: Option<u64>,
}

/// With neither `id` nor `job`, the project's latest.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    pub root: Url,
    pub project: String,
    pub id: Option<u64>,
    pub job: Option<u64>,
}

/// Path segments stay percent-encoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub root: Url,
    /// Such as `job/folder/job/name`.
    pub job: String,
    pub cell: Option<String>,
    /// A number, or a name such as `lastBuild`.
    pub which: String,
}

/// `gitlab` is the configured server, whose path prefix cannot be told from a group's name.
pub fn recognise(url: &Url, gitlab: Option<&Url>) -> Address {
    let url = &without_login(url);
    (github(url).map(Address::GitHub))
        .or_else(|| self::gitlab(url, gitlab).map(Address::GitLab))
        .or_else(|| {
            blue_ocean(url)
                .or_else(|| jenkins(url))
                .map(Address::Jenkins)
        })
        .unwrap_or_else(|| Address::Plain(buildbot(url).unwrap_or_else(|| url.clone())))
}

pub fn without_login(url: &Url) -> Url {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url
}

/// The URL without the parts that can hold a secret.
pub fn label(url: &Url) -> String {
    format!(
        "{}{}",
        url.origin().ascii_serialization(),
        url.path().trim_end_matches('/')
    )
}

/// The host, and the port if it is unusual.
pub fn host(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

/// `path`, which may have a query, under `base`. No `path` leads to another origin.
pub fn below(base: &Url, path: &str) -> Url {
    let (path, query) = path
        .split_once('?')
        .map_or((path, None), |(path, query)| (path, Some(query)));
    let mut url = at(
        base,
        &format!("{}/{path}", base.path().trim_end_matches('/')),
    );
    url.set_query(query);
    url
}

fn at(server: &Url, path: &str) -> Url {
    let mut url = server.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

pub fn decode(segment: &str) -> String {
    percent_encoding::percent_decode_str(segment)
        .decode_utf8_lossy()
        .into_owned()
}

pub fn encode(value: &str) -> String {
    url::form_urlencoded::byte_serialize(value.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

fn github(url: &Url) -> Option<Run> {
    let found =
        pattern!(r"^(/[^/]+/[^/]+)/actions/runs/(\d+)(?:/attempts/(\d+))?(?:/jobs?/(\d+)|/workflow|/usage)?/?$")
            .captures(url.path())?;
    let number = |group| {
        found
            .get(group)
            .and_then(|digits| digits.as_str().parse().ok())
    };
    let mut web = at(url, &found[1]);
    if host(url).trim_start_matches("www.") == "github.com" {
        web = at(&Url::parse("https://github.com").ok()?, &found[1]);
    }
    let mut api = at(&web, &format!("/api/v3/repos{}/actions", &found[1]));
    if let Some(domain) = web
        .domain()
        .filter(|domain| *domain == "github.com" || domain.ends_with(".ghe.com"))
    {
        api.set_host(Some(&format!("api.{domain}"))).ok()?;
        api.set_path(&format!("/repos{}/actions", &found[1]));
    }
    Some(Run {
        web,
        api,
        id: number(2)?,
        attempt: number(3),
        job: number(4),
    })
}

fn gitlab(url: &Url, configured: Option<&Url>) -> Option<Pipeline> {
    let prefix = configured
        .filter(|root| root.origin() == url.origin())
        .map_or("", |root| root.path());
    let prefix = prefix.trim_end_matches('/');
    let (prefix, path) = url
        .path()
        .strip_prefix(prefix)
        .filter(|rest| rest.starts_with('/'))
        .map_or(("", url.path()), |rest| (prefix, rest));
    let found = pattern!(
        r"^/(.+?)/-/(?:pipelines/(?:(\d+)(?:/\w+)?|latest)|jobs/(\d+)(?:/raw|/viewer)?)/?$"
    )
    .captures(path)?;
    let number = |group| {
        found
            .get(group)
            .map(|digits| digits.as_str().parse())
            .transpose()
            .ok()
    };
    Some(Pipeline {
        root: at(url, prefix),
        project: found[1].to_owned(),
        id: number(2)?,
        job: number(3)?,
    })
}

/// A job or a build, or one of the pages that are about a whole build. An artifact is none of them.
pub fn jenkins(url: &Url) -> Option<Build> {
    let found = pattern!(
        r"(?x)^(.*?) ((?:(?:/view/[^/]+)*/job/[^/]+)+) (?:/([^/]+=[^/]*|default))?
          (?:/(\d+|last(?:Completed|Failed|Successful|Stable|Unstable|Unsuccessful)?Build) (?:/([^/]+=[^/]*|default))?
            (?:/(?:console(?:Full|Text)?|pipeline-(?:console|overview|graph)|stages|flowGraphTable|changes|parameters
                  |testReport(?:/.*)?))?
          )? (?:/display/redirect)? /?$"
    )
    .captures(url.path())?;
    let text = |group| found.get(group).map(|text| text.as_str().to_owned());
    let segments: Vec<_> = found[2].split('/').skip(1).collect();
    let jobs: Vec<_> = segments
        .chunks(2)
        .filter(|pair| pair[0] == "job")
        .map(|pair| pair.join("/"))
        .collect();
    let which = text(4).unwrap_or("lastBuild".into());
    Some(Build {
        root: at(url, &found[1]),
        job: jobs.join("/"),
        cell: text(3).or(text(5)),
        which,
    })
}

fn blue_ocean(url: &Url) -> Option<Build> {
    let found = pattern!(r"^(.*)/blue/organizations/[^/]+/([^/]+)/detail/([^/]+)/(\d+)(?:/|$)")
        .captures(url.path())?;
    let (project, branch) = (decode(&found[2]), decode(&found[3]));
    let mut names: Vec<_> = project.split('/').map(encode).collect();
    // A job without branches has its own name in a branch's place.
    if project.rsplit('/').next() != Some(&branch) {
        names.push(encode(&branch.replace('/', "%2F")));
    }
    let job = format!("job/{}", names.join("/job/"));
    Some(Build {
        root: at(url, &found[1]),
        job,
        cell: None,
        which: found[4].to_owned(),
    })
}

/// The raw form of a log's page.
fn buildbot(url: &Url) -> Option<Url> {
    let found = pattern!(r"^/?(builders/[^/]+/builds/\d+/steps/[^/]+/logs/[\w-]+)/?$")
        .captures(url.fragment()?)?;
    Some(below(url, &format!("api/v2/{}/raw", &found[1])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str) -> String {
        match recognise(
            &url.parse().unwrap(),
            Some(&"https://corp.example/git".parse().unwrap()),
        ) {
            Address::GitHub(run) => {
                format!("{} {} {:?} {:?}", run.api, run.id, run.attempt, run.job)
            }
            Address::GitLab(it) => format!("{} {} {:?} {:?}", it.root, it.project, it.id, it.job),
            Address::Jenkins(it) => format!(
                "{} {} {} {}",
                it.root,
                it.job,
                it.cell.unwrap_or("-".into()),
                it.which
            ),
            Address::Plain(url) => format!("plain {url}"),
        }
    }

    #[test]
    fn github_s_api_is_found_from_its_pages() {
        let api = "https://api.github.com/repos/o/r/actions";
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
            "https://api.a.ghe.com/repos/o/r/actions 7 None None"
        );
        assert_eq!(
            read("https://github.com.example/o/r/actions/runs/7/"),
            "https://github.com.example/api/v3/repos/o/r/actions 7 None None"
        );
    }

    #[test]
    fn gitlab_projects_nest_and_may_have_a_prefix() {
        assert_eq!(
            read("https://gitlab.com/a/b/c/-/pipelines/3/failures"),
            "https://gitlab.com/ a/b/c Some(3) None"
        );
        assert_eq!(
            read("https://corp.example/git/a/b/-/jobs/4"),
            "https://corp.example/git a/b None Some(4)"
        );
        assert_eq!(
            read("https://corp.example/gitops/b/-/pipelines/latest"),
            "https://corp.example/ gitops/b None None"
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
}
