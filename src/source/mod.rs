//! Reads files, pipes, archives, child processes and recorded runs into buffers. Nothing here knows the rules.

pub mod build;
mod catalog;
pub mod checkout;
mod file_copy;
mod files;
mod follow;
pub mod git;
pub mod junit;
pub mod preview;
pub mod record;
pub mod unpack;
mod writers;

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::buffer::Buffer;

pub use catalog::{
    BaseInput, Catalog, CatalogContents, LogActivity, LogEntry, Writer, reports_panic,
};
pub use files::is_stream;
pub use unpack::Limits;

pub const STANDARD_INPUT: &str = "standard input";

/// When the logs of a CI's passing jobs are fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FetchPassing {
    #[default]
    Now,
    OnDemand,
}

/// Whether to also fetch the base of a CI run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BaseWanted {
    #[default]
    No,
    /// Only for a pull request, a branch or a commit, and only if it has a base.
    OfChanges,
    Yes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SourceOptions {
    pub base: BaseWanted,
    pub follow: bool,
    /// The process that writes the followed files.
    pub writer_id: Option<u32>,
    /// How many earlier runs to fetch along with a CI's URL.
    pub history: usize,
    pub limits: Limits,
    pub passing: FetchPassing,
}

pub fn read_stdin(catalog: &Arc<Catalog>, input_index: usize, options: SourceOptions) {
    let open = || Ok(std::io::stdin());
    spawn_stream_reader(catalog, input_index, STANDARD_INPUT.into(), options, open);
}

/// Reads a named pipe or a device.
pub fn read_stream(
    catalog: &Arc<Catalog>,
    input_index: usize,
    path: PathBuf,
    options: SourceOptions,
) {
    let name = label(&path);
    let open = move || files::open_stream(&path, options.follow);
    spawn_stream_reader(catalog, input_index, name, options, open);
}

/// Reads a file's contents from memory, on this thread.
pub fn read_bytes(catalog: &Catalog, input_index: usize, name: &str, bytes: &[u8]) -> Result<()> {
    let entry = LogEntry::new(input_index, name.to_owned());
    // The entry's own buffer takes the text, if the bytes have to be unpacked or converted.
    let buffer = Buffer::spool();
    buffer.append(bytes)?;
    buffer.close();
    unpack::Unpacker::new(catalog, Limits::default()).read_file(entry, buffer.into())
}

pub fn follow_path(
    catalog: &Arc<Catalog>,
    input_index: usize,
    path: PathBuf,
    options: SourceOptions,
) {
    catalog.spawn_source(vec![input_index], move |catalog| {
        follow::follow(catalog, input_index, &path, options)
    });
}

/// Reads files and folders on one thread. Each path comes with its position among the inputs.
pub fn read_files(catalog: &Arc<Catalog>, paths: Vec<(usize, PathBuf)>, limits: Limits) {
    let input_indexes = paths.iter().map(|(input_index, _)| *input_index).collect();
    catalog.change(|contents| contents.file_readers += 1);
    catalog.spawn_source(input_indexes, move |catalog| {
        let mut paths = paths.into_iter();
        let loaded = paths
            .try_for_each(|(input_index, path)| files::load(catalog, input_index, &path, limits));
        catalog.change(|contents| contents.file_readers -= 1);
        loaded
    });
}

/// Whether `-f` can follow `path`: a file, a folder, or a path that does not exist yet.
pub fn can_be_followed(path: &Path) -> Result<bool> {
    if !path.exists() {
        return Ok(true);
    }
    Ok(!files::is_stream(path)?)
}

fn spawn_stream_reader<R: Read>(
    catalog: &Arc<Catalog>,
    input_index: usize,
    name: String,
    options: SourceOptions,
    open: impl FnOnce() -> Result<R> + Send + 'static,
) {
    catalog.change(|contents| contents.has_stream = true);
    catalog.spawn_source(vec![input_index], move |catalog| {
        let entry = LogEntry {
            activity: LogActivity::Writing,
            ..LogEntry::new(input_index, name)
        };
        unpack::Unpacker::new(catalog, options.limits).stream(entry, &mut open()?)
    });
}

/// A path as reports show it: with forward slashes, and no trailing one.
pub fn label(path: &Path) -> String {
    let text = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    if text.len() > 1 {
        text.trim_end_matches('/').to_owned()
    } else {
        text
    }
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_hidden(path: &Path) -> bool {
    file_name(path).starts_with('.')
}

/// An error's message without its number: "Permission denied (os error 13)" gives "Permission denied".
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
