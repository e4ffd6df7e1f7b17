//! Tells a person's saves from what a build writes. Nothing says who wrote a file, so this goes by when it was written.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::times::Times;
use crate::source::git::{git, list_files};

/// A larger file is taken to have changed whenever it is written.
const LARGEST_SUMMED: u64 = 16 << 20;
/// A build writes a file at about the same moment of each run: this close to it, or within a fifth.
const SAME_MOMENT: Duration = Duration::from_millis(100);
/// A file that changes during more runs in a row than this may be the build's, at whatever moments.
const MOST_RESTARTS_IN_A_ROW: u32 = 3;
/// What a build wrote may be written to for this long after its end, as a file that whyred's report goes to is.
const AFTERMATH: Duration = Duration::from_secs(2);
/// Untracked files that end so are taken for sources, if they were there before the first build.
const SOURCE_EXTENSIONS: [&str; 24] = [
    "c", "cc", "cpp", "cs", "dart", "ex", "exs", "go", "h", "hpp", "hs", "java", "js", "jsx", "kt",
    "php", "py", "rb", "rs", "scala", "sh", "swift", "ts", "tsx",
];
const SWAP_ENDINGS: [&str; 4] = [".swp", ".swo", ".swx", ".kate-swp"];

pub struct Saves {
    root: PathBuf,
    pub tracked: HashSet<PathBuf>,
    /// The checksums of the sources that may differ from git's index.
    sums: HashMap<PathBuf, Option<u64>>,
    /// The untracked files that a build has written.
    outputs: HashSet<PathBuf>,
    /// The sources that were changed while a build ran.
    suspects: HashMap<PathBuf, Suspect>,
    /// A suspect has changed, and the run that goes on was left to end.
    is_run_owed: bool,
    /// What the user should be told.
    pub notice: Option<String>,
}

#[derive(Clone, Copy)]
struct Suspect {
    /// The number of the run in which it last changed, and how long after its start it did.
    run: u64,
    moment: Duration,
    runs_in_a_row: u32,
    verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Save,
    /// The run is left to end, and one more will tell.
    Doubtful,
    Output,
}

impl Saves {
    pub fn new(root: PathBuf) -> Self {
        let tracked = list_files(&root, &["--recurse-submodules"]).unwrap_or_default();
        let mut sums = HashMap::new();
        for path in list_files(&root, &["--modified"]).unwrap_or_default() {
            let checksum = sum(&path);
            sums.insert(path, checksum);
        }
        Self {
            tracked: tracked.into_iter().collect(),
            sums,
            outputs: HashSet::new(),
            suspects: HashMap::new(),
            is_run_owed: false,
            notice: None,
            root,
        }
    }

    pub fn note_existing(&mut self, files: &[PathBuf]) {
        for path in files {
            if !self.tracked.contains(path) && has_source_extension(path) {
                self.sums.insert(path.clone(), sum(path));
            }
        }
    }

    /// Whether the `files` that were just written or removed call for a new run. `run` is the latest.
    pub fn call_for_run(&mut self, files: &[PathBuf], run: Option<Times>) -> bool {
        let mut is_called_for = false;
        for path in files.iter().filter(|path| !is_editor_file(path)) {
            is_called_for |= self.is_save(path, run);
        }
        is_called_for |= self.is_run_owed && run.is_some_and(|run| run.ended.is_some());
        if is_called_for {
            self.is_run_owed = false;
        }
        is_called_for
    }

    fn is_save(&mut self, path: &Path, run: Option<Times>) -> bool {
        let is_source = self.tracked.contains(path) || self.sums.contains_key(path);
        let written = fs::metadata(path).and_then(|file| file.modified());
        if written.is_err() && !is_source {
            return false;
        }
        let written = written.unwrap_or(SystemTime::now());
        if let Some(run) = run
            && was_during(run, written, Duration::ZERO)
        {
            if is_source {
                return self.has_changed(path) && self.restarts_run(path, run, written);
            }
            self.outputs.insert(path.to_owned());
            return false;
        }
        let is_in_aftermath = run.is_some_and(|run| was_during(run, written, AFTERMATH));
        if is_in_aftermath && self.outputs.contains(path) && !has_source_extension(path) {
            return false;
        }
        self.outputs.remove(path);
        self.sums.insert(path.to_owned(), sum(path));
        true
    }

    /// A generator or a formatter may write a file just as it was.
    fn has_changed(&mut self, path: &Path) -> bool {
        let checksum = sum(path);
        match self.sums.insert(path.to_owned(), checksum) {
            Some(before) => checksum.is_none() || checksum != before,
            None => self.differs_from_index(path),
        }
    }

    fn differs_from_index(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        let arguments = ["--literal-pathspecs", "diff", "--quiet", "--", &path];
        git(&self.root, &arguments).is_none()
    }

    /// A source that changes in run after run may be the build's own, above all if it does so at the same moment.
    fn restarts_run(&mut self, path: &Path, run: Times, written: SystemTime) -> bool {
        let moment = written.duration_since(run.started).unwrap_or_default();
        let mut suspect = Suspect {
            run: run.number,
            moment,
            runs_in_a_row: 1,
            verdict: Verdict::Save,
        };
        match self.suspects.get(path) {
            Some(&last) if last.run == run.number => suspect = last,
            Some(&last) if last.run + 1 == run.number => {
                suspect.runs_in_a_row = last.runs_in_a_row + 1;
                let is_same_moment = moment.abs_diff(last.moment) <= SAME_MOMENT.max(moment / 5);
                if last.verdict != Verdict::Save {
                    suspect.verdict = Verdict::Output;
                    self.notice = Some(format!(
                        "{} changes in every run, so it is taken for the build's output",
                        path.display()
                    ));
                } else if is_same_moment || suspect.runs_in_a_row > MOST_RESTARTS_IN_A_ROW {
                    suspect.verdict = Verdict::Doubtful;
                }
            }
            _ => {}
        }
        self.suspects.insert(path.to_owned(), suspect);
        self.is_run_owed |= suspect.verdict == Verdict::Doubtful;
        suspect.verdict == Verdict::Save
    }
}

/// Whether a file was written in `run`, or up to `grace` after it.
fn was_during(run: Times, written: SystemTime, grace: Duration) -> bool {
    let Some(ended) = run.ended else {
        return true;
    };
    // A file's time may lag the clock a little.
    let earliest = run.started - SAME_MOMENT;
    (earliest..=ended + grace).contains(&written)
}

fn sum(path: &Path) -> Option<u64> {
    if fs::metadata(path).ok()?.len() > LARGEST_SUMMED {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    fs::read(path).ok()?.hash(&mut hasher);
    Some(hasher.finish())
}

fn has_source_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension == *known)
}

/// A swap file, a backup or a lock.
fn is_editor_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_swap_ending = SWAP_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_swap = name.starts_with('.') && has_swap_ending;
    is_swap || name.ends_with(['~', '#']) || name.starts_with(".#") || name == ".DS_Store"
}
