//! Gitea and Forgejo. `tests/ground/run-services` has a real Gitea; here are Forgejo's replies, and what that run lacks.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, check_out, checked, complaint, notes, sha};
use crate::json::{cause, failures_with, jobs, run_names};
use crate::logs::stamped;
use crate::support::{Sandbox, assert_has};

/// A run's id is its number plus 500. Run 1 is main's, and runs 2 and 3 are pull request 4's. Only run 3 fails.
fn forgejo_run(number: u64) -> Value {
    let (built, event) = if number == 1 {
        ("main", "push")
    } else {
        ("#4", "pull_request")
    };
    json!({
        "id": number + 500, "index_in_repo": number, "workflow_id": "ci.yml", "prettyref": built, "event": event,
        "commit_sha": number.to_string().repeat(40), "status": if number == 3 { "failure" } else { "success" },
        "html_url": format!("https://code.invalid/o/r/actions/runs/{number}"), "started": "0001-01-01T00:00:00Z",
    })
}

fn forgejo(request: &Request) -> Reply {
    let commit = |digit, parent| json!({"sha": sha(digit), "parents": [{"sha": sha(parent)}], "commit": {"message": "Drop it"}});
    let request_4 = json!({
        "number": 4, "base": {"ref": "main"}, "head": {"ref": "topic", "sha": sha('3'), "repo": {"full_name": "o/r"}},
    });
    match request.route("/api/v1/")[..] {
        ["version"] => Reply::json(json!({"version": "16.0.0+gitea-1.22.0"})),
        ["repos", "o", "r", ref rest @ ..] => match *rest {
            [] => Reply::json(json!({"default_branch": "main"})),
            ["pulls"] => Reply::json(json!([request_4])),
            ["pulls", "4"] => Reply::json(request_4),
            ["commits"] if request.allows("not", &"main".into()) => {
                Reply::json(json!([commit('3', '2'), commit('2', '1')]))
            }
            ["commits"] => Reply::json(json!([commit('3', '2')])),
            ["commits", _, "status"] => Reply::json(json!({"total_count": 0, "statuses": null})),
            ["actions", "runs"] => {
                let mut runs = Vec::from_iter([3, 2, 1].map(forgejo_run));
                runs.retain(|run| request.allows("head_sha", &run["commit_sha"]));
                runs.retain(|run| {
                    request.allows("run_number", &run["index_in_repo"].to_string().into())
                });
                Reply::json(json!({"total_count": runs.len(), "workflow_runs": runs}))
            }
            ["actions", "runs", id @ ("501" | "502" | "503"), "jobs"] => {
                let id: u64 = id.parse().unwrap();
                Reply::json(
                    json!([{"id": id, "name": "test", "status": forgejo_run(id - 500)["status"], "attempt": 1}]),
                )
            }
            ["actions", "jobs", "503", "logs"] => Reply::text(stamped(1, ERROR)),
            ["actions", "jobs", _, "logs"] => Reply::text(stamped(1, "all is well")),
            _ => Reply::missing(),
        },
        _ => Reply::missing(),
    }
}

fn logged_in(server: &Server) -> Sandbox {
    Sandbox::new()
        .with("FORGEJO_HOST", &server.origin)
        .with("FORGEJO_TOKEN", SECRET)
}

#[test]
fn forgejo_s_request_has_its_base_and_its_history() {
    let server = Server::new(forgejo);
    let sandbox = logged_in(&server);
    if check_out(&sandbox, &server.url("/o/r.git")).is_none() {
        return;
    }
    for input in ["@", "@4", &server.url("/o/r/pulls/4/files")] {
        let report = sandbox.json(&["--base", "--history", "5", input]);
        assert_eq!(run_names(&report), ["main", "PR 4", "PR 4"]);
        assert_eq!(jobs(&report, 2), ["test failed"]);
        assert_has(
            &failures_with(&report, "on_base")[0],
            &["'depth' undeclared", ": false"],
        );
        assert_eq!(report["failures"][0]["commits"][0]["subject"], "Drop it");
    }
    assert_eq!(
        server.asked("/logs")[0].header("authorization"),
        format!("token {SECRET}")
    );
}

