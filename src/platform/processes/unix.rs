//! Lists processes from `/proc` on Linux, and with `ps` elsewhere.
//!
//! The `sysinfo` crate is not used, since it raises the limit on open files, which a build would inherit.

use std::fs;
use std::process::{Command, Stdio};

use rustix::process::{self, Pid};

use super::ProcessInfo;

/// Where the start time is among the fields of `/proc/ID/stat` that follow the session.
const START_FIELD: usize = 15;

const PS_COLUMNS: [&str; 6] = [
    "-opid=", "-ostat=", "-oppid=", "-opgid=", "-oetime=", "-ocomm=",
];

/// `None` if the processes cannot be listed.
pub fn list() -> Option<Vec<ProcessInfo>> {
    if cfg!(target_os = "linux") {
        list_in_proc()
    } else {
        list_with_ps()
    }
}

/// A zombie is not alive, since its parent may be waiting for whyred first.
pub fn is_alive(id: u32) -> bool {
    let Some(pid) = id.try_into().ok().and_then(Pid::from_raw) else {
        return false;
    };
    if process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
        return false;
    }
    let process = if cfg!(target_os = "linux") {
        has_own_proc()
            .then(|| find_in_proc(&id.to_string()))
            .flatten()
    } else {
        find_with_ps(id)
    };
    !process.is_some_and(|process| process.is_zombie)
}

/// A process's program and arguments. Outside Linux, an argument with spaces counts as several.
pub fn command_of(process: &ProcessInfo) -> Vec<String> {
    let (bytes, separator) = if cfg!(target_os = "linux") {
        (fs::read(format!("/proc/{}/cmdline", process.id)).ok(), '\0')
    } else {
        (ps(&["-ww", "-oargs=", "-p", &process.id.to_string()]), ' ')
    };
    let bytes = bytes.unwrap_or_default();
    match String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']) {
        "" => vec![process.name.clone()],
        line => line.split(separator).map(str::to_owned).collect(),
    }
}

fn list_in_proc() -> Option<Vec<ProcessInfo>> {
    if !has_own_proc() {
        return None;
    }
    let mut processes = Vec::new();
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        let name = entry.file_name();
        let id = name.to_str().filter(|name| name.parse::<u32>().is_ok());
        processes.extend(id.and_then(find_in_proc));
    }
    Some(processes)
}

/// False if `/proc` is missing, or belongs to another PID namespace.
fn has_own_proc() -> bool {
    find_in_proc("self").is_some_and(|own| own.id == process::getpid().as_raw_pid())
}

fn find_in_proc(id: &str) -> Option<ProcessInfo> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    parse_stat(&stat, seconds_since_boot())
}

/// A container may have a `/proc/uptime` of its own, while its processes' start times count from the machine's boot.
fn seconds_since_boot() -> f64 {
    #[cfg(target_os = "linux")]
    let clock = rustix::time::ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    let clock = rustix::time::ClockId::Monotonic;
    let time = rustix::time::clock_gettime(clock);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// Parses a line such as `12 (any name) S 1 12 12 …`: id, name, state, parent, group, session.
fn parse_stat(stat: &[u8], uptime: f64) -> Option<ProcessInfo> {
    let stat = String::from_utf8_lossy(stat);
    let (id, after_id) = stat.split_once(" (")?;
    let (name, after_name) = after_id.rsplit_once(") ")?;
    let mut fields = after_name.split(' ');
    let is_zombie = fields.next()? == "Z";
    let parent = fields.next()?.parse().ok()?;
    let group = fields.next()?.parse().ok()?;
    let session = fields.next()?.parse().ok()?;
    let start_ticks: f64 = fields.nth(START_FIELD)?.parse().ok()?;
    Some(ProcessInfo {
        id: id.parse().ok()?,
        parent,
        group,
        session,
        name: name.to_owned(),
        seconds: uptime - start_ticks / rustix::param::clock_ticks_per_second() as f64,
        is_zombie,
    })
}

fn ps(arguments: &[&str]) -> Option<Vec<u8>> {
    let mut command = Command::new("ps");
    let output = command.args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then_some(output.stdout)
}

fn list_with_ps() -> Option<Vec<ProcessInfo>> {
    let rows = ps(&[&["-A"], &PS_COLUMNS[..]].concat())?;
    let rows = String::from_utf8_lossy(&rows);
    Some(rows.lines().filter_map(parse_ps_row).collect())
}

fn find_with_ps(id: u32) -> Option<ProcessInfo> {
    let row = ps(&[&PS_COLUMNS[..], &["-p", &id.to_string()]].concat())?;
    parse_ps_row(&String::from_utf8_lossy(&row))
}

/// Parses a row such as `12 Ss 1 12 01:05 make`. The session is looked up separately, since macOS's `ps` omits it.
fn parse_ps_row(row: &str) -> Option<ProcessInfo> {
    let mut fields = row.split_whitespace();
    let id = fields.next()?.parse().ok()?;
    let is_zombie = fields.next()?.starts_with('Z');
    let parent = fields.next()?.parse().ok()?;
    // Skip the kernel, which has no group or session.
    let group = fields.next()?.parse().ok().filter(|&group| group > 0)?;
    let seconds = parse_elapsed(fields.next()?)?;
    let session = process::getsid(Some(Pid::from_raw(id)?)).ok()?;
    Some(ProcessInfo {
        id,
        parent,
        group,
        session: session.as_raw_pid(),
        name: fields.next()?.to_owned(),
        seconds,
        is_zombie,
    })
}

/// Parses `[[days-]hours:]minutes:seconds`.
fn parse_elapsed(text: &str) -> Option<f64> {
    let parts = text.rsplit([':', '-']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    let seconds = parts.map(|(number, unit)| Some(number.parse::<f64>().ok()? * unit));
    seconds.sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::skip_without;

    #[test]
    fn ps_and_the_system_s_own_list_agree_on_a_child() {
        let mut command = Command::new("sleep");
        crate::platform::child::connect(&mut command, None).unwrap();
        let mut child = command.arg("60").spawn().unwrap();
        let row = ps(&[&PS_COLUMNS[..], &["-p", &child.id().to_string()]].concat());
        let mut all = list().unwrap().into_iter();
        let listed = all
            .find(|process| process.id.try_into() == Ok(child.id()))
            .unwrap();
        let by_ps = row.map(|row| parse_ps_row(&String::from_utf8_lossy(&row)).unwrap());
        assert!(is_alive(child.id()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!is_alive(child.id()));
        assert_eq!(parse_elapsed("2-03:04:05"), Some(183_845.0));
        let Some(by_ps) = by_ps else {
            return skip_without("ps");
        };
        let facts = |process: &ProcessInfo| (process.parent, process.group, process.session);
        assert_eq!(facts(&by_ps), facts(&listed));
        assert!((0.0..60.0).contains(&listed.seconds), "{listed:?}");
    }
}
