//! Errors that are found by their structure, and how sure whyred is of a cause.

use crate::json::{job_in, string};
use crate::logs::failed_trace;
use crate::support::{Sandbox, assert_has};

#[test]
fn a_close_rival_makes_the_cause_a_guess_and_is_shown() {
    let log = failed_trace(
        "fatal: no tag names this commit\ncurl: (22) The requested URL returned error: 404\n",
    );
    let job = job_in(&log);
    let cause = &job["findings"][0];
    assert_eq!(cause["guess"], true, "{job:#}");
    let rival = &job["findings"][cause["rival"].as_u64().unwrap() as usize];
    assert_ne!(rival["tool"], cause["tool"]);

    let message = string(&rival["message"]);
    let sandbox = Sandbox::new();
    let text = sandbox.write("a.log", log).run(&["report", "a.log"]).out;
    assert_has(&text, &[&format!("  or   {message}")]);
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal.shows(&format!("or line {}: {message}", rival["line"]));
}
