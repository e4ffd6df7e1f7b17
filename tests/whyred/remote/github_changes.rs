//! From a checkout, a pull request or a check to one matrix.

use std::sync::mpsc;

use serde_json::{Value, json};

use super::github::{job, log, logged_in};
use super::server::{Reply, Request, Server};
use super::{ERROR, azure, buildbot, check_out, complaint, jenkins, notes, sha};
use crate::json::{failures_with, jobs, list, run_names, string};
use crate::logs::zip;
use crate::support::{Sandbox, assert_has};

const DEPTH: &str = "'depth' undeclared (first use in this function)";

pub fn run(id: u64, workflow: &str, branch: &str, commit: char) -> Value {
    let event = if branch == "main" {
        "push"
    } else {
        "pull_request"
    };
    let has_failed = workflow == "CI" && !['c', '1'].contains(&commit);
    let conclusion = if has_failed { "failure" } else { "success" };
    json!({
        "id": id, "name": workflow, "workflow_id": workflow.len(), "event": event,
        "head_branch": branch, "head_sha": sha(commit),
        "status": "completed", "conclusion": conclusion,
        "repository": {"id": 1}, "head_repository": {"id": 1},
    })
}

/// Newest first. The branch left main at 2, which has no run; main has moved on to 3.
fn all_runs() -> Vec<Value> {
    let mut of_fork = run(90, "CI", "topic", 'f');
    of_fork["head_repository"]["id"] = 2.into();
    vec![
        of_fork,
        run(81, "Lint", "topic", 'd'),
        run(80, "CI", "topic", 'd'),
        run(70, "CI", "main", '3'),
        run(60, "CI", "topic", 'c'),
        run(50, "CI", "main", '1'),
    ]
}

fn pull_request() -> Value {
    json!({"number": 12, "head": {"sha": sha('d'), "ref": "topic"}, "base": {"ref": "main"}})
}

pub fn route(request: &Request) -> Vec<&str> {
    request.route("/api/v3/repos/")
}

/// The runs that the query asks for, of one workflow or of all.
fn listed_runs(request: &Request, workflow: Option<u64>) -> Reply {
    let mut runs = all_runs();
    if let Some(id) = workflow {
        runs.retain(|run| run["workflow_id"] == id);
    }
    runs.retain(|run| request.allows("head_sha", &run["head_sha"]));
    runs.retain(|run| request.allows("branch", &run["head_branch"]));
    Reply::json(json!({"workflow_runs": runs}))
}

/// A run's one job. Its id is odd if it failed, as `log` wants.
fn jobs_of(run_id: u64) -> Reply {
    let runs = all_runs();
    let run = runs.iter().find(|run| run["id"] == run_id).unwrap();
    let conclusion = string(&run["conclusion"]);
    let job_id = run_id * 10 + u64::from(conclusion == "failure");
    Reply::json(json!({"jobs": [job(job_id, "test", conclusion)]}))
}

