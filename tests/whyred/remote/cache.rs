//! The cache of finished logs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::github::{RUN, log, logged_in, usual};
use super::server::Server;
use crate::support::assert_has;

const FOLDER: &str = "../home/.cache/whyred/logs";

#[test]
fn finished_logs_are_fetched_once_and_kept_privately() {
    let server = Server::new(usual);
    let sandbox = logged_in(&server);
    let url = server.url(RUN);
    let first = sandbox.json(&[&url]);
    assert_eq!(sandbox.json(&[&url]), first);
    assert_eq!(server.asked("/logs").len(), 2);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&sandbox.path(FOLDER)), 0o700);
    let files = sandbox.entries(FOLDER);
    let modes: Vec<_> = files.iter().map(|file| mode(file)).collect();
    assert_eq!(modes, [0o600; 2]);

    let cached = fs::File::options().write(true).open(&files[0]).unwrap();
    cached.set_len(200).unwrap();
    assert_eq!(sandbox.json(&[&url]), first);
    assert_eq!(
        server.asked("/logs").len(),
        3,
        "a cut file is fetched again"
    );
}

#[test]
fn the_cache_keeps_to_its_limit() {
    let server = Server::new(usual);
    for (limit, count) in [(log(1).len() + 200, 1), (0, 0)] {
        let sandbox = logged_in(&server).with("WHYRED_CACHE_BYTES", &limit.to_string());
        sandbox.json(&[&server.url(RUN)]);
        assert_eq!(sandbox.entries(FOLDER).len(), count);
    }
}

#[test]
fn a_cut_download_is_shown_but_not_kept() {
    let server = Server::new(|request| {
        if request.path.ends_with("/logs") {
            return usual(request).cut(200);
        }
        usual(request)
    });
    let sandbox = logged_in(&server);
    let url = server.url(RUN);
    assert_has(
        &sandbox.run(&["grep", "runner version", &url]).out,
        &["2.330.0"],
    );
    assert_has(
        &sandbox.json(&[&url])["problems"].to_string(),
        &["dropped the connection"],
    );
    assert!(sandbox.entries(FOLDER).is_empty());
}
