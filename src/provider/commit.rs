//! Finds commit ids in a log's lines.

use crate::model::{Checkout, CheckoutPlace, is_commit};
use crate::text::pattern;

const MOST_CHECKOUTS: usize = 100;

/// `word`, if it is a commit's id.
pub fn as_commit(word: &str) -> Option<String> {
    is_commit(word).then(|| word.to_owned())
}

/// The commit that follows `start` at the start of `text`.
pub fn commit_after(text: &str, start: &str) -> Option<String> {
    let rest = text.strip_prefix(start)?;
    let word = rest.split([' ', '.']).next()?;
    as_commit(word)
}

/// Adds a checkout, unless its commit is already listed or the list is full.
pub fn add_checkout(checkouts: &mut Vec<Checkout>, commit: String, place: CheckoutPlace) {
    if checkouts.len() < MOST_CHECKOUTS && checkouts.iter().all(|known| known.commit != commit) {
        checkouts.push(Checkout { commit, place });
    }
}

/// The base that a pull request was merged with for its build.
pub struct MergedWith {
    pub branch: Option<String>,
    pub commit: String,
}

/// Parses the line in which a checkout reports the merge. GitHub prints `HEAD is now at 1a2b3c4 Merge SHA into SHA`,
/// and Jenkins `Merging remotes/origin/main commit SHA into PR head`.
pub fn merged_with(text: &str) -> Option<MergedWith> {
    let on_github = pattern!(r"HEAD is now at \w+ Merge [0-9a-f]{40} into (?<commit>[0-9a-f]{40})");
    let on_jenkins = pattern!(
        r"Merging (?:remotes/\w+/)?(?<branch>\S+) commit (?<commit>[0-9a-f]{40}) into PR head"
    );
    let captures = on_github
        .captures(text)
        .or_else(|| on_jenkins.captures(text))?;
    let branch = captures.name("branch");
    Some(MergedWith {
        branch: branch.map(|branch| branch.as_str().to_owned()),
        commit: captures["commit"].to_owned(),
    })
}
