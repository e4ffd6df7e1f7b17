//! `--watch`: runs the build again when a source file is saved.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use ignore::WalkBuilder;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::reads::FileEvent;
use super::saves::{ChangedFiles, SaveDetector};
use super::{LocalBuild, SnapshotTiming};
use crate::platform::files::{WATCHES_EACH_FOLDER, changed_at};
use crate::source::git::{checkout_root, git_text, list_files};
use crate::source::reason;

/// Changes that are closer together than this count as one save.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// A build may write without a pause, so a burst is cut off after this long.
const LONGEST_BURST: Duration = Duration::from_secs(2);

pub struct Watch {
    root: PathBuf,
    /// The folders in which a save counts: the root, or some below it.
    wanted: Vec<PathBuf>,
    watcher: RecommendedWatcher,
    /// File events, each with its time of arrival.
    events: mpsc::Receiver<(Event, SystemTime)>,
    /// The files and folders that git does not ignore. Sorted, so that a folder's contents come right after it.
    known: BTreeSet<PathBuf>,
    folders: HashSet<PathBuf>,
    tracked: BTreeSet<PathBuf>,
    /// The path of git's index, and its change time when `tracked` was read.
    index: Option<PathBuf>,
    index_time: Option<SystemTime>,
    saves: SaveDetector,
}

/// File events that came close together.
#[derive(Default)]
struct Burst {
    touched: BTreeSet<PathBuf>,
    /// The touched paths that were created, removed or renamed.
    moved: BTreeSet<PathBuf>,
    /// All events on known files, reads included, in order.
    file_events: Vec<FileEvent>,
    /// The system has dropped events.
    is_incomplete: bool,
}

impl Watch {
    /// Watches the checkout, or the working directory if there is none. Any `folders` narrow that to themselves.
    ///
    /// whyred writes `own_file` itself, so that is never a save.
    pub fn new(folders: &[PathBuf], own_file: Option<&Path>) -> Result<Self> {
        let root = checkout_root().unwrap_or(".".into()).canonicalize()?;
        let own_file = own_file.and_then(|file| file.canonicalize().ok());
        Self::of_folder(root, folders, own_file)
    }

