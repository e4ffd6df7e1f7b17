//! `--watch`: runs the build again when a source file is saved.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::Build;
use super::saves::Saves;
use crate::platform::files::WATCHES_EACH_FOLDER;
use crate::source::git::checkout_root;
use crate::source::reason;

/// Changes with less than this between them are one save.
const BURST: Duration = Duration::from_millis(200);
/// A build may write without a pause, so a burst is cut off after this long.
const LONGEST_BURST: Duration = Duration::from_secs(2);

pub struct Watch {
    root: PathBuf,
    watcher: RecommendedWatcher,
    events: mpsc::Receiver<notify::Result<Event>>,
    /// The files and folders that git does not ignore.
    known: HashSet<PathBuf>,
    saves: Saves,
}

impl Watch {
    /// Watches the checkout, or else the working directory.
    pub fn new() -> Result<Self> {
        let root = checkout_root().unwrap_or(".".into()).canonicalize()?;
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).context("cannot watch for saves")?;
        let mut watch = Self {
            saves: Saves::new(root.clone()),
            root: root.clone(),
            watcher,
            events,
            known: HashSet::from([root.clone()]),
        };
        let mode = if WATCHES_EACH_FOLDER {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        let mut files = Vec::new();
        let failure = || format!("cannot watch {}", root.display());
        watch.watcher.watch(&root, mode).with_context(failure)?;
        watch.discover(&root, &mut files).with_context(failure)?;
        watch.saves.note_existing(&files);
        watch.add_tracked();
        Ok(watch)
    }

    /// Git does not ignore a file that it tracks, whatever its rules say.
    fn add_tracked(&mut self) {
        for path in &self.saves.tracked {
            if !path.is_file() {
                continue;
            }
            let is_new = self.known.insert(path.clone());
            if is_new
                && WATCHES_EACH_FOLDER
                && let Some(folder) = path.parent()
            {
                let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
            }
        }
    }

    /// Goes on, on a thread of its own, for as long as the program does.
    pub fn keep_up(mut self, build: Arc<Build>) {
        std::thread::spawn(move || {
            loop {
                self.react_to_next_burst(&build);
            }
        });
    }

    fn react_to_next_burst(&mut self, build: &Arc<Build>) {
        let touched = self.next_burst();
        let files = self.unignored(touched, build);
        let is_called_for = self.saves.call_for_run(&files, build.latest_times());
        if let Some(notice) = self.saves.notice.take() {
            build.catalog.notice(notice);
        }
        if is_called_for && let Err(error) = build.start_afresh() {
            let notice = format!("cannot run the command: {}", reason(&error));
            build.catalog.notice(notice);
        }
    }

    /// Empty if nothing happens for a while.
    fn next_burst(&self) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        let start = Instant::now();
        let mut latest = start;
        while start.elapsed() < LONGEST_BURST {
            let patience = BURST.saturating_sub(latest.elapsed());
            let Ok(event) = self.events.recv_timeout(patience) else {
                break;
            };
            // Reading is an event too.
            if let Ok(event) = event
                && !event.kind.is_access()
            {
                paths.extend(event.paths);
                latest = Instant::now();
            }
        }
        paths
    }

    /// The files among `touched`, or in new folders among them, that git does not ignore.
    fn unignored(&mut self, touched: BTreeSet<PathBuf>, build: &Build) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut to_list = BTreeSet::new();
        for path in touched {
            if !self.known.contains(&path) {
                if let Some(folder) = path.parent()
                    && self.known.contains(folder)
                {
                    to_list.insert(folder.to_owned());
                }
            } else if !path.exists() {
                self.known.remove(&path);
                files.push(path);
            } else if path.is_file() {
                files.push(path);
            } else if WATCHES_EACH_FOLDER {
                // It may have been removed and made again.
                let _ = self.watcher.watch(&path, RecursiveMode::NonRecursive);
                to_list.insert(path);
            }
        }
        for folder in to_list {
            if let Err(error) = self.discover(&folder, &mut files) {
                let notice = format!("cannot watch all of {}: {error}", self.root.display());
                build.catalog.notice(notice);
            }
        }
        files
    }

    /// Adds the files in `folder` that were not known, and watches its new folders.
    fn discover(&mut self, folder: &Path, files: &mut Vec<PathBuf>) -> notify::Result<()> {
        let mut walk = WalkBuilder::new(folder);
        walk.hidden(false).require_git(false).max_depth(Some(1));
        for entry in walk.build().flatten() {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let path = entry.into_path();
            if path.ends_with(".git") || !self.known.insert(path.clone()) {
                continue;
            }
            if !is_folder {
                files.push(path);
                continue;
            }
            // A folder that is unreadable or already gone has nothing to save.
            if WATCHES_EACH_FOLDER
                && let Err(error) = self.watcher.watch(&path, RecursiveMode::NonRecursive)
                && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(error);
            }
            self.discover(&path, files)?;
        }
        Ok(())
    }
}
