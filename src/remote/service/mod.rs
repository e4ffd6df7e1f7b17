//! The traits that a CI service implements, and the values that they share.
//!
//! A `Service` recognises a URL as an `Address`. The address gives the token to send, and the client that lists the
//! jobs. A service that also hosts git repositories is a `Forge`, which makes `@` work.

mod client;
pub mod job;
mod logs;
pub mod workflow;

use std::any::Any;
use std::fmt::Debug;
use std::rc::Rc;

use url::Url;

use super::http::settings::EnvLookup;
use super::http::{HttpClient, ServerAccess};

pub use client::{
    BaseCandidate, BaseHint, BaseJobs, CHECKS_SOURCE, Check, CiClient, DEFAULT_BRANCH_NAMES,
    FetchedTestReport, Listing, MOST_TEST_RESULTS, nearest_base, own_base_fault,
    too_many_test_results, why_no_runs,
};
pub use job::CiJob;
pub use logs::{ByteBudget, LogLoader, LogSource, lacks_closing_line};

/// The length of a full commit id. The APIs do not filter by an abbreviated one.
pub const FULL_COMMIT_LENGTH: usize = 40;

/// The remedy when a plain download is refused.
pub const DOWNLOAD_REMEDY: &str = "download it in a browser and open the file";

pub trait Service: Debug {
    /// Parses the URL of one of the service's pages. `url` has no login.
    fn recognise(&self, url: &Url, env: EnvLookup) -> Option<Box<dyn Address>>;

    /// The variables that name the service's servers. Messages suggest the first.
    fn server_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// The raw form of a page that shows one log.
    fn download_url(&self, _url: &Url) -> Option<Url> {
        None
    }

    /// Access to a file that the service serves, such as an artifact. `None` if `url` is not the service's.
    fn download_access(&self, _url: &Url, _sources: &TokenSources) -> Option<ServerAccess> {
        None
    }

    fn as_forge(&self) -> Option<&dyn Forge> {
        None
    }
}

/// A page on one server: a run, a job or a change. A URL's shape decides how it is read, never who gets a token.
pub trait Address: Any {
    /// Finds the user's token for this server, if there is one.
    fn access(&self, sources: &TokenSources) -> ServerAccess;

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient>;

    /// Whether the page is a pull request, a branch or a commit, rather than one build.
    fn is_change(&self) -> bool {
        false
    }

    /// Whether another service wins if it recognises the same URL.
    fn is_weak_match(&self) -> bool {
        false
    }

    /// A key that all pages of one build share, so that a check's link is followed once. `None` if it must not be
    /// followed: a link to the newest build, for example, may show any commit.
    fn build_key(&self) -> Option<String> {
        None
    }

    /// The URL to download if the API cannot be read. `given` is the URL that the user gave.
    fn fallback_url(&self, _given: &Url) -> Option<Url> {
        None
    }
}

/// A service that hosts git repositories.
pub trait Forge: Service {
    /// The page of `change` in the project at `path`, such as `OWNER/REPO`.
    fn change_address(&self, root: Url, path: String, change: Change) -> Option<Box<dyn Address>>;

    /// Whether a host's name alone shows that it runs this service.
    fn is_known_host(&self, host: &str) -> bool;

    /// Whether the service's command-line tool is logged in to `host`.
    fn is_logged_in(&self, _host: &str, _sources: &TokenSources) -> bool {
        false
    }

    /// Whether the server at `root` says that it runs this service. `http` sends no token.
    fn is_running_at(&self, _http: &HttpClient, _root: &Url) -> bool {
        false
    }

    /// The web host, if `git_host` is one of the hosted service's own.
    fn web_host(&self, _git_host: &str) -> Option<&'static str> {
        None
    }

    /// The second part of a pull request's ref: `pull` in `refs/pull/7/head`.
    fn request_ref_folder(&self) -> &'static str;

    /// The variables to hide from command-line tools, which would return their token for any host.
    fn token_variables(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// The places where tokens are looked for.
pub struct TokenSources<'a> {
    pub env: EnvLookup<'a>,
    pub cli: AskCli<'a>,
}

/// Runs a service's command-line tool with arguments, and returns the token that it prints.
type AskCli<'a> = &'a dyn Fn(&str, &[&str]) -> Option<String>;

/// A pull request, a branch or a commit, whose runs are yet to be looked up.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A pull request or a merge request, by its number.
    Request(u64),
    Branch(Branch),
    Commit(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The branch's name on the server.
    pub name: String,
    /// The checkout's other projects on that server, such as a fork's upstream.
    pub related: Vec<String>,
}
