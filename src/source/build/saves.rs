//! Tells a person's saves from a build's own writes, for `--watch`.
//!
//! File events do not say who wrote a file, so a doubtful change starts a run as an experiment. A file that then
//! changes again in run after run is taken for build output.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::RunTimes;
use super::reads::{FileEvent, ReadTracker};
use crate::source::checkout::is_source;
use crate::source::file_name;
use crate::text::pattern;

/// Limits on the files that are checksummed at start-up. For any other file, the first write counts as a change.
const MOST_BYTES_AT_START: u64 = 64 << 20;
const LARGEST_READ_AT_START: u64 = 1 << 20;
/// A build's output may still be written this long after its end, as when whyred's report is redirected to a file.
const LATE_WRITE_PERIOD: Duration = Duration::from_secs(2);

/// A file is build output once this many runs in a row have changed it without reading it first.
const UNREAD_CHANGES_OF_OUTPUT: u32 = 4;
/// The lower threshold for a file that is probably generated.
const UNREAD_CHANGES_OF_LIKELY_OUTPUT: u32 = 2;
/// Once a file has changed in this many runs in a row, it no longer cuts a run short.
const MOST_RESTARTS: u32 = 10;
/// After `MOST_RESTARTS`, a file that changes in this many more complete runs is output, even if they read it first.
const WHOLE_RUNS_OF_OUTPUT: u32 = 3;

/// A larger file is checksummed by its size and timestamp, not its contents.
const LARGEST_READ: u64 = 16 << 20;

/// Files that were written or removed, each with the time of the change if that is known.
pub type ChangedFiles = BTreeMap<PathBuf, Option<SystemTime>>;

#[derive(Default)]
pub struct SaveDetector {
    /// The files that a build may read, each with the checksum of the version that the latest run saw, if known.
    inputs: HashMap<PathBuf, Option<u64>>,
    /// The inputs that a person certainly edits: tracked files, and code that no run generated.
    sources: HashSet<PathBuf>,
    /// The files that were taken for a build's output, except sources.
    outputs: HashSet<PathBuf>,
    /// The root, the folders with tracked files, and all their ancestors.
    source_folders: HashSet<PathBuf>,
    streaks: HashMap<(StreakTarget, Phase), ChangeStreak>,
    latest: Option<RunTimes>,
    reads: ReadTracker,
    /// Files written during the latest run. They are judged when it ends, unless they are urgent.
    deferred: BTreeSet<PathBuf>,
    /// Files that changed since the latest run began, but triggered no new run.
    ignored: BTreeSet<PathBuf>,
}

#[derive(PartialEq, Eq, Hash)]
enum StreakTarget {
    File(PathBuf),
    /// All created or removed files that match `folder/*.extension`. A build may name its output anew in each run.
    NamePattern(PathBuf),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    DuringRun,
    AfterRun,
}

impl SaveDetector {
    /// Notes the `files` that exist before the first run. Call `note_tracked` first.
    pub fn note_existing(&mut self, root: &Path, files: impl Iterator<Item = PathBuf>) {
        self.note_source_folder(root);
        for path in files {
            if self.is_named_as_input(&path) {
                self.note_input(&path);
            }
        }
        let mut bytes = 0;
        for (path, checksum) in &mut self.inputs {
            let len = fs::symlink_metadata(path).map_or(0, |file| file.len());
            if len <= LARGEST_READ_AT_START {
                *checksum = Some(content_checksum(path));
                bytes += len;
            }
            if bytes > MOST_BYTES_AT_START {
                break;
            }
        }
    }

    pub fn note_tracked(&mut self, path: &Path) {
        self.note_input(path);
        self.sources.insert(path.to_owned());
        self.note_source_folder(path.parent().unwrap_or(path));
    }

    fn note_source_folder(&mut self, folder: &Path) {
        if !self.source_folders.contains(folder) {
            let folders = folder.ancestors().map(Path::to_owned);
            self.source_folders.extend(folders);
        }
    }

