//! Interleaved producers, and output that is painted again.

use crate::json::{cause_in, job_in};
use crate::logs::redraws::TYPE_ERROR;
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace};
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
fn an_error_is_tied_to_its_stop_whatever_another_stream_printed_between() {
    let stop = "make: *** [Makefile:4: all] Error 1";
    for rest in [
        format!("error: no terminal\nweb-1  | {stop}\napi-1  | {stop}\n"),
        format!("web-1  | error: no page\nweb-1  | {stop}\n{stop}\n"),
    ] {
        let mut output = "api-1  | starting\nweb-1  | starting\n".repeat(4);
        output += "api-1  | error: the schema is missing\nweb-1  | served a page\n";
        output += &rest;
        output += &chatter(600);
        let finding = cause_in(&failed_trace(&output));
        assert_eq!(finding["message"], "the schema is missing", "{rest}");
    }
}

#[test]
fn a_location_is_in_the_folder_that_the_log_shows_for_its_stream() {
    let file = |output: &str| {
        let finding = cause_in(&format!("Building 2 packages\n{output}"));
        finding["location"]["file"].clone()
    };
    let pnpm = format!("packages/api build: {TYPE_ERROR}\n");
    assert_eq!(file(&pnpm), "packages/api/src/cart.ts");

    let script = |package: &str| format!("@shop/api:build: > {package}@1.0.0 build /src/api\n");
    let error = format!("@shop/api:build: {TYPE_ERROR}\n");
    assert_eq!(
        file(&(script("@shop/api") + &error)),
        "/src/api/src/cart.ts"
    );
    assert_eq!(file(&(script("ledger") + &error)), "src/cart.ts");
    assert_eq!(file(&error), "src/cart.ts");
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

#[test]
fn the_last_frame_holds_the_cause() {
    let frame = format!("checking\n{TYPE_ERROR}\n");
    let finding = cause_in(&format!("{frame}\x1b[2A\x1b[J{frame}"));
    assert_eq!(finding["line"], 4);
    assert_eq!(finding["count"], 1);
}
