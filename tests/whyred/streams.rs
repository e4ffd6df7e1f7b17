//! Interleaved producers, and output that is painted again.

use crate::json::{cause_in, job_in};
use crate::logs::redraws::TYPE_ERROR;
use crate::logs::{COMPILE_ERROR, MESSAGE};
use crate::support::{Sandbox, assert_has, assert_lacks};

/// The compiler's lines, each followed by one of another producer.
fn interleaved(compiler: &str, other: &str) -> String {
    let lines = COMPILE_ERROR.lines().enumerate();
    lines
        .map(|(number, line)| format!("{compiler}{line}\n{other}  served page {number}\n"))
        .collect()
}

#[test]
fn a_finding_holds_only_the_lines_of_its_own_stream() {
    for (compiler, other, name) in [
        ("api-1  | ", "web-1  | ", "api-1"),
        ("@shop/api:build: ", "@shop/web:build: ", "@shop/api:build"),
        ("[pod/api] ", "[pod/web] ", "pod/api"),
    ] {
        let log = interleaved(compiler, other);
        let finding = cause_in(&log);
        assert_eq!(finding["message"], MESSAGE, "{log}");
        assert_eq!(finding["stream"], name, "{log}");
        assert_eq!(finding["last_line"], 9, "{log}");

        let sandbox = Sandbox::new();
        let text = sandbox.write("a.log", log).run(&["report", "a.log"]).out;
        assert_has(&text, &[&format!("from {name}\n")]);
        assert_lacks(&text, &["served page"]);
    }
}

#[test]
fn a_frame_that_was_painted_over_is_a_fold_and_no_finding() {
    let frame = format!("checking\n{TYPE_ERROR}\n1 of 2 done\n");
    let repaint = "\x1b[3A\x1b[J";
    let log = format!("{frame}{repaint}{frame}{repaint}checked\n2 of 2 done\n");
    assert_eq!(job_in(&log)["findings"], serde_json::json!([]));

    let sandbox = Sandbox::new();
    let mut terminal = sandbox
        .write("a.log", log)
        .terminal("exec $W a.log", 100, 24);
    terminal
        .shows("2 of 2 done")
        .shows("redrawn")
        .lacks("TS2322");
    let ran = sandbox.run(&["grep", "TS2322", "a.log"]);
    assert!(ran.out.starts_with("2:"));
}
