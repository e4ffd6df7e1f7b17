//! URLs, against servers on loopback that imitate each CI.

mod cache;
mod explorer;
mod faults;
mod github;
mod gitlab;
mod jenkins;
mod plain;
mod server;

use serde_json::Value;

use crate::support::Ran;

const ERROR: &str = "src/queue.c:12:5: error: 'depth' undeclared (first use in this function)\n";
const SECRET: &str = "s3cret-t0ken";

/// The one line of a command that could not read its input.
#[track_caller]
fn complaint(ran: Ran) -> String {
    assert_eq!(
        (ran.status, ran.err.lines().count()),
        (2, 1),
        "{}{}",
        ran.out,
        ran.err
    );
    assert!(!ran.err.contains(SECRET), "{}", ran.err);
    ran.err
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} is not all in {text}"
    );
}

fn run_names(report: &Value) -> Vec<&str> {
    report["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["name"].as_str().unwrap())
        .collect()
}
