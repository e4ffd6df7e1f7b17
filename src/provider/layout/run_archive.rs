//! The archive of a run that GitHub and Azure both offer: a file for each whole job, beside a folder
//! of step files for each job. Both hold the same lines, so only one of them is loaded.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::{FileRole, ListedFile, job_called, job_name, run_in_folder};
use crate::line::Envelope;
use crate::model::{JobFacts, KnownStatus, Status, StatusFrom, StepFacts, StepLog, Time};
use crate::provider::azure;
use crate::provider::github::{self, RUNNER_BANNER, SCHEDULER_BANNER};
use crate::provider::head::{LogHead, LogMark};
use crate::text::path::{last_segment, parent};

/// Lines that show a file to be the log of a whole job.
const JOB_STARTS: [LogMark; 3] = [
    RUNNER_BANNER,
    SCHEDULER_BANNER,
    LogMark::Start("##[section]Starting: Initialize job"),
];

/// The number of the step file in which Azure reports the build's status. That file belongs to no job.
const STATUS_REPORT_NUMBER: i64 = i32::MAX as i64;

/// A whole-job file with a longer name may have had it truncated more than its job's folder has.
const LONGEST_UNCUT_NAME: usize = 40;

/// Gives a role to each file of a run archive that has none yet.
pub fn assign_roles(files: &[ListedFile], roles: &mut [Option<FileRole>]) {
    let mut archives: HashMap<&str, Archive> = HashMap::new();
    for root in files.iter().filter_map(archive_root) {
        archives.entry(root).or_default();
    }

    for (index, file) in files.iter().enumerate() {
        if roles[index].is_some() {
            continue;
        }
        let folder = file.folder();
        if is_in_job_folder(file)
            && let Some(archive) = archives.get_mut(parent(folder))
        {
            archive
                .job_folders
                .entry(last_segment(folder))
                .or_default()
                .push(index);
        } else if file.file_name().ends_with(".txt")
            && let Some(archive) = archives.get_mut(folder)
        {
            archive.whole_jobs.push(index);
        }
    }

    for (root, archive) in &archives {
        archive.assign_roles(root, files, roles);
    }
}

/// A file named like `3_name.txt`.
struct NumberedFile<'a> {
    number: i64,
    name: &'a str,
}

fn numbered<'a>(file: &ListedFile<'a>) -> Option<NumberedFile<'a>> {
    let stem = file.file_name().strip_suffix(".txt")?;
    let (number, name) = stem.split_once('_')?;
    let number = number.parse().ok()?;
    Some(NumberedFile { number, name })
}

/// What the head of a file shows, if the file may be part of a run archive.
#[derive(Default)]
pub struct HeadMarks {
    started: Option<Time>,
    has_runner_banner: bool,
    /// Only looked for in a numbered file.
    starts_job: bool,
    /// Only looked for in a scheduler's note.
    condition_was_false: bool,
}

impl HeadMarks {
    pub fn of(file: &ListedFile, head: &[u8]) -> Self {
        if !file.file_name().ends_with(".txt") {
            return Self::default();
        }
        let is_numbered = numbered(file).is_some();
        let is_note = is_scheduler_note(file);
        let lines = LogHead::new(head, Envelope::default());
        Self {
            started: Envelope::default().time(head),
            has_runner_banner: lines.has(RUNNER_BANNER),
            starts_job: is_numbered && JOB_STARTS.iter().any(|&mark| lines.has(mark)),
            condition_was_false: is_note && lines.has(LogMark::Start("Result: false")),
        }
    }
}

/// The root folder of a run archive, if `file` shows that it is in one.
fn archive_root<'a>(file: &ListedFile<'a>) -> Option<&'a str> {
    let folder = file.folder();
    if is_scheduler_note(file) && file.marks.started.is_some() {
        return Some(parent(folder));
    }
    let step = numbered(file)?;
    let first_steps = [github::FIRST_STEP, azure::FIRST_STEP];
    if step.number == 1 && first_steps.contains(&step.name) {
        Some(parent(folder))
    } else if file.marks.starts_job {
        Some(folder)
    } else {
        None
    }
}

fn is_in_job_folder(file: &ListedFile) -> bool {
    let has_step_name = numbered(file).is_some() || is_scheduler_note(file);
    has_step_name && !file.folder().is_empty()
}

fn whole_job_name<'a>(file: &ListedFile<'a>) -> &'a str {
    match numbered(file) {
        Some(numbered) => numbered.name,
        None => job_name(file.file_name()),
    }
}

/// The files of one run, as indexes into the list of all files.
#[derive(Default)]
struct Archive<'a> {
    whole_jobs: Vec<usize>,
    job_folders: BTreeMap<&'a str, Vec<usize>>,
}