    fn of_folder(root: PathBuf, folders: &[PathBuf], own_file: Option<PathBuf>) -> Result<Self> {
        let resolved = folders.iter().map(|folder| resolve_within(&root, folder));
        let mut wanted = resolved.collect::<Result<Vec<_>>>()?;
        if wanted.is_empty() {
            wanted.push(root.clone());
        }
        let (sender, events) = mpsc::channel();
        let send = move |event: notify::Result<Event>| {
            if let Ok(mut event) = event {
                event.paths.retain(|path| Some(path) != own_file.as_ref());
                let _ = sender.send((event, SystemTime::now()));
            }
        };
        // Opens and closes show which files a run read. If their number overflows the queue, a rescan follows.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_OPEN | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds);
        let watcher = RecommendedWatcher::new(send, config).context("cannot watch for saves")?;
        let index = git_text(&root, &["rev-parse", "--git-path", "index"]);
        let mut watch = Self {
            root: root.clone(),
            wanted,
            watcher,
            events,
            known: BTreeSet::from([root.clone()]),
            folders: HashSet::from([root.clone()]),
            tracked: BTreeSet::new(),
            index: index.map(|index| root.join(index)),
            index_time: None,
            saves: SaveDetector::default(),
        };
        let mode = if WATCHES_EACH_FOLDER {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        let mut files = ChangedFiles::new();
        let failure = || format!("cannot watch {}", root.display());
        watch.watcher.watch(&root, mode).with_context(failure)?;
        watch
            .discover(&root, None, &mut files)
            .with_context(failure)?;
        watch.reload_tracked_files();
        watch.add_tracked();
        if let Some(ignored) = watch
            .wanted
            .iter()
            .find(|folder| watch.knows_nothing_of(folder))
        {
            bail!(
                "--watch-path {}: git ignores it, so no save there would count",
                ignored.display()
            );
        }
        watch.saves.note_existing(&root, files.into_keys());
        Ok(watch)
    }

    fn knows_nothing_of(&self, folder: &Path) -> bool {
        let next = self.known.range(folder.to_owned()..).next();
        next.is_none_or(|known| !known.starts_with(folder))
    }

    /// Whether a path is in a wanted folder, or is a folder on the way to one.
    fn is_wanted(&self, path: &Path) -> bool {
        let mut wanted = self.wanted.iter();
        wanted.any(|folder| path.starts_with(folder) || folder.starts_with(path))
    }

    /// Reloads the tracked files if git's index has changed. Returns whether it has.
    fn reload_tracked_files(&mut self) -> bool {
        let time = self.index.as_deref().and_then(changed_at);
        if std::mem::replace(&mut self.index_time, time) == time {
            return false;
        }
        let tracked = list_files(&self.root, &["--recurse-submodules"]);
        let tracked = tracked.into_iter().flatten();
        self.tracked = tracked.filter(|path| self.is_wanted(path)).collect();
        for path in &self.tracked {
            self.saves.note_tracked(path);
        }
        true
    }

    /// Watches the tracked files that match an ignore rule, since git does not ignore those.
    fn add_tracked(&mut self) {
        for path in &self.tracked {
            if self.known.contains(path) || !path.is_file() {
                continue;
            }
            self.known.insert(path.clone());
            if WATCHES_EACH_FOLDER && let Some(folder) = path.parent() {
                let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
            }
        }
    }

    /// Reruns `build` on every save, from a thread that lives as long as the program.
    pub fn spawn(mut self, build: Arc<LocalBuild>) {
        std::thread::spawn(move || {
            loop {
                self.react_to_next_burst(&build);
            }
        });
    }

    fn react_to_next_burst(&mut self, build: &Arc<LocalBuild>) {
        let mut burst = self.next_burst();
        let file_events = std::mem::take(&mut burst.file_events);
        let has_new_folder = burst.moved.iter().any(|path| path.is_dir());
        let mut files = ChangedFiles::new();
        if let Err(error) = self.list_unignored(burst, &mut files) {
            let notice = format!("cannot watch all of {}: {error}", self.root.display());
            build.catalog.notice(notice);
        }
        if self.reload_tracked_files() || has_new_folder {
            self.add_tracked();
        }
        let Some(run) = build.latest_times() else {
            return;
        };
        if !self.saves.judge(&files, file_events, run) {
            if run.ended.is_some() {
                build.show_ignored_changes(self.saves.describe_ignored());
            }
            return;
        }
        let snapshots = if self.saves.has_experiments() {
            SnapshotTiming::BeforeCommand
        } else {
            SnapshotTiming::BesideCommand
        };
        if let Err(failure) = build.supersede_run(snapshots) {
            let notice = format!("cannot run the command: {}", failure.message);
            build.catalog.notice(notice);
        }
    }

    /// Collects events until they pause. The burst is empty if none came.
    fn next_burst(&self) -> Burst {
        let mut burst = Burst::default();
        let start = Instant::now();
        let mut latest = start;
        while start.elapsed() < LONGEST_BURST {
            let timeout = DEBOUNCE.saturating_sub(latest.elapsed());
            let Ok((event, time)) = self.events.recv_timeout(timeout) else {
                break;
            };
            for path in event.paths.iter().filter(|path| self.known.contains(*path)) {
                let (path, kind) = (path.clone(), event.kind);
                burst.file_events.push(FileEvent { path, kind, time });
            }
            if event.kind.is_access() {
                continue;
            }
            let is_rename = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
            if is_rename || event.kind.is_create() || event.kind.is_remove() {
                burst.moved.extend(event.paths.iter().cloned());
            }
            burst.is_incomplete |= event.need_rescan();
            burst.touched.extend(event.paths);
            latest = Instant::now();
        }
        burst
    }

    /// Adds to `files` the touched files that git does not ignore, and those in folders that were added or removed.
    fn list_unignored(&mut self, mut burst: Burst, files: &mut ChangedFiles) -> notify::Result<()> {
        if burst.is_incomplete {
            // With no time given, a file counts only if its contents have changed.
            files.extend(self.known.iter().map(|path| (path.clone(), None)));
            files.retain(|path, _| !self.folders.contains(path));
        }
        // A moved folder keeps its watch, so every old name is unwatched before any new one is watched.
        for path in &burst.moved {
            if *path != self.root {
                self.forget(path, files);
            }
        }
        burst.touched.retain(|path| !self.folders.contains(path));
        let mut to_list = BTreeSet::new();
        for path in burst.touched {
            if self.known.contains(&path) || (self.tracked.contains(&path) && !path.is_dir()) {
                let written = changed_at(&path);
                self.known.insert(path.clone());
                files.insert(path, written);
            } else if let Some(folder) = path.parent()
                && self.folders.contains(folder)
            {
                to_list.insert(folder.to_owned());
            }
        }
        if burst.is_incomplete {
            to_list.extend(self.folders.iter().cloned());
        }
        to_list
            .iter()
            .try_for_each(|folder| self.discover(folder, None, files))
    }

    /// Stops tracking `path` and everything below it. Adds the files among those to `files`.
    fn forget(&mut self, path: &Path, files: &mut ChangedFiles) {
        let from_path = self.known.range(path.to_owned()..);
        let inside = from_path.take_while(|known| known.starts_with(path));
        for known in inside.cloned().collect::<Vec<_>>() {
            self.known.remove(&known);
            if !self.folders.remove(&known) {
                files.insert(known, None);
            } else if WATCHES_EACH_FOLDER {
                let _ = self.watcher.unwatch(&known);
            }
        }
    }

    /// Adds the new files in `folder` to `files`, and watches its new subfolders. `arrived` is when `folder` appeared.
    fn discover(
        &mut self,
        folder: &Path,
        arrived: Option<SystemTime>,
        files: &mut ChangedFiles,
    ) -> notify::Result<()> {
        let mut walk = WalkBuilder::new(folder);
        walk.hidden(false).require_git(false).max_depth(Some(1));
        for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let path = entry.into_path();
            if path.ends_with(".git") || !self.is_wanted(&path) || !self.known.insert(path.clone())
            {
                continue;
            }
            let written = changed_at(&path).max(arrived);
            if !is_folder {
                files.insert(path, written);
                continue;
            }
            self.folders.insert(path.clone());
            // Only the watch limit is an error. Nothing can be saved in a folder that is unreadable or gone.
            if WATCHES_EACH_FOLDER
                && let Err(error) = self.watcher.watch(&path, RecursiveMode::NonRecursive)
                && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(error);
            }
            self.discover(&path, written, files)?;
        }
        Ok(())
    }
}

