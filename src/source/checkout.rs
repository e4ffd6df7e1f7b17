//! Maps a path that a CI machine printed to a file in the local checkout.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::git::{git, git_text};
use super::{file_name, is_hidden};
use crate::model::Location;
use crate::text::pattern;

const MOST_FILES_SEARCHED: usize = 300_000;

/// The repository around the working directory, or that directory itself if there is none.
#[derive(Clone, Debug)]
pub struct LocalCheckout {
    working_directory: PathBuf,
    root: PathBuf,
    /// Paths relative to the root, sorted by file name. Listed on the first search.
    files: OnceLock<Vec<Box<Path>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundFile {
    pub path: PathBuf,
    /// Little more than the file name matched, so this may be another file of the same name.
    pub is_guess: bool,
}

impl LocalCheckout {
    pub fn current() -> Self {
        Self::at(&std::env::current_dir().unwrap_or_default())
    }

    pub fn at(folder: &Path) -> Self {
        // The standard library gives `\\?\C:\` on Windows, which many editors refuse.
        let working_directory = dunce::canonicalize(folder).unwrap_or(folder.to_owned());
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

    /// `path` relative to the working directory if it is below that, or else unchanged.
    pub fn display_path<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.working_directory).unwrap_or(path)
    }

    /// The real path of a file, relative to the root. `None` if it resolves to outside the checkout or into `.git`.
    pub fn path_from_root(&self, path: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(path).ok()?;
        let relative = real.strip_prefix(&self.root).ok()?;
        if relative.iter().any(|part| part == ".git") {
            return None;
        }
        Some(relative.to_owned())
    }

    /// Whether a report may quote the file at `path`, which is relative to the root. A log chooses the file, so it must not
    /// be one that is kept private: git tracks it, or it is new code that git does not ignore.
    pub fn may_quote(&self, path: &str) -> bool {
        if git_text(&self.root, &["--literal-pathspecs", "ls-files", "--", path]).is_some() {
            return true;
        }
        let file = Path::new(path);
        let is_code = is_source(file) && !is_settings(file) && !file.ancestors().any(is_hidden);
        is_code && git(&self.root, &["check-ignore", "--", path]).is_none()
    }

    /// The file to open for `location`. `function` helps to choose between files of the same name. A library's file,
    /// which is not `is_own`, is never looked for by its name alone.
    pub fn file_of(
        &self,
        location: &Location,
        function: Option<&str>,
        is_own: bool,
    ) -> Option<FoundFile> {
        let known = location.path.as_ref().and_then(|path| self.at_path(path));
        if known.is_some() {
            known
        } else if is_own {
            self.search(&location.file, function)
        } else {
            self.find(&location.file)
        }
    }

    /// The file at `path`, which is relative to the root.
    fn at_path(&self, path: &str) -> Option<FoundFile> {
        let path = self.root.join(PathBuf::from_iter(parts(path)));
        let is_guess = false;
        path.is_file().then_some(FoundFile { path, is_guess })
    }

    /// The file at `named` if that is absolute, or else the checkout's file at the longest suffix of `named`. For
    /// example, `/home/runner/work/app/app/src/queue.c` gives `src/queue.c`.
    pub fn find(&self, named: &str) -> Option<FoundFile> {
        find_in(&[&self.working_directory, &self.root], named)
    }

    /// Like `find`, but also searches every folder, since Java frames and Go tests print bare file names. Between files
    /// of the same name, the package in `function` decides.
    fn search(&self, named: &str, function: Option<&str>) -> Option<FoundFile> {
        self.best_namesake(self.find(named), named, function, "")
    }

    /// Returns `found`, unless a file of the same name in another folder fits `function` better. A folder that is named
    /// after `module` breaks a tie.
    pub fn best_namesake(
        &self,
        found: Option<FoundFile>,
        named: &str,
        function: Option<&str>,
        module: &str,
    ) -> Option<FoundFile> {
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
        Some(FoundFile { path, is_guess })
    }

