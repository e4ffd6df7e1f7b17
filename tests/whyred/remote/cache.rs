//! The cache of finished logs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use super::github::{RUN, log, logged_in, usual};
use super::server::{Framing, Reply, Request, Server};
use super::{ERROR, azure, buildbot, gitlab, notes};
use crate::json::cause;
use crate::support::{Sandbox, assert_has};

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

const BUILD: &str = "/job/app/1/";

/// It quotes another build's closing line before its error.
fn console() -> String {
    format!("Started by timer\nFinished: SUCCESS\n{ERROR}Finished: FAILURE\n")
}

fn jenkins(console: impl Fn(&Request) -> Reply + Send + 'static) -> Server {
    Server::new(move |request| match request.route(BUILD)[..] {
        ["api", "json"] => Reply::json(json!({"result": "FAILURE", "timestamp": 1})),
        ["consoleText"] => console(request),
        _ => Reply::missing(),
    })
}

#[test]
fn a_console_that_breaks_off_is_said_to_be_cut_and_is_not_kept() {
    let at_error = console().find(ERROR).unwrap();
    for framing in [Framing::Close, Framing::Chunks] {
        for sent in [at_error, at_error + 5] {
            let server = jenkins(move |request| {
                let reply = Reply::text(console()).framed(framing);
                if request.nth == 1 {
                    reply.cut(sent)
                } else {
                    reply
                }
            });
            let sandbox = Sandbox::new();
            let cut = sandbox.json(&[&server.url(BUILD)]);
            assert_has(&notes(&cut), &["the log is cut"]);
            assert!(cause(&cut).is_null(), "{cut:#}");
            for _ in 0..2 {
                let whole = sandbox.json(&[&server.url(BUILD)]);
                assert_eq!(cause(&whole)["line"], 3);
                assert_eq!(whole["problems"], json!([]));
            }
            assert_eq!(
                server.asked("/consoleText").len(),
                2,
                "the whole one is kept"
            );
        }
    }
}

#[test]
fn a_followed_build_s_closing_line_is_waited_for() {
    let server = Server::new(|request| match request.route(BUILD)[..] {
        ["api", "json"] => Reply::json(json!({"building": request.nth == 1, "result": "FAILURE"})),
        ["consoleText"] => {
            let sent = if request.nth == 1 { 20 } else { usize::MAX };
            Reply::text(console()).framed(Framing::Chunks).cut(sent)
        }
        _ => Reply::missing(),
    });
    let report = Sandbox::new().json(&["-f", &server.url(BUILD)]);
    assert_eq!(cause(&report)["line"], 3);
    assert_eq!(report["problems"], json!([]));
}

#[test]
fn a_console_without_its_closing_line_is_doubted_whatever_length_it_came_with() {
    let server = jenkins(|_| Reply::text("Started by timer\nbuilding\n"));
    let sandbox = Sandbox::new();
    let report = sandbox.json(&[&server.url(BUILD)]);
    let note = report["runs"][0]["jobs"][0]["note"].to_string();
    assert_has(&note, &["may be cut"]);
    assert!(cause(&report).is_null(), "{report:#}");
    assert!(sandbox.entries(FOLDER).is_empty());
}

#[test]
fn a_log_that_was_kept_without_proof_of_its_end_is_fetched_again() {
    let server = jenkins(|_| Reply::text(console()));
    let sandbox = Sandbox::new();
    sandbox.json(&[&server.url(BUILD)]);
    let cut = "Started by timer\n";
    let key = server.url("/job/app/1/consoleText 1");
    let as_in_version_0_2 = format!("{:020} {key}\n{cut}", cut.len());
    fs::write(&sandbox.entries(FOLDER)[0], as_in_version_0_2).unwrap();
    assert_eq!(cause(&sandbox.json(&[&server.url(BUILD)]))["line"], 3);
}

#[test]
fn no_service_s_log_is_kept_if_only_a_closed_connection_ends_it() {
    type Service = fn(&Request) -> Reply;
    let services: [(&str, Service); 4] = [
        (RUN, usual),
        (gitlab::PIPELINE, gitlab::usual),
        (azure::BUILD, azure::project),
        (buildbot::BUILD, buildbot::master),
    ];
    for (page, answer) in services {
        let open = |framing: Framing, sent: usize| {
            let server = Server::new(move |request| match request.route("/")[..] {
                [.., "logs", _] | [.., "jobs", _, "logs" | "trace"] | [.., "raw"] => {
                    answer(request).framed(framing).cut(sent)
                }
                _ => answer(request),
            });
            let sandbox = logged_in(&server).with("GITLAB_HOST", &server.url("/lab"));
            let report = sandbox.json(&[&server.url(page)]);
            (report, sandbox.entries(FOLDER).len())
        };
        let (report, kept) = open(Framing::Close, 30);
        assert_has(&notes(&report), &["may be cut"]);
        assert_eq!(kept, 0, "{page}");

        let (report, _) = open(Framing::Close, usize::MAX);
        let source = cause(&report)["source"].to_string();
        assert!(
            cause(&report).is_object() && !notes(&report).contains(&source),
            "{page}"
        );

        let (report, kept) = open(Framing::Chunks, usize::MAX);
        assert_eq!(report["problems"], json!([]), "{page}");
        assert!(kept > 0, "{page}");
    }
}
