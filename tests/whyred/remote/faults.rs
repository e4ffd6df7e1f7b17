//! What goes wrong on the way, shown with the GitHub client.

use serde_json::json;

use super::github::{RUN, job, log, logged_in, path, usual};
use super::server::{Reply, Request, Server};
use super::{SECRET, complaint};
use crate::json::{cause, jobs};
use crate::support::{assert_has, assert_lacks};

/// The usual run, except where `fault` answers for a path that ends with `end`.
fn server(end: &'static str, fault: impl Fn(&Request) -> Option<Reply> + Send + 'static) -> Server {
    Server::new(move |request| {
        if request.path.ends_with(end)
            && let Some(reply) = fault(request)
        {
            return reply;
        }
        usual(request)
    })
}

struct Refusal {
    complaint: String,
    /// How often the refused path was asked for.
    requests: usize,
}

/// What comes of `reply` to every request for a path that ends with `end`.
fn refused(end: &'static str, reply: fn() -> Reply) -> Refusal {
    let server = server(end, move |_| Some(reply()));
    let ran = logged_in(&server).run(&["report", &server.url(RUN)]);
    Refusal {
        complaint: complaint(ran),
        requests: server.asked(end).len(),
    }
}

#[test]
fn passing_faults_are_outlived() {
    let faults: [(_, fn() -> Reply); 7] = [
        ("/jobs", Reply::hang_up),
        ("/jobs", || Reply::new(200, "")),
        ("/jobs", || Reply::json(json!({"jobs": []})).cut(4)),
        ("/1/logs", || Reply::new(502, "")),
        ("/1/logs", || Reply::text(log(1)).cut(150)),
        ("/1/logs", || {
            Reply::refusal(429, "slow down").with("Retry-After", 0)
        }),
        ("/70", || {
            Reply::refusal(403, "")
                .with("x-ratelimit-remaining", 0)
                .with("x-ratelimit-reset", 1)
        }),
    ];
    for (end, fault) in faults {
        let server = server(end, move |request| {
            if request.nth == 1 {
                Some(fault())
            } else {
                None
            }
        });
        let report = logged_in(&server).json(&[&server.url(RUN)]);
        assert_eq!(cause(&report)["line"], 6, "{end}");
        assert_eq!(report["problems"], json!([]), "{end}");
        assert_eq!(server.asked(end).len(), 2);
    }
}

#[test]
fn retries_are_bounded() {
    let refusal = refused("/70", Reply::hang_up);
    assert_has(&refusal.complaint, &["dropped the connection"]);
    assert_eq!(refusal.requests, 3);
    let refusal = refused("/70", || Reply::refusal(429, "").with("Retry-After", 0));
    assert_has(&refusal.complaint, &["rate limit"]);
    assert_eq!(refusal.requests, 3);
}

#[test]
fn a_long_rate_limit_ends_all_requests() {
    let refusal = refused("/logs", || {
        Reply::refusal(403, "secondary rate limit").with("Retry-After", 1800)
    });
    assert_has(&refusal.complaint, &["rate limit", "30 min"]);
    assert_eq!(refusal.requests, 1);
}

#[test]
fn each_refusal_names_its_cause_and_its_remedy() {
    let said = |end, reply: fn() -> Reply| refused(end, reply).complaint;
    let missing = said("/70", Reply::missing);
    assert_has(&missing, &["not found", "GH_ENTERPRISE_TOKEN"]);
    let bad_token = said("/70", || Reply::refusal(401, "Bad credentials"));
    assert_has(&bad_token, &["Bad credentials", "expiry"]);
    let token_echoed = said("/70", || Reply::refusal(401, &format!("no {SECRET}")));
    assert_has(&token_echoed, &["refused the token"]);
    let gone = said("/logs", || Reply::refusal(410, "Server Error"));
    assert_has(&gone, &["expired", "run the build again"]);
    let wrong_shape = said("/70", || Reply::json(json!([1])));
    assert_has(&wrong_shape, &["not what this CI's API sends"]);
    let to_itself = said("/70", || Reply::redirect("70"));
    assert_has(&to_itself, &["circles"]);
    let to_a_file = said("/70", || Reply::redirect("file:///etc/passwd"));
    assert_has(&to_a_file, &["invalid address"]);
    for end in ["/70", "/logs"] {
        let page = said(end, || Reply::html("\n<!DOCTYPE html><title>Sign in"));
        assert_has(&page, &["login page", "gh auth login"]);
    }
}

#[test]
fn one_lost_log_leaves_the_others() {
    let server = server("/2/logs", |_| Some(Reply::refusal(410, "")));
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    assert_eq!(
        jobs(&report, 0),
        ["test (mac) passed", "test (linux) failed", "deploy skipped"]
    );
    assert_eq!(cause(&report)["line"], 6);
    assert_eq!(
        report["problems"][0]["source"],
        server.url(&format!("{RUN}/job/2"))
    );
}

#[test]
fn a_cancelled_job_may_have_no_log() {
    let listed = json!({"jobs": [job(1, "a", "failure"), job(9, "b\u{1b}[2J", "cancelled")]});
    let server = server("/jobs", move |_| Some(Reply::json(listed.clone())));
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    assert_eq!(jobs(&report, 0), ["a failed", "b [2J cancelled"]);
    assert_eq!(report["problems"], json!([]));
}

#[test]
fn a_second_origin_gets_no_token_and_its_signed_url_is_kept_nowhere() {
    let store = Server::new(|request| match request.path.as_str() {
        "/1" => Reply::text(log(1)),
        _ => Reply::refusal(403, "bad signature c2lnbmVk"),
    });
    let origin = store.origin.clone();
    let server = server("/logs", move |request| {
        let job = path(request)[1];
        Some(Reply::redirect(&format!("{origin}/{job}?sig=c2lnbmVk")))
    });
    let sandbox = logged_in(&server);
    let report = sandbox.json(&[&server.url(RUN)]);
    assert_eq!(cause(&report)["line"], 6);
    assert_has(&report["problems"].to_string(), &["gets no token"]);
    assert_eq!(
        server.asked("/logs")[0].header("authorization"),
        format!("token {SECRET}")
    );
    assert!(!store.saw_a_token());
    let kept = sandbox
        .shell("find ../home -type f -print -exec cat {} +")
        .out;
    assert_has(&kept, &["output of 1"]);
    let all = format!("{report}{kept}");
    assert_lacks(&all, &["c2lnbmVk", SECRET]);
}

#[test]
fn a_token_does_not_come_back_with_a_redirect() {
    let bounce = Server::new(|request| Reply::redirect(&request.query["to"]));
    let server = server("/1/logs", move |request| {
        if request.nth > 1 {
            return None;
        }
        let back = format!("http://{}{}", request.header("host"), request.path);
        Some(Reply::redirect(&bounce.url(&format!("/?to={back}"))))
    });
    logged_in(&server).json(&[&server.url(RUN)]);
    assert_eq!(server.asked("/1/logs")[1].header("authorization"), "");
}