#[test]
fn a_server_that_nothing_names_is_asked_what_it_is_and_gets_no_token() {
    let server = Server::new(forgejo);
    let tokens = [
        ("GITEA_TOKEN", "GITEA_HOST"),
        ("FORGEJO_TOKEN", "UNUSED"),
        ("GH_TOKEN", "UNUSED"),
    ];
    let with_token =
        |sandbox: Sandbox, (token, host)| sandbox.with(token, SECRET).with(host, "other.invalid");
    let sandbox = tokens.into_iter().fold(Sandbox::new(), with_token);
    let (report, status) = checked(
        &sandbox,
        &server.url("/o/r/actions/runs/3/jobs/0/attempt/1"),
    );
    assert_eq!((run_names(&report), status), (vec!["ci.yml #3"], 1));
    if check_out(&sandbox, &server.url("/o/r")).is_some() {
        assert_eq!(run_names(&sandbox.json(&["@"])), ["PR 4"]);
    }
    assert!(!server.saw_a_token());
    assert_has(
        &complaint(sandbox.run(&["report", &server.url("/o/r/actions/runs/9")])),
        &["o/r has no run 9"],
    );
}

#[test]
fn a_server_that_lists_no_jobs_has_them_in_its_statuses_beside_other_cis() {
    let status = |job, name, state, description| {
        json!({"context": format!("CI / {name} (pull_request)"), "status": state, "description": description,
               "target_url": format!("/o/r/actions/runs/3/jobs/{job}")})
    };
    let statuses = json!([
        status(0, "test (gcc)", "failure", "Failing after 2s"),
        status(1, "docs", "failure", "Has been cancelled"),
        {"context": "size", "status": "failure", "description": "It grew", "target_url": "/size/4"},
    ]);
    let server = Server::new(move |request| match request.route("/")[..] {
        [.., "runs", "503", "jobs"] => Reply::missing(),
        [.., "status"] => Reply::json(json!({"total_count": 3, "statuses": statuses})),
        ["o", "r", "actions", "runs", "3", "jobs", "0", "logs"] => Reply::text(stamped(1, ERROR)),
        _ => forgejo(request),
    });
    let report = logged_in(&server).json(&[&server.url("/o/r/pulls/4")]);
    assert_eq!(
        jobs(&report, 0),
        ["test (gcc) failed", "docs cancelled", "size failed"]
    );
    assert_eq!(cause(&report)["location"]["line"], 12);
    assert_eq!(notes(&report), "[]");
}

#[test]
fn an_old_run_of_gitea_s_is_found_in_a_few_requests() {
    let run = |number: usize| {
        json!({"id": number + 90_000, "run_number": number, "path": "ci.yml@refs/heads/main", "head_sha": sha('a'),
               "status": "completed", "conclusion": "failure"})
    };
    let server = Server::new(move |request| {
        match request.route("/git/api/v1/repos/o/r/actions/")[..] {
            ["runs"] => {
                let newest_first = (1..=30_000).rev().filter(|number| number % 3 != 0);
                let page = newest_first
                    .skip((request.number("page").unwrap() - 1) * 50)
                    .take(50);
                Reply::json(
                    json!({"total_count": 20_000, "workflow_runs": Vec::from_iter(page.map(run))}),
                )
            }
            ["runs", _, "jobs"] => Reply::json(json!({"total_count": 0, "jobs": []})),
            _ => Reply::missing(),
        }
    });
    let (report, status) = checked(&Sandbox::new(), &server.url("/git/o/r/actions/runs/77"));
    assert_eq!((run_names(&report), status), (vec!["ci.yml #77"], 1));
    assert!(server.asked("/runs").len() <= 10);
}

#[test]
fn runs_past_the_limit_of_a_commit_are_told_of() {
    let server = Server::new(|request| match request.route("/")[..] {
        [.., "actions", "runs"] => {
            let runs = vec![forgejo_run(3); 201];
            Reply::json(json!({"total_count": runs.len(), "workflow_runs": runs}))
        }
        _ => forgejo(request),
    });
    let report = logged_in(&server).json(&[&server.url("/o/r/pulls/4")]);
    assert_has(&notes(&report), &["more than 200 runs"]);
}
