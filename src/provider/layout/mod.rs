//! Sorts the files of a folder or archive into runs and jobs, by their names and first bytes.

mod jenkins_builds;
mod run_archive;

use std::collections::BTreeSet;

use super::junit;
use super::names::series;
use crate::model::{JobFacts, RunFacts};
use crate::text::path::{last_segment, parent};
use crate::text::{encoding, is_word_in};

/// How much of each file is looked at for its role.
pub const PEEK: usize = 4096;

const OTHER_EXTENSIONS: &str = "json xml yaml yml toml html htm css js ts map csv md svg png jpg \
    gif pdf lock c cc cpp h hpp rs py go java rb sh o a so d rlib rmeta class jar whl pyc exe dll";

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

/// A file in a folder or archive, with what its head shows. The heads of thousands of files are too large to keep.
pub struct ListedFile<'a> {
    /// The path relative to the folder or archive, with `/` between its parts.
    pub path: &'a str,
    is_test_report: bool,
    is_binary: bool,
    marks: run_archive::HeadMarks,
}

impl<'a> ListedFile<'a> {
    /// `head` is the file's first `PEEK` bytes.
    pub fn new(path: &'a str, head: &[u8]) -> Self {
        let mut file = Self {
            path,
            is_test_report: head.starts_with(junit::BANNER.as_bytes()),
            is_binary: encoding::is_binary(head),
            marks: run_archive::HeadMarks::default(),
        };
        file.marks = run_archive::HeadMarks::of(&file, head);
        file
    }

    pub fn folder(&self) -> &'a str {
        parent(self.path)
    }

    pub fn file_name(&self) -> &'a str {
        last_segment(self.path)
    }
}

/// The role that a file has in its folder or archive.
#[derive(Debug, PartialEq)]
pub enum FileRole {
    /// A job's log. The run's key is the folder that holds the run, and is empty for the top folder.
    Log(RunFacts, JobFacts),
    /// The scheduler's note on a job that left no log.
    Stub(RunFacts, JobFacts),
    /// Jenkins's `log-index` for the file at this index. It says which branch printed which lines.
    IndexOf(usize),
    /// A file that only repeats other files.
    Redundant,
    Skipped(&'static str),
}

/// The role of each file, in the same order.
pub fn assign_roles(files: &[ListedFile]) -> Vec<FileRole> {
    let mut roles: Vec<Option<FileRole>> = files.iter().map(skip_unless_log).collect();
    jenkins_builds::assign_roles(files, &mut roles);
    run_archive::assign_roles(files, &mut roles);

    let mut loose_paths = Vec::new();
    for (file, role) in files.iter().zip(&roles) {
        if role.is_none() {
            loose_paths.push(file.path);
        }
    }
    let shared_length = shared_folder_length(&loose_paths);
    let folders_are_runs = folders_are_series(&loose_paths, shared_length);
    let role_of_loose =
        |file: &ListedFile| loose_log(&file.path[shared_length..], folders_are_runs);
    roles
        .into_iter()
        .zip(files)
        .map(|(role, file)| role.unwrap_or_else(|| role_of_loose(file)))
        .collect()
}

/// Whether a name alone shows that a file is no log.
pub fn has_other_extension(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    is_word_in(OTHER_EXTENSIONS, extension)
}

fn skip_unless_log(file: &ListedFile) -> Option<FileRole> {
    if file.is_test_report {
        None
    } else if file.is_binary {
        Some(FileRole::Skipped("skipped: not text"))
    } else if has_other_extension(file.file_name()) || run_archive::is_diagnostic(file) {
        Some(FileRole::Skipped("skipped: not a log"))
    } else {
        None
    }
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

fn run_in_folder(folder: &str) -> RunFacts {
    RunFacts {
        key: folder.into(),
        name: last_segment(folder).into(),
        ..RunFacts::default()
    }
}

/// A job that has `name` unless its log gives another.
fn job_called(name: &str) -> JobFacts {
    JobFacts {
        fallback_name: Some(name.into()),
        ..JobFacts::default()
    }
}

/// Makes a job of a log that is in no CI's layout. `path` starts below the folders that all such logs share.
fn loose_log(path: &str, folders_are_runs: bool) -> FileRole {
    let (folder, file) = match path.split_once('/') {
        Some(parts) if folders_are_runs => parts,
        _ => ("", path),
    };
    FileRole::Log(run_in_folder(folder), job_called(job_name(file)))
}

/// The length of the leading folders that all paths share, with their last slash.
fn shared_folder_length(paths: &[&str]) -> usize {
    let Some(first) = paths.first() else {
        return 0;
    };
    let mut length = 0;
    for (slash, _) in first.match_indices('/') {
        let folder = &first[..=slash];
        if !paths.iter().all(|path| path.starts_with(folder)) {
            break;
        }
        length = folder.len();
    }
    length
}

/// Whether the folders below the shared ones are a series, such as `try1/` and `try2/`. Each is then a run.
fn folders_are_series(paths: &[&str], shared_length: usize) -> bool {
    let mut folders = BTreeSet::new();
    for path in paths {
        let Some((folder, _)) = path[shared_length..].split_once('/') else {
            return false;
        };
        folders.insert(folder);
    }
    series(&Vec::from_iter(folders)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BANNER: &[u8] = b"2026-03-01T10:00:00.0000000Z Current runner version: '2.0'\n";

    fn roles(paths: &[String]) -> Vec<FileRole> {
        let files: Vec<_> = paths
            .iter()
            .map(|path| ListedFile::new(path, BANNER))
            .collect();
        assign_roles(&files)
    }

    /// With a pass over all files for each run, this takes minutes.
    #[test]
    fn thousands_of_runs_are_found_in_each_layout() {
        const RUNS: usize = 8000;
        let layouts: [&[&str]; 5] = [
            &["run-N/build.log"],
            &["run-N/0_build.txt", "run-N/build/system.txt"],
            &["appN/builds/1/log", "appN/nextBuildNumber"],
            &["copies/N/log", "copies/N/log-index", "copies/N/changes"],
            &["try-N/log"],
        ];
        for layout in layouts {
            let mut paths = Vec::new();
            for run in 0..RUNS {
                for path in layout {
                    paths.push(path.replacen('N', &run.to_string(), 1));
                }
            }
            let mut keys = Vec::new();
            for role in roles(&paths) {
                if let FileRole::Log(run, _) = role {
                    keys.push(run.key);
                }
            }
            assert_eq!(keys.len(), RUNS, "{layout:?}");
            keys.dedup();
            assert_eq!(keys.len(), RUNS, "{layout:?}");
        }
    }

    #[test]
    fn whole_jobs_whose_names_were_cut_take_their_folders_in_order() {
        let cut = "test (a rather long list of matrix values, cut";
        let paths = [
            format!("0_{cut}.txt"),
            format!("1_{cut}.txt"),
            format!("{cut} here)/2_First.txt"),
            format!("{cut} there)/2_Second.txt"),
        ];
        let mut steps = Vec::new();
        for role in roles(&paths) {
            if let FileRole::Log(_, job) = role {
                steps.extend(job.steps.into_iter().map(|step| step.name));
            }
        }
        assert_eq!(steps, ["First", "Second"]);
    }
}
