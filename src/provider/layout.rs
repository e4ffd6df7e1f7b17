//! The files of a folder or archive to runs and jobs, by their names and first bytes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Envelope, Head, names, pattern};
use crate::model::{JobFacts, RunFacts, Status, StatusFrom, StepFacts};
use crate::text::encoding;

/// How much of each file `place` looks at.
pub const PEEK: usize = 4096;

pub struct Member<'a> {
    /// Relative to the folder or archive, with `/` between its parts.
    pub path: &'a str,
    pub head: &'a [u8],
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

pub fn place(members: &[Member]) -> Vec<Place> {
    let mut places: Vec<_> = members
        .iter()
        .map(|member| not_a_log(member).map(Place::Skipped))
        .collect();
    jenkins_builds(members, &mut places);
    let archives: BTreeSet<_> = members.iter().filter_map(run_archive_root).collect();
    for root in &archives {
        run_archive(root, members, &mut places);
    }

    let rest: Vec<_> = members
        .iter()
        .zip(&places)
        .filter(|(_, place)| place.is_none())
        .map(|(member, _)| member.path)
        .collect();
    let shared = shared_folder(&rest);
    let by_folder = folders_are_runs(&rest, shared);
    let ordinary = |member: &Member| {
        let below = &member.path[shared..];
        let (run, job) = if by_folder {
            below.split_once('/').unwrap_or(("", below))
        } else {
            ("", below)
        };
        Place::Log(
            run_facts(run),
            JobFacts {
                fallback_name: Some(job_name(job).into()),
                ..JobFacts::default()
            },
        )
    };
    members
        .iter()
        .zip(places)
        .map(|(member, place)| place.unwrap_or_else(|| ordinary(member)))
        .collect()
}

/// A file's name without the extensions that logs have.
pub fn job_name(mut file: &str) -> &str {
    for extension in [
        ".gz",
        ".zst",
        ".xz",
        ".bz2",
        ".log",
        ".txt",
        ".out",
        ".consoleText",
    ] {
        file = file
            .strip_suffix(extension)
            .filter(|stem| !stem.is_empty())
            .unwrap_or(file);
    }
    file
}

/// Whether a name alone shows that a file is no log.
pub fn has_other_extension(path: &str) -> bool {
    let extensions = "json xml yaml yml toml html htm css js ts map csv md svg png jpg gif pdf lock \
        c cc cpp h hpp rs py go java rb sh o a so d rlib rmeta class jar whl pyc exe dll";
    path.rsplit_once('.').is_some_and(|(_, own)| {
        extensions
            .split(' ')
            .any(|other| own.eq_ignore_ascii_case(other))
    })
}

fn not_a_log(member: &Member) -> Option<&'static str> {
    let name = split(member.path).1;
    if encoding::is_binary(member.head) {
        Some("skipped: not text")
    } else if has_other_extension(name)
        || name == "initializeLog.txt"
        || member.path.contains("Agent Diagnostic Logs/")
    {
        Some("skipped: not a log")
    } else {
        None
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn run_facts(folder: &str) -> RunFacts {
    RunFacts {
        key: folder.into(),
        name: split(folder).1.into(),
        ..RunFacts::default()
    }
}

/// The length of the leading folders that all paths share, with their last slash.
fn shared_folder(paths: &[&str]) -> usize {
    let ends = paths
        .first()
        .into_iter()
        .flat_map(|first| first.match_indices('/').map(|(at, _)| at + 1));
    ends.take_while(|&end| paths.iter().all(|path| path.starts_with(&paths[0][..end])))
        .last()
        .unwrap_or(0)
}

fn folders_are_runs(paths: &[&str], shared: usize) -> bool {
    let folders: Option<BTreeSet<_>> = paths
        .iter()
        .map(|path| Some(path[shared..].split_once('/')?.0))
        .collect();
    folders.is_some_and(|folders| names::series(&Vec::from_iter(folders)).is_some())
}

/// `builds/N/log`, with cells under `configurations/axis-KEY/VALUE/`.
fn jenkins_builds(members: &[Member], places: &mut [Option<Place>]) {
    // The folders that are Jenkins's own, each with its last slash.
    let (mut builds, mut homes) = (BTreeMap::new(), BTreeSet::new());
    for (at, member) in members
        .iter()
        .enumerate()
        .filter(|(_, member)| ["log", "log.gz"].contains(&split(member.path).1))
    {
        let folder = split(member.path).0;
        let number = split(folder).1.parse::<u64>().ok();
        let is_build = split(split(folder).0).1 == "builds" && number.is_some();
        if !is_build
            && !members.iter().any(|other| {
                split(other.path) == (folder, "log-index")
                    || split(other.path) == (folder, "build.xml")
            })
        {
            continue;
        }
        let pairs = pattern!(r"(?:^|/)axis-([^/]+)/([^/]+)").captures_iter(folder);
        let decode = |text: &str| {
            percent_encoding::percent_decode_str(text)
                .decode_utf8_lossy()
                .into_owned()
        };
        let cell = pairs
            .map(|pair| format!("{}={}", decode(&pair[1]), decode(&pair[2])))
            .collect::<Vec<_>>()
            .join(",");
        let project = folder
            .split("configurations/")
            .next()
            .and_then(|path| path.split("builds/").next());
        homes.extend(
            project
                .filter(|_| is_build)
                .or(member.path.get(..=folder.len())),
        );
        let project = split(
            project
                .filter(|_| is_build)
                .unwrap_or_default()
                .trim_end_matches('/'),
        )
        .1;
        let run = match number {
            Some(number) => RunFacts {
                key: format!("{project}#{number}"),
                name: format!("#{number}"),
                numbers: vec![number],
                ..RunFacts::default()
            },
            None => run_facts(folder),
        };
        let fallback_name = Some(if project.is_empty() { "build" } else { project }.into());
        places[at] = Some(Place::Log(
            run,
            JobFacts {
                name: Some(cell).filter(|cell| !cell.is_empty()),
                fallback_name,
                ..JobFacts::default()
            },
        ));
        builds.insert(folder, at);
    }
    for (member, place) in members
        .iter()
        .zip(places)
        .filter(|(_, place)| place.is_none())
    {
        *place = match split(member.path) {
            (folder, "log-index") if builds.contains_key(folder) => {
                Some(Place::IndexOf(builds[folder]))
            }
            _ if homes.iter().any(|home| member.path.starts_with(home)) => {
                Some(Place::Skipped("skipped: not a build's log"))
            }
            _ => None,
        };
    }
}

/// The number and the name in `3_name.txt`.
fn numbered(file: &str) -> Option<(i64, &str)> {
    let (number, name) = file.strip_suffix(".txt")?.split_once('_')?;
    Some((number.parse().ok()?, name))
}

/// The folder of the GitHub or Azure run archive that `member` shows itself to be in.
fn run_archive_root<'a>(member: &Member<'a>) -> Option<&'a str> {
    let (folder, file) = split(member.path);
    let head = Head::of_member(member.head);
    let stamped = || Envelope::default().time(member.head).is_some();
    match numbered(file) {
        Some((1, "Set up job" | "Initialize job")) => Some(split(folder).0),
        None if file == "system.txt" && stamped() => Some(split(folder).0),
        Some(_)
            if head.has_line("Current runner version: ") || head.has_line("Job defined at: ") =>
        {
            Some(folder)
        }
        Some(_) if head.has_line("##[section]Starting: Initialize job") => Some(folder),
        _ => None,
    }
}

