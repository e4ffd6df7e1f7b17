//! CI builds, by URL or from a checkout. Each CI's client lists jobs; `session` decides what to fetch and when.

mod address;
mod azure;
mod buildbot;
mod checkout;
mod github;
mod gitlab;
mod http;
mod jenkins;
mod open;
mod service;
mod session;
mod tokens;

pub use checkout::has_remote;
pub use open::{open_here, open_url};
