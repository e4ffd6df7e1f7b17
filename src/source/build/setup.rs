//! A checksum of a local build's inputs besides its code: the environment, and the settings files that git ignores.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::platform::files::path_from;
use crate::source::file_name;
use crate::source::git::{DEEPEST_SUBMODULE, git, list_files, split_nul};
use crate::text::pattern;

/// Beyond this many bytes in all, a file is checksummed by its size and timestamp, not its contents.
const MOST_BYTES: u64 = 16 << 20;

/// Options for `git ls-files`. It lists an ignored folder as one item, without looking inside.
const IGNORED: [&str; 4] = ["--others", "--ignored", "--exclude-standard", "--directory"];
/// The most files taken from one ignored folder of settings.
const MOST_ENTRIES: usize = 1000;

/// The settings files that exist as a build starts.
pub struct SetupSnapshot {
    /// `None` outside a repository.
    root: Option<PathBuf>,
    started: SystemTime,
    files: BTreeSet<(PathBuf, SettingsKind)>,
}

impl SetupSnapshot {
    pub fn take(root: Option<PathBuf>, started: SystemTime) -> Self {
        let files = root.as_deref().map(ignored_settings_files);
        Self {
            root,
            started,
            files: files.unwrap_or_default(),
        }
    }

    /// The checksum of the set-up, once the build has ended.
    pub fn into_checksum(mut self, has_terminal: bool) -> String {
        let mut hasher = DefaultHasher::new();
        environment().hash(&mut hasher);
        // A test may pass only on a terminal, or only off one. Every run that version 0.2 recorded had one.
        if !has_terminal {
            "pipe".hash(&mut hasher);
        }
        if let Some(root) = &self.root {
            self.files.extend(ignored_settings_files(root));
        }
        let mut bytes = 0;
        for (path, kind) in &self.files {
            let metadata = fs::metadata(path).ok();
            let modified = metadata.as_ref().and_then(|file| file.modified().ok());
            let run = self.started..=SystemTime::now();
            let was_written = modified.is_none_or(|modified| run.contains(&modified));
            match kind {
                SettingsKind::MaybeOutput if was_written => continue,
                // If the file was written during the run, the build may have read other contents.
                SettingsKind::Personal => was_written.hash(&mut hasher),
                SettingsKind::MaybeOutput | SettingsKind::Lock => {}
            }
            path.hash(&mut hasher);
            // A secrets manager may put a FIFO there, and reading that would block.
            let Some(file) = metadata.filter(fs::Metadata::is_file) else {
                continue;
            };
            match read_within_limit(path, file.len(), &mut bytes) {
                Some(contents) => contents.hash(&mut hasher),
                None => (file.len(), modified).hash(&mut hasher),
            }
        }
        format!("{:016x}", hasher.finish())
    }
}

fn read_within_limit(path: &Path, len: u64, bytes_read: &mut u64) -> Option<Vec<u8>> {
    if len > MOST_BYTES - *bytes_read {
        return None;
    }
    *bytes_read += len;
    fs::read(path).ok()
}

fn environment() -> BTreeMap<OsString, OsString> {
    let variables = std::env::vars_os();
    variables
        .filter(|(name, _)| !is_session_variable(name))
        .collect()
}

