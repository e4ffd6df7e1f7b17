//! Reads inputs that are files or folders on disk.

use std::error::Error;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use ignore::{DirEntry, WalkBuilder};

use super::catalog::{Catalog, LogEntry};
use super::unpack::{Limits, Unpacker};
use super::{is_hidden, label, reason};
use crate::buffer::Buffer;

/// How long to wait for a FIFO's writer, without `-f`.
const WRITER_TIMEOUT: Duration = Duration::from_secs(3);

fn unreadable(path: &Path, error: &io::Error) -> anyhow::Error {
    anyhow!("{}: {}", path.display(), reason(error))
}

/// Whether `path` can be read only once, like a pipe. Fails if it cannot be read at all.
pub fn is_stream(path: &Path) -> Result<bool> {
    let check = || {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            fs::read_dir(path)?;
        } else if metadata.is_file() {
            File::open(path)?;
        }
        Ok(!metadata.is_dir() && !metadata.is_file())
    };
    check().map_err(|error| unreadable(path, &error))
}

pub fn open_stream(path: &Path, waits_for_writer: bool) -> Result<File> {
    let (sender, receiver) = mpsc::channel();
    let path_to_open = path.to_owned();
    // Opening a FIFO blocks until something opens it for writing.
    std::thread::spawn(move || sender.send(File::open(path_to_open)));
    let timeout = if waits_for_writer {
        Duration::MAX
    } else {
        WRITER_TIMEOUT
    };
    let Ok(opened) = receiver.recv_timeout(timeout) else {
        let path = path.display();
        bail!("{path}: nothing is writing to this FIFO; -f waits for a writer");
    };
    opened.map_err(|error| unreadable(path, &error))
}

/// A folder entry that cannot be read as a log.
pub enum LeftOut {
    Skipped { path: PathBuf, why: &'static str },
    Unreadable { path: PathBuf, why: String },
}

impl LeftOut {
    fn report(self, catalog: &Catalog) {
        match self {
            Self::Skipped { path, why } => catalog.remark(&label(&path), format!("skipped: {why}")),
            Self::Unreadable { path, why } => catalog.unreadable(&label(&path), why),
        }
    }

    fn path(&self) -> &Path {
        match self {
            Self::Skipped { path, .. } | Self::Unreadable { path, .. } => path,
        }
    }

    /// The error is reported for `path`, unless it names a path itself.
    fn from_error(error: ignore::Error, path: PathBuf) -> Self {
        match error {
            ignore::Error::WithDepth { err, .. } => Self::from_error(*err, path),
            ignore::Error::WithPath { path, err } => Self::from_error(*err, path),
            ignore::Error::Loop { child, .. } => Self::Skipped {
                path: child,
                why: "a link that leads back to its own folder",
            },
            ignore::Error::Io(error) => {
                // The walker wraps the system's error in one that repeats the path.
                let inner = error.source().and_then(|inner| inner.downcast_ref());
                let why = reason(inner.unwrap_or(&error));
                Self::Unreadable { path, why }
            }
            other => Self::Unreadable {
                path,
                why: other.to_string(),
            },
        }
    }
}

/// The files below `folder`, sorted by name, without hidden ones.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, LeftOut>> {
    // The walker takes a bare `-` for standard input.
    let root = if folder == "-" {
        Path::new("./-")
    } else {
        folder
    };
    let entries = WalkBuilder::new(root)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| !is_hidden(entry.path()))
        .build();
    entries.filter_map(move |entry| match entry {
        Ok(entry) => as_file(entry),
        Err(error) => {
            // The walker follows a link before it filters it, and editors leave hidden links that are broken.
            let left_out = LeftOut::from_error(error, folder.to_owned());
            if left_out.path() != root && is_hidden(left_out.path()) {
                return None;
            }
            Some(Err(left_out))
        }
    })
}

/// `None` for a folder.
fn as_file(entry: DirEntry) -> Option<Result<PathBuf, LeftOut>> {
    let kind = entry.file_type()?;
    if kind.is_dir() {
        return None;
    }
    let path = entry.into_path();
    if !kind.is_file() {
        let why = "not a regular file";
        return Some(Err(LeftOut::Skipped { path, why }));
    }
    Some(Ok(path))
}

/// Adds the logs in a file or a folder to the catalog.
pub fn load(catalog: &Catalog, input_index: usize, path: &Path, limits: Limits) -> Result<()> {
    let mut unpacker = Unpacker::new(catalog, limits);
    let entry = LogEntry::new(input_index, label(path));
    if !path.is_dir() {
        let buffer = Buffer::of_file(path).map_err(|error| unreadable(path, &error))?;
        return unpacker.read_file(entry, buffer.into());
    }
    for file in walk(path) {
        match file {
            Ok(file) => match Buffer::of_file(&file) {
                Ok(buffer) => unpacker.read_folder_file(label(&file), buffer.into())?,
                Err(error) => catalog.unreadable(&label(&file), reason(&error)),
            },
            Err(left_out) => left_out.report(catalog),
        }
    }
    unpacker.list_members(&entry)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_walk_obeys_no_ignore_file_and_says_what_it_leaves_out() {
        let folder = tempfile::Builder::new().prefix(".logs").tempdir().unwrap();
        let root = folder.path();
        fs::create_dir(root.join(".hidden")).unwrap();
        for name in [".ignore", ".hidden/a.log", "b.log", "a.log"] {
            fs::write(root.join(name), "*.log\n").unwrap();
        }
        symlink("missing", root.join("broken")).unwrap();
        symlink(".", root.join("circle")).unwrap();
        symlink("/dev/null", root.join("device")).unwrap();

        let name = |path: &Path| label(path.strip_prefix(root).unwrap());
        let describe = |file: Result<PathBuf, LeftOut>| match file {
            Ok(path) => name(&path),
            Err(LeftOut::Skipped { path, why }) => format!("{} skipped: {why}", name(&path)),
            Err(LeftOut::Unreadable { path, why }) => format!("{}: {why}", name(&path)),
        };
        let walked: Vec<String> = walk(root).map(describe).collect();
        let wanted = [
            "a.log",
            "b.log",
            "broken: No such file or directory",
            "circle skipped: a link that leads back to its own folder",
            "device skipped: not a regular file",
        ];
        assert_eq!(walked, wanted);
    }
}