impl Archive<'_> {
    fn assign_roles(&self, root: &str, files: &[ListedFile], roles: &mut [Option<FileRole>]) {
        let names: HashSet<&str> = self
            .whole_jobs
            .iter()
            .map(|&index| whole_job_name(&files[index]))
            .collect();
        let mut folders = FolderMatcher::new(self.job_folders.keys().copied());

        for &index in &self.whole_jobs {
            let name = whole_job_name(&files[index]);
            // Azure often gives a job a second file, `NAME (1)`. On GitHub that is the name of a matrix cell.
            let original = name.strip_suffix(" (1)");
            let is_duplicate = original.is_some_and(|original| names.contains(original));
            if is_duplicate && !files[index].marks.has_runner_banner {
                roles[index] = Some(FileRole::Redundant);
                continue;
            }
            let mut job = job_called(name);
            if let Some(folder) = folders.take(name) {
                job.steps = listed_steps(&self.job_folders[folder], files);
            }
            roles[index] = Some(FileRole::Log(run_in_folder(root), job));
        }

        for (folder, indexes) in &self.job_folders {
            let has_whole_job = folders.is_taken(folder);
            for &index in indexes {
                let role = if has_whole_job {
                    FileRole::Redundant
                } else {
                    role_in_job_folder(root, &files[index], indexes.len())
                };
                roles[index] = Some(role);
            }
        }
    }
}

/// The steps that a job folder's files name, in the order in which they ran.
fn listed_steps(indexes: &[usize], files: &[ListedFile]) -> Vec<StepFacts> {
    let mut steps = Vec::new();
    for &index in indexes {
        if let Some(step) = numbered(&files[index]) {
            steps.push(StepFacts {
                name: step.name.into(),
                started: files[index].marks.started,
                ..StepFacts::default()
            });
        }
    }
    let start = |step: &StepFacts| step.started.unwrap_or(0.0);
    steps.sort_by(|a, b| start(a).total_cmp(&start(b)));
    steps
}

/// The role of a file in the folder of a job that has no whole-job file.
fn role_in_job_folder(root: &str, file: &ListedFile, files_in_folder: usize) -> FileRole {
    let folder = last_segment(file.folder());
    match numbered(file) {
        Some(step) if step.number == STATUS_REPORT_NUMBER => FileRole::Redundant,
        Some(step) => {
            let mut job = job_called(folder);
            job.step_log = Some(StepLog {
                verdict: None,
                job: folder.into(),
                number: step.number.unsigned_abs(),
                step: step.name.into(),
                yields: false,
            });
            FileRole::Log(run_in_folder(root), job)
        }
        None if files_in_folder > 1 => FileRole::Redundant,
        None => {
            let job = JobFacts {
                status: Some(KnownStatus {
                    status: status_in_note(file),
                    from: StatusFrom::Inferred,
                }),
                note: Some("The archive has no log for this job.".into()),
                ..job_called(folder)
            };
            FileRole::Stub(run_in_folder(root), job)
        }
    }
}

/// GitHub puts the scheduler's messages beside a job's steps, even if the job never ran.
fn is_scheduler_note(file: &ListedFile) -> bool {
    file.file_name() == "system.txt"
}

/// The status of a job that left only the scheduler's note.
fn status_in_note(note: &ListedFile) -> Status {
    if note.marks.condition_was_false {
        Status::Skipped
    } else {
        Status::Unknown
    }
}

/// Whether the file is one of Azure's own diagnostic logs.
pub fn is_diagnostic(file: &ListedFile) -> bool {
    file.file_name() == "initializeLog.txt" || file.path.contains("Agent Diagnostic Logs/")
}

/// Gives each whole-job file the first job folder of its name that no other file has taken.
struct FolderMatcher<'a> {
    by_key: BTreeMap<String, VecDeque<&'a str>>,
    /// The folders that a truncated name may stand for. Filled on first use, since many jobs can share such a name.
    by_cut_key: HashMap<String, VecDeque<&'a str>>,
    taken: HashSet<&'a str>,
}

impl<'a> FolderMatcher<'a> {
    fn new(folders: impl Iterator<Item = &'a str>) -> Self {
        let mut by_key: BTreeMap<String, VecDeque<&str>> = BTreeMap::new();
        for folder in folders {
            by_key
                .entry(name_key(folder))
                .or_default()
                .push_back(folder);
        }
        Self {
            by_key,
            by_cut_key: HashMap::new(),
            taken: HashSet::new(),
        }
    }

    fn is_taken(&self, folder: &str) -> bool {
        self.taken.contains(folder)
    }

    fn take(&mut self, name: &str) -> Option<&'a str> {
        let key = name_key(name);
        if let Some(folders) = self.by_key.get_mut(&key)
            && let Some(folder) = take_first_free(folders, &mut self.taken)
        {
            return Some(folder);
        }
        if name.len() <= LONGEST_UNCUT_NAME {
            return None;
        }
        if !self.by_cut_key.contains_key(&key) {
            let folders = self.folders_starting_with(&key);
            self.by_cut_key.insert(key.clone(), folders);
        }
        take_first_free(self.by_cut_key.get_mut(&key)?, &mut self.taken)
    }

    fn folders_starting_with(&self, cut_key: &str) -> VecDeque<&'a str> {
        let mut matching: Vec<&str> = Vec::new();
        for (key, folders) in self.by_key.range(cut_key.to_owned()..) {
            if !key.starts_with(cut_key) {
                break;
            }
            matching.extend(folders);
        }
        matching.sort_unstable();
        matching.into()
    }
}

fn take_first_free<'a>(
    folders: &mut VecDeque<&'a str>,
    taken: &mut HashSet<&'a str>,
) -> Option<&'a str> {
    while let Some(folder) = folders.pop_front() {
        if taken.insert(folder) {
            return Some(folder);
        }
    }
    None
}

/// A name without the characters that the services drop or replace in file names.
fn name_key(name: &str) -> String {
    name.chars()
        .filter(|&character| character.is_alphanumeric() || character == '.')
        .collect()
}
