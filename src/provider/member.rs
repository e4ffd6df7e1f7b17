//! A file of a folder or archive, and what it can turn out to be.

use crate::model::{JobFacts, RunFacts};

/// Compression comes first, since it is the outer extension.
const LOG_EXTENSIONS: [&str; 10] = [
    ".gz",
    ".zst",
    ".xz",
    ".bz2",
    ".log",
    ".txt",
    ".out",
    ".xml",
    ".trx",
    ".consoleText",
];

pub struct Member<'a> {
    /// Relative to the folder or archive, with `/` between its parts.
    pub path: &'a str,
    pub head: &'a [u8],
}

impl<'a> Member<'a> {
    pub fn folder(&self) -> &'a str {
        parent(self.path)
    }

    pub fn file_name(&self) -> &'a str {
        last_part(self.path)
    }
}

#[derive(Debug, PartialEq)]
pub enum Place {
    /// The run's key is the folder that holds it: empty for the folder or archive itself.
    Log(RunFacts, JobFacts),
    /// A job that left no log but this note of the scheduler's.
    Stub(RunFacts, JobFacts),
    /// Says which branch printed which part of the member at this position.
    IndexOf(usize),
    /// Holds nothing that another file does not.
    Redundant,
    Skipped(&'static str),
}

/// Empty for a path of one part.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

/// A file's name without the extensions that logs have.
pub fn job_name(file: &str) -> &str {
    let mut name = file;
    for extension in LOG_EXTENSIONS {
        if let Some(stem) = name.strip_suffix(extension)
            && !stem.is_empty()
        {
            name = stem;
        }
    }
    name
}

pub fn run_in_folder(folder: &str) -> RunFacts {
    RunFacts {
        key: folder.into(),
        name: last_part(folder).into(),
        ..RunFacts::default()
    }
}

/// A job that has `name` unless its log gives another.
pub fn job_called(name: &str) -> JobFacts {
    JobFacts {
        fallback_name: Some(name.into()),
        ..JobFacts::default()
    }
}
