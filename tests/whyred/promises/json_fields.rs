//! Each JSON field of version 0.1 is there with its type, and each enumeration value keeps its meaning.

mod version_0_2;

use serde_json::{Value, json};

use crate::json::{all_jobs, cause, each, first_job, job_in, list, report_on, string};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, github};
use crate::remote::github::{RUN, job, logged_in, path, usual};
use crate::remote::server::{Reply, Server};
use crate::support::Sandbox;

/// Every field of the report, with its type. `[]` stands for each item of a list, and `?` allows null.
const REPORT: &[(&str, &str)] = &[
    ("schema", "integer"),
    ("runs[].name", "string"),
    ("runs[].status", "string"),
    ("runs[].commit", "string?"),
    ("runs[].jobs[].name", "string"),
    ("runs[].jobs[].status", "string"),
    ("runs[].jobs[].status_from", "string"),
    ("runs[].jobs[].seconds", "float?"),
    ("runs[].jobs[].source", "string"),
    ("runs[].jobs[].axes[].name", "string?"),
    ("runs[].jobs[].axes[].value", "string"),
    ("runs[].jobs[].note", "string?"),
    ("runs[].jobs[].cause_missing", "boolean"),
    ("runs[].jobs[].sibling_index", "integer?"),
    ("runs[].jobs[].omitted", "integer"),
    ("failures[].signature", "string"),
    ("failures[].kind", "string"),
    ("failures[].message", "string"),
    ("failures[].history", "string?"),
    ("failures[].only_on", "string?"),
    ("failures[].seen[].run", "integer"),
    ("failures[].seen[].job_index", "integer"),
    ("failures[].seen[].job", "string"),
    ("failures[].seen[].line", "integer"),
    ("problems[].source", "string"),
    ("problems[].message", "string"),
];

const STEP: &[(&str, &str)] = &[
    ("name", "string"),
    ("status", "string"),
    ("seconds", "float?"),
    ("first_line", "integer?"),
    ("last_line", "integer?"),
    ("steps", "list"),
];

const FINDING: &[(&str, &str)] = &[
    ("role", "string"),
    ("kind", "string"),
    ("tool", "string"),
    ("rule", "string"),
    ("guess", "boolean"),
    ("signature", "string"),
    ("message", "string"),
    ("location", "object?"),
    ("location.file", "string"),
    ("location.line", "integer?"),
    ("location.column", "integer?"),
    ("source", "string"),
    ("line", "integer"),
    ("first_line", "integer"),
    ("last_line", "integer"),
    ("count", "integer"),
];

const REASON: &[(&str, &str)] = &[("points", "integer"), ("reason", "string")];

const CUT_LOG: &str = "[ 93%] Built target b\nmake: *** [Makefile:4: ring.o] Error 1\n";

/// A Buildbot mail below a line that belongs to no job.
fn mail() -> String {
    format!(
        "probe.c:1:1: error: no such header\n\
         The Buildbot has detected a new failure on builder `linux` while building app.\n\
         ```\nStep 3 (compile) failure: make\n{COMPILE_ERROR}```\n"
    )
}

/// Reports that between them give every field a value.
fn assorted_reports() -> Vec<Value> {
    let sandbox = Sandbox::new();
    for (day, output) in [(1, ""), (2, COMPILE_ERROR)] {
        let linux = github("build (linux)", day, 'a', &[("make", output)]);
        let mac = github("build (mac)", day, 'a', &[("make", "")]);
        sandbox.write(&format!("matrix/{day}/0_linux.txt"), linux);
        sandbox.write(&format!("matrix/{day}/1_mac.txt"), mac);
    }
    sandbox.write("cut/gcc.log", COMPILE_ERROR);
    sandbox.write("cut/clang.log", CUT_LOG);
    sandbox.write("cut/meta.json", "{}");
    let console = "Started by timer\nFinished: SUCCESS\n";
    sandbox.write("jenkins/builds/1/log", console);
    sandbox.write("jenkins/configurations/axis-os/mac/builds/1/log", console);
    let nested_steps = "Running with gitlab-runner 18.7.0\n\
                        section_start:100:step_script\r\x1b[0KExecuting\n\x1b[32;1m$ make\x1b[0;m\n\
                        section_end:160:step_script\r\x1b[0K\nJob succeeded\n";
    sandbox.write("gitlab.log", nested_steps);
    sandbox.write("mail.txt", mail());
    sandbox.run(&["run", "--", "false"]);

    let inputs = ["matrix", "cut", "jenkins", "gitlab.log", "mail.txt"];
    let mut reports = Vec::from(inputs.map(|input| sandbox.json(&["--explain", input])));
    reports.push(sandbox.json(&["--explain"]));
    reports
}

