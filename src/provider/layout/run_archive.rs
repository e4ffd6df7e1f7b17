//! The archive of a run that GitHub and Azure both offer: a file for each whole job, beside a folder
//! of step files for each job. Both hold the same lines, so only one of them is loaded.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::folder_matcher::FolderMatcher;
use crate::line::envelope::Envelope;
use crate::model::{JobFacts, KnownStatus, Part, StatusFrom, StepFacts};
use crate::provider::azure::{archive as azure, names as azure_names};
use crate::provider::github::{archive as github, names as github_names};
use crate::provider::member::{
    Member, Place, job_called, job_name, last_part, parent, run_in_folder,
};

/// Places the members that are in a run archive and have no place yet.
pub fn place(members: &[Member], places: &mut [Option<Place>]) {
    let mut archives: HashMap<&str, Archive> = HashMap::new();
    for root in members.iter().filter_map(archive_root) {
        archives.entry(root).or_default();
    }

    for (index, member) in members.iter().enumerate() {
        if places[index].is_some() {
            continue;
        }
        let folder = member.folder();
        if is_in_job_folder(member)
            && let Some(archive) = archives.get_mut(parent(folder))
        {
            archive
                .job_folders
                .entry(last_part(folder))
                .or_default()
                .push(index);
        } else if member.file_name().ends_with(".txt")
            && let Some(archive) = archives.get_mut(folder)
        {
            archive.whole_jobs.push(index);
        }
    }

    for (root, archive) in &archives {
        archive.place(root, members, places);
    }
}

/// A file named like `3_name.txt`.
struct Numbered<'a> {
    number: i64,
    name: &'a str,
}

fn numbered<'a>(member: &Member<'a>) -> Option<Numbered<'a>> {
    let stem = member.file_name().strip_suffix(".txt")?;
    let (number, name) = stem.split_once('_')?;
    let number = number.parse().ok()?;
    Some(Numbered { number, name })
}

/// The folder of the run archive that `member` shows itself to be in.
fn archive_root<'a>(member: &Member<'a>) -> Option<&'a str> {
    let folder = member.folder();
    if github::is_scheduler_note(member) && Envelope::default().time(member.head).is_some() {
        return Some(parent(folder));
    }
    let file = numbered(member)?;
    let first_steps = [github_names::FIRST_STEP, azure_names::FIRST_STEP];
    if file.number == 1 && first_steps.contains(&file.name) {
        Some(parent(folder))
    } else if github::starts_job(member) || azure::starts_job(member) {
        Some(folder)
    } else {
        None
    }
}

fn is_in_job_folder(member: &Member) -> bool {
    let has_step_name = numbered(member).is_some() || github::is_scheduler_note(member);
    has_step_name && !member.folder().is_empty()
}

fn whole_job_name<'a>(member: &Member<'a>) -> &'a str {
    match numbered(member) {
        Some(file) => file.name,
        None => job_name(member.file_name()),
    }
}

/// One run's files, as positions among the members.
#[derive(Default)]
struct Archive<'a> {
    whole_jobs: Vec<usize>,
    job_folders: BTreeMap<&'a str, Vec<usize>>,
}

impl Archive<'_> {
    fn place(&self, root: &str, members: &[Member], places: &mut [Option<Place>]) {
        let names: HashSet<&str> = self
            .whole_jobs
            .iter()
            .map(|&index| whole_job_name(&members[index]))
            .collect();
        let mut folders = FolderMatcher::new(self.job_folders.keys().copied());

        for &index in &self.whole_jobs {
            let name = whole_job_name(&members[index]);
            let is_twin = azure::twin_of(name).is_some_and(|original| names.contains(original));
            // On GitHub, the same name is a matrix cell's.
            if is_twin && !github::has_runner_banner(&members[index]) {
                places[index] = Some(Place::Redundant);
                continue;
            }
            let mut job = job_called(name);
            if let Some(folder) = folders.take(name) {
                job.steps = listed_steps(&self.job_folders[folder], members);
            }
            places[index] = Some(Place::Log(run_in_folder(root), job));
        }

        for (folder, files) in &self.job_folders {
            let has_whole_job = folders.is_taken(folder);
            for &index in files {
                let place = if has_whole_job {
                    Place::Redundant
                } else {
                    place_in_job_folder(root, &members[index], files.len())
                };
                places[index] = Some(place);
            }
        }
    }
}

/// The steps that a job folder's files name, in the order in which they ran.
fn listed_steps(files: &[usize], members: &[Member]) -> Vec<StepFacts> {
    let mut steps = Vec::new();
    for &index in files {
        if let Some(file) = numbered(&members[index]) {
            steps.push(StepFacts {
                name: file.name.into(),
                started: Envelope::default().time(members[index].head),
                ..StepFacts::default()
            });
        }
    }
    let start = |step: &StepFacts| step.started.unwrap_or(0.0);
    steps.sort_by(|a, b| start(a).total_cmp(&start(b)));
    steps
}

/// Places a file of a job that has no whole-job file.
fn place_in_job_folder(root: &str, member: &Member, files_in_folder: usize) -> Place {
    let folder = last_part(member.folder());
    match numbered(member) {
        Some(file) if file.number == azure::STATUS_REPORT_NUMBER => Place::Redundant,
        Some(file) => {
            let mut job = job_called(folder);
            job.part = Some(Part {
                verdict: None,
                job: folder.into(),
                number: file.number.unsigned_abs(),
                step: file.name.into(),
            });
            Place::Log(run_in_folder(root), job)
        }
        None if files_in_folder > 1 => Place::Redundant,
        None => {
            let job = JobFacts {
                status: Some(KnownStatus {
                    status: github::status_in_note(member),
                    from: StatusFrom::Inferred,
                }),
                note: Some("The archive has no log for this job.".into()),
                ..job_called(folder)
            };
            Place::Stub(run_in_folder(root), job)
        }
    }
}
