//! Checks that decide a pull request whose one workflow has passed.

use serde_json::{Value, json};

use super::github::{job, logged_in};
use super::github_changes::{forge, other_cis, route, run};
use super::server::{Reply, Request, Server};
use super::{ERROR, azure, checked, sha};
use crate::json::{cause, jobs, list, string};
use crate::support::assert_has;

const REQUEST: &str = "/o/r/pull/12";

/// The forge, with the run 81 alone. Its job 810 has passed, and `listed` follow that.
fn green(request: &Request, check_runs: &[Value], listed: &[Value]) -> Reply {
    let run = run(81, "Lint", "topic", 'd');
    match route(request)[2..] {
        ["actions", "runs"] => Reply::json(json!({"workflow_runs": [run]})),
        ["actions", "runs", "81"] => Reply::json(run),
        [.., "81", "attempts", "1", "jobs"] => {
            let jobs = [&[job(810, "test", "success")], listed].concat();
            Reply::json(json!({"jobs": jobs}))
        }
        ["actions", "jobs", id, "logs"] if id != "810" => Reply::missing(),
        [.., "check-runs"] => Reply::json(json!({"check_runs": check_runs})),
        ["check-runs", id] => {
            let id: u64 = id.parse().unwrap();
            let check_run = check_runs.iter().find(|check| check["id"] == id);
            check_run.cloned().map_or(Reply::missing(), Reply::json)
        }
        _ => forge(request),
    }
}

fn check_run(id: u64, name: &str, conclusion: &str) -> Value {
    json!({
        "id": id, "name": name, "head_sha": sha('d'), "app": {"slug": "github-actions"},
        "status": "completed", "conclusion": conclusion,
        "html_url": format!("https://forge.invalid/o/r/runs/{id}"),
        "output": {"title": null, "summary": null, "text": null},
    })
}

fn test_report(id: u64, conclusion: &str) -> Value {
    let mut check = check_run(id, "Test report", conclusion);
    check["output"]["title"] = "9 tests".into();
    check["output"]["summary"] = format!("## Results\n{ERROR}").into();
    check
}

fn as_listed(check: &Value) -> Value {
    let mut job = job(
        check["id"].as_u64().unwrap(),
        string(&check["name"]),
        string(&check["conclusion"]),
    );
    job["steps"] = json!([]);
    job
}

#[test]
fn a_check_that_a_workflow_made_counts_whether_or_not_it_is_listed_as_a_job() {
    for (conclusion, word, expected) in [("failure", "failed", 1), ("success", "passed", 0)] {
        let made = test_report(7, conclusion);
        for listed in [vec![], vec![as_listed(&made)]] {
            let mut pages = vec![REQUEST, "/o/r/runs/7"];
            if !listed.is_empty() {
                pages.push("/o/r/actions/runs/81");
            }
            let check_runs = [check_run(810, "test", "success"), made.clone()];
            let server = Server::new(move |request| green(request, &check_runs, &listed));
            for page in pages {
                let (report, status) = checked(&logged_in(&server), &server.url(page));
                let mut shown = jobs(&report, 0);
                shown.sort();
                assert_eq!(shown, [format!("Test report {word}"), "test passed".into()]);
                assert_eq!(report["runs"][0]["status"], word);
                assert_eq!(report["problems"], json!([]));
                assert_has(&report.to_string(), &["9 tests"]);
                assert_eq!(cause(&report)["location"]["line"] == 12, word == "failed");
                assert_eq!(status, expected);
            }
        }
    }
}

#[test]
fn of_a_replaced_run_only_the_checks_that_are_no_jobs_count() {
    let mut plain_job = check_run(791, "plain", "failure");
    plain_job["html_url"] = "https://forge.invalid/o/r/actions/runs/79/job/791".into();
    let mut job_with_output = test_report(793, "failure");
    job_with_output["name"] = "annotated".into();
    let silent_check = check_run(795, "style", "failure");
    let check_runs = [plain_job, job_with_output, silent_check];
    let server = Server::new(move |request| match route(request)[2..] {
        ["actions", "jobs", "793"] => Reply::json(job(793, "annotated", "failure")),
        ["actions", "jobs", "795"] => Reply::json(as_listed(&check_runs[2])),
        _ => green(request, &check_runs, &[]),
    });
    let report = logged_in(&server).json(&[&server.url(REQUEST)]);
    assert_eq!(jobs(&report, 0), ["test passed", "style failed"]);
}

