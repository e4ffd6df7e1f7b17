//! Runs the user's git. Nothing here changes a repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::model::{Commit, is_commit};
use crate::platform::files::path_from;

/// How many levels of nested repositories are looked into.
pub const DEEPEST_SUBMODULE: usize = 8;
const MOST_COMMITS: usize = 1000;

/// Runs git in `folder` and returns its output. `None` if it fails.
pub fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    // Without optional locks, git leaves the index alone while a build may be using it.
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        // A partial clone would otherwise fetch missing objects from the network.
        .env("GIT_NO_LAZY_FETCH", "1")
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}

/// Like `git`, but returns trimmed text. `None` if that is empty.
pub fn git_text(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = git(folder, arguments)?;
    let text = String::from_utf8_lossy(&output).trim().to_owned();
    if text.is_empty() { None } else { Some(text) }
}

/// The commits that `after` has and `before` does not, oldest first.
pub fn commits_between(folder: &Path, before: &str, after: &str) -> Option<Vec<Commit>> {
    // The ids come from a log, so git must not be able to read them as options.
    if !is_commit(before) || !is_commit(after) {
        return None;
    }
    let most = format!("--max-count={MOST_COMMITS}");
    let range = format!("{before}..{after}");
    let mut arguments = vec!["log", "--no-show-signature", "--reverse", "--format=%H %s"];
    arguments.extend([most.as_str(), range.as_str(), "--"]);
    let text = git_text(folder, &arguments)?;
    let mut commits = Vec::new();
    for line in text.lines() {
        let (commit, subject) = line.split_once(' ').unwrap_or((line, ""));
        commits.push(Commit {
            commit: commit.to_owned(),
            subject: subject.to_owned(),
        });
    }
    Some(commits)
}

/// `None` if the working directory is in a checkout that git will read.
pub fn why_no_checkout() -> Option<String> {
    let mut command = Command::new("git");
    command.args(["rev-parse", "--git-dir"]).env("LC_ALL", "C");
    let Ok(output) = command.stdin(Stdio::null()).output() else {
        return Some("git is not installed".into());
    };
    if output.status.success() {
        return None;
    }
    let said = String::from_utf8_lossy(&output.stderr);
    if said.contains("not a git repository") {
        return Some("this is no git checkout".into());
    }
    let words = Vec::from_iter(said.split_whitespace()).join(" ");
    Some(format!("git will not read this checkout ({words})"))
}

/// The root of the repository around the working directory.
pub fn checkout_root() -> Option<PathBuf> {
    let root = git(Path::new("."), &["rev-parse", "--show-toplevel"])?;
    Some(path_from(root.strip_suffix(b"\n")?))
}

/// Splits output that git printed with `-z`.
pub fn split_nul(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == 0)
        .filter(|item| !item.is_empty())
}

/// The files that `git ls-files` lists in `folder` with these options.
pub fn list_files(folder: &Path, options: &[&str]) -> Option<Vec<PathBuf>> {
    let mut arguments = vec!["ls-files", "-z"];
    arguments.extend(options);
    let list = git(folder, &arguments)?;
    let paths = split_nul(&list).map(|name| folder.join(path_from(name)));
    Some(paths.collect())
}
