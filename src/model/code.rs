//! Which code was built, and what else a build was made of.

use serde::Serialize;

/// A repository that a job checked out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub commit: String,
    pub place: CheckoutPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckoutPlace {
    /// The top of the workspace, where the project itself goes.
    Root,
    Folder,
    /// Part of the CI's own machinery, such as a Jenkins shared library.
    Library,
}

impl Checkout {
    /// The project's commit among a job's checkouts. Helpers are usually checked out before what they help to build.
    pub fn own_commit(checkouts: &[Self]) -> Option<String> {
        let in_root = checkouts
            .iter()
            .find(|checkout| checkout.place == CheckoutPlace::Root);
        let in_folder = checkouts
            .iter()
            .rfind(|checkout| checkout.place == CheckoutPlace::Folder);
        Some(in_root.or(in_folder)?.commit.clone())
    }
}

/// A hash and its abbreviation are one commit.
pub fn is_same_commit(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

pub fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Commit {
    pub commit: String,
    pub subject: String,
}

/// A tool, an image or a dependency whose version differs between two runs of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionChange {
    pub name: String,
    pub before: String,
    pub after: String,
    /// The job's cause names it.
    pub is_named: bool,
}
