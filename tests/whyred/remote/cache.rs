use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::assert_has;
use super::github::{RUN, log, logged_in, usual};
use super::server::Server;
use crate::support::Sandbox;

const FOLDER: &str = "../home/.cache/whyred/logs";

fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path(FOLDER))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn finished_logs_are_fetched_once_and_kept_privately() {
    let server = Server::new(usual);
    let (sandbox, url) = (logged_in(&server), server.url(RUN));
    let first = sandbox.json(&[&url]);
    assert_eq!(sandbox.json(&[&url]), first);
    assert_eq!(server.asked("/logs").len(), 2);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&sandbox.path(FOLDER)), 0o700);
    assert_eq!(
        files(&sandbox)
            .iter()
            .map(|file| mode(file))
            .collect::<Vec<_>>(),
        [0o600; 2]
    );

    fs::File::options()
        .write(true)
        .open(&files(&sandbox)[0])
        .unwrap()
        .set_len(200)
        .unwrap();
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
        assert_eq!(files(&sandbox).len(), count);
    }
}

#[test]
fn a_cut_download_is_shown_but_not_kept() {
    let server = Server::new(|request| {
        usual(request).cut(if request.path.ends_with("/logs") {
            200
        } else {
            usize::MAX
        })
    });
    let (sandbox, url) = (logged_in(&server), server.url(RUN));
    assert_has(
        &sandbox.run(&["grep", "runner version", &url]).out,
        &["2.330.0"],
    );
    assert_has(
        &sandbox.json(&[&url])["problems"].to_string(),
        &["dropped the connection"],
    );
    assert!(files(&sandbox).is_empty());
}
