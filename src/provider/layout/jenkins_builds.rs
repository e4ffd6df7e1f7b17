//! Jenkins's folders: `PROJECT/builds/N/log`, with cells under `PROJECT/configurations/axis-KEY/VALUE/`.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;

use super::{FileRole, ListedFile, job_called, run_in_folder};
use crate::model::RunFacts;
use crate::text::path::{last_segment, parent};
use crate::text::pattern;

const LOG_FILES: [&str; 2] = ["log", "log.gz"];
const INDEX_FILE: &str = "log-index";
/// Either of these files shows that a folder is a build's, wherever it was copied to.
const BUILD_FILES: [&str; 2] = [INDEX_FILE, "build.xml"];
/// The project of a build whose path does not name one.
const UNNAMED_PROJECT: &str = "";

/// Gives the builds' logs and indexes their roles, and skips the other files of their projects.
pub fn assign_roles(files: &[ListedFile], roles: &mut [Option<FileRole>]) {
    let with_build_file: HashSet<&str> = files
        .iter()
        .filter(|file| BUILD_FILES.contains(&file.file_name()))
        .map(ListedFile::folder)
        .collect();

    let mut log_in_folder = HashMap::new();
    let mut jenkins_folders = Vec::new();
    for (index, file) in files.iter().enumerate() {
        if !LOG_FILES.contains(&file.file_name()) {
            continue;
        }
        let folder = file.folder();
        if let Some(project) = project_path(folder) {
            let name = last_segment(project.trim_end_matches('/'));
            roles[index] = Some(build_log(folder, name));
            jenkins_folders.push(project);
        } else if with_build_file.contains(folder) {
            roles[index] = Some(build_log(folder, UNNAMED_PROJECT));
            jenkins_folders.extend(file.path.strip_suffix(file.file_name()));
        } else {
            continue;
        }
        log_in_folder.insert(folder, index);
    }

    let jenkins_folders = PathPrefixes::new(jenkins_folders);
    for (file, role) in files.iter().zip(roles) {
        if role.is_some() {
            continue;
        }
        if file.file_name() == INDEX_FILE
            && let Some(&log) = log_in_folder.get(file.folder())
        {
            *role = Some(FileRole::IndexOf(log));
        } else if jenkins_folders.any_starts(file.path) {
            *role = Some(FileRole::Skipped("skipped: not a build's log"));
        }
    }
}

fn build_number(folder: &str) -> Option<u64> {
    last_segment(folder).parse().ok()
}

/// The path of the project, if `folder` is one of its `builds/N`.
fn project_path(folder: &str) -> Option<&str> {
    if last_segment(parent(folder)) != "builds" || build_number(folder).is_none() {
        return None;
    }
    let above_cells = folder.split("configurations/").next()?;
    above_cells.split("builds/").next()
}

fn build_log(folder: &str, project: &str) -> FileRole {
    let run = match build_number(folder) {
        Some(number) => RunFacts {
            key: format!("{project}#{number}"),
            name: format!("#{number}"),
            shown_number: Some(number.to_string()),
            numbers: vec![number],
            ..RunFacts::default()
        },
        None => run_in_folder(folder),
    };
    let name = if project == UNNAMED_PROJECT {
        "build"
    } else {
        project
    };
    let mut job = job_called(name);
    job.name = cell_name(folder);
    FileRole::Log(run, job)
}

/// `KEY=VALUE,KEY=VALUE`, from the axes in a cell's path.
fn cell_name(folder: &str) -> Option<String> {
    if !folder.contains("axis-") {
        return None;
    }
    let mut pairs = Vec::new();
    for axis in pattern!(r"(?:^|/)axis-([^/]+)/([^/]+)").captures_iter(folder) {
        let key = percent_decode_str(&axis[1]).decode_utf8_lossy();
        let value = percent_decode_str(&axis[2]).decode_utf8_lossy();
        pairs.push(format!("{key}={value}"));
    }
    (!pairs.is_empty()).then(|| pairs.join(","))
}

/// A set of path prefixes.
struct PathPrefixes<'a> {
    /// No prefix starts with another, so a path can only start with the last prefix that sorts before it.
    sorted: Vec<&'a str>,
}

impl<'a> PathPrefixes<'a> {
    fn new(mut prefixes: Vec<&'a str>) -> Self {
        prefixes.sort_unstable();
        prefixes.dedup_by(|next, kept| next.starts_with(*kept));
        Self { sorted: prefixes }
    }

    fn any_starts(&self, path: &str) -> bool {
        let up_to_path = self.sorted.partition_point(|prefix| *prefix <= path);
        let nearest = self.sorted[..up_to_path].last();
        nearest.is_some_and(|prefix| path.starts_with(prefix))
    }
}
