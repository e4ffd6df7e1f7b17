//! Tells a person's saves from what a build writes. Nothing says who wrote a file, so this goes by when and what.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::streak::{Change, HIGH_LIMIT, LOW_LIMIT, Streak, USUAL_LIMIT};
use super::times::Times;
use super::{contents, file_names};

/// Of the sources that are read at the start. The first write to any other counts as a change.
const MOST_BYTES_AT_START: u64 = 64 << 20;
const LARGEST_READ_AT_START: u64 = 1 << 20;
/// What a build wrote may be written to for this long after its end, as a file that whyred's report goes to is.
const AFTERMATH: Duration = Duration::from_secs(2);

/// Files that were written or removed, each with the time of that if it is known.
pub type Written = BTreeMap<PathBuf, Option<SystemTime>>;

pub struct Saves {
    sources: HashMap<PathBuf, Source>,
    /// The other files that a build has written.
    outputs: HashSet<PathBuf>,
    /// The other files of text that were there at the start, and that no build has written.
    data: HashSet<PathBuf>,
    /// What was written in a run and is judged at its end, with how long after the start it was.
    deferred: BTreeMap<PathBuf, Duration>,
    /// A build may give what it generates a new name each time.
    new_sources: Streak,
    latest: Option<Times>,
    /// The number of the last run before the latest that ran to its end.
    whole_run: Option<u64>,
    /// What the user should be told.
    pub notice: Option<String>,
}

struct Source {
    /// Of the contents that the latest run can have read, if those are known.
    checksum: Option<u64>,
    /// A build may have made it.
    is_doubtful: bool,
    /// It has been missing or empty during a run.
    was_blank: bool,
    streak: Streak,
}

impl Source {
    fn new(checksum: Option<u64>, streak: Streak) -> Self {
        Self {
            checksum,
            is_doubtful: false,
            was_blank: false,
            streak,
        }
    }

    fn doubtful(checksum: Option<u64>, run: Times) -> Self {
        Self {
            is_doubtful: true,
            ..Self::new(checksum, Streak::new(LOW_LIMIT, Some(run.number)))
        }
    }
}

impl Default for Saves {
    fn default() -> Self {
        Self {
            sources: HashMap::new(),
            outputs: HashSet::new(),
            data: HashSet::new(),
            deferred: BTreeMap::new(),
            new_sources: Streak::new(USUAL_LIMIT, None),
            latest: None,
            whole_run: None,
            notice: None,
        }
    }
}

impl Saves {
    /// Notes the `files` that are there before the first run. The tracked ones are known by now.
    pub fn note_existing(&mut self, files: impl Iterator<Item = PathBuf>) {
        for path in files {
            if file_names::is_source(&path) {
                self.note_source(&path);
            } else if file_names::is_data(&path) {
                self.data.insert(path);
            }
        }
        let mut bytes = 0;
        for (path, source) in &mut self.sources {
            let len = fs::symlink_metadata(path).map_or(0, |file| file.len());
            if len <= LARGEST_READ_AT_START {
                source.checksum = Some(contents::checksum(path));
                bytes += len;
            }
            if bytes > MOST_BYTES_AT_START {
                break;
            }
        }
    }

    pub fn note_source(&mut self, path: &Path) {
        let unread = || Source::new(None, Streak::new(USUAL_LIMIT, None));
        let source = self.sources.entry(path.to_owned()).or_insert_with(unread);
        source.is_doubtful = false;
        self.outputs.remove(path);
    }

    /// Whether the `files` call for a new run. `run` is the latest.
    pub fn call_for_run(&mut self, files: &Written, run: Times) -> bool {
        if let Some(before) = self.latest.replace(run)
            && before.number != run.number
            && before.ended.is_some()
        {
            self.whole_run = Some(before.number);
        }
        let mut is_called_for = false;
        for (path, &written) in files {
            if !file_names::is_editor_file(path) {
                is_called_for |= self.is_save(path, written, run);
            }
        }
        if is_called_for || run.ended.is_some() {
            is_called_for |= self.judge_deferred(run);
        }
        is_called_for
    }

