use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, assert_has, complaint, run_names};
use crate::support::{Sandbox, cause, jobs};

fn build(result: &str) -> Value {
    json!({"building": false, "result": result, "timestamp": 1772359200000u64, "duration": 5030})
}

fn console(result: &str) -> Reply {
    Reply::text(format!(
        "Started by timer\n{}Finished: {result}\n",
        if result == "FAILURE" { ERROR } else { "" }
    ))
}

/// The last build, 12, is the first to fail.
fn freestyle(request: &Request) -> Reply {
    match request
        .path
        .trim_start_matches("/ci/job/f/job/app/")
        .split_once('/')
    {
        Some(("api", "json")) => Reply::json(json!({"builds": [
            {"number": 12, "result": "FAILURE"}, {"number": 11, "result": "SUCCESS"}, {"number": 9, "result": "SUCCESS"}]})),
        Some(("12", "api/json")) => Reply::json(build("FAILURE")),
        Some(("12", "consoleText")) => console("FAILURE"),
        Some(("11" | "9", "api/json")) => Reply::json(build("SUCCESS")),
        Some(("11" | "9", "consoleText")) => console("SUCCESS"),
        _ => Reply::missing(),
    }
}

#[test]
fn a_build_is_found_from_any_of_its_pages() {
    let server = Server::new(freestyle);
    let read = |page: &str| {
        Sandbox::new().json(&[
            "--history",
            "1",
            &server.url(&format!("/ci/job/f/job/app/{page}")),
        ])
    };
    for page in ["", "12/", "12/console", "lastFailedBuild/consoleText"] {
        let report = read(page);
        assert_eq!(run_names(&report), ["#11", "#12"]);
        assert_eq!(jobs(&report, 1), ["app failed"]);
        assert_eq!(report["failures"][0]["history"], "new");
    }
    assert_eq!(run_names(&read("lastSuccessfulBuild")), ["#9", "#11"]);
}

#[test]
fn credentials_go_unasked_to_the_configured_server_only() {
    let server = Server::new(|request| match request.header("authorization") {
        "Basic Y2k6czNjcmV0LXQwa2Vu" => freestyle(request),
        _ => Reply::new(403, "<html>Authentication required"),
    });
    let url = server.url("/ci/job/f/job/app/12/");
    let sandbox = |root: &str| {
        Sandbox::new()
            .with("JENKINS_URL", root)
            .with("JENKINS_USER_ID", "ci")
            .with("JENKINS_API_TOKEN", SECRET)
    };
    let said = complaint(sandbox("http://127.0.0.1:1/ci").run(&[&url]));
    assert_has(
        &said,
        &[
            "JENKINS_API_TOKEN",
            &format!("JENKINS_URL={}/ci", server.origin),
        ],
    );
    assert!(!server.saw_a_token());
    assert_eq!(
        cause(&sandbox(&server.url("/ci/")).json(&[&url]))["line"],
        2
    );

    let report = Sandbox::new().json(&[&url.replace("://", &format!("://ci:{SECRET}@"))]);
    assert_eq!(cause(&report)["source"], url.trim_end_matches('/'));
    assert!(!report.to_string().contains(SECRET));
}

#[test]
fn cells_and_sub_builds_are_read_from_the_server_that_was_given() {
    let believed = Server::new(|_| Reply::missing());
    let name = believed.origin.clone();
    let server = Server::new(move |request| {
        let cell = |os: &str, number: u64, result: &str| json!({"number": number, "result": result, "url": format!("{name}/x/job/m/os={os}/{number}/")});
        match request.path.as_str() {
            "/job/all/3/api/json" => Reply::json(json!({"result": "FAILURE", "subBuilds": [
                {"url": "job/m/7/", "result": "FAILURE"}, {"url": "job/all/3/"}, {"url": 5}]})),
            "/job/m/7/api/json" => Reply::json(json!({"result": "FAILURE", "runs": [
                cell("linux", 7, "FAILURE"), cell("mac", 7, "SUCCESS"), cell("retired", 2, "FAILURE")]})),
            "/job/m/7/consoleText" => Reply::text(
                "Started by timer\nm » linux completed with result FAILURE\nFinished: FAILURE\n",
            ),
            "/job/all/3/consoleText" => Reply::text("Started by timer\nFinished: FAILURE\n"),
            "/job/m/os=linux/7/consoleText" => console("FAILURE"),
            "/job/m/os=mac/7/consoleText" => console("SUCCESS"),
            _ => Reply::missing(),
        }
    });
    let report = Sandbox::new().json(&[&server.url("/job/m/os=linux/7/console")]);
    assert_eq!(
        jobs(&report, 0),
        ["os=linux failed", "m failed", "os=mac passed"]
    );
    assert_eq!(
        report["runs"][0]["jobs"][0]["axes"],
        json!([{"name": "os", "value": "linux"}])
    );
    let report = Sandbox::new().json(&[&server.url("/job/all/3/")]);
    assert_eq!(
        jobs(&report, 0),
        [
            "all failed",
            "m failed",
            "m » os=linux failed",
            "m » os=mac passed"
        ]
    );
    assert_eq!(report["problems"], json!([]));
    assert!(believed.asked("").is_empty());
}