    /// The files whose path ends with `end`, sorted.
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

/// Like `LocalCheckout::find`, but looks only in `folders`.
pub fn find_in(folders: &[&Path], named: &str) -> Option<FoundFile> {
    let as_named = Path::new(named);
    if as_named.is_absolute() && as_named.is_file() {
        return Some(FoundFile {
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
                return Some(FoundFile { path, is_guess });
            }
        }
    }
    None
}

/// Whether a file is named like source code or a build script.
pub fn is_source(path: &Path) -> bool {
    let names = pattern!(
        r"(?x) \.(?:
            c | cc | cpp | cxx | h | hh | hpp | hxx | cu | mm? | S | asm | f90 | rs | go | zig | nim | swift | dart
          | java | kts? | scala | groovy | clj | cs | fs | vb | hs | mli? | exs? | erl | elm | jl | R | lua | pl | pm | t
          | pyi? | pyx | rb | php | [cm]?[jt]s | [jt]sx | vue | svelte | s?css | sh | bash | bats | ps1
          | sql | proto | feature | tex | tf | nix | s?v | vhdl?
          | mk | cmake | gradle | bazel | bzl | csproj
        )$
        | ^(?: (?:GNUm|M|m)akefile | [Jj]ustfile | (?:Docker|Gem|Rake)file | BUILD | CMakeLists\.txt | meson\.build
          | go\.mod | package\.json | pom\.xml )$"
    );
    names.is_match(&file_name(path)) || is_settings(path)
}

fn is_settings(path: &Path) -> bool {
    pattern!(r"\.(?:toml|ini|cfg|ya?ml)$").is_match(&file_name(path))
}

fn list_files(root: &Path) -> Vec<Box<Path>> {
    let walk = ignore::WalkBuilder::new(root).build();
    let entries = walk.take(MOST_FILES_SEARCHED).flatten();
    let from_root = |entry: ignore::DirEntry| Some(entry.path().strip_prefix(root).ok()?.into());
    let mut files: Vec<Box<Path>> = entries.filter_map(from_root).collect();
    files.sort_by(|one, other| (one.file_name(), one).cmp(&(other.file_name(), other)));
    files
}

/// The components of a path, without those that could lead out of the checkout, such as `..` and `C:`.
pub fn parts(named: &str) -> Vec<&str> {
    let is_name = |part: &&str| !["", ".", ".."].contains(part) && !part.contains(':');
    named.split(['/', '\\']).filter(is_name).collect()
}

/// Whether `parts[skipped..]` identifies a file in `folder` for certain. A bare file name does so only if nothing was
/// skipped, or `folder` has the name of the last part that was.
pub fn is_certain_suffix(parts: &[&str], skipped: usize, folder: &Path) -> bool {
    let has_folder = parts.len() - skipped > 1;
    skipped == 0 || has_folder || folder.ends_with(parts[skipped - 1])
}

/// How many of a file's innermost folders appear in `function`: 1 for `src/shop/Cart.java` and `shop.Cart.open`.
fn folders_named_by(path: &Path, function: &str) -> usize {
    let folders = path.iter().rev().skip(1);
    let is_named =
        |folder: &&std::ffi::OsStr| function.split(['.', '/', ':']).any(|word| *folder == word);
    folders.take_while(is_named).count()
}

/// Whether `module` ends with the name of a folder in `path`, as `shop-cart` does for `cart/src/lib.rs`.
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

    fn with_files(files: &[&str]) -> (tempfile::TempDir, LocalCheckout) {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let path = folder.path().join("app").join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let checkout = LocalCheckout::at(&folder.path().join("app"));
        (folder, checkout)
    }

    fn shown(checkout: &LocalCheckout, found: Option<FoundFile>) -> String {
        let found = found.unwrap();
        let mark = if found.is_guess { "?" } else { "" };
        format!("{}{mark}", checkout.display_path(&found.path).display())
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