#[test]
fn a_newer_test_report_replaces_one_of_its_name() {
    let made = [test_report(7, "failure"), test_report(9, "success")];
    let listed = made.each_ref().map(as_listed);
    let server = Server::new(move |request| green(request, &made, &listed));
    let report = logged_in(&server).json(&[&server.url(REQUEST)]);
    assert_eq!(jobs(&report, 0), ["test passed", "Test report passed"]);
}

#[test]
fn a_check_that_requires_an_action_has_failed() {
    let mut check = check_run(7, "licence", "action_required");
    check["app"]["slug"] = "signer".into();
    let check_runs = [check];
    let server = Server::new(move |request| green(request, &check_runs, &[]));
    let (report, status) = checked(&logged_in(&server), &server.url(REQUEST));
    assert_eq!(jobs(&report, 0), ["test passed", "licence failed"]);
    assert_eq!(status, 1);
}

/// The forge, whose commit has the statuses that `statuses` gives for the nth request.
fn with_statuses(statuses: impl Fn(usize) -> Value + Send + 'static) -> Server {
    Server::new(move |request| match route(request)[..] {
        [.., "status"] => Reply::json(json!({"statuses": statuses(request.nth)})),
        _ => green(request, &[], &[]),
    })
}

fn status(state: &str, link: &str) -> Value {
    json!({"context": "other", "state": state, "target_url": link})
}

#[test]
fn a_link_to_the_newest_build_is_not_followed() {
    let other = Server::new(other_cis);
    for page in [
        "/job/r/job/main/display/redirect",
        "/job/r/job/main/lastBuild/",
        "/bb/#/builders/1",
        "/g/p/-/pipelines/latest",
    ] {
        for (state, shown) in [("pending", "other running"), ("success", "other passed")] {
            let link = other.url(page);
            let server = with_statuses(move |_| json!([status(state, &link)]));
            let report = logged_in(&server).json(&[&server.url(REQUEST)]);
            assert_eq!(jobs(&report, 0), ["test passed", shown], "{page}");
        }
    }
    assert!(other.asked("").is_empty());
}

#[test]
fn a_queued_check_is_followed_once_its_build_has_a_number() {
    let other = Server::new(other_cis);
    let job = other.url("/job/r/job/PR-12");
    let server = with_statuses(move |nth| match nth {
        1 | 2 => json!([status("pending", &format!("{job}/display/redirect"))]),
        _ => json!([status("error", &format!("{job}/3/display/redirect"))]),
    });
    let report = logged_in(&server).json(&["-f", &server.url(REQUEST)]);
    assert_eq!(jobs(&report, 0), ["test passed", "other failed"]);
    assert_has(string(&cause(&report)["message"]), &["'width' undeclared"]);
}

#[test]
fn a_retry_on_one_ci_does_not_excuse_a_check_of_its_job_s_name() {
    let other = Server::new(other_cis);
    let build = other.url(azure::BUILD);
    let namesake = json!({"context": "other / Linux", "state": "failure"});
    let server = with_statuses(move |_| json!([status("failure", &build), namesake]));
    let report = logged_in(&server).json(&[&server.url(REQUEST)]);
    let mut shown = jobs(&report, list(&report["runs"]).len() - 1);
    shown.retain(|job| job == "other / Linux failed");
    assert_eq!(shown.len(), 2);
}

#[test]
fn a_check_that_is_left_running_ends_with_its_build() {
    let other = Server::new(other_cis);
    let build = other.url(azure::BUILD);
    let server = with_statuses(move |_| json!([status("pending", &build)]));
    let report = logged_in(&server).json(&["-f", &server.url(REQUEST)]);
    assert!(
        jobs(&report, list(&report["runs"]).len() - 1).contains(&"other / Linux failed".to_owned())
    );
}
