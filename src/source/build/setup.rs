//! What a local build depends on besides its code: its environment, and the settings files that git ignores.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::settings_files::{self, Kind};
use crate::text::pattern;

/// Once this much is read, a file's size and time stand for its contents.
const MOST_BYTES: u64 = 16 << 20;

/// A look at the settings files, taken as a build starts.
pub struct Setup {
    /// `None` outside a repository.
    root: Option<PathBuf>,
    started: SystemTime,
    files: BTreeSet<(PathBuf, Kind)>,
}

impl Setup {
    pub fn take(root: Option<PathBuf>, started: SystemTime) -> Self {
        let files = root.as_deref().map(settings_files::ignored_in);
        Self {
            root,
            started,
            files: files.unwrap_or_default(),
        }
    }

    /// One checksum for the build, which has now ended.
    pub fn into_checksum(mut self) -> String {
        let mut hasher = DefaultHasher::new();
        environment().hash(&mut hasher);
        if let Some(root) = &self.root {
            self.files.extend(settings_files::ignored_in(root));
        }
        let mut bytes = 0;
        for (path, kind) in &self.files {
            let metadata = fs::metadata(path).ok();
            let modified = metadata.as_ref().and_then(|file| file.modified().ok());
            let run = self.started..=SystemTime::now();
            let was_written = modified.is_none_or(|modified| run.contains(&modified));
            match kind {
                Kind::MaybeOutput if was_written => continue,
                // The build may have read other contents than those that are there now.
                Kind::Personal => was_written.hash(&mut hasher),
                Kind::MaybeOutput | Kind::Lock => {}
            }
            path.hash(&mut hasher);
            // A secrets manager may put a pipe there, and reading that would wait.
            let Some(file) = metadata.filter(fs::Metadata::is_file) else {
                continue;
            };
            match read_within(path, file.len(), &mut bytes) {
                Some(contents) => contents.hash(&mut hasher),
                None => (file.len(), modified).hash(&mut hasher),
            }
        }
        format!("{:016x}", hasher.finish())
    }
}

fn read_within(path: &Path, len: u64, bytes_read: &mut u64) -> Option<Vec<u8>> {
    if len > MOST_BYTES - *bytes_read {
        return None;
    }
    *bytes_read += len;
    fs::read(path).ok()
}

fn environment() -> BTreeMap<OsString, OsString> {
    let variables = std::env::vars_os();
    variables.filter(|(name, _)| !is_of_session(name)).collect()
}

/// Whether a variable only tells one shell, terminal or login from another, or is whyred's own.
fn is_of_session(name: &OsStr) -> bool {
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
