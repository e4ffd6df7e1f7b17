//! How GitHub Actions names jobs and steps.

pub const FIRST_STEP: &str = "Set up job";
pub const CLEANUP_STEP: &str = "Post job cleanup";
pub const LAST_STEP: &str = "Complete job";

/// A log calls each step `Run` and its command, whatever name the workflow gave it.
pub const RUN: &str = "Run ";

/// Whether the name that the log shows for a step should give way to the one that the CI lists.
pub fn is_placeholder_step(shown: &str, listed: &str) -> bool {
    if shown.starts_with(RUN) {
        return !listed.starts_with(RUN);
    }
    shown.starts_with("Post job")
}

/// A reusable workflow's job is `caller / callee`, and either part may have matrix values.
pub fn workflow_parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(" / ")
}

/// The list in `test (linux, 3.11)`. A long name is cut, and ends in dots.
pub fn matrix_values(name: &str) -> Option<&str> {
    let (_, rest) = name.split_once(" (")?;
    rest.strip_suffix(')').or(rest.strip_suffix("..."))
}