/// The values at `path` in each of `roots`. A field that is missing fails the test.
fn values_at<'a>(roots: &[&'a Value], path: &str) -> Vec<&'a Value> {
    let mut values = roots.to_vec();
    for part in path.split('.') {
        let field = part.trim_end_matches("[]");
        let mut inner = Vec::new();
        for object in values.iter().filter(|value| !value.is_null()) {
            let Some(value) = object.get(field) else {
                panic!("{path} is missing from {object}");
            };
            if part.ends_with("[]") {
                inner.extend(list(value));
            } else {
                inner.push(value);
            }
        }
        values = inner;
    }
    values
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    }
}

#[track_caller]
fn assert_fields(objects: &[&Value], fields: &[(&str, &str)]) {
    for (path, wanted) in fields {
        let mut values = values_at(objects, path);
        if wanted.ends_with('?') {
            values.retain(|value| !value.is_null());
        }
        assert!(!values.is_empty(), "no report gives {path} a value");
        for value in values {
            assert_eq!(type_of(value), wanted.trim_end_matches('?'), "{path}");
        }
    }
}

#[test]
fn the_report_has_every_field_with_its_type() {
    let reports = assorted_reports();
    let reports: Vec<_> = reports.iter().collect();
    assert_fields(&reports, REPORT);
    let mut steps = values_at(&reports, "runs[].jobs[].steps[]");
    let inner_steps = values_at(&steps, "steps[]");
    assert!(!inner_steps.is_empty());
    steps.extend(inner_steps);
    assert_fields(&steps, STEP);
    for path in ["runs[].jobs[].findings[]", "unattributed[]"] {
        assert_fields(&values_at(&reports, path), FINDING);
    }
    let reasons = values_at(&reports, "runs[].jobs[].findings[].reasons[]");
    assert_fields(&reasons, REASON);
}

/// Checks the fields that `wanted` has. Later versions may add others.
#[track_caller]
pub(super) fn assert_includes(object: &Value, wanted: Value) {
    for (field, value) in wanted.as_object().unwrap() {
        if value.is_object() {
            assert_includes(&object[field], value.clone());
        } else {
            assert_eq!(object.get(field), Some(value), "{field} in {object:#}");
        }
    }
}

#[test]
fn the_fields_keep_their_meaning() {
    let log = github("build (linux)", 1, 'a', &[("make", COMPILE_ERROR)]);
    let report = report_on(log);
    assert_includes(
        &report,
        json!({"schema": 1, "unattributed": [], "problems": []}),
    );
    let wanted_run = json!({"status": "failed", "commit": "a".repeat(40)});
    assert_includes(&report["runs"][0], wanted_run);
    let job = first_job(&report);
    let wanted_job = json!({
        "name": "build (linux)", "source": "a.log", "seconds": 16.0,
        "axes": [{"name": null, "value": "linux"}],
        "note": null, "cause_missing": false, "sibling_index": null, "omitted": 0,
    });
    assert_includes(job, wanted_job);
    let wanted_step =
        json!({"name": "Run make", "status": "failed", "first_line": 5, "last_line": 16});
    assert_includes(&job["steps"][1], wanted_step);
    let wanted_cause = json!({
        "kind": "compile", "tool": "gcc", "rule": "gcc/error", "guess": false, "message": MESSAGE,
        "location": {"file": "ring.c", "line": 12, "column": 9},
        "source": "a.log", "line": 12, "first_line": 11, "last_line": 14, "count": 1,
    });
    assert_includes(cause(&report), wanted_cause);
    let failure = &report["failures"][0];
    let signature = &cause(&report)["signature"];
    let wanted_failure =
        json!({"signature": signature, "kind": "compile", "message": MESSAGE, "history": null});
    assert_includes(failure, wanted_failure);
    let wanted_sighting = json!({"run": 0, "job_index": 0, "job": "build (linux)", "line": 12});
    assert_includes(&failure["seen"][0], wanted_sighting);
}

