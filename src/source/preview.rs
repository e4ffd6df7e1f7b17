//! Reads the source lines around a location in a log. Only files inside the checkout are read.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::checkout::{self, LocalCheckout};
use super::git::{git, git_text};
use super::label;
use crate::model::{Location, is_commit, short_commit};
use crate::text::encoding::decode;

const LARGEST_FILE: u64 = 16 << 20;
/// More lines than can be shown, so that the highlighter sees where an open string or comment starts.
const LINES_ABOVE: u32 = 300;
const LINES_BELOW: u32 = 40;
const LONGEST_LINE: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PreviewRequest {
    /// The file as the log names it.
    pub file: String,
    /// The file's path relative to the checkout's root, if that is known.
    pub path: Option<String>,
    pub line: u32,
    pub function: Option<String>,
    /// The file belongs to the project. A library's file is never searched for by its name alone.
    pub is_own: bool,
    /// The commit that the run built, if it had no uncommitted changes.
    pub commit: Option<String>,
    /// When the run started, if it ran in this checkout.
    pub built_here_at: Option<SystemTime>,
}

/// Which version of the file a preview shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Version {
    /// Read from the run's commit, whose short id this is.
    Commit(String),
    /// The file has not been written to since the run started.
    AsBuilt,
    MayDiffer,
    /// The file may be another one of the same name.
    Guess,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preview {
    /// Relative to the checkout's root.
    pub path: String,
    pub version: Version,
    /// The line number of `lines[0]`.
    pub first_line: u32,
    pub lines: Vec<String>,
}

pub fn read(checkout: &LocalCheckout, request: &PreviewRequest) -> Option<Preview> {
    let location = Location {
        file: request.file.clone(),
        path: request.path.clone(),
        line: None,
        column: None,
    };
    let found = checkout.file_of(&location, request.function.as_deref(), request.is_own);
    let Some(found) = found else {
        return read_removed(checkout, request);
    };
    if found.is_guess && !request.is_own {
        return None;
    }
    let path = checkout.path_from_root(&found.path)?;
    let mut preview = read_committed(checkout, &path, request)
        .or_else(|| read_working_tree(checkout, &path, request))?;
    if found.is_guess {
        preview.version = Version::Guess;
    }
    Some(preview)
}

/// Reads a file that is in the run's commit, but not in the working tree.
fn read_removed(checkout: &LocalCheckout, request: &PreviewRequest) -> Option<Preview> {
    if !request.is_own {
        return None;
    }
    let parts = checkout::parts(&request.file);
    for skipped in 0..parts.len() {
        if !checkout::is_certain_suffix(&parts, skipped, checkout.root()) {
            continue;
        }
        let path: PathBuf = parts[skipped..].iter().collect();
        if let Some(preview) = read_committed(checkout, &path, request) {
            return Some(preview);
        }
    }
    None
}

fn read_committed(
    checkout: &LocalCheckout,
    path: &Path,
    request: &PreviewRequest,
) -> Option<Preview> {
    let commit = request.commit.as_ref()?;
    // The id comes from a log, so git must not be able to read it as an option or a ref.
    if !is_commit(commit) {
        return None;
    }
    let object = format!("{commit}:{}", label(path));
    let size = git_text(checkout.root(), &["cat-file", "-s", &object])?;
    let size: u64 = size.parse().ok()?;
    if size > LARGEST_FILE {
        return None;
    }
    let bytes = git(checkout.root(), &["cat-file", "blob", &object])?;
    let version = Version::Commit(short_commit(commit).to_owned());
    excerpt(&bytes, path, request.line, version)
}

fn read_working_tree(
    checkout: &LocalCheckout,
    path: &Path,
    request: &PreviewRequest,
) -> Option<Preview> {
    let file = checkout.root().join(path);
    let metadata = file.metadata().ok()?;
    if metadata.len() > LARGEST_FILE {
        return None;
    }
    let version = match (metadata.modified(), request.built_here_at) {
        (Ok(modified), Some(built)) if modified <= built => Version::AsBuilt,
        _ => Version::MayDiffer,
    };
    let bytes = std::fs::read(file).ok()?;
    excerpt(&bytes, path, request.line, version)
}

fn excerpt(bytes: &[u8], path: &Path, line: u32, version: Version) -> Option<Preview> {
    if bytes.contains(&0) {
        return None;
    }
    let text = decode(bytes);
    let first_line = line.saturating_sub(LINES_ABOVE).max(1);
    let last_line = line.saturating_add(LINES_BELOW);
    let lines = text.trim_start_matches('\u{feff}').lines();
    let around = lines.take(last_line as usize).skip(first_line as usize - 1);
    let cut = |line: &str| line[..line.floor_char_boundary(LONGEST_LINE)].to_owned();
    Some(Preview {
        path: label(path),
        version,
        first_line,
        lines: around.map(cut).collect(),
    })
}
