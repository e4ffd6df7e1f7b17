//! A path as a CI's machine wrote it, found in the local checkout.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::model::Location;

const MOST_FILES_SEARCHED: usize = 300_000;

/// The working directory's repository, or else that directory.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The working directory.
    working_directory: PathBuf,
    root: PathBuf,
    /// From the root, in order of their names. They are listed when a file is first searched for.
    files: OnceLock<Vec<Box<Path>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    /// Little more than its name agrees, so it may be a namesake of the file that was meant.
    pub is_guess: bool,
}

impl Checkout {
    pub fn current() -> Self {
        Self::at(&std::env::current_dir().unwrap_or_default())
    }

    pub fn at(folder: &Path) -> Self {
        let working_directory = folder.canonicalize().unwrap_or(folder.to_owned());
        let root = working_directory
            .ancestors()
            .find(|above| above.join(".git").exists());
        let root = root.unwrap_or(&working_directory).to_owned();
        let files = OnceLock::new();
        Self {
            working_directory,
            root,
            files,
        }
    }

    pub fn is_repository(&self) -> bool {
        self.root.join(".git").exists()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path from the working directory, if it is below that.
    pub fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.working_directory).unwrap_or(path)
    }

    /// A file's path from the root, if that is where it really is. No link leads out, nor into git's own files.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        let relative = real.strip_prefix(&self.root).ok()?;
        if relative.iter().any(|part| part == ".git") {
            return None;
        }
        Some(relative.to_owned())
    }

    /// The file to open for a place in `function`.
    pub fn file_of(&self, location: &Location, function: Option<&str>) -> Option<Found> {
        let known = location.path.as_ref().and_then(|path| self.at_path(path));
        known.or_else(|| self.search(&location.file, function))
    }

    /// The file with this path from the root.
    pub fn at_path(&self, path: &str) -> Option<Found> {
        let path = self.root.join(PathBuf::from_iter(parts(path)));
        let is_guess = false;
        path.is_file().then_some(Found { path, is_guess })
    }

    /// The named file itself, or else the one in the checkout whose path is the longest end of `named`.
    pub fn find(&self, named: &str) -> Option<Found> {
        find_in(&[&self.working_directory, &self.root], named)
    }

    /// Like `find`, but also looks in every folder, as a bare name from a Java frame or a Go test needs. Among
    /// namesakes, the folders in the name of the `function` or the test decide.
    pub fn search(&self, named: &str, function: Option<&str>) -> Option<Found> {
        self.best_namesake(self.find(named), named, function, "")
    }

    /// The file that was `found` for a name, unless one in another folder fits better. Between equals, a folder that is
    /// named like the `module` decides.
    pub fn best_namesake(
        &self,
        found: Option<Found>,
        named: &str,
        function: Option<&str>,
        module: &str,
    ) -> Option<Found> {
        let end = PathBuf::from_iter(parts(named));
        let may_mean_namesake = function.is_some() && !named.contains(['/', '\\']);
        if found.is_some() && !may_mean_namesake {
            return found;
        }
        let score = |path: &PathBuf| {
            let by_function = folders_named_by(path, function.unwrap_or_default());
            (
                by_function,
                is_in_module(path.strip_prefix(&self.root).unwrap_or(path), module),
            )
        };
        let mut paths = self.files_ending_with(&end);
        let best = paths.iter().map(score).max();
        if found.as_ref().map(|found| score(&found.path)) >= best {
            return found;
        }
        paths.retain(|path| Some(score(path)) == best);
        let is_guess = paths.len() > 1;
        let path = paths.swap_remove(0);
        Some(Found { path, is_guess })
    }

    /// In order.
    fn files_ending_with(&self, end: &Path) -> Vec<PathBuf> {
        let Some(name) = end.file_name() else {
            return Vec::new();
        };
        let files = self.files.get_or_init(|| list_files(&self.root));
        let first = files.partition_point(|file| file.file_name() < Some(name));
        let namesakes = files[first..]
            .iter()
            .take_while(|file| file.file_name() == Some(name));
        let paths = namesakes.map(|file| self.root.join(file));
        paths
            .filter(|path| path.ends_with(end) && path.is_file())
            .collect()
    }
}