#[test]
fn findings_are_ranked_by_role() {
    let log = format!("a.c:1:1: warning: unused x\n{COMPILE_ERROR}b.c:2:1: error: no such type\n");
    let job = job_in(&log);
    let wanted = ["cause", "error", "consequence", "warning"];
    assert_eq!(each(&job["findings"], "role"), wanted);
}

#[test]
fn each_status_keeps_its_name() {
    let server = Server::new(|request| match path(request)[..] {
        [.., "jobs"] => Reply::json(json!({"jobs": [
            job(2, "a", "success"),
            job(1, "b", "failure"),
            job(6, "c", "cancelled"),
            job(4, "d", "skipped"),
            {"id": 8, "name": "e", "status": "in_progress"},
        ]})),
        _ => usual(request),
    });
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    let statuses = each(&report["runs"][0]["jobs"], "status");
    assert_eq!(
        statuses,
        ["passed", "failed", "cancelled", "skipped", "running"]
    );
    assert_eq!(job_in("hello\n")["status"], "unknown");
}

#[test]
fn each_source_of_a_status_keeps_its_name() {
    let console = "Started by timer\nFinished: FAILURE\n";
    assert_eq!(job_in(console)["status_from"], "ci");
    assert_eq!(job_in(COMPILE_ERROR)["status_from"], "inferred");
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--", "false"]);
    assert_eq!(all_jobs(&sandbox.json(&[]))[0]["status_from"], "exit");
}

#[test]
fn each_history_keeps_its_name() {
    // The outputs of a job's two steps.
    let passes = ["", ""];
    let fails_to_link = ["", LINK_ERROR];
    let fails_earlier = [COMPILE_ERROR, ""];
    for (wanted, commits, outputs) in [
        ("flaky", "aa", vec![fails_to_link, passes]),
        ("fixed", "ab", vec![fails_to_link, passes]),
        ("unknown", "ab", vec![fails_to_link, fails_earlier]),
        ("new", "ab", vec![passes, fails_to_link]),
        (
            "recurring",
            "abc",
            vec![fails_to_link, passes, fails_to_link],
        ),
        ("persistent", "ab", vec![fails_to_link, fails_to_link]),
    ] {
        let sandbox = Sandbox::new();
        for (day, (commit, [objects, app])) in (1..).zip(commits.chars().zip(outputs)) {
            let steps = [("make objects", objects), ("make app", app)];
            let log = github("build", day, commit, &steps);
            sandbox.write(&format!("runs/{day}/0_build.txt"), log);
        }
        let report = sandbox.json(&["runs/"]);
        let mut failures = list(&report["failures"]).iter();
        let link = failures.find(|failure| failure["kind"] == "link").unwrap();
        assert_eq!(string(&link["history"]), wanted);
    }
}

#[test]
fn grep_prints_an_object_for_each_match() {
    let sandbox = Sandbox::new();
    sandbox.write("mail.txt", mail());
    let printed = sandbox.run(&["grep", "--json", ": error:", "mail.txt"]).out;
    let parse = |line| serde_json::from_str(line).unwrap();
    let matches: Vec<Value> = printed.lines().map(parse).collect();
    assert_eq!(matches.len(), 2);
    let outside_any_job = json!({
        "run": null, "job_index": null, "job": null,
        "source": "mail.txt", "line": 1, "text": "probe.c:1:1: error: no such header",
    });
    assert_includes(&matches[0], outside_any_job);
    let in_the_job = json!({
        "run": 0, "job_index": 0, "job": "linux",
        "source": "mail.txt", "line": 7, "text": format!("ring.c:12:9: error: {MESSAGE}"),
    });
    assert_includes(&matches[1], in_the_job);
}
