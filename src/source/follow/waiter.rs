//! Waits until a followed path may have changed.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

/// Network and container mounts send no events, so everything is also looked at this often.
pub const POLL: Duration = Duration::from_millis(250);
/// A writer's many small writes within this time are taken together.
const GATHERING: Duration = Duration::from_millis(2);

pub struct Waiter {
    /// `None` if the system gives no events.
    watcher: Option<RecommendedWatcher>,
    events: Receiver<()>,
    /// How the path is watched, if it is.
    mode: Option<RecursiveMode>,
}

impl Waiter {
    pub fn new() -> Self {
        let (sender, events) = mpsc::sync_channel(1);
        let on_event = move |event: notify::Result<notify::Event>| {
            // Our own reads are events too.
            if event.is_ok_and(|event| !event.kind.is_access()) {
                let _ = sender.try_send(());
            }
        };
        Self {
            watcher: notify::recommended_watcher(on_event).ok(),
            events,
            mode: None,
        }
    }

    /// Asks for events, unless they come already. A file is watched through its folder, since it may be replaced.
    pub fn watch(&mut self, path: &Path, is_folder: bool) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let mode = if is_folder {
            RecursiveMode::Recursive
        } else {
            RecursiveMode::NonRecursive
        };
        if self.mode == Some(mode) {
            return;
        }
        let folder = if is_folder { path } else { folder_of(path) };
        self.mode = match watcher.watch(folder, mode) {
            Ok(()) => Some(mode),
            Err(_) => None,
        };
    }

    /// Returns at the next event, or after `POLL`.
    pub fn wait_for_change(&self) {
        if self.events.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(POLL);
        }
    }

    pub fn let_writes_gather(&self) {
        thread::sleep(GATHERING);
    }
}

fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}
