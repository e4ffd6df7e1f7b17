//! Jenkins's pages.

use url::Url;

use crate::remote::http::urls::{decode, encode, with_path};
use crate::text::pattern;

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

impl Build {
    pub fn is_numbered(&self) -> bool {
        self.which.starts_with(|first: char| first.is_ascii_digit())
    }
}

pub fn recognise(url: &Url) -> Option<Build> {
    blue_ocean(url).or_else(|| classic(url))
}

/// A job or a build, or one of the pages that are about a whole build. An artifact is none of them.
fn classic(url: &Url) -> Option<Build> {
    let page = pattern!(
        r"(?x)^(?<root>.*?)
          (?<jobs>(?:(?:/view/[^/]+)*/job/[^/]+)+)
          (?:/(?<cell_before>[^/]+=[^/]*|default))?
          (?:/(?<build>\d+|last(?:Completed|Failed|Successful|Stable|Unstable|Unsuccessful)?Build)
            (?:/(?<cell_after>[^/]+=[^/]*|default))?
            (?:/(?:console(?:Full|Text)?|pipeline-(?:console|overview|graph)|stages
                  |flowGraphTable|changes|parameters|testReport(?:/.*)?))?
          )?
          (?:/display/redirect)? /?$"
    );
    let captures = page.captures(url.path())?;
    let text = |group| Some(captures.name(group)?.as_str().to_owned());
    let segments: Vec<_> = captures["jobs"].split('/').skip(1).collect();
    let jobs: Vec<_> = segments
        .chunks(2)
        .filter(|pair| pair[0] == "job")
        .map(|pair| pair.join("/"))
        .collect();
    Some(Build {
        root: with_path(url, &captures["root"]),
        job: jobs.join("/"),
        cell: text("cell_before").or(text("cell_after")),
        which: text("build").unwrap_or("lastBuild".into()),
    })
}

fn blue_ocean(url: &Url) -> Option<Build> {
    let page = pattern!(r"^(.*)/blue/organizations/[^/]+/([^/]+)/detail/([^/]+)/(\d+)(?:/|$)");
    let captures = page.captures(url.path())?;
    let project = decode(&captures[2]);
    let branch = decode(&captures[3]);
    let mut names: Vec<_> = project.split('/').map(encode).collect();
    // A job without branches has its own name in a branch's place.
    if project.rsplit('/').next() != Some(&branch) {
        names.push(encode(&branch.replace('/', "%2F")));
    }
    let job = format!("job/{}", names.join("/job/"));
    Some(Build {
        root: with_path(url, &captures[1]),
        job,
        cell: None,
        which: captures[4].to_owned(),
    })
}