pub fn forge(request: &Request) -> Reply {
    match route(request)[..] {
        ["me", "r"] => Reply::json(json!({"parent": {"full_name": "o/r"}})),
        ["me", "r", "pulls"] => Reply::json(json!([])),
        ["o", "r"] => Reply::json(json!({"default_branch": "main"})),
        ["o", "r", "pulls"] if request.query["head"] == "me:topic" => {
            Reply::json(json!([pull_request()]))
        }
        ["o", "r", "pulls"] => Reply::json(json!([])),
        ["o", "r", "pulls", "12"] => Reply::json(pull_request()),
        ["o", "r", "commits", "ddddddd" | "topic"] => Reply::json(json!({"sha": sha('d')})),
        ["o", "r", "commits"] => Reply::json(json!([{"sha": sha('2')}, {"sha": sha('1')}])),
        ["o", "r", "compare", range] if range.starts_with("main...") => {
            Reply::json(json!({"merge_base_commit": {"sha": sha('2')}}))
        }
        ["o", "r", "compare", _] => Reply::json(json!({"commits": [
            {"sha": sha('d'), "commit": {"message": "Drop the depth\n\nIt is unused."}},
        ]})),
        ["o", "r", "check-runs", "801"] => Reply::json(json!({
            "app": {"slug": "github-actions"},
            "details_url": "https://x.example/o/r/actions/runs/80/job/801",
        })),
        ["o", "r", "actions", "runs"] => listed_runs(request, None),
        ["o", "r", "actions", "workflows", id, "runs"] => listed_runs(request, id.parse().ok()),
        ["o", "r", "actions", "runs", "80"] => Reply::json(run(80, "CI", "topic", 'd')),
        ["o", "r", "actions", "runs", id, "attempts", "1", "jobs"] => jobs_of(id.parse().unwrap()),
        ["o", "r", "actions", "jobs", id, "logs"] => Reply::text(log(id.parse().unwrap())),
        _ => Reply::missing(),
    }
}

#[test]
fn all_of_a_commit_s_workflows_are_one_matrix_however_it_is_named() {
    let server = Server::new(forge);
    let sandbox = logged_in(&server);
    let mut inputs = vec![(server.url("/o/r/pull/12/files"), "PR 12")];
    if check_out(&sandbox, &server.url("/o/r.git")).is_some() {
        inputs.extend(
            [
                ("@", "topic"),
                ("@topic", "topic"),
                ("@12", "PR 12"),
                ("@ddddddd", "commit ddddddd"),
            ]
            .map(|(input, name)| (input.into(), name)),
        );
    }
    for (input, name) in inputs {
        let report = sandbox.json(&[&input]);
        assert_eq!(run_names(&report), [name]);
        assert_eq!(
            jobs(&report, 0),
            ["CI / test failed", "Lint / test passed"],
            "{input}"
        );
    }
    assert_eq!(
        jobs(&sandbox.json(&[&server.url("/o/r/runs/801")]), 0),
        ["test failed"]
    );
    assert_eq!(
        sandbox
            .write("@12", "a file\n")
            .run(&["grep", "file", "@12"])
            .out,
        "1:a file\n"
    );
}

#[test]
fn a_fork_s_branch_leads_to_its_parent_s_pull_request_and_unpushed_commits_are_counted() {
    let sandbox = Sandbox::new();
    let Some(pushed) = check_out(&sandbox, "git@127.0.0.1:me/r.git") else {
        return;
    };
    let server = Server::new(move |request| {
        let mut request = request.clone();
        for value in request.query.values_mut() {
            *value = value.replace(&pushed, &sha('d'));
        }
        forge(&request).replacing(&sha('d'), &pushed)
    });
    let sandbox = sandbox.with("GH_HOST", &server.origin);
    sandbox.shell("git commit -q --allow-empty -m second; git commit -q --allow-empty -m third");
    let report = sandbox.json(&["@"]);
    assert_eq!(run_names(&report), ["PR 12"]);
    assert_has(&notes(&report), &["2 local commits are not in this run"]);
}

#[test]
fn what_keeps_a_checkout_from_its_runs_is_named() {
    let server = Server::new(forge);
    let sandbox = logged_in(&server);
    assert_has(&complaint(sandbox.run(&["@"])), &["no git checkout"]);
    if check_out(
        &sandbox,
        &server.url("/o/r").replace("127.0.0.1", "localhost"),
    )
    .is_none()
    {
        return;
    }
    let said = complaint(sandbox.run(&["@"]));
    assert_has(
        &said,
        &["GH_HOST=http://localhost:", "GITLAB_HOST", "GITEA_HOST"],
    );
    let said = complaint(sandbox.shell("git remote remove origin; $W @"));
    assert_has(&said, &["no remote", "git remote add"]);
    sandbox.shell(&format!("git remote add origin {}", server.url("/o/r")));
    let said = complaint(sandbox.run(&["@unpushed"]));
    assert_has(&said, &["no runs", "push it"]);
    assert_has(&complaint(sandbox.run(&["@HEAD"])), &["no runs yet"]);
}

