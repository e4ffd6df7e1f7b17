//! The system's processes, and which of them have a file open for writing.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub use unix::{command_of, is_alive, list};
#[cfg(windows)]
pub use windows::{is_alive, list};

/// A process that has not exited, or that its parent has not yet waited for.
#[derive(Clone, Debug, Default)]
#[cfg_attr(windows, allow(dead_code, reason = "no process is listed"))]
pub struct ProcessInfo {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// The program's name, which the system may have cut short.
    pub name: String,
    /// How long ago it started.
    pub seconds: f64,
    pub is_zombie: bool,
}

impl ProcessInfo {
    pub fn is_shell(&self) -> bool {
        const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "fish", "ksh", "nu", "zsh"];
        SHELLS.contains(&self.name.as_str())
    }
}

/// What a shell was told to run.
pub struct Script {
    /// The shell's arguments, its environment, and the text of its script file.
    pub text: String,
    /// The shell's working directory.
    pub folder: PathBuf,
}

impl Script {
    /// Whether the script may mean `file`, and not just one of the same name elsewhere. The path must be canonical.
    pub fn names(&self, file: &Path) -> bool {
        let holds = |part: &OsStr| self.text.contains(&*part.to_string_lossy());
        let holds_folder = || file.parent().is_some_and(|it| holds(it.as_os_str()));
        file.file_name().is_some_and(holds) && (file.starts_with(&self.folder) || holds_folder())
    }
}

/// `None` for an interactive shell, and on any system but Linux.
pub fn script_of(shell: &ProcessInfo) -> Option<Script> {
    const LONGEST_SCRIPT: u64 = 1 << 20;
    let folder = Path::new("/proc").join(shell.id.to_string());
    let mut bytes = fs::read(folder.join("cmdline")).ok()?;
    let arguments = String::from_utf8_lossy(&bytes).into_owned();
    // An interactive shell has only options.
    let mut words = arguments.split('\0').skip(1);
    let first = words.find(|word| !word.is_empty() && !word.starts_with('-'))?;
    bytes.extend(fs::read(folder.join("environ")).unwrap_or_default());
    let script = folder.join("cwd").join(first);
    if fs::metadata(&script).is_ok_and(|file| file.is_file() && file.len() <= LONGEST_SCRIPT) {
        bytes.extend(fs::read(script).unwrap_or_default());
    }
    Some(Script {
        text: String::from_utf8_lossy(&bytes).into_owned(),
        folder: fs::read_link(folder.join("cwd")).ok()?,
    })
}

/// A file that a process has open for writing.
#[derive(Clone, Debug)]
pub struct Holder {
    pub file: PathBuf,
    pub process: i32,
    pub appends: bool,
}

/// Who has any of `files` open for writing. The paths must be canonical.
///
/// Only Linux tells, and only of the processes that this user may look into.
pub fn holders(processes: &[ProcessInfo], files: &HashSet<&Path>) -> Vec<Holder> {
    let mut holders = Vec::new();
    for process in processes {
        let folder = Path::new("/proc").join(process.id.to_string());
        let descriptors = fs::read_dir(folder.join("fd")).into_iter().flatten();
        for descriptor in descriptors.flatten() {
            // The link is read and not followed, since its file may be on a mount that hangs.
            if let Ok(file) = fs::read_link(descriptor.path())
                && files.contains(file.as_path())
                && let Some(flags) = open_flags(&folder.join("fdinfo").join(descriptor.file_name()))
                && flags & WRITE_FLAGS != 0
            {
                holders.push(Holder {
                    file,
                    process: process.id,
                    appends: flags & APPEND_FLAG != 0,
                });
            }
        }
    }
    holders
}

/// Linux's `O_WRONLY | O_RDWR`, and its `O_APPEND`.
const WRITE_FLAGS: u32 = 0o3;
const APPEND_FLAG: u32 = 0o2000;

/// Reads a line such as `flags: 0102001`.
fn open_flags(descriptor_info: &Path) -> Option<u32> {
    let text = fs::read_to_string(descriptor_info).ok()?;
    let octal = text.lines().find_map(|line| line.strip_prefix("flags:"))?;
    u32::from_str_radix(octal.trim(), 8).ok()
}
