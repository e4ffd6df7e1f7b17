//! Interleaved producers, and output that is painted again.

use crate::json::job_in;
use crate::logs::redraws::TYPE_ERROR;
use crate::support::Sandbox;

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
