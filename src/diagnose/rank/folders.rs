//! Resolves findings' relative paths against the folder in which their stream works, where the log shows that folder.

use rustc_hash::FxHashMap;

use crate::diagnose::extract::FindingReader;
use crate::diagnose::score::Scored;
use crate::model::{Finding, Kind, Location, Span};
use crate::rules::scan::JobHit;
use crate::rules::{JobText, RuleRole, Rules};

/// Past this many folders in a job, later findings keep their locations as printed.
const MOST_FOLDERS: usize = 10_000;

pub fn resolve_folders(text: JobText, rules: &Rules, steps: &[Span], scored: &mut [Scored]) {
    if !scored.iter().any(|entry| may_have_folder(&entry.finding)) {
        return;
    }
    let wording = rules.wording();
    let mut reader = FindingReader::new(text, rules);
    let mut folder_hits = Vec::new();
    let mut of_packages = FxHashMap::default();
    for &step in steps {
        text.visit_scanned(
            rules,
            step,
            |rule| matches!(rule.role, RuleRole::Folder | RuleRole::Consequence),
            |hit| {
                let rule = rules.get(hit.rule);
                if rule.role == RuleRole::Folder && folder_hits.len() < MOST_FOLDERS {
                    folder_hits.push(hit);
                } else if rule.role == RuleRole::Consequence
                    && of_packages.len() < MOST_FOLDERS
                    && rule.pattern.has_group("folder")
                    && let Some(package) = reader.group(hit, "package")
                {
                    of_packages.insert(package, reader.group(hit, "folder"));
                }
            },
        );
    }
    for entry in scored {
        if !may_have_folder(&entry.finding) {
            continue;
        }
        let stream = entry.finding.stream.as_deref().unwrap_or_default();
        let mut folder = wording.folder_in(stream);
        if folder.is_none()
            && let Some(folder_hit) = folder_hit_for(entry, &folder_hits, rules)
        {
            folder = folder_of_stream(stream, folder_hit, &mut reader);
        }
        let of_package = || of_packages.get(&wording.package_in(stream)?)?.clone();
        if let Some(folder) = folder.or_else(of_package) {
            assign_package_folder(folder, &mut entry.finding);
        }
    }
}

/// Assigns a finding to the package in `folder`, and resolves its relative paths against that.
pub fn assign_package_folder(folder: String, finding: &mut Finding) {
    if has_relative_place(finding) {
        join_places(&folder, finding);
    }
    finding.package_folder = Some(folder);
}

fn join_places(folder: &str, finding: &mut Finding) {
    if let Some(location) = &finding.location
        && finding.kind == Kind::Compile
    {
        for target in &mut finding.targets {
            if **target == *location.file {
                *target = joined(folder, target).into();
            }
        }
    }
    let own_frames = finding.frames.iter_mut().filter(|frame| frame.is_own);
    let frames = own_frames.map(|frame| &mut frame.location);
    for location in frames.chain(&mut finding.location) {
        if is_relative(location) {
            location.file = joined(folder, &location.file);
        }
    }
}

/// The folder that a hit names. `None` if the hit names a package that the stream's name lacks: such a stream only ran
/// one of the package's scripts, and then went on elsewhere.
fn folder_of_stream(
    stream: &str,
    folder_hit: JobHit,
    reader: &mut FindingReader,
) -> Option<String> {
    let package = reader.group(folder_hit, "package");
    if package.is_some_and(|package| !stream.contains(&package)) {
        return None;
    }
    reader.group(folder_hit, "folder")
}

fn may_have_folder(finding: &Finding) -> bool {
    finding.stream.is_some() || has_relative_place(finding)
}

fn has_relative_place(finding: &Finding) -> bool {
    finding.location.as_ref().is_some_and(is_relative)
}

fn is_relative(location: &Location) -> bool {
    !location.file.starts_with(['/', '\\']) && !location.file.contains(':')
}

/// The nearest line in a finding's stream that gives its folder: above it, as npm's `> cart@1.0.0 test /src/cart`, or a
/// summary below it, as pnpm's `└─ Failed in 3.9s at /src/cart`.
fn folder_hit_for(entry: &Scored, folder_hits: &[JobHit], rules: &Rules) -> Option<JobHit> {
    let extent = entry.finding.extent;
    let is_in_stream =
        |folder_hit: &&JobHit| folder_hit.at.log == extent.log && folder_hit.stream == entry.stream;
    let sums_up = |folder_hit: &JobHit| rules.get(folder_hit.rule).summary;
    let mut in_stream = folder_hits.iter().filter(is_in_stream);
    if entry.stream.is_named() {
        let mut above = in_stream
            .clone()
            .filter(|folder_hit| folder_hit.at.line < extent.first);
        if let Some(folder_hit) = above.rfind(|folder_hit| !sums_up(folder_hit)) {
            return Some(*folder_hit);
        }
    }
    let next = in_stream.find(|folder_hit| folder_hit.at.line > extent.last)?;
    sums_up(next).then_some(*next)
}

fn joined(folder: &str, file: &str) -> String {
    let folder = folder.trim_end_matches(['/', '\\']);
    let file = file.strip_prefix("./").unwrap_or(file);
    // Some tools name files from the workspace's root, wherever they run.
    if starts_with_end_of(file, folder) {
        return file.to_owned();
    }
    format!("{folder}/{file}")
}

/// Whether a path starts with the last two or more names of `folder`.
fn starts_with_end_of(path: &str, folder: &str) -> bool {
    let mut end = folder;
    while let Some((_, shorter)) = end.split_once('/') {
        if path.starts_with(&format!("{end}/")) {
            return true;
        }
        end = shorter;
    }
    false
}
