//! The clients of GitHub, GitLab, Gitea, Jenkins, Buildbot and Azure, against a server in this process.
//!
//! An input's first byte picks a page, its second the options, and the rest edits the replies of that page's CI.

mod edits;
mod server;

use std::env;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use crate::reports;
use server::Server;
use whyred::internals::engine::{self, Input};
use whyred::internals::source::{BaseWanted, SourceOptions};

const KEPT_VARIABLES: [&str; 4] = ["HOME", "RUST_BACKTRACE", "TARGET", "TMPDIR"];

/// A file of `replies`.
#[derive(Deserialize)]
struct Service {
    /// What a user might open.
    pages: Vec<String>,
    /// By path, as `Server::serve` takes them.
    replies: Value,
}

static SERVICES: LazyLock<[Service; 6]> = LazyLock::new(|| {
    let files = [
        include_str!("replies/azure.json"),
        include_str!("replies/buildbot.json"),
        include_str!("replies/gitea.json"),
        include_str!("replies/github.json"),
        include_str!("replies/gitlab.json"),
        include_str!("replies/jenkins.json"),
    ];
    files.map(|file| serde_json::from_str(file).expect("a valid file of replies"))
});

static SERVER: LazyLock<Server> = LazyLock::new(Server::bind);

/// Each page unedited, with and without its base and its history.
pub fn seeds() -> Vec<String> {
    let mut seeds = Vec::new();
    for page in 0..pages().len() as u8 {
        for options in [0, 3] {
            seeds.push([page, options].map(char::from).iter().collect());
        }
    }
    seeds
}

/// Keeps the user's tokens, programs and cache from the client, and sends all of its requests to the server.
#[allow(
    unsafe_code,
    reason = "the client reads its settings from the environment"
)]
pub fn prepare() {
    let origin = SERVER.origin.as_str();
    let settings = [
        ("all_proxy", origin),
        ("PATH", ""),
        ("WHYRED_CACHE_BYTES", "0"),
        ("GH_HOST", origin),
        ("GH_ENTERPRISE_TOKEN", "made-up"),
        ("GITLAB_HOST", origin),
        ("GITLAB_TOKEN", "made-up"),
    ];
    for (name, _) in env::vars_os() {
        if !KEPT_VARIABLES.iter().any(|&kept| name == kept) {
            // SAFETY: no other thread has started.
            unsafe { env::remove_var(name) };
        }
    }
    for (name, value) in settings {
        // SAFETY: as above.
        unsafe { env::set_var(name, value) };
    }
    SERVER.start();
}

pub fn run(input: &[u8]) {
    let [page, flags, edits @ ..] = input else {
        return;
    };
    let pages = pages();
    let page = &pages[usize::from(*page) % pages.len()];

    // The other CIs answer too, since a check may lead there.
    let mut replies: Vec<Value> = SERVICES.iter().map(|ci| ci.replies.clone()).collect();
    edits::apply(edits, &mut replies[page.service]);
    SERVER.serve(replies);

    let mut options = SourceOptions::default();
    if flags & 1 != 0 {
        options.base = BaseWanted::Yes;
    }
    if flags & 2 != 0 {
        options.history = 2;
    }
    let catalog = Arc::default();
    let inputs = [Input::Url(format!("{}{}", SERVER.origin, page.path))];
    engine::open(&catalog, &inputs, 0, options).expect("a valid URL");
    let report = reports::checked(&catalog);
    assert!(
        report.is_some() || !edits.is_empty(),
        "the replies no longer give a run for {}",
        page.path
    );
}

struct Page {
    /// Its place in `SERVICES`.
    service: usize,
    path: &'static str,
}

fn pages() -> Vec<Page> {
    let mut pages = Vec::new();
    for (service, ci) in SERVICES.iter().enumerate() {
        pages.extend(ci.pages.iter().map(|path| Page { service, path }));
    }
    pages
}