    /// Notes a file that no run is known to have written.
    fn note_input(&mut self, path: &Path) {
        self.inputs.entry(path.to_owned()).or_default();
        self.outputs.remove(path);
        if is_source(path) && self.is_named_as_input(path) {
            self.sources.insert(path.to_owned());
        }
    }

    fn is_named_as_input(&self, path: &Path) -> bool {
        let folders = path.ancestors().skip(1);
        let mut untracked = folders.take_while(|folder| !self.source_folders.contains(*folder));
        (is_source(path) || is_data(path)) && !untracked.any(is_output_folder)
    }

    /// Whether some file is suspected of being output, so that it matters which files the next run reads.
    pub fn has_experiments(&self) -> bool {
        let mut streaks = self.streaks.iter();
        streaks.any(|((target, _), _)| matches!(target, StreakTarget::File(_)))
    }

    /// Describes the changes that triggered no run. An input is named first, since ignoring one by mistake is worst.
    pub fn describe_ignored(&self) -> Option<String> {
        let input = (self.ignored.iter()).find(|path| self.inputs.contains_key(*path));
        let name = input.or(self.ignored.first())?.file_name()?.display();
        Some(match self.ignored.len() - 1 {
            0 => format!("{name} taken for output"),
            others => format!("{name} and {others} more taken for output"),
        })
    }

    /// Returns whether the changes call for a new run. `run` is the latest run.
    pub fn judge(&mut self, files: &ChangedFiles, events: Vec<FileEvent>, run: RunTimes) -> bool {
        let known_end = self.switch_to_run(run);
        for event in events {
            self.reads.note(event, run);
        }
        let mut is_saved = false;
        for (path, &written) in files {
            if is_editor_file(path) {
                continue;
            }
            let after_end = match written {
                Some(written) => run.ended.and_then(|end| written.duration_since(end).ok()),
                None if !self.inputs.contains_key(path) => continue,
                None => known_end.and_then(|end| end.elapsed().ok()),
            };
            if self.is_plainly_output(path, after_end, run) {
                self.ignore(path);
            } else if let Some(after_end) = after_end {
                is_saved |= self.judge_after_run(path, written.is_some(), after_end, run);
            } else {
                self.deferred.insert(path.clone());
            }
        }
        is_saved |= self.judge_deferred(self.urgent_files(), run);
        if is_saved || run.ended.is_some() {
            is_saved |= self.judge_deferred(self.deferred.clone(), run);
        }
        is_saved
    }

    /// Makes `run` the latest. Returns its end time, if an earlier call already knew it.
    fn switch_to_run(&mut self, run: RunTimes) -> Option<SystemTime> {
        let before = self.latest.replace(run)?;
        if before.number == run.number {
            return before.ended;
        }
        self.reads = ReadTracker::default();
        self.ignored.clear();
        if before.ended.is_some() {
            // A complete run that leaves a file alone ends its streak. Known outputs keep theirs, since a failed run
            // may skip them.
            self.streaks.retain(|(target, _), streak| {
                let is_output =
                    matches!(target, StreakTarget::File(path) if self.outputs.contains(path));
                streak.last_run == before.number || is_output
            });
        }
        None
    }

    /// Whether a write is build output without any experiment. `after_end` is `None` for a write during the run.
    fn is_plainly_output(&self, path: &Path, after_end: Option<Duration>, run: RunTimes) -> bool {
        let is_input = self.inputs.contains_key(path) || self.is_named_as_input(path);
        let Some(after_end) = after_end else {
            return !is_input;
        };
        let is_soon = after_end <= LATE_WRITE_PERIOD;
        let is_output = self.outputs.contains(path);
        let is_still_written = is_output && run.left_processes && self.ignored.contains(path);
        is_still_written || (!is_input && is_soon && (is_output || run.left_processes))
    }