/// Whether a variable only identifies a shell, terminal or login session, or is whyred's own.
fn is_session_variable(name: &OsStr) -> bool {
    let names = pattern!(
        r"(?x) ^(?:
            _ | __CF\w+ | PWD | OLDPWD | SHLVL | PS[0-4] | R?PROMPT\w* | HIST(?:FILE|SIZE|FILESIZE|CONTROL)
          | (?:STARSHIP|ATUIN|MCFLY|POSH|_?P9K|DIRENV|__MISE|WHYRED)_\w+
          | TERM | TERM_\w+ | TERMCAP | COLORTERM | COLORFGBG | LS_COLORS | COLUMNS | LINES | (?:GPG_)?TTY
          | WINDOW | WINDOWID | WINDOWPATH | VTE_VERSION | LC_TERMINAL\w* | NVIM | VIM_TERMINAL | INSIDE_EMACS
          | (?:ALACRITTY|GHOSTTY|GNOME_TERMINAL|ITERM|KITTY|KONSOLE|TERMINATOR|TILIX|VSCODE|WARP|WEZTERM|WT|XTERM)_\w+
          | TMUX\w* | STY | ZELLIJ\w*
          | SSH_(?:AGENT_PID|AUTH_SOCK|CLIENT|CONNECTION|TTY) | MOTD_SHOWN | WSL_INTEROP
          | XDG_(?:SESSION_\w+|SEAT|VTNR|ACTIVATION_TOKEN) | DBUS_SESSION_BUS_ADDRESS | DESKTOP_STARTUP_ID
          | SESSION_MANAGER | SESSIONNAME | SHELL_SESSION_ID | SECURITYSESSIONID | XPC_\w+
          | INVOCATION_ID | JOURNAL_STREAM | SYSTEMD_EXEC_PID
        )$"
    );
    names.is_match(&name.to_string_lossy())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SettingsKind {
    /// A person's own settings, such as `.env` or `config.local.yml`.
    Personal,
    /// A lock file, which the package manager may write as the build starts.
    Lock,
    /// Named like settings, but builds generate such files too: `config.h`.
    MaybeOutput,
}

/// The ignored settings files of the checkout at `root` and of its submodules.
fn ignored_settings_files(root: &Path) -> BTreeSet<(PathBuf, SettingsKind)> {
    let mut found = BTreeSet::new();
    let mut repositories = vec![(root.to_owned(), 0)];
    while let Some((repository, depth)) = repositories.pop() {
        for item in list_files(&repository, &IGNORED).unwrap_or_default() {
            for path in expand_settings_folder(item) {
                let kind = settings_kind(path.strip_prefix(root).unwrap_or(&path));
                if let Some(kind) = kind.filter(|_| !path.is_dir()) {
                    found.insert((path, kind));
                }
            }
        }
        if depth < DEEPEST_SUBMODULE {
            let inner = submodules(&repository).into_iter();
            repositories.extend(inner.map(|submodule| (submodule, depth + 1)));
        }
    }
    found
}

/// The entries of `item` if it is a folder of settings, or else `item` itself.
fn expand_settings_folder(item: PathBuf) -> Vec<PathBuf> {
    if is_settings_folder(&item)
        && let Ok(entries) = fs::read_dir(&item)
    {
        let entries = entries.flatten().take(MOST_ENTRIES);
        return entries.map(|entry| entry.path()).collect();
    }
    vec![item]
}

/// The submodules that are checked out.
fn submodules(root: &Path) -> Vec<PathBuf> {
    if !root.join(".gitmodules").is_file() {
        return Vec::new();
    }
    let query = ["config", "-zf", ".gitmodules", "--get-regexp", r"\.path$"];
    let settings = git(root, &query).unwrap_or_default();
    let mut folders = Vec::new();
    for setting in split_nul(&settings) {
        // Matches: "submodule.zlib.path\nvendor/zlib"
        if let Some(name) = setting.split(|&byte| byte == b'\n').nth(1) {
            folders.push(root.join(path_from(name)));
        }
    }
    folders.retain(|folder| folder.join(".git").exists());
    folders
}

fn is_settings_folder(path: &Path) -> bool {
    let names =
        pattern!(r"^\.?(?:conf|configs?|settings|secrets|envs?|instance|cargo|bundle|mvn)$");
    names.is_match(&file_name(path).to_lowercase())
}

/// Tells settings from build output and caches by name. `path` is relative to the checkout's root.
fn settings_kind(path: &Path) -> Option<SettingsKind> {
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

    let name = file_name(path).to_lowercase();
    if leftover.is_match(&name) {
        return None;
    }
    if lock.is_match(&name) {
        return Some(SettingsKind::Lock);
    }
    let has_settings_format = settings_format.is_match(&name);
    let can_hold_settings = has_settings_format || other_format.is_match(&name);
    let has_extension = name.contains('.');
    if personal.is_match(&name)
        || (can_hold_settings && has_extension && personal_word.is_match(&name))
    {
        return Some(SettingsKind::Personal);
    }
    // Outside a settings folder, a file with no extension is more likely a built program.
    let has_settings_name = path.parent().is_some_and(is_settings_folder)
        || (has_extension && settings_word.is_match(&name));
    (has_settings_format || (can_hold_settings && has_settings_name))
        .then_some(SettingsKind::MaybeOutput)
}
