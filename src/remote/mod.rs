//! CI builds, by URL or from a checkout. Each CI's client lists jobs; `session` decides what to fetch and when.

mod address;
mod azure;
mod buildbot;
mod cache;
mod ci;
mod connection;
mod connections;
mod download;
mod ending;
mod fault;
mod github;
mod gitlab;
mod guard;
mod here;
mod http;
mod jenkins;
mod job;
mod json;
mod links;
mod logs;
mod memo;
mod opening;
mod proxy;
mod refusal;
mod replies;
mod session;
mod settings;
mod tokens;
mod transport;
mod urls;

pub use here::has_remote;
pub use opening::{open_here, open_url};