    fn ignore(&mut self, path: &Path) {
        if self.sources.contains(path) {
            self.ignored.insert(path.to_owned());
        } else if path.symlink_metadata().is_ok() {
            self.ignored.insert(path.to_owned());
            self.outputs.insert(path.to_owned());
        }
    }

    /// Returns whether a change after the run is a save. `is_written` is false if the file is gone or events were lost.
    fn judge_after_run(
        &mut self,
        path: &Path,
        is_written: bool,
        after_end: Duration,
        run: RunTimes,
    ) -> bool {
        let came_or_went = !is_written || !self.inputs.contains_key(path);
        let is_source_like =
            self.sources.contains(path) || (came_or_went && self.is_named_as_input(path));
        // The build may have left a daemon that we cannot see. So even with no known process, be certain only about a
        // file that the run read, or that looks like source.
        let is_certain = if run.left_processes {
            !self.is_unread(path) && after_end > LATE_WRITE_PERIOD
        } else {
            !self.is_unread(path) || is_source_like
        };
        let is_save = if is_certain {
            let checksum = Some(content_checksum(path));
            let before = self.inputs.insert(path.to_owned(), checksum);
            before != Some(checksum) || (is_written && !run.left_processes)
        } else {
            self.judge_change(path, Phase::AfterRun, run)
        };
        if is_save && is_written {
            self.note_input(path);
        }
        is_save
    }

    /// Whether the latest run did not read the file before it changed. Where reads are not reported, any file that
    /// looks like an input counts as read.
    fn is_unread(&self, path: &Path) -> bool {
        let is_likely_read = || self.sources.contains(path) || self.is_named_as_input(path);
        let was_read = self.reads.was_read_before_write(path);
        !was_read.unwrap_or_else(is_likely_read)
    }

    /// The deferred files whose change should cut the run short.
    fn urgent_files(&self) -> BTreeSet<PathBuf> {
        let mut urgent = BTreeSet::new();
        let mut is_experiment = false;
        for path in self
            .deferred
            .iter()
            .filter(|path| self.sources.contains(*path))
        {
            let key = (StreakTarget::File(path.clone()), Phase::DuringRun);
            let streak = self.streaks.get(&key);
            if let Some(streak) = streak
                && self.is_unread(path)
            {
                is_experiment |= !streak.shows_unread_output();
            } else if streak.is_none_or(ChangeStreak::has_restarts_left) {
                urgent.insert(path.clone());
            }
        }
        // Let an experiment run to its end, so that it finds all the outputs at once.
        urgent.retain(|path| !is_experiment || !self.is_unread(path));
        urgent
    }

    /// Returns whether any of the `paths` is a save.
    fn judge_deferred(&mut self, paths: BTreeSet<PathBuf>, run: RunTimes) -> bool {
        let mut is_saved = false;
        for path in paths {
            self.deferred.remove(&path);
            is_saved |= self.judge_change(&path, Phase::DuringRun, run);
        }
        is_saved
    }

    /// Adds a write to its streaks, and returns whether it is a save.
    fn judge_change(&mut self, path: &Path, phase: Phase, run: RunTimes) -> bool {
        let file = (StreakTarget::File(path.to_owned()), phase);
        if let Some(streak) = self.streaks.get_mut(&file) {
            streak.last_run = run.number;
        }
        let is_source = self.sources.contains(path);
        let is_gone = !is_source && path.symlink_metadata().is_err();
        let checksum = Some(content_checksum(path));
        let before = if is_gone {
            self.inputs.remove(path)
        } else {
            self.inputs.insert(path.to_owned(), checksum)
        };
        if before == Some(checksum) || (is_gone && before.is_none()) {
            return false;
        }

        let mut change = FileChange {
            run: run.number,
            is_unread: self.is_unread(path),
            writes: self.reads.write_count(path),
        };
        let streak = self.streaks.entry(file).or_default();
        streak.is_likely_output = !is_source && phase == Phase::DuringRun;
        let mut is_save = streak.add(change);
        if is_gone || before.is_none() {
            change.is_unread = true;
            let pattern = path.with_file_name("*");
            let names = StreakTarget::NamePattern(
                pattern.with_extension(path.extension().unwrap_or_default()),
            );
            let streak = self.streaks.entry((names, phase)).or_default();
            is_save &= streak.add(change);
        }
        if !is_save {
            self.ignore(path);
        }
        is_save
    }
}