#[test]
fn the_base_is_the_run_nearest_to_where_the_branch_left_it_and_the_history_has_its_commits() {
    let server = Server::new(forge);
    let report =
        logged_in(&server).json(&["--base", "--history", "3", &server.url("/o/r/pull/12")]);
    assert_eq!(run_names(&report), ["main", "PR 12", "PR 12"]);
    assert_eq!(report["runs"][0]["base"], true);
    assert_eq!(report["runs"][0]["commit"], sha('1'));
    assert_eq!(
        failures_with(&report, "on_base"),
        [format!("{DEPTH}: false")]
    );
    let failure = &report["failures"][0];
    assert_eq!(
        failure["since"],
        json!({"first_failed": sha('d'), "last_passed": sha('c')})
    );
    assert_eq!(
        failure["commits"],
        json!([{"commit": sha('d'), "subject": "Drop the depth"}])
    );

    let of_run = logged_in(&server).json(&["--base", &server.url("/o/r/actions/runs/80")]);
    assert_eq!(of_run["failures"][0]["on_base"], false);
}

#[test]
fn the_base_that_a_log_says_was_merged_is_the_one_compared_with() {
    let server = Server::new(|request| {
        if !request.path.ends_with("/801/logs") {
            return forge(request);
        }
        let merge = format!(
            "HEAD is now at 9999999 Merge {} into {}",
            sha('d'),
            sha('3')
        );
        Reply::text(log(801).replace("output of 801", &merge))
    });
    let report = logged_in(&server).json(&["--base", &server.url("/o/r/pull/12")]);
    assert_eq!(
        failures_with(&report, "on_base"),
        [format!("{DEPTH}: true")]
    );
}

#[test]
fn the_explorer_shows_the_cause_before_it_has_the_base() {
    let (release, held) = mpsc::channel::<()>();
    let server = Server::new(move |request| {
        if request.path.contains("/compare/") {
            let _ = held.recv();
        }
        forge(request)
    });
    let sandbox = logged_in(&server);
    let input = if check_out(&sandbox, &server.url("/o/r")).is_some() {
        String::new()
    } else {
        server.url("/o/r/pull/12")
    };
    let mut terminal = sandbox.terminal(&format!("exec $W {input}"), 120, 30);
    terminal
        .shows("compile: 'depth' undeclared")
        .shows("looking for the base");
    drop(release);
    terminal
        .shows("not on main")
        .shows("main ✓")
        .shows("compile: 'depth' undeclared");
}

/// A Jenkins, a Buildbot and an Azure project in one.
pub fn other_cis(request: &Request) -> Reply {
    match request.path.as_str() {
        "/job/r/job/PR-12/3/api/json" | "/job/r/job/main/9/api/json" => {
            Reply::json(json!({"result": "FAILURE"}))
        }
        "/job/r/job/PR-12/3/consoleText" | "/job/r/job/main/9/consoleText" => {
            let error = ERROR.replace("depth", "width");
            Reply::text(format!("Started by timer\n{error}Finished: FAILURE\n"))
        }
        "/job/r/job/main/api/json" => {
            Reply::json(json!({"builds": [{"number": 9, "result": "FAILURE"}]}))
        }
        path if path.starts_with("/bb/") => buildbot::master(request),
        _ => azure::project(request),
    }
}

