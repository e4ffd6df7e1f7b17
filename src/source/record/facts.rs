//! What is recorded of a run besides its log.

use std::ffi::OsString;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{JobFacts, KnownStatus, LocalCommand, Partial, RunFacts, Status, StatusFrom};
use crate::source::catalog::Entry;
use crate::text::pattern;
use crate::text::shell;

const WHOLE_FORMAT: u32 = 1;
/// A whyred that knows only the first format passes over such a run, and so cannot take it for a whole one.
const PARTIAL_FORMAT: u32 = 2;

/// The contents of a run's `run.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub directory: String,
    pub command: Vec<String>,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
    pub status: Option<u8>,
    pub interrupted: bool,
    pub commit: Option<String>,
    pub changes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// Why the log is empty, if it could not be kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) log_lost: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partial: Option<Partial>,
}

pub fn this_directory() -> String {
    let directory = std::env::current_dir().unwrap_or_default();
    directory.to_string_lossy().into_owned()
}

impl Record {
    pub fn new(command: &[OsString], partial: Option<Partial>) -> Self {
        let format = match partial {
            Some(_) => PARTIAL_FORMAT,
            None => WHOLE_FORMAT,
        };
        let words = command
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        Self {
            format,
            partial,
            directory: this_directory(),
            command: words.collect(),
            started: Timestamp::now(),
            finished: None,
            status: None,
            interrupted: false,
            commit: None,
            changes: None,
            setup: None,
            log_lost: None,
        }
    }

    /// `None` if it is damaged, or in a newer format.
    pub(super) fn parse(json: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(json).ok()?;
        match record.format {
            WHOLE_FORMAT | PARTIAL_FORMAT => Some(record),
            _ => None,
        }
    }

    pub fn command_line(&self) -> String {
        shell::command_line(&self.command)
    }

    pub fn is_of_same_command(&self, other: &Self) -> bool {
        self.directory == other.directory && self.command == other.command
    }

    pub fn outcome(&self) -> Status {
        match self.status {
            None => Status::Running,
            Some(_) if self.interrupted => Status::Cancelled,
            Some(0) => Status::Passed,
            Some(_) => Status::Failed,
        }
    }

    pub fn when(&self) -> String {
        self.started
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    }

    pub fn note_of_lost_log(&self) -> Option<String> {
        let why = self.log_lost.as_ref()?;
        Some(format!("this run's log was not recorded: {why}"))
    }

    /// `entry` as the log of this run.
    pub fn describe(&self, entry: Entry) -> Entry {
        Entry {
            run: Some(self.run_facts()),
            job: self.job_facts(),
            stub: self.log_lost.is_some(),
            ..entry
        }
    }

    fn run_facts(&self) -> RunFacts {
        RunFacts {
            key: self.started.to_string(),
            name: self.when(),
            numbers: vec![self.started.as_microsecond().unsigned_abs()],
            started: Some(self.started.as_millisecond() as f64 / 1e3),
            commit: self.commit.clone(),
            changes: self.changes.clone(),
            ..RunFacts::default()
        }
    }

    fn job_facts(&self) -> JobFacts {
        let command = LocalCommand {
            words: self.command.clone(),
            directory: self.directory.clone(),
            partial: self.partial.clone(),
            setup: self.setup.clone(),
        };
        let failure = self.status.filter(|&status| status != 0);
        let mut notes = Vec::new();
        notes.extend(failure.map(|status| format!("exit status {status}")));
        notes.extend(self.note_of_lost_log());
        JobFacts {
            name: Some(self.command_line()),
            local: Some(Arc::new(command)),
            status: Some(KnownStatus {
                status: self.outcome(),
                from: StatusFrom::Exit,
            }),
            seconds: self.seconds(),
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            ..JobFacts::default()
        }
    }

    fn seconds(&self) -> Option<f64> {
        let duration = self.finished?.duration_since(self.started);
        Some(duration.as_millis() as f64 / 1e3)
    }
}

/// Whether `json` is neither a record nor one in a newer format.
pub fn is_damaged(json: &[u8]) -> bool {
    let value: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    let format = value["format"].as_u64();
    let is_newer = format.is_some_and(|format| format > PARTIAL_FORMAT.into());
    !is_newer && serde_json::from_value::<Record>(value).is_err()
}

/// The directory that a damaged record names, if that much of it is left.
pub fn directory_in(damaged_json: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(damaged_json);
    let field = pattern!(r#""directory": *("(?:[^"\\]|\\.)*")"#).captures(&text)?;
    serde_json::from_str(&field[1]).ok()
}
