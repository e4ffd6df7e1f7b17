//! One CI's client, with the means to fetch its logs.

use std::rc::Rc;

use super::address::Address;
use super::azure::Azure;
use super::buildbot::Buildbot;
use super::ci::Ci;
use super::github::GitHub;
use super::gitlab::GitLab;
use super::http::Client;
use super::jenkins::Jenkins;
use super::logs::{Allowance, Logs};

pub struct Connection {
    pub ci: Box<dyn Ci>,
    pub logs: Logs,
}

impl Connection {
    /// `None` for an address that is no CI's.
    pub fn to(address: Address, http: Rc<Client>, allowance: Rc<Allowance>) -> Option<Self> {
        let logs = Logs::new(http.clone(), allowance);
        let ci: Box<dyn Ci> = match address {
            Address::GitHub(address) => Box::new(GitHub::new(http, address)),
            Address::GitLab(address) => Box::new(GitLab::new(http, address)),
            Address::Jenkins(build) => Box::new(Jenkins::new(http, build)),
            Address::Buildbot(address) => Box::new(Buildbot::new(http, address)),
            Address::Azure(build) => Box::new(Azure::new(http, build)),
            Address::Plain(_) => return None,
        };
        Some(Self { ci, logs })
    }
}