/// The forge, with two pages of checks and some statuses that point to `origin`.
fn forge_with_checks(request: &Request, origin: &str) -> Reply {
    let check = |name: &str, page: &str| {
        json!({
            "name": name, "status": "completed", "conclusion": "failure",
            "details_url": format!("{origin}{page}"), "output": {"title": "It broke"},
        })
    };
    match route(request)[..] {
        [.., "check-runs"] if request.number("page").is_none() => {
            let first_page = json!({"check_runs": [
                {"name": "test", "app": {"slug": "github-actions"}},
                check("shop (Linux)", azure::BUILD),
                check("shop", azure::BUILD),
            ]});
            Reply::json(first_page).with("Link", "<?page=2>; rel=\"next\"")
        }
        [.., "check-runs"] => Reply::json(json!({"check_runs": [
            check("coverage", "/report/7"),
            check("gone", "/job/old/1/"),
        ]})),
        [.., "status"] => {
            let jenkins_url = format!("{origin}/job/r/job/PR-12/3/display/redirect");
            let buildbot_url = origin.replace("//", "//u:p@") + buildbot::BUILD;
            Reply::json(json!({"statuses": [
                {"context": "jenkins", "state": "error", "target_url": jenkins_url},
                {"context": "buildbot", "state": "failure", "target_url": buildbot_url},
            ]}))
        }
        _ => forge(request),
    }
}

#[test]
fn checks_on_other_cis_are_followed_and_get_no_token() {
    let other = Server::new(other_cis);
    let origin = other.origin.clone();
    let server = Server::new(move |request| forge_with_checks(request, &origin));
    let sandbox = logged_in(&server)
        .with("AZURE_DEVOPS_EXT_PAT", "a")
        .with("JENKINS_USER_ID", "u")
        .with("JENKINS_API_TOKEN", "t");
    let report = sandbox.json(&["--base", &server.url("/o/r/pull/12")]);
    let newest = list(&report["runs"]).len() - 1;
    let expected = [
        "CI / test failed",
        "Lint / test passed",
        "shop / Linux failed",
        "coverage failed",
        "gone failed",
        "jenkins failed",
        "buildbot failed",
        "shop / Mac failed",
    ];
    assert_eq!(jobs(&report, newest), expected);
    let unread = &report["runs"][newest]["jobs"][3];
    assert_has(
        string(&unread["note"]),
        &["It broke", &other.url("/report/7")],
    );
    assert!(
        failures_with(&report, "on_base")
            .contains(&format!("{}: true", DEPTH.replace("depth", "width")))
    );
    assert!(!other.saw_a_token());
    assert!(other.asked("/report/7").is_empty());
}

#[test]
fn a_small_artifact_s_junit_files_add_to_its_job_s_tests() {
    let passed = br#"<testsuite><testcase classname="Cart" name="adds"/></testsuite>"#;
    let failed = concat!(
        r#"<testsuite><testcase classname="Till" name="opens">"#,
        r#"<failure message="it is shut"/></testcase></testsuite>"#,
    );
    let artifact = zip(&[("a.xml", passed), ("b.xml", failed.as_bytes())]);
    let server = Server::new(move |request| match route(request)[..] {
        [.., "80", "artifacts"] => Reply::json(json!({"artifacts": [
            {"id": 1, "name": "junit", "size_in_bytes": 500},
            {"id": 2, "name": "test-videos", "size_in_bytes": 900_000_000},
        ]})),
        [.., "artifacts", "1", "zip"] => Reply::new(200, artifact.clone()),
        _ => forge(request),
    });
    let report = logged_in(&server).json(&[&server.url("/o/r/pull/12")]);
    let tests = &report["runs"][0]["jobs"][0]["tests"];
    assert_eq!(tests["passed"], 1);
    assert_eq!(tests["results"][0]["id"], "Till.opens");
    assert_eq!(jobs(&report, 0).len(), 2);
    assert_has(&notes(&report), &["over 20 MiB"]);
    assert!(server.asked("/2/zip").is_empty());
}

