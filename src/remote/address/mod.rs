//! What a URL from the browser's bar points at. Its shape decides how it is read, never who gets a token.

pub mod azure;
pub mod buildbot;
pub mod github;
pub mod gitlab;
pub mod jenkins;
#[cfg(test)]
mod tests;

use url::Url;

use super::http::urls::without_login;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    GitHub(github::Address),
    GitLab(gitlab::Address),
    Jenkins(jenkins::Build),
    Buildbot(buildbot::Address),
    Azure(azure::Build),
    Plain(Url),
}

impl Address {
    /// `gitlab` is the configured server, whose path prefix cannot be told from a group's name.
    pub fn of(url: &Url, gitlab: Option<&Url>) -> Self {
        let url = &without_login(url);
        if let Some(address) = buildbot::recognise(url) {
            Self::Buildbot(address)
        } else if let Some(build) = azure::recognise(url) {
            Self::Azure(build)
        } else if let Some(address) = gitlab::recognise(url, gitlab) {
            Self::GitLab(address)
        } else if let Some(address) = github::recognise(url)
            && matches!(address.page, github::Page::Run(_))
        {
            // The end of a job's page here has the form of a Jenkins job's.
            Self::GitHub(address)
        } else if let Some(build) = jenkins::recognise(url) {
            Self::Jenkins(build)
        } else if let Some(address) = github::recognise(url) {
            Self::GitHub(address)
        } else {
            Self::Plain(buildbot::raw_log(url).unwrap_or(url.clone()))
        }
    }

    /// Whether it is a pull request, a branch or a commit, and not one build.
    pub fn is_change(&self) -> bool {
        match self {
            Self::GitHub(address) => matches!(address.page, github::Page::Change(_)),
            Self::GitLab(address) => matches!(address.page, gitlab::Page::Change(_)),
            _ => false,
        }
    }

    /// Whether it stands for whichever build is the newest, which may be of any commit.
    fn is_of_newest_build(&self) -> bool {
        match self {
            Self::Jenkins(build) => !build.is_numbered(),
            Self::Buildbot(address) => {
                matches!(address.page, buildbot::Page::Build { number: None, .. })
            }
            Self::GitLab(address) => matches!(address.page, gitlab::Page::Latest(_)),
            _ => false,
        }
    }

    /// The whole build that it is a page of, if a pull request's check may lead there.
    pub fn whole_build(self) -> Option<Self> {
        match self {
            _ if self.is_of_newest_build() => None,
            Self::Jenkins(build) => Some(Self::Jenkins(jenkins::Build {
                cell: None,
                ..build
            })),
            Self::Azure(build) => Some(Self::Azure(azure::Build { job: None, ..build })),
            Self::Buildbot(_) => Some(self),
            Self::GitLab(_) if !self.is_change() => Some(self),
            _ => None,
        }
    }
}
