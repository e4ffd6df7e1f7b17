//! Jenkins builds.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, complaint};
use crate::json::{cause, jobs, run_names};
use crate::support::{Sandbox, assert_has};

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
            {"number": 12, "result": "FAILURE"},
            {"number": 11, "result": "SUCCESS"},
            {"number": 9, "result": "SUCCESS"},
        ]})),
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
        let cell = |os: &str, number: u64, result: &str| {
            let url = format!("{name}/x/job/m/os={os}/{number}/");
            json!({"number": number, "result": result, "url": url})
        };
        match request.path.as_str() {
            "/job/all/3/api/json" => Reply::json(json!({"result": "FAILURE", "subBuilds": [
                {"url": "job/m/7/", "result": "FAILURE"}, {"url": "job/all/3/"}, {"url": 5}]})),
            "/job/m/7/api/json" => Reply::json(json!({"result": "FAILURE", "runs": [
                cell("linux", 7, "FAILURE"),
                cell("mac", 7, "SUCCESS"),
                cell("retired", 2, "FAILURE"),
            ]})),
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

/// A console as plain text, and as the HTML that tells which node printed each line.
#[derive(Default)]
struct Console {
    text: String,
    html: String,
}

impl Console {
    fn span(&mut self, attributes: &str, text: &str) {
        self.text += text;
        self.html += &format!("<span {attributes}>{text}</span>");
    }

    fn node(&mut self, attributes: &str, text: &str) {
        let attributes = format!("class=\"pipeline-new-node\" {attributes}");
        self.span(&attributes, &format!("[Pipeline] {text}\n"));
    }

    fn output(&mut self, node: u32, text: &str) {
        self.span(&format!("class=\"pipeline-node-{node}\""), text);
    }
}

#[test]
fn parallel_branches_get_their_own_lines_if_the_server_tells() {
    let mut console = Console::default();
    console.node(r#"nodeId="3" startId="3""#, "parallel");
    console.node(
        r#"nodeId="5" startId="5" enclosingId="3" label="Branch: OS = &#039;a&#039;""#,
        "{ (Branch: OS = 'a')",
    );
    console.node(
        r#"nodeId="6" startId="6" enclosingId="3" label="Branch: b""#,
        "{ (Branch: b)",
    );
    console.node(r#"nodeId="7" enclosingId="5""#, "sh");
    console.node(r#"nodeId="8" enclosingId="6""#, "sh");
    console.output(8, "from b\nfrom b again\n");
    console.output(7, ERROR);
    console.node(r#"nodeId="9" startId="5" enclosingId="3""#, "}");
    console.output(5, "Failed in branch OS = 'a'\n");
    console.node(r#"nodeId="11" startId="3""#, "// parallel");
    let text = console.text + "Finished: FAILURE\n";
    let html = (console.html + "Finished: FAILURE\n").replace('\n', "\r\n");

    for (html, owner) in [(html, "OS = 'a'"), ("<html>Sign in".into(), "app")] {
        let text = text.clone();
        let server = Server::new(move |request| match request.path.as_str() {
            "/job/app/1/api/json" => Reply::json(build("FAILURE")),
            "/job/app/1/consoleText" => Reply::text(text.clone()),
            _ => Reply::html(&html),
        });
        let printed = Sandbox::new()
            .run(&[
                "grep",
                "undeclared|again|Finished",
                &server.url("/job/app/1"),
            ])
            .out;
        let other = if owner == "app" { "app" } else { "b" };
        assert_has(
            &printed,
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
    let mut text: String = file[start..]
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .take(10_000)
        .collect();
    let mut size = file.len();
    if version < "2.509" {
        size = start + text.len();
        text = text.replace(NOTE, "");
    }
    Reply::text(text.replace('\n', "\r\n"))
        .with("X-Text-Size", size)
        .with("X-More-Data", building)
}

struct Tailed {
    /// The line of the cause.
    line: Value,
    /// How often the whole console was read.
    whole_reads: usize,
}

/// Follows a build that prints one of `parts` each time that it is listed, and then ends. Its finished log cannot be
/// had, so the report is of what was tailed.
fn tailed(version: &'static str, parts: [&str; 3]) -> Tailed {
    let parts = parts.map(str::to_owned);
    let listings = std::cell::Cell::new(0);
    let server = Server::new(move |request| {
        if request.path.ends_with("/json") {
            listings.set(request.nth);
        }
        // The first listing is not followed by a read.
        let shown = listings.get() - 1;
        let building = shown <= parts.len();
        if !building && request.path.ends_with("/consoleText") {
            return Reply::new(410, "");
        }
        let file = parts.get(..shown).unwrap_or_default().concat();
        live(request, version, &file, building)
    });
    let report = Sandbox::new().json(&["-f", &server.url("/job/app/1/console")]);
    assert_eq!(jobs(&report, 0), ["app failed"]);
    Tailed {
        line: cause(&report)["line"].clone(),
        whole_reads: server.asked("/consoleText").len(),
    }
}

#[test]
fn a_tail_goes_by_the_server_s_offsets() {
    let start = format!("{NOTE}Started by timer\n");
    for version in ["2.401.3", "2.520"] {
        let tailed = tailed(version, [&start, "one\n", ERROR]);
        assert_eq!(tailed.line, 3);
        assert_eq!(tailed.whole_reads, 1);
    }
}

#[test]
fn a_tail_loses_nothing_of_a_flood() {
    let flood = "filler\n".repeat(12_000);
    for version in ["2.401.3", "2.520"] {
        let tailed = tailed(version, ["Started by timer\n", &flood, ERROR]);
        assert_eq!(tailed.line, 12_002);
    }
}

#[test]
fn a_tail_loses_nothing_of_an_unfinished_line() {
    let (start, end) = ERROR.split_at(25);
    let first_part = format!("Started by timer\none\n{start}");
    assert_eq!(tailed("2.520", [&first_part, end, "two\n"]).line, 3);
}

/// Build 12 of `app`, with these facts and this console.
fn one_build(facts: Value, console: &'static str) -> Value {
    let test_status = facts["test"].as_str().unwrap_or("SKIPPED");
    let test_report = json!({"suites": [{"cases": [
        {"className": "Cart", "name": "adds", "status": "FIXED"},
        {"className": "Cart", "name": "pays", "status": test_status, "errorDetails": "no card"},
    ]}]});
    let server = Server::new(move |request| match request.route("/job/app/12/")[..] {
        ["api", "json"] => Reply::json(facts.clone()),
        ["consoleText"] => Reply::text(console),
        ["testReport", "api", "json"] => Reply::json(test_report.clone()),
        _ => Reply::missing(),
    });
    Sandbox::new().json(&[&server.url("/job/app/12/")])
}

#[test]
fn a_time_limit_in_the_api_ranks_and_groups_as_it_does_in_a_console() {
    let causes = json!([{"shortDescription": "Timeout has been exceeded"}]);
    let facts = json!({"result": "ABORTED", "actions": [{"causes": causes}]});
    let cause_with = |output: &str| {
        let console = format!("Started by timer\n{output}Finished: ABORTED\n");
        cause(&one_build(facts.clone(), console.leak())).clone()
    };
    let from_api = cause_with("linking the shop\n");
    let from_console = cause_with("Timeout has been exceeded\n");
    assert_eq!(from_api["rule"], "ci/termination");
    assert_eq!(from_api["line"], 2);
    assert_eq!(from_api["signature"], from_console["signature"]);
    assert_eq!(cause_with(ERROR)["kind"], "compile");
}

#[test]
fn an_aborted_build_has_failed_if_the_api_or_the_console_says_that_nobody_stopped_it() {
    let aborted = |reason: &str| {
        let causes = json!([{"shortDescription": reason}]);
        json!({"result": "ABORTED", "actions": [{"causes": causes}]})
    };
    let silent = "Started by timer\nFinished: ABORTED\n";
    assert_eq!(
        cause(&one_build(aborted("Agent was removed"), silent))["kind"],
        "infrastructure"
    );
    assert_eq!(
        jobs(&one_build(aborted("Aborted by admin"), silent), 0),
        ["app cancelled"]
    );
    let timed_out = "\
        Started by timer\n\
        Build timed out (after 3 minutes). Marking the build as aborted.\n\
        Finished: ABORTED\n";
    assert_eq!(
        cause(&one_build(aborted("Started by timer"), timed_out))["kind"],
        "timeout"
    );
}

#[test]
fn a_library_s_commit_is_not_the_run_s() {
    for (remote, commit) in [("ci-library", json!(null)), ("app", json!("0a1b2c3d"))] {
        let url = format!("https://git.example/o/{remote}.git");
        let revision = json!({"lastBuiltRevision": {"SHA1": "0a1b2c3d"}, "remoteUrls": [url]});
        let report = one_build(
            json!({"result": "SUCCESS", "actions": [revision]}),
            "Started by timer\nFinished: SUCCESS\n",
        );
        assert_eq!(report["runs"][0]["commit"], commit);
    }
}

#[test]
fn the_test_report_explains_an_unstable_build() {
    let report = one_build(
        json!({"result": "UNSTABLE", "test": "REGRESSION"}),
        "Started by timer\nRecording test results\nFinished: UNSTABLE\n",
    );
    assert_eq!(jobs(&report, 0), ["app failed"]);
    assert_eq!(cause(&report)["targets"], json!(["Cart.pays"]));
    assert_eq!(report["runs"][0]["jobs"][0]["tests"]["passed"], 1);
}
