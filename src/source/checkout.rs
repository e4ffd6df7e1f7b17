//! A path as a CI's machine wrote it, found in the local checkout.

use std::path::{Path, PathBuf};

const MOST_FILES_SEARCHED: usize = 50_000;

/// The file under this directory, or its repository's root, that has the longest end in common with `remote`.
pub fn find(remote: &str) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let found = roots(&here)
        .find_map(|root| below(root, remote))
        .or_else(|| {
            Some(PathBuf::from(remote)).filter(|path| path.is_absolute() && path.is_file())
        })?;
    Some(
        found
            .strip_prefix(&here)
            .map_or(found.clone(), Path::to_owned),
    )
}

/// Like `find`, but also looks in every folder, as a bare name from a Java frame or a sub-make needs.
pub fn search(remote: &str) -> Option<PathBuf> {
    find(remote).or_else(|| {
        let tail: PathBuf = parts(remote).collect();
        let here = std::env::current_dir().ok()?;
        super::files::walk(roots(&here).last()?)
            .take(MOST_FILES_SEARCHED)
            .flatten()
            .find(|file| file.ends_with(&tail))
    })
}

fn roots(here: &Path) -> impl Iterator<Item = &Path> {
    [here]
        .into_iter()
        .chain(here.ancestors().find(|folder| folder.join(".git").exists()))
}

/// No part can lead out of the checkout.
fn parts(remote: &str) -> impl Iterator<Item = &str> {
    remote
        .split(['/', '\\'])
        .filter(|part| !["", ".", ".."].contains(part) && !part.contains(':'))
}

fn below(root: &Path, remote: &str) -> Option<PathBuf> {
    let parts: Vec<_> = parts(remote).collect();
    (0..parts.len())
        .map(|skip| root.join(parts[skip..].iter().collect::<PathBuf>()))
        .find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    #[test]
    fn workspace_paths_map_to_the_checkout() {
        let root = tempfile::tempdir().unwrap();
        let wanted = root.path().join("src/queue.c");
        std::fs::create_dir(root.path().join("src")).unwrap();
        std::fs::write(&wanted, "").unwrap();
        std::fs::write(root.path().join("queue.c"), "").unwrap();
        for remote in [
            "/home/runner/work/app/app/src/queue.c",
            r"D:\a\app\app\src\queue.c",
            "../src/queue.c",
        ] {
            assert_eq!(super::below(root.path(), remote).as_ref(), Some(&wanted));
        }
        assert_eq!(super::below(root.path(), "src/other.c"), None);
    }
}