fn resolve_within(root: &Path, folder: &Path) -> Result<PathBuf> {
    let option = format!("--watch-path {}", folder.display());
    match folder.canonicalize() {
        Ok(resolved) if resolved.starts_with(root) => Ok(resolved),
        Ok(_) => bail!(
            "{option}: it is outside {}, which is all that --watch looks at",
            root.display()
        ),
        Err(error) => bail!("{option}: {}", reason(&error)),
    }
}

#[cfg(test)]
mod tests {
    use notify::event::Flag;

    use super::*;

    #[test]
    fn after_lost_events_every_file_is_looked_at_again() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::write(root.join("old.c"), "").unwrap();
        let mut watch = Watch::of_folder(root.clone(), &[], None).unwrap();
        let (sender, events) = mpsc::channel();
        let _real_events = std::mem::replace(&mut watch.events, events);
        std::fs::write(root.join("new.c"), "").unwrap();
        let rescan = Event::new(EventKind::Other).set_flag(Flag::Rescan);
        sender.send((rescan, SystemTime::now())).unwrap();
        let mut files = ChangedFiles::new();
        watch
            .list_unignored(watch.next_burst(), &mut files)
            .unwrap();
        assert_eq!(
            Vec::from_iter(files.into_keys()),
            [root.join("new.c"), root.join("old.c")]
        );
    }
}
