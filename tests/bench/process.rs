//! What Linux tells of a process's work. Elsewhere, each function gives `None`.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use crate::support::Sandbox;

const TICKS_PER_SECOND: f64 = 100.0;
const BETWEEN_SAMPLES: Duration = Duration::from_millis(2);

/// The positions in a `stat` file of some fields, counted from the one after the program's name.
const STATE: usize = 0;
const OWN_TICKS: [usize; 2] = [11, 12];
const ENDED_CHILDREN_TICKS: [usize; 2] = [13, 14];

/// `process` is a path under `/proc`, such as `self` or `41/task/42`.
fn stat_field(process: &str, position: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, fields) = stat.rsplit_once(") ")?;
    Some(fields.split(' ').nth(position)?.to_owned())
}

fn seconds_in(process: &str, positions: [usize; 2]) -> Option<f64> {
    let ticks = |position| stat_field(process, position)?.parse::<f64>().ok();
    let total: Option<f64> = positions.into_iter().map(ticks).sum();
    Some(total? / TICKS_PER_SECOND)
}

/// The number after `label` in one of a process's files.
fn number_in(process: &str, file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{process}/{file}")).ok()?;
    let (_, rest) = text.split_once(label)?;
    rest.split_whitespace().next()?.parse().ok()
}

/// The processor time so far, to a hundredth of a second.
pub fn processor_seconds(pid: &str) -> Option<f64> {
    seconds_in(pid, OWN_TICKS)
}

pub fn peak_kibibytes(pid: &str) -> Option<u64> {
    number_in(pid, "status", "VmHWM:")
}

/// How many of a process's threads are running, or only wait for a core.
fn working_threads(pid: u32) -> Option<usize> {
    let is_working = |task: &fs::DirEntry| {
        let thread = format!("{pid}/task/{}", task.file_name().display());
        stat_field(&thread, STATE).as_deref() == Some("R")
    };
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).ok()?;
    Some(tasks.flatten().filter(is_working).count())
}

/// A process's count includes its ended children's, and this thread's does not.
fn bytes_read_by_others() -> Option<u64> {
    let own = number_in("thread-self", "io", "rchar:")?;
    Some(number_in("self", "io", "rchar:")?.saturating_sub(own))
}

/// One run of a command.
pub struct Work {
    pub seconds: f64,
    pub processor_seconds: f64,
    /// The time in which at most one thread worked, so that more cores would not shorten it. It is sampled from the
    /// threads' states. Work that only one thread can do is not counted while others have work beside it.
    pub serial_seconds: f64,
    /// From files and pipes, whether or not they were cached.
    pub bytes_read: Option<u64>,
}

impl Work {
    pub fn of(sandbox: &Sandbox, command: &[&str]) -> Option<Self> {
        let processor_before = seconds_in("self", ENDED_CHILDREN_TICKS)?;
        let read_before = bytes_read_by_others();
        let start = Instant::now();
        let mut program = sandbox.program(command[0], &command[1..]);
        let mut child = program.stdout(Stdio::null()).spawn().unwrap();
        let mut serial = Duration::ZERO;
        while child.try_wait().unwrap().is_none() {
            let sampled = Instant::now();
            let is_serial = working_threads(child.id()).is_some_and(|threads| threads <= 1);
            thread::sleep(BETWEEN_SAMPLES);
            if is_serial {
                serial += sampled.elapsed();
            }
        }
        let read = bytes_read_by_others().zip(read_before);
        Some(Self {
            seconds: start.elapsed().as_secs_f64(),
            processor_seconds: seconds_in("self", ENDED_CHILDREN_TICKS)? - processor_before,
            serial_seconds: serial.as_secs_f64(),
            bytes_read: read.map(|(after, before)| after.saturating_sub(before)),
        })
    }
}