    fn is_save(&mut self, path: &Path, written: Option<SystemTime>, run: Times) -> bool {
        let after_end = written
            .zip(run.ended)
            .and_then(|(written, ended)| written.duration_since(ended).ok());
        if let Some(after_end) = after_end {
            let may_be_build = run.left_processes || self.outputs.contains(path);
            if after_end > AFTERMATH || !may_be_build {
                self.note_save_between_runs(path, run);
                return true;
            }
        }
        if !self.sources.contains_key(path) && !file_names::is_source(path) {
            if written.is_none() {
                return false;
            }
            let was_left_alone = self.data.remove(path) && self.whole_run.is_some();
            if !was_left_alone {
                self.outputs.insert(path.to_owned());
                return false;
            }
            let source = Source::doubtful(None, run);
            self.sources.insert(path.to_owned(), source);
        }
        let written = written.unwrap_or_else(SystemTime::now);
        let moment = written.duration_since(run.started).unwrap_or_default();
        if self.waits_for_end(path) {
            self.deferred.insert(path.to_owned(), moment);
            return false;
        }
        self.is_edited(path, moment, run)
    }

    fn note_save_between_runs(&mut self, path: &Path, run: Times) {
        let checksum = Some(contents::checksum(path));
        // What builds have written may now have been written by the same build, run by hand.
        let known = self.sources.get(path);
        let source = if self.outputs.remove(path) {
            Source::doubtful(checksum, run)
        } else if known.is_some_and(|source| source.streak.is_output) {
            Source::new(checksum, Streak::new(USUAL_LIMIT, Some(run.number)))
        } else {
            Source::new(checksum, Streak::new(HIGH_LIMIT, None))
        };
        self.sources.insert(path.to_owned(), source);
    }

    /// Whether the build may be at work on a source, so that a restart would only cut that short.
    fn waits_for_end(&mut self, path: &Path) -> bool {
        let Some(source) = self.sources.get_mut(path) else {
            return true;
        };
        let is_blank = contents::is_blank(path);
        let may_come_back = is_blank && source.was_blank;
        source.was_blank |= is_blank;
        source.is_doubtful || source.streak.is_output || may_come_back
    }

    /// Whether a source has changed, and not as the build changes it.
    fn is_edited(&mut self, path: &Path, moment: Duration, run: Times) -> bool {
        let Some(source) = self.sources.get_mut(path) else {
            return false;
        };
        let checksum = contents::checksum(path);
        if source.checksum.replace(checksum) == Some(checksum) {
            return false;
        }
        let change = Change {
            run: run.number,
            moment,
            wording: contents::wording(path),
        };
        let is_by_build = source.streak.is_by_build(&change, self.whole_run);
        if is_by_build {
            self.notice = Some(output_notice(path));
        }
        !is_by_build
    }

    /// Whether any of them is a save.
    fn judge_deferred(&mut self, run: Times) -> bool {
        let mut is_any_saved = false;
        let mut came_or_went = None;
        let mut new_wordings = BTreeSet::new();
        for (path, moment) in std::mem::take(&mut self.deferred) {
            let exists = path.symlink_metadata().is_ok();
            match self.sources.get(&path) {
                None if !exists => continue,
                None => {
                    new_wordings.insert(self.note_new_source(&path, moment, run));
                }
                Some(source) if source.is_doubtful && !exists => {
                    self.sources.remove(&path);
                }
                Some(_) => {
                    is_any_saved |= self.is_edited(&path, moment, run);
                    continue;
                }
            }
            came_or_went = Some((path, moment));
        }
        let Some((path, moment)) = came_or_went else {
            return is_any_saved;
        };
        let change = Change {
            run: run.number,
            moment,
            wording: contents::hash(new_wordings),
        };
        let is_by_build = self.new_sources.is_by_build(&change, self.whole_run);
        if is_by_build {
            self.notice = Some(output_notice(&path));
        }
        is_any_saved || !is_by_build
    }

    /// Returns its wording.
    fn note_new_source(&mut self, path: &Path, moment: Duration, run: Times) -> u64 {
        let mut source = Source::doubtful(Some(contents::checksum(path)), run);
        let change = Change {
            run: run.number,
            moment,
            wording: contents::wording(path),
        };
        source.streak.is_by_build(&change, None);
        self.sources.insert(path.to_owned(), source);
        change.wording
    }
}

fn output_notice(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().display();
    format!("{name} changes alike in every run, so it is taken for the build's output")
}