/// Whole-job files beside a folder of step files for each job. Both hold the same lines, so one of them is loaded.
fn run_archive(root: &str, members: &[Member], places: &mut [Option<Place>]) {
    // Each service drops or replaces other characters in file names.
    let key = |name: &str| {
        name.chars()
            .filter(|character| character.is_alphanumeric() || *character == '.')
            .collect::<String>()
    };
    let mut wholes = Vec::new();
    let mut folders: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, member) in members
        .iter()
        .enumerate()
        .filter(|(at, _)| places[*at].is_none())
    {
        let (folder, file) = split(member.path);
        if folder == root && file.ends_with(".txt") {
            wholes.push((at, numbered(file).map_or(job_name(file), |(_, name)| name)));
        } else if split(folder).0 == root && (numbered(file).is_some() || file == "system.txt") {
            folders.entry(split(folder).1).or_default().push(at);
        }
    }

    let mut loaded = BTreeSet::new();
    for &(at, name) in &wholes {
        let is_twin = name
            .strip_suffix(" (1)")
            .is_some_and(|twin| wholes.iter().any(|(_, other)| *other == twin));
        if is_twin && !Head::of_member(members[at].head).has_line("Current runner version: ") {
            places[at] = Some(Place::Redundant);
            continue;
        }
        // Names of whole-job files are cut shorter than those of folders.
        let (own, unused) = (key(name), || {
            folders.keys().filter(|folder| !loaded.contains(*folder))
        });
        let folder = unused()
            .find(|folder| key(folder) == own)
            .or_else(|| unused().find(|folder| name.len() > 40 && key(folder).starts_with(&own)));
        let step = |&at: &usize| {
            let (name, started) = (
                numbered(split(members[at].path).1)?.1.into(),
                Envelope::default().time(members[at].head),
            );
            Some(StepFacts {
                name,
                started,
                ..StepFacts::default()
            })
        };
        let mut steps: Vec<_> = folder
            .into_iter()
            .flat_map(|folder| &folders[folder])
            .filter_map(step)
            .collect();
        steps.sort_by(|a, b| {
            a.started
                .unwrap_or(0.0)
                .total_cmp(&b.started.unwrap_or(0.0))
        });
        loaded.extend(folder.copied());
        places[at] = Some(Place::Log(
            run_facts(root),
            JobFacts {
                fallback_name: Some(name.into()),
                steps,
                ..JobFacts::default()
            },
        ));
    }

    for (folder, files) in &folders {
        let job = JobFacts {
            fallback_name: Some((*folder).into()),
            ..JobFacts::default()
        };
        for &at in files {
            let head = Head::of_member(members[at].head);
            places[at] = Some(match numbered(split(members[at].path).1) {
                _ if loaded.contains(folder) => Place::Redundant,
                Some((number, _)) if number == i64::from(i32::MAX) => Place::Redundant,
                Some((number, step)) => {
                    let part = Some(((*folder).into(), number.unsigned_abs(), step.into()));
                    Place::Log(
                        run_facts(root),
                        JobFacts {
                            part,
                            ..job.clone()
                        },
                    )
                }
                None if files.len() > 1 => Place::Redundant,
                None => {
                    let status = if head.has_line("Result: false") {
                        Status::Skipped
                    } else {
                        Status::Unknown
                    };
                    let note = Some("The archive has no log for this job.".into());
                    Place::Stub(
                        run_facts(root),
                        JobFacts {
                            status: Some((status, StatusFrom::Inferred)),
                            note,
                            ..job.clone()
                        },
                    )
                }
            });
        }
    }
}
