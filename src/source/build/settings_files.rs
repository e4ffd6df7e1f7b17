//! Tells the settings among the files that git ignores from build output and caches, by their names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::platform::files::path_from;
use crate::source::git::{git, items_in, list_files};
use crate::text::pattern;

/// An ignored folder is listed as one item, and git does not look into it.
const IGNORED: [&str; 4] = ["--others", "--ignored", "--exclude-standard", "--directory"];
/// Of one ignored folder of settings.
const MOST_ENTRIES: usize = 1000;
const DEEPEST_NESTING: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Named as a person's own settings are.
    Personal,
    /// The versions that a package manager chose, perhaps as the build began.
    Lock,
    /// Named as settings are, but as some output is too.
    MaybeOutput,
}

/// Those of the checkout at `root`, and of its submodules.
pub fn ignored_in(root: &Path) -> BTreeSet<(PathBuf, Kind)> {
    let mut found = BTreeSet::new();
    let mut repositories = vec![(root.to_owned(), 0)];
    while let Some((repository, depth)) = repositories.pop() {
        for item in list_files(&repository, &IGNORED).unwrap_or_default() {
            for path in files_of(item) {
                let kind = kind_of(path.strip_prefix(root).unwrap_or(&path));
                if let Some(kind) = kind.filter(|_| !path.is_dir()) {
                    found.insert((path, kind));
                }
            }
        }
        if depth < DEEPEST_NESTING {
            let inner = submodules(&repository).into_iter();
            repositories.extend(inner.map(|submodule| (submodule, depth + 1)));
        }
    }
    found
}

/// What is directly in a folder of settings, or else the item itself.
fn files_of(item: PathBuf) -> Vec<PathBuf> {
    if is_settings_folder(&item)
        && let Ok(entries) = fs::read_dir(&item)
    {
        let entries = entries.flatten().take(MOST_ENTRIES);
        return entries.map(|entry| entry.path()).collect();
    }
    vec![item]
}

/// Those that are checked out.
fn submodules(root: &Path) -> Vec<PathBuf> {
    if !root.join(".gitmodules").is_file() {
        return Vec::new();
    }
    let query = ["config", "-zf", ".gitmodules", "--get-regexp", r"\.path$"];
    let settings = git(root, &query).unwrap_or_default();
    let mut folders = Vec::new();
    for setting in items_in(&settings) {
        // A newline is between the key and the value.
        if let Some(name) = setting.split(|&byte| byte == b'\n').nth(1) {
            folders.push(root.join(path_from(name)));
        }
    }
    folders.retain(|folder| folder.join(".git").exists());
    folders
}

fn lowercase_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

fn is_settings_folder(path: &Path) -> bool {
    let names =
        pattern!(r"^\.?(?:conf|configs?|settings|secrets|envs?|instance|cargo|bundle|mvn)$");
    names.is_match(&lowercase_name(path))
}

/// `path` is from the checkout's root.
fn kind_of(path: &Path) -> Option<Kind> {
    let leftover = pattern!(r"(?:~|\.(?:sw.|bak|orig|tmp|log))$|cache");
    let lock = pattern!(
        r"^(?:(?:cargo|composer|gemfile|pipfile|poetry|pubspec|uv|yarn)\.lock|package-lock\.json|pnpm-lock\.yaml)$"
    );
    let personal = pattern!(
        r"^\.env|^\.[\w-]+(?:rc|-versions?)$|\.(?:env|flaskenv|local|user|bazelrc|tfvars)$|^(?:go\.work|cmakeuserpresets\.json)$"
    );
    let personal_word = pattern!(r"(?:^|[._-])(?:local|env|overrides?|secrets?|credentials)[._-]");
    let settings_word = pattern!(r"conf(?:ig(?:uration)?)?(?:[._-]|$)|settings");
    let settings_format = pattern!(r"\.(?:cfg|cnf|conf|ini|mak|mk|properties|toml|ya?ml)$");
    let other_format = pattern!(
        r"^[^.]+$|\.(?:[cm]?js|ts|json[c5]?|xml|py|rb|php|exs|lua|sh|h|cmake|gradle|key)$"
    );

    let name = lowercase_name(path);
    if leftover.is_match(&name) {
        return None;
    }
    if lock.is_match(&name) {
        return Some(Kind::Lock);
    }
    let has_settings_format = settings_format.is_match(&name);
    let can_hold_settings = has_settings_format || other_format.is_match(&name);
    let has_extension = name.contains('.');
    if personal.is_match(&name)
        || (can_hold_settings && has_extension && personal_word.is_match(&name))
    {
        return Some(Kind::Personal);
    }
    // Elsewhere, a file with no extension is more likely a program that was built.
    let is_named_so = path.parent().is_some_and(is_settings_folder)
        || (has_extension && settings_word.is_match(&name));
    (has_settings_format || (can_hold_settings && is_named_so)).then_some(Kind::MaybeOutput)
}
