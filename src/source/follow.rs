//! A growing file, or a folder of them, copied as it grows so that nothing read is lost when it is rewritten.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};
use notify::{RecursiveMode, Watcher};

use super::files::{self, label, reason};
use super::{Activity, Catalog, Entry, Limits, unpack};
use crate::buffer::Buffer;
use crate::model::{JobFacts, LogId, RunFacts};
use crate::provider::layout;
use crate::text::encoding;

/// Network and container mounts send no events, so everything is also looked at this often.
const POLL: Duration = Duration::from_millis(250);
/// A file that has not changed for this long may be finished.
const QUIET: Duration = Duration::from_millis(1500);
/// How much of a file's start and of its end so far is compared to notice that it was rewritten.
const SAMPLE: usize = 512;
/// How much of one file is copied before the others get a turn.
const TURN: u64 = 64 << 20;

pub fn follow(catalog: &Catalog, order: usize, path: &Path, limits: Limits) -> Result<()> {
    let (sender, events) = mpsc::sync_channel(1);
    let on_event = move |event: notify::Result<notify::Event>| {
        // Our own reads are events too.
        if event.is_ok_and(|event| !event.kind.is_access()) {
            let _ = sender.try_send(());
        }
    };
    let mut watcher = notify::recommended_watcher(on_event).ok();
    let mut follower = Follower {
        catalog,
        order,
        root: path,
        files: BTreeMap::new(),
        known: HashSet::new(),
        run: 1,
    };
    let (mut watching, mut listed) = (None, None::<Instant>);
    catalog.change(|contents| contents.doing = Some(format!("waiting for {}", label(path))));

    loop {
        let (stopping, is_folder) = (catalog.is_stopped(), path.is_dir());
        if watching != Some(is_folder) {
            let parent = path
                .parent()
                .filter(|parent| *parent != Path::new(""))
                .unwrap_or(Path::new("."));
            let (target, mode) = if is_folder {
                (path, RecursiveMode::Recursive)
            } else {
                (parent, RecursiveMode::NonRecursive)
            };
            watching = watcher
                .as_mut()
                .and_then(|watcher| watcher.watch(target, mode).ok())
                .map(|()| is_folder);
        }
        if !is_folder && follower.files.is_empty() && path.is_file() {
            if unpack::is_packed(&head(path)) {
                return files::load(catalog, order, path, limits);
            }
            follower.files.insert(path.to_owned(), None);
        } else if is_folder && (stopping || listed.is_none_or(|listed| listed.elapsed() >= POLL)) {
            listed = Some(Instant::now());
            let logs = files::walk(path)
                .flatten()
                .filter(|file| !layout::has_other_extension(&file.to_string_lossy()));
            for file in logs.take(limits.members + 1) {
                follower.files.entry(file).or_default();
            }
            if follower.files.len() > limits.members {
                bail!(
                    "{}: more than {} files; --max-members raises the limit",
                    path.display(),
                    limits.members
                );
            }
        }

        let more = follower.look()?;
        if stopping && !more {
            follower
                .files
                .values()
                .flatten()
                .for_each(|copy| catalog.finish(copy.log));
            return Ok(());
        }
        if !more && events.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Disconnected) {
            std::thread::sleep(POLL);
        }
        // A writer's many small writes are taken together.
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ =
        File::open(path).and_then(|file| file.take(layout::PEEK as u64).read_to_end(&mut bytes));
    bytes
}

/// What stays the same when a file is renamed, and differs when it is replaced.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (u64, u64) {
    let created = metadata
        .created()
        .ok()
        .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
        .unwrap_or_default();
    (created.as_secs(), created.subsec_nanos().into())
}

struct Follower<'a> {
    catalog: &'a Catalog,
    order: usize,
    root: &'a Path,
    files: BTreeMap<PathBuf, Option<Copy>>,
    /// The files that were rotated away, by identity and start. Under their new names they are no new jobs.
    known: HashSet<((u64, u64), Vec<u8>)>,
    /// The number of the newest run.
    run: u64,
}

/// The copy of one file's present contents.
struct Copy {
    log: LogId,
    buffer: Arc<Buffer>,
    run: u64,
    identity: (u64, u64),
    /// Only a file that is followed by itself is kept open, to be read to its end after a rotation.
    file: Option<File>,
    offset: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
    decoder: Option<encoding_rs::Decoder>,
    modified: Option<SystemTime>,
    /// When it last grew, until it is reported quiet.
    grew: Option<Instant>,
}

