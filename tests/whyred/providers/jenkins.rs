//! Jenkins's consoles and build folders.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::read;
use crate::json::{jobs, list, string};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, gzip};
use crate::support::Sandbox;

/// A `[Pipeline]` line with the hidden note that gives its place in the flow.
fn node(enclosing: &str, id: &str, text: &str) -> String {
    // The note holds a serialised Java object, in which 0x74 starts a string and 0x70 is null.
    let java_string = |text: &str| [&[0x74, 0, text.len() as u8], text.as_bytes()].concat();
    let mut object = b"\xac\xedNewNodeConsoleNote\x78\x70".to_vec();
    object.extend(java_string(enclosing));
    object.extend(java_string(id));
    object.push(0x70);
    let object = gzip(&object);
    let note = BASE64_STANDARD.encode([&[0xff; 40][..], &object].concat());
    format!("\x1b[8mha:{note}\x1b[0m[Pipeline] {text}\n")
}

#[test]
fn jenkins_branches_get_their_lines_only_where_the_index_tells() {
    let linux = "Matrix - OS = 'linux'";
    let mac = "Matrix - OS = 'mac'";
    let head = [
        node("2", "3", "parallel"),
        node("3", "4", &format!("{{ (Branch: {linux})")),
        node("3", "5", &format!("{{ (Branch: {mac})")),
        node("4", "6", "sh"),
        node("5", "7", "sh"),
    ]
    .concat();
    let (first, rest) = COMPILE_ERROR.split_at(COMPILE_ERROR.find("   12 |").unwrap());
    let outputs = [
        (" 6", first),
        (" 7", "linking\n"),
        (" 6", rest),
        (
            "",
            &format!("Failed in branch {linux}\nFinished: FAILURE\n"),
        ),
    ];
    let mut log = head;
    let mut index = String::new();
    for (id, text) in outputs {
        index += &format!("{}{id}\n", log.len());
        log += text;
    }

    let sandbox = Sandbox::new();
    let report = sandbox
        .write("app/builds/7/log", &log)
        .write("app/builds/7/log-index", index)
        .json(&["app"]);
    assert_eq!(
        jobs(&report, 0),
        [
            "app failed".into(),
            format!("{linux} failed"),
            format!("{mac} unknown")
        ]
    );
    let finding = &report["runs"][0]["jobs"][1]["findings"][0];
    assert_eq!(finding["message"], MESSAGE);
    assert_eq!(finding["last_line"], 11);
    assert_eq!(list(&report["failures"]).len(), 1);

    let cell = &read(&log)["runs"][0]["jobs"][1];
    assert!(list(&cell["findings"]).is_empty());
    assert!(string(&cell["note"]).contains("does not tell"));
}

#[test]
fn jenkins_matrix_build_folders() {
    let sandbox = Sandbox::new();
    for (build, text, result) in [(9, LINK_ERROR, "FAILURE"), (10, "", "SUCCESS")] {
        sandbox.write(
            &format!("app/builds/{build}/log"),
            format!(
                "Started by timer\napp » a/b completed with result {result}\nFinished: {result}\n"
            ),
        );
        sandbox.write(
            &format!("app/configurations/axis-os/a%2Fb/builds/{build}/log"),
            format!("Started by upstream\n{text}Finished: {result}\n"),
        );
    }
    sandbox.write("notes.log", "a log of its own\n");
    assert_eq!(list(&sandbox.json(&["."])["runs"]).len(), 3);
    let report = sandbox.json(&["app"]);
    assert_eq!(jobs(&report, 0), ["app failed", "os=a/b failed"]);
    assert_eq!(jobs(&report, 1), ["app passed", "os=a/b passed"]);
    assert_eq!(list(&report["failures"]).len(), 1);
}