#[test]
fn an_artifact_may_be_a_bare_report_or_no_report_at_all() {
    let server = Server::new(move |request| match route(request)[..] {
        [.., "80", "artifacts"] => {
            let artifact = |id| json!({"id": id, "name": "results", "size_in_bytes": 500});
            Reply::json(json!({"artifacts": ([1, 2, 3].map(artifact))}))
        }
        [.., "1", "zip"] => Reply::new(200, b"\x1f\x8b\x08 a record of a Docker build"),
        [.., "2", "zip"] => Reply::new(200, "PK and no more"),
        [.., "3", "zip"] => Reply::new(200, r#"<testsuite><testcase name="adds"/></testsuite>"#),
        _ => forge(request),
    });
    let report = logged_in(&server).json(&[&server.url("/o/r/pull/12")]);
    assert_eq!(report["runs"][0]["jobs"][0]["tests"]["passed"], 1);
    assert_eq!(report["problems"].as_array().unwrap().len(), 1);
    assert_has(&notes(&report), &["artifacts/2", "damaged"]);
}

#[test]
fn a_workflow_that_ran_for_the_push_too_has_a_base_for_each_run() {
    let server = Server::new(|request| match route(request)[..] {
        [.., "actions", "runs"] if request.allows("head_sha", &sha('d').into()) => {
            let mut runs = [80, 81].map(|id| run(id, "CI", "topic", 'd'));
            (runs[0]["event"], runs[1]["event"]) = ("pull_request".into(), "push".into());
            Reply::json(json!({"workflow_runs": runs}))
        }
        [.., "81", _, _, "jobs"] => jobs_of(80),
        _ => forge(request),
    });
    let report = logged_in(&server).json(&["--base", &server.url("/o/r/pull/12")]);
    assert_eq!(
        jobs(&report, 0),
        ["CI / test passed", "CI on push / test passed"]
    );
    let text = logged_in(&server).run(&["report", "--base", &server.url("/o/r/pull/12")]);
    assert_has(&text.out, &["main (1111111): 1 passed"]);
}

#[test]
fn a_branch_may_be_named_like_a_tag_and_git_s_refusal_is_passed_on() {
    let server = Server::new(forge);
    let sandbox = logged_in(&server);
    if check_out(&sandbox, &server.url("/o/r")).is_none() {
        return;
    }
    sandbox.shell("git tag topic");
    assert_eq!(run_names(&sandbox.json(&["@"])), ["topic"]);
    let said = complaint(sandbox.shell("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 $W @"));
    assert_has(&said, &["dubious ownership", "safe.directory"]);
}

#[test]
fn following_says_at_once_that_it_waits_for_a_long_rate_limit() {
    let pending = json!({"statuses": [{"context": "size", "state": "pending"}]});
    let server = Server::new(move |request| match route(request)[..] {
        [.., "status"] if request.nth == 1 => Reply::json(pending.clone()),
        [.., "status"] => Reply::refusal(429, "slow down").with("Retry-After", 3000),
        _ => forge(request),
    });
    let sandbox = logged_in(&server);
    let mut terminal = sandbox.terminal(
        &format!("$W report -f {}", server.url("/o/r/pull/12")),
        200,
        50,
    );
    terminal.shows("is used up; try again in 50 min");
    terminal.keys("\x03").shows("'depth' undeclared");
}

#[test]
fn a_pull_request_in_progress_is_followed_to_its_end() {
    let server = Server::new(|request| match route(request)[..] {
        [.., "status"] if request.nth < 3 => {
            Reply::json(json!({"statuses": [{"context": "size", "state": "pending"}]}))
        }
        [.., "status"] => Reply::json(json!({"statuses": [
            {"context": "size", "state": "success", "target_url": "https://size.invalid/1"},
        ]})),
        _ => forge(request),
    });
    let report = logged_in(&server).json(&["-f", &server.url("/o/r/pull/12")]);
    assert_eq!(
        jobs(&report, 0),
        ["CI / test failed", "Lint / test passed", "size passed"]
    );
}

#[test]
fn a_rate_limit_does_not_end_the_wait_for_a_check() {
    let status = |state| Reply::json(json!({"statuses": [{"context": "size", "state": state}]}));
    let server = Server::new(move |request| match route(request)[..] {
        [.., "status"] => match request.nth {
            1 => status("pending"),
            2..=4 => Reply::refusal(429, "slow down").with("Retry-After", 0),
            _ => status("success"),
        },
        _ => forge(request),
    });
    let report = logged_in(&server).json(&["-f", &server.url("/o/r/pull/12")]);
    assert_eq!(jobs(&report, 0)[2..], ["size passed"]);
}

#[test]
fn another_ci_that_stops_answering_is_given_up_once_its_check_has_ended() {
    let jenkins = Server::new(|request| {
        if request.path.ends_with("/1/api/json") && request.nth > 1 {
            return Reply::refusal(403, "no");
        }
        let is_running = true;
        jenkins::live(request, "2.520", "Started by timer\n", is_running)
    });
    let build = jenkins.url("/job/app/1/");
    let server = Server::new(move |request| match route(request)[..] {
        [.., "status"] => {
            let state = if request.nth < 3 { "pending" } else { "error" };
            let status = json!({"context": "jenkins", "state": state, "target_url": build});
            Reply::json(json!({"statuses": [status]}))
        }
        _ => forge(request),
    });
    let url = server.url("/o/r/pull/12");
    let ran = logged_in(&server).run(&["report", "--format", "json", "-f", &url]);
    let report = ran.json();
    assert_eq!(jobs(&report, 0)[2..], ["jenkins running"]);
    assert_has(&notes(&report), &["jenkins", "no longer followed"]);
}

/// The pull request's report, with `change` made to the forge's replies.
fn changed(change: impl Fn(&[&str]) -> Option<Reply> + Send + 'static) -> Value {
    let server =
        Server::new(move |request| change(&route(request)[2..]).unwrap_or_else(|| forge(request)));
    logged_in(&server).json(&[&server.url("/o/r/pull/12")])
}

fn listing(runs: &[Value]) -> Option<Reply> {
    Some(Reply::json(json!({"workflow_runs": runs})))
}

#[test]
fn a_later_run_that_was_skipped_hides_no_failure() {
    let report = changed(|route| {
        let mut skipped = run(85, "CI", "topic", 'd');
        skipped["conclusion"] = "skipped".into();
        match route {
            ["actions", "runs"] => listing(&[skipped, run(80, "CI", "topic", 'd')]),
            _ => None,
        }
    });
    assert_eq!(jobs(&report, 0), ["test failed"]);
}

#[test]
fn a_workflow_that_waits_or_cannot_be_listed_keeps_its_row() {
    let report = changed(|route| {
        let mut queued = run(85, "Docs site", "topic", 'd');
        queued["status"] = "queued".into();
        queued["conclusion"] = Value::Null;
        match route {
            ["actions", "runs"] => listing(&[
                queued,
                run(81, "Lint", "topic", 'd'),
                run(80, "CI", "topic", 'd'),
            ]),
            ["actions", "runs", "85", ..] => Some(Reply::json(json!({"jobs": []}))),
            ["actions", "runs", "80", ..] => Some(Reply::refusal(403, "no")),
            _ => None,
        }
    });
    assert_eq!(
        jobs(&report, 0),
        [
            "CI / its jobs failed",
            "Lint / test passed",
            "Docs site / Docs site running"
        ]
    );
}

#[test]
fn statuses_are_read_where_check_runs_are_refused() {
    let report = changed(|route| match route {
        ["commits", _, "check-runs"] => Some(Reply::refusal(403, "no")),
        ["commits", _, "status"] => Some(Reply::json(
            json!({"statuses": [{"context": "size", "state": "failure"}]}),
        )),
        _ => None,
    });
    assert_eq!(
        jobs(&report, 0)[2..],
        ["other checks unknown", "size failed"]
    );
}