/// The same as `Checkout::find`, in only these folders.
pub fn find_in(folders: &[&Path], named: &str) -> Option<Found> {
    let as_named = Path::new(named);
    if as_named.is_absolute() && as_named.is_file() {
        return Some(Found {
            path: as_named.to_owned(),
            is_guess: false,
        });
    }
    let parts = parts(named);
    for skipped in 0..parts.len() {
        let end: PathBuf = parts[skipped..].iter().collect();
        for folder in folders {
            let path = folder.join(&end);
            if path.is_file() {
                let is_guess = !is_certain_suffix(&parts, skipped, folder);
                return Some(Found { path, is_guess });
            }
        }
    }
    None
}

fn list_files(root: &Path) -> Vec<Box<Path>> {
    let walk = ignore::WalkBuilder::new(root).build();
    let entries = walk.take(MOST_FILES_SEARCHED).flatten();
    let from_root = |entry: ignore::DirEntry| Some(entry.path().strip_prefix(root).ok()?.into());
    let mut files: Vec<Box<Path>> = entries.filter_map(from_root).collect();
    files.sort_by(|one, other| (one.file_name(), one).cmp(&(other.file_name(), other)));
    files
}

/// A path's names, without any that could lead out of the checkout.
pub fn parts(named: &str) -> Vec<&str> {
    let is_name = |part: &&str| !["", ".", ".."].contains(part) && !part.contains(':');
    named.split(['/', '\\']).filter(is_name).collect()
}

/// Whether `parts` without the first `skipped` are enough to be sure of a file in `folder`. A bare name is not,
/// unless `folder` is named as the part before it.
pub fn is_certain_suffix(parts: &[&str], skipped: usize, folder: &Path) -> bool {
    let has_folder = parts.len() - skipped > 1;
    skipped == 0 || has_folder || folder.ends_with(parts[skipped - 1])
}

/// How many of the folders around a file are words of a function's name, as a package's are.
fn folders_named_by(path: &Path, function: &str) -> usize {
    let folders = path.iter().rev().skip(1);
    let is_named =
        |folder: &&std::ffi::OsStr| function.split(['.', '/', ':']).any(|word| *folder == word);
    folders.take_while(is_named).count()
}

/// Whether a folder of `path` has the name that `module` ends with, as `cart` has for `shop-cart`.
fn is_in_module(path: &Path, module: &str) -> bool {
    let mut folders = path
        .iter()
        .rev()
        .skip(1)
        .filter_map(|folder| folder.to_str());
    folders.any(|folder| {
        module
            .strip_suffix(folder)
            .is_some_and(|start| !start.ends_with(char::is_alphanumeric))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_files(files: &[&str]) -> (tempfile::TempDir, Checkout) {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let path = folder.path().join("app").join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let checkout = Checkout::at(&folder.path().join("app"));
        (folder, checkout)
    }

    fn shown(checkout: &Checkout, found: Option<Found>) -> String {
        let found = found.unwrap();
        let mark = if found.is_guess { "?" } else { "" };
        format!("{}{mark}", checkout.shown(&found.path).display())
    }

    #[test]
    fn workspace_paths_map_to_the_checkout_and_a_bare_namesake_is_a_guess() {
        let (_folder, checkout) = with_files(&["src/queue.c", "queue.c"]);
        for (named, wanted) in [
            ("/home/runner/work/app/app/src/queue.c", "src/queue.c"),
            (r"D:\a\app\app\src\queue.c", "src/queue.c"),
            ("../src/queue.c", "src/queue.c"),
            ("/home/runner/work/app/app/queue.c", "queue.c"),
            ("/opt/sdk/include/queue.c", "queue.c?"),
        ] {
            assert_eq!(shown(&checkout, checkout.find(named)), wanted);
        }
        assert_eq!(checkout.find("src/other.c"), None);
    }

    #[test]
    fn a_function_s_package_tells_namesakes_apart() {
        let (_folder, checkout) = with_files(&["src/bank/Cart.java", "src/shop/Cart.java"]);
        let found = checkout.search("Cart.java", Some("shop.Cart.open"));
        assert_eq!(shown(&checkout, found), "src/shop/Cart.java");
        let found = checkout.search("Cart.java", None);
        assert_eq!(shown(&checkout, found), "src/bank/Cart.java?");
    }
}