#[test]
fn parallel_branches_get_their_own_lines_if_the_server_tells() {
    let node = |attributes: &str, text: &str| {
        (
            format!("<span class=\"pipeline-new-node\" {attributes}>"),
            format!("[Pipeline] {text}\n"),
            "</span>",
        )
    };
    let output = |id: u32, text: &str| {
        (
            format!("<span class=\"pipeline-node-{id}\">"),
            text.to_owned(),
            "</span>",
        )
    };
    let parts = [
        node(r#"nodeId="3" startId="3""#, "parallel"),
        node(
            r#"nodeId="5" startId="5" enclosingId="3" label="Branch: OS = &#039;a&#039;""#,
            "{ (Branch: OS = 'a')",
        ),
        node(
            r#"nodeId="6" startId="6" enclosingId="3" label="Branch: b""#,
            "{ (Branch: b)",
        ),
        node(r#"nodeId="7" enclosingId="5""#, "sh"),
        node(r#"nodeId="8" enclosingId="6""#, "sh"),
        output(8, "from b\nfrom b again\n"),
        output(7, ERROR),
        node(r#"nodeId="9" startId="5" enclosingId="3""#, "}"),
        output(5, "Failed in branch OS = 'a'\n"),
        node(r#"nodeId="11" startId="3""#, "// parallel"),
        (String::new(), "Finished: FAILURE\n".into(), ""),
    ];
    let text: String = parts.iter().map(|(_, text, _)| text.as_str()).collect();
    let html: String = parts
        .iter()
        .map(|(open, text, close)| format!("{open}{text}{close}").replace('\n', "\r\n"))
        .collect();
    for (html, owner) in [(html, "OS = 'a'"), ("<html>Sign in".into(), "app")] {
        let text = text.clone();
        let server = Server::new(move |request| match request.path.as_str() {
            "/job/app/1/api/json" => Reply::json(build("FAILURE")),
            "/job/app/1/consoleText" => Reply::text(text.clone()),
            _ => Reply::html(&html),
        });
        let found = Sandbox::new()
            .run(&[
                "grep",
                "undeclared|again|Finished",
                &server.url("/job/app/1"),
            ])
            .out;
        let other = if owner == "app" { "app" } else { "b" };
        assert_has(
            &found,
            &[
                &format!("{owner}:8:src/queue.c"),
                &format!("{other}:7:from b"),
                "app:12:Finished",
            ],
        );
    }
}

const NOTE: &str = "\x1b[8mha:////AAAA\x1b[0m";

/// Answers for a build whose log on disk is `file`, with the faults of each version's `progressiveText`.
pub fn live(request: &Request, version: &str, file: &str, building: bool) -> Reply {
    if request.path.ends_with("/api/json") {
        return Reply::json(json!({"building": building, "result": "FAILURE"}))
            .with("X-Jenkins", version);
    }
    let Some(start) = request.number("start") else {
        return Reply::text(file.replace(NOTE, ""));
    };
    let text: String = file[start..]
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .take(10_000)
        .collect();
    let (size, text) = if version < "2.509" {
        (start + text.len(), text.replace(NOTE, ""))
    } else {
        (file.len(), text)
    };
    Reply::text(text.replace('\n', "\r\n"))
        .with("X-Text-Size", size)
        .with("X-More-Data", building)
}

/// A build that prints one of `parts` each time that it is listed, and then ends. Its finished log cannot be had, so
/// the report is of what was tailed. Gives the error's line, and how often the whole console was read.
fn tailed(version: &'static str, parts: [&str; 3]) -> (Value, usize) {
    let (parts, listings) = (parts.map(str::to_owned), std::cell::Cell::new(0));
    let server = Server::new(move |request| {
        listings.set(if request.path.ends_with("/json") {
            request.nth
        } else {
            listings.get()
        });
        // The first listing is not followed by a read.
        let shown = listings.get() - 1;
        match parts.get(..shown) {
            None if request.path.ends_with("/consoleText") => Reply::new(410, ""),
            so_far => live(
                request,
                version,
                &so_far.unwrap_or_default().concat(),
                so_far.is_some(),
            ),
        }
    });
    let report = Sandbox::new().json(&["-f", &server.url("/job/app/1/console")]);
    assert_eq!(jobs(&report, 0), ["app failed"]);
    (
        cause(&report)["line"].clone(),
        server.asked("/consoleText").len(),
    )
}

#[test]
fn a_tail_goes_by_the_server_s_offsets() {
    for version in ["2.401.3", "2.520"] {
        assert_eq!(
            tailed(
                version,
                [&format!("{NOTE}Started by timer\n"), "one\n", ERROR]
            ),
            (json!(3), 1)
        );
    }
}

#[test]
fn a_tail_loses_nothing_of_a_flood() {
    for version in ["2.401.3", "2.520"] {
        assert_eq!(
            tailed(
                version,
                ["Started by timer\n", &"filler\n".repeat(12_000), ERROR]
            )
            .0,
            12_002
        );
    }
}

#[test]
fn a_tail_loses_nothing_of_an_unfinished_line() {
    let (start, end) = ERROR.split_at(25);
    assert_eq!(
        tailed(
            "2.520",
            [&format!("Started by timer\none\n{start}"), end, "two\n"]
        )
        .0,
        3
    );
}
