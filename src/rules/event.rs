//! What a line of a test runner says, as opposed to what is wrong on it. `docs/tests.md` is the reference.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    /// The group `command` starts the runner. With the group `last_failed`, it runs only the tests that failed before.
    Command,
    /// The runner was started, or goes on to another part of its output.
    Begun,
    /// The group `scope` is the file, class or package of the tests that are near.
    Scope,
    /// The same, and all of its tests passed.
    ScopePassed,
    /// A test starts or resumes, and its output follows.
    Started,
    /// A test goes on beside others, as a runner says of a slow one.
    Running,
    Passed,
    /// A test passed, and the group `test` is only the end of its id. That may be another test's too.
    TitlePassed,
    Failed,
    Skipped,
    /// A test that had not said that it started ends the runner.
    Crashed,
    /// An attempt failed, and another is made.
    Retried,
    /// A list names a test that failed.
    Listed,
    /// A list names a test that passed on a retry.
    Flaky,
    /// What a test printed follows. If the group `test` names it, its result comes later.
    Printed,
    /// The runner ends before its last test, as at its first failure, or a failed set-up keeps tests from running.
    Stopped,
    /// The numbers of one suite, which a later total includes.
    Subtotal,
    Total,
}

#[derive(Clone, Copy, Debug)]
pub struct EventForm {
    pub says: Says,
    /// The lines below are the test's, as far as the runner's next event.
    pub output_follows: bool,
    /// A failed test that then passes was retried.
    pub may_retry: bool,
    /// The results below only repeat earlier ones.
    pub recaps: bool,
}
