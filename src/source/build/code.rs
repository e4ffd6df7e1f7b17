//! Identifies the code of a local build: its commit, and a checksum of its uncommitted changes.
//!
//! Two runs get the same id only if their code is certainly the same.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::platform::files::path_from;
use crate::source::git::{DEEPEST_SUBMODULE, git, git_text, list_files, split_nul};

/// If the changed and untracked files are larger than this in all, the code counts as unknown.
const MOST_BYTES: u64 = 2 << 30;
const STATUS_OF_ALL: [&str; 6] = [
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--ignore-submodules=none",
    "--no-renames",
];

/// The state of the checkout as a build starts.
pub struct CodeSnapshot {
    root: PathBuf,
    pub commit: String,
    started: SystemTime,
    /// `None` if the changes could not be read.
    changes: Option<UncommittedChanges>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct UncommittedChanges {
    files: usize,
    checksum: u64,
}

impl CodeSnapshot {
    /// `None` if the checkout at `root` has no commit.
    pub fn take(root: PathBuf, started: SystemTime) -> Option<Self> {
        let commit = head_commit(&root)?;
        let changes = changes_in(&root);
        Some(Self {
            root,
            commit,
            started,
            changes,
        })
    }

    /// Identifies the uncommitted changes, once the build has ended. `None` if there were none. If they are unknown, or
    /// the code changed during the build, the id matches no other run's.
    pub fn changes_id(&self) -> Option<String> {
        let is_unchanged = self.is_unchanged();
        match self.changes {
            Some(UncommittedChanges { files: 0, .. }) if is_unchanged => None,
            Some(changes) if is_unchanged => Some(format!("{:016x}", changes.checksum)),
            _ => Some(self.unique_id()),
        }
    }

    fn is_unchanged(&self) -> bool {
        head_commit(&self.root).as_ref() == Some(&self.commit)
            && changes_in(&self.root) == self.changes
            && was_saved_since(&self.root, self.started, 0) == Some(false)
    }

    fn unique_id(&self) -> String {
        let since_epoch = self.started.duration_since(UNIX_EPOCH).unwrap_or_default();
        format!("unknown-{}-{}", since_epoch.as_nanos(), std::process::id())
    }
}

fn head_commit(root: &Path) -> Option<String> {
    git_text(root, &["rev-parse", "--verify", "HEAD"])
}

fn changes_in(root: &Path) -> Option<UncommittedChanges> {
    let mut changes = ChangeHasher::default();
    changes.add_repository(root, 0)?;
    Some(UncommittedChanges {
        files: changes.files,
        checksum: changes.hasher.finish(),
    })
}

#[derive(Default)]
struct ChangeHasher {
    hasher: DefaultHasher,
    files: usize,
    bytes: u64,
}

impl ChangeHasher {
    /// Adds every file that may differ from the repository's commit. `None` if one cannot be read.
    fn add_repository(&mut self, root: &Path, depth: usize) -> Option<()> {
        if depth > DEEPEST_SUBMODULE {
            return None;
        }
        let status = git(root, &STATUS_OF_ALL)?;
        let mut names: Vec<&[u8]> = Vec::new();
        for item in split_nul(&status) {
            // Matches: " M src/main.rs"
            names.extend(item.get(3..));
        }
        // `git status` ignores files marked assume-unchanged or skip-worktree. `ls-files -v` tags all other files with
        // an H, as in "H src/main.rs".
        let tagged = git(root, &["ls-files", "-v", "-z"])?;
        for item in split_nul(&tagged) {
            if !item.starts_with(b"H") {
                names.extend(item.get(2..));
            }
        }
        names.sort_unstable();
        names.dedup();
        for name in names {
            self.files += 1;
            name.hash(&mut self.hasher);
            self.add_path(&root.join(path_from(name)), depth)?;
        }
        Some(())
    }

    fn add_path(&mut self, path: &Path, depth: usize) -> Option<()> {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Some(()),
            Err(_) => return None,
        };
        if metadata.is_symlink() {
            fs::read_link(path).ok()?.hash(&mut self.hasher);
        } else if metadata.is_file() {
            format!("{:?} {}", metadata.permissions(), metadata.len()).hash(&mut self.hasher);
            self.bytes += metadata.len();
            if self.bytes > MOST_BYTES {
                return None;
            }
            self.add_contents(path).ok()?;
        } else if path.join(".git").exists() {
            head_commit(path).hash(&mut self.hasher);
            self.add_repository(path, depth + 1)?;
        }
        Some(())
    }

    fn add_contents(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::open(path)?;
        let mut chunk = vec![0; 128 * 1024];
        loop {
            match file.read(&mut chunk)? {
                0 => return Ok(()),
                count => self.hasher.write(&chunk[..count]),
            }
        }
    }
}

/// Whether any file that git does not ignore was written since `time`, even if its old contents were restored.
fn was_saved_since(root: &Path, time: SystemTime, depth: usize) -> Option<bool> {
    let files = list_files(root, &["--cached", "--others", "--exclude-standard"])?;
    let now = SystemTime::now();
    for path in files {
        let Ok(metadata) = fs::symlink_metadata(&path) else {
            continue;
        };
        let was_saved = if !metadata.is_dir() {
            (time..=now).contains(&metadata.modified().ok()?)
        } else if depth < DEEPEST_SUBMODULE && path.join(".git").exists() {
            was_saved_since(&path, time, depth + 1)?
        } else {
            false
        };
        if was_saved {
            return Some(true);
        }
    }
    Some(false)
}
