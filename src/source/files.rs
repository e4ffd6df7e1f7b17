//! Files and folders on disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::unpack::{Limits, Unpacker};
use super::{Catalog, Entry};
use crate::buffer::Buffer;

/// How long a FIFO may be without a writer before it is given up on.
const WRITER_PATIENCE: Duration = Duration::from_secs(3);

/// A path as reports name it.
pub fn label(path: &Path) -> String {
    let text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    if text.len() > 1 {
        text.trim_end_matches('/').to_owned()
    } else {
        text
    }
}

/// An error's reason without the system's number for it.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

pub fn unreadable(path: &Path, error: &io::Error) -> anyhow::Error {
    anyhow!("{}: {}", path.display(), reason(error))
}

/// Whether `path` can only be read once, as a pipe can. It is an error if it cannot be read at all.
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

pub fn open_stream(path: PathBuf, wait: bool) -> Result<File> {
    let (sender, receiver) = mpsc::channel();
    let own = path.clone();
    // Opening a FIFO blocks until something opens it for writing.
    std::thread::spawn(move || sender.send(File::open(own)));
    let opened = receiver.recv_timeout(if wait { Duration::MAX } else { WRITER_PATIENCE });
    let opened = opened.map_err(|_| {
        anyhow!(
            "{}: nothing is writing to this FIFO; -f waits for a writer",
            path.display()
        )
    })?;
    opened.map_err(|error| unreadable(&path, &error))
}

/// The files below a folder, in order of name, leaving out hidden ones. An error comes with its path.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, (PathBuf, String)>> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .max_open(8)
        .sort_by_file_name()
        .into_iter();
    let shown = entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    });
    shown.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.file_type().is_file() => Some(Ok(entry.into_path())),
        Ok(entry) => Some(Err((
            entry.into_path(),
            "skipped: not a regular file".into(),
        ))),
        Err(error) => {
            let why = error.io_error().map_or(
                "skipped: a link that leads back to its own folder".into(),
                reason,
            );
            Some(Err((error.path().unwrap_or(folder).to_owned(), why)))
        }
    })
}

pub fn load(catalog: &Catalog, order: usize, path: &Path, limits: Limits) -> Result<()> {
    let (mut unpacker, entry) = (
        Unpacker::new(catalog, limits),
        Entry::new(order, label(path)),
    );
    if !path.is_dir() {
        let buffer = Buffer::of_file(path).map_err(|error| unreadable(path, &error))?;
        return unpacker.file(entry, buffer.into());
    }
    for file in walk(path) {
        let opened = file.and_then(|file| {
            Buffer::of_file(&file)
                .map(|buffer| (label(&file), buffer))
                .map_err(|error| (file, reason(&error)))
        });
        match opened {
            Ok((name, buffer)) => unpacker.member(name, buffer.into())?,
            Err((file, why)) => catalog.problem(&label(&file), &why, !why.starts_with("skipped")),
        }
    }
    unpacker.place(&entry)
}