#[derive(Clone, Copy)]
struct FileChange {
    /// The number of the run.
    run: u64,
    /// The run had not read the file before the change.
    is_unread: bool,
    /// How often the file was written in the run.
    writes: u32,
}

/// The changes to one file in consecutive runs.
#[derive(Default)]
struct ChangeStreak {
    /// The last run that wrote the file, even to the same contents.
    last_run: u64,
    is_likely_output: bool,
    last_counted_run: Option<u64>,
    changes: u32,
    unread_changes: u32,
    /// The number of writes in the run of the last change. More writes than that mean that someone else wrote too.
    writes: u32,
}

impl ChangeStreak {
    /// Counts `change`. Returns whether it is taken for a person's save.
    fn add(&mut self, change: FileChange) -> bool {
        self.last_run = change.run;
        if self.last_counted_run.replace(change.run) != Some(change.run) {
            self.changes += 1;
            self.unread_changes += u32::from(change.is_unread);
        }
        let is_usual = change.writes <= self.writes;
        self.writes = change.writes;
        let is_endless = self.changes >= MOST_RESTARTS + WHOLE_RUNS_OF_OUTPUT;
        let is_output =
            (change.is_unread && self.shows_unread_output()) || (is_endless && is_usual);
        !is_output
    }

    fn shows_unread_output(&self) -> bool {
        let needed = if self.is_likely_output {
            UNREAD_CHANGES_OF_LIKELY_OUTPUT
        } else {
            UNREAD_CHANGES_OF_OUTPUT
        };
        self.unread_changes >= needed
    }

    fn has_restarts_left(&self) -> bool {
        self.changes < MOST_RESTARTS
    }
}

/// A checksum that stays the same when a file or a link is rewritten with the same contents.
fn content_checksum(path: &Path) -> u64 {
    let Ok(metadata) = fs::symlink_metadata(path) else {
        return 0;
    };
    if metadata.is_symlink() {
        return hash(fs::read_link(path).ok());
    }
    let permissions = format!("{:?}", metadata.permissions());
    if metadata.is_file()
        && metadata.len() <= LARGEST_READ
        && let Ok(bytes) = fs::read(path)
    {
        return hash((permissions, bytes));
    }
    hash((permissions, metadata.len(), metadata.modified().ok()))
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Whether a file is named like data that a person edits: `cases.json`, but not `coverage.json`.
fn is_data(path: &Path) -> bool {
    let name = file_name(path);
    let data = pattern!(r"\.(?:[ct]sv|def|golden|html|inc?|json[5cl]?|md|rst|txt|xml)$|^\.env");
    let output = pattern!(
        r"(?x) ^TEST- | (?: ^ | [-_.] )
        (?: artifact | build | coverage | generated | junit | log | out | output | report | result | stamp )
        s? [-_.0-9]"
    );
    data.is_match(&name) && !output.is_match(&name)
}

fn is_output_folder(path: &Path) -> bool {
    pattern!(r"^(?:_?build|coverage|dist|node_modules|out|target)$").is_match(&file_name(path))
}

/// Whether a file is an editor's swap file, backup or lock: `.main.c.swp`, `main.c~`, `.#main.c`.
fn is_editor_file(path: &Path) -> bool {
    pattern!(r"^\..*\.(?:sw[pox]|kate-swp)$|[~#]$|^\.#|^\.DS_Store$").is_match(&file_name(path))
}
