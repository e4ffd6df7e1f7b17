//! Which code a local build is of.

use std::process::{Command, Stdio};

const MOST_UNTRACKED: usize = 2000;
const LARGEST_READ: u64 = 1 << 20;

fn git(arguments: &[&str]) -> Option<Vec<u8>> {
    // Without optional locks, git leaves the index alone while the build may be using it.
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}

/// The commit, and a checksum of the uncommitted changes if there are any: a failure that an edit fixed is not flaky.
pub fn state() -> (Option<String>, Option<String>) {
    let Some(commit) = git(&["rev-parse", "--verify", "HEAD"]) else {
        return (None, None);
    };
    let mut changes = flate2::Crc::new();
    changes.update(
        &git(&[
            "diff",
            "HEAD",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
        ])
        .unwrap_or_default(),
    );
    let untracked =
        git(&["ls-files", "-z", "--others", "--exclude-standard", ":/"]).unwrap_or_default();
    for name in untracked.split(|&byte| byte == 0).take(MOST_UNTRACKED) {
        changes.update(name);
        let path = String::from_utf8_lossy(name);
        if std::fs::metadata(&*path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_READ)
        {
            changes.update(&std::fs::read(&*path).unwrap_or_default());
        }
    }
    (
        Some(String::from_utf8_lossy(&commit).trim().to_owned()),
        (changes.amount() > 0).then(|| format!("{:08x}", changes.sum())),
    )
}
