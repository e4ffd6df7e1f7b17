//! Reads CI builds, by URL or from a git checkout. Each module uses only those listed before it:
//!
//! 1. `http`: requests, retries, proxies, caches and faults. It knows no service.
//! 2. `service`: the traits that a CI service implements, and the jobs and logs that its client returns.
//! 3. One folder for each service: its URLs, its tokens and its client. Services do not use each other.
//! 4. `registry`: the list of services.
//! 5. `git_remote` and `checkout` turn `@` into an address, and `session` decides what to fetch and when.
//! 6. `open`: the entry points.

mod azure;
mod buildbot;
mod checkout;
mod git_remote;
mod gitea;
mod github;
mod gitlab;
mod http;
mod jenkins;
mod open;
mod registry;
mod service;
mod session;

pub use checkout::has_remote;
pub use open::{open_here, open_url};