impl Follower<'_> {
    /// Copies what is new in each file, and says whether there is more.
    fn look(&mut self) -> Result<bool> {
        let mut files = std::mem::take(&mut self.files);
        let mut more = false;
        for (path, copy) in &mut files {
            match self.look_at(path, copy) {
                Ok(own) => more |= own,
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error)
                    if error.kind() == io::ErrorKind::PermissionDenied && path != self.root => {}
                Err(error) => bail!("{}: {}", path.display(), reason(&error)),
            }
            if let Some(copy) = copy
                && copy.grew.take_if(|grew| grew.elapsed() >= QUIET).is_some()
            {
                self.catalog
                    .update(copy.log, |entry| entry.activity = Activity::Quiet);
            }
        }
        self.files = files;
        Ok(more)
    }

    fn look_at(&mut self, path: &Path, slot: &mut Option<Copy>) -> io::Result<bool> {
        let metadata = fs::metadata(path)?;
        let is_same = |copy: &Copy| {
            (copy.identity, copy.offset, copy.modified)
                == (
                    identity(&metadata),
                    metadata.len(),
                    metadata.modified().ok(),
                )
        };
        if !metadata.is_file() || slot.as_ref().is_some_and(is_same) {
            return Ok(false);
        }
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;

        let (mut run, mut name) = (
            self.run,
            label(self.root)
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .to_owned(),
        );
        if let Some(old) = slot
            && let Some(change) = old.change(&mut file, &metadata)?
        {
            if let Some(mut rotated) = old
                .file
                .take()
                .filter(|_| old.identity != identity(&metadata))
            {
                while old.read(&mut rotated, self.catalog)? {}
            }
            self.known
                .insert((old.identity, std::mem::take(&mut old.head)));
            self.catalog.finish(old.log);
            (run, name) = (old.run + 1, format!("{name} {}", old.run + 1));
            self.run = self.run.max(run);
            self.catalog.notice(format!(
                "{} was {change}: this is run {run}, and [ shows the one before",
                label(path)
            ));
            *slot = None;
        } else if slot.is_none() && path != self.root {
            let start = head(path);
            if start.is_empty()
                || encoding::is_binary(&start)
                || self.known.contains(&(
                    identity(&metadata),
                    start[..start.len().min(SAMPLE)].to_vec(),
                ))
            {
                return Ok(false);
            }
        }

        let copy = slot.get_or_insert_with(|| {
            self.start(
                path,
                RunFacts {
                    key: format!("followed {run}"),
                    name,
                    numbers: vec![run],
                    ..RunFacts::default()
                },
                run,
            )
        });
        (copy.identity, copy.modified) = (identity(&metadata), metadata.modified().ok());
        let more = copy.read(&mut file, self.catalog)?;
        if !more
            && copy
                .modified
                .and_then(|modified| modified.elapsed().ok())
                .is_some_and(|age| age >= 20 * QUIET)
        {
            // Long finished when it was opened. The margin allows for another machine's clock.
            copy.grew = Instant::now().checked_sub(QUIET);
        }
        copy.file = (path == self.root).then_some(file);
        Ok(more)
    }

    fn start(&self, path: &Path, facts: RunFacts, run: u64) -> Copy {
        let below = path
            .strip_prefix(self.root)
            .ok()
            .filter(|below| *below != Path::new(""))
            .or(path.file_name().map(Path::new));
        let job = JobFacts {
            fallback_name: Some(layout::job_name(&label(below.unwrap_or(path))).into()),
            ..JobFacts::default()
        };
        let entry = Entry {
            run: Some(facts),
            job,
            activity: Activity::Writing,
            ..Entry::new(self.order, label(path))
        };
        self.catalog.change(|contents| contents.doing = None);
        Copy {
            buffer: entry.buffer.clone(),
            log: self.catalog.add(entry),
            run,
            identity: (0, 0),
            file: None,
            offset: 0,
            head: Vec::new(),
            tail: Vec::new(),
            decoder: None,
            modified: None,
            grew: Some(Instant::now()),
        }
    }
}

impl Copy {
    /// What has happened to the file, if it is anything but growth.
    fn change(&self, file: &mut File, metadata: &Metadata) -> io::Result<Option<&'static str>> {
        let mut holds = |offset: u64, wanted: &[u8]| {
            let mut found = Vec::new();
            file.seek(SeekFrom::Start(offset))?;
            file.take(wanted.len() as u64)
                .read_to_end(&mut found)
                .map(|_| found == wanted)
        };
        Ok(if self.offset == 0 {
            None
        } else if identity(metadata) != self.identity {
            Some("replaced")
        } else if metadata.len() < self.offset {
            Some("truncated")
        } else if !holds(0, &self.head)?
            || !holds(self.offset - self.tail.len() as u64, &self.tail)?
        {
            Some("rewritten")
        } else {
            None
        })
    }

    /// Copies one turn's worth, and says whether there may be more.
    fn read(&mut self, file: &mut File, catalog: &Catalog) -> io::Result<bool> {
        let (start, mut chunk) = (self.offset, vec![0; 128 * 1024]);
        file.seek(SeekFrom::Start(start))?;
        while self.offset - start < TURN {
            let count = file.read(&mut chunk)?;
            let bytes = &chunk[..count];
            if bytes.is_empty() {
                return Ok(false);
            }
            if self.offset == 0 {
                self.decoder =
                    encoding::utf16(bytes).map(encoding_rs::Encoding::new_decoder_with_bom_removal);
            }
            match &mut self.decoder {
                Some(decoder) => {
                    let mut text = String::with_capacity(2 * count + 16);
                    let _ = decoder.decode_to_string(bytes, &mut text, false);
                    self.buffer.append(text.as_bytes())?;
                }
                None => self.buffer.append(bytes)?,
            }
            self.offset += count as u64;
            self.head
                .extend(bytes.iter().take(SAMPLE - self.head.len()));
            self.tail.extend(&bytes[count.saturating_sub(SAMPLE)..]);
            self.tail.drain(..self.tail.len().saturating_sub(SAMPLE));
            match self.grew.replace(Instant::now()) {
                Some(_) => catalog.touch(),
                None => catalog.update(self.log, |entry| entry.activity = Activity::Writing),
            }
        }
        Ok(true)
    }
}
