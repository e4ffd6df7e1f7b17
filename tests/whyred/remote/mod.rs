//! URLs, against servers on loopback that imitate each CI.

mod azure;
mod buildbot;
mod cache;
mod explorer;
mod faults;
mod gitea;
pub mod github;
mod github_changes;
mod github_checks;
mod github_verdicts;
mod github_workflows;
mod gitlab;
mod gitlab_changes;
mod jenkins;
mod plain;
pub mod server;

use serde_json::Value;

use crate::support::{Ran, Sandbox, assert_lacks};

const ERROR: &str = "src/queue.c:12:5: error: 'depth' undeclared (first use in this function)\n";
const SECRET: &str = "s3cret-t0ken";

/// The one line of a command that could not read its input.
#[track_caller]
fn complaint(ran: Ran) -> String {
    assert_eq!(ran.status, 2, "{}{}", ran.out, ran.err);
    assert_eq!(ran.err.lines().count(), 1, "{}{}", ran.out, ran.err);
    assert_lacks(&ran.err, &[SECRET]);
    ran.err
}

/// A commit's id, of one digit repeated.
fn sha(digit: char) -> String {
    digit.to_string().repeat(40)
}

/// Makes the working directory a checkout of `remote`, on the branch `topic`. Returns its one commit, or `None` without git.
fn check_out(sandbox: &Sandbox, remote: &str) -> Option<String> {
    if !sandbox.has_program("git") {
        return None;
    }
    let ran = sandbox.shell(&format!(
        "git init -q -b topic &&
         git config user.name test && git config user.email test@example.com &&
         git commit -q --allow-empty -m first &&
         git remote add origin {remote} && git rev-parse HEAD"
    ));
    assert_eq!(ran.status, 0, "{}", ran.err);
    Some(ran.out.trim().to_owned())
}

/// The JSON report on `url`, and the exit status that `--check` gives.
#[track_caller]
fn checked(sandbox: &Sandbox, url: &str) -> (Value, i32) {
    let ran = sandbox.run(&["report", "--check", "--format", "json", url]);
    (ran.json(), ran.status)
}

/// The report's problems, as one text.
fn notes(report: &Value) -> String {
    report["problems"].to_string()
}
