//! A child in a session of its own that writes to a pseudo-terminal, and the tracking of its descendants.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Winsize};

use super::StopRequest;

const ROWS: u16 = 50;

/// Sends the command's output to a pseudo-terminal, so that tools keep their colours. Returns the end to read from.
pub fn connect(command: &mut Command, columns: u16) -> io::Result<File> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    // Write-only, so that a prompt that reads from its error stream fails at once.
    let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave_name = pty::ptsname(&master, Vec::new())?;
    let slave = rustix::fs::open(slave_name, flags, Mode::empty())?;
    let mut modes = termios::tcgetattr(&slave)?;
    modes.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
    let size = Winsize {
        ws_row: ROWS,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    termios::tcsetwinsize(&slave, size)?;
    command.stdout(slave.try_clone()?).stderr(slave);
    // SAFETY: `setsid` is one system call, which is safe between fork and exec. The standard library has no other way
    // to start a session. The build needs one, so that a prompt on /dev/tty cannot hang it.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(process::setsid().map(drop)?));
    }
    Ok(master.into())
}

/// The exit status as a shell reports it: 128 plus the signal's number, if a signal ended the process.
pub fn shell_status(status: ExitStatus) -> u8 {
    let number = status.code().or(status.signal().map(|signal| 128 + signal));
    number
        .and_then(|number| number.try_into().ok())
        .unwrap_or(1)
}

/// The child's session, and the sessions that its descendants started. A daemon whose parent exited before we saw it is
/// missed.
pub struct ProcessTree {
    child: u32,
    sessions: Vec<TrackedSession>,
}

struct TrackedSession {
    id: i32,
    /// Once the leader has exited, a process with the session's id is an unrelated one that reuses the id.
    has_leader: bool,
}

struct ProcessInfo {
    id: i32,
    parent: i32,
    group: i32,
    session: i32,
    is_zombie: bool,
}

impl ProcessTree {
    /// `child` must be the leader of its own session.
    pub fn new(child: u32) -> Self {
        let session = child.try_into().ok().map(|id| TrackedSession {
            id,
            has_leader: true,
        });
        Self {
            child,
            sessions: session.into_iter().collect(),
        }
    }

    pub fn signal(&mut self, request: StopRequest) {
        let signal = match request {
            StopRequest::Interrupt => Signal::INT,
            StopRequest::Terminate => Signal::TERM,
            StopRequest::Kill => Signal::KILL,
        };
        let mut groups = self.groups();
        // Like a terminal, interrupt only one group. A process that starts another group must forward the signal
        // itself.
        if request == StopRequest::Interrupt {
            groups.retain(|group| group.as_raw_pid().try_into() == Ok(self.child));
        }
        for group in groups {
            // This fails only if the group has ended already.
            let _ = process::kill_process_group(group, signal);
        }
    }

    pub fn is_alive(&mut self) -> bool {
        !self.groups().is_empty()
    }

    /// The process groups that still run. Where processes cannot be listed, only the child's own is known.
    fn groups(&mut self) -> Vec<Pid> {
        let mut ids: Vec<i32> = Vec::new();
        if let Some(processes) = list_processes() {
            self.update(&processes);
            let members = processes.iter().filter(|process| self.contains(process));
            let running = members.filter(|process| !process.is_zombie);
            ids.extend(running.map(|process| process.group));
        } else {
            ids.extend(self.sessions.iter().map(|session| session.id));
        }
        // To `kill`, group 0 means our own group, and group 1 means every process.
        ids.retain(|&id| id > 1);
        ids.sort_unstable();
        ids.dedup();
        let groups = ids.into_iter().filter_map(Pid::from_raw);
        groups
            .filter(|&group| process::test_kill_process_group(group).is_ok())
            .collect()
    }

    fn contains(&self, process: &ProcessInfo) -> bool {
        let mut sessions = self.sessions.iter();
        sessions.any(|session| session.id == process.session)
    }

    /// Forgets the sessions that have ended, and adds those that members have started.
    fn update(&mut self, processes: &[ProcessInfo]) {
        let exists = |id| processes.iter().any(|process| process.id == id);
        self.sessions.retain_mut(|session| {
            let had_leader = std::mem::replace(&mut session.has_leader, exists(session.id));
            let is_id_reused = session.has_leader && !had_leader;
            let mut processes = processes.iter();
            !is_id_reused && processes.any(|process| process.session == session.id)
        });
        loop {
            let (members, others): (Vec<_>, Vec<_>) =
                processes.iter().partition(|process| self.contains(process));
            let is_member = |id| members.iter().any(|member| member.id == id);
            let is_new_leader =
                |process: &&ProcessInfo| process.id == process.session && is_member(process.parent);
            let Some(leader) = others.into_iter().find(is_new_leader) else {
                return;
            };
            self.sessions.push(TrackedSession {
                id: leader.id,
                has_leader: true,
            });
        }
    }
}

fn list_processes() -> Option<Vec<ProcessInfo>> {
    if cfg!(target_os = "linux") {
        list_in_proc()
    } else {
        list_with_ps()
    }
}

/// `None` if `/proc` is missing, or belongs to another PID namespace.
fn list_in_proc() -> Option<Vec<ProcessInfo>> {
    let own = parse_stat(&fs::read("/proc/self/stat").ok()?)?;
    if own.id != process::getpid().as_raw_pid() {
        return None;
    }
    let mut processes = Vec::new();
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        if entry.file_name().to_string_lossy().parse::<u32>().is_ok()
            && let Ok(stat) = fs::read(entry.path().join("stat"))
        {
            processes.extend(parse_stat(&stat));
        }
    }
    Some(processes)
}

/// Parses a line such as `12 (any name) S 1 12 12 …`: id, name, state, parent, group, session.
fn parse_stat(stat: &[u8]) -> Option<ProcessInfo> {
    let stat = String::from_utf8_lossy(stat);
    let (id, _) = stat.split_once(' ')?;
    let (_, after_name) = stat.rsplit_once(") ")?;
    let mut fields = after_name.split(' ');
    Some(ProcessInfo {
        id: id.parse().ok()?,
        is_zombie: fields.next()? == "Z",
        parent: fields.next()?.parse().ok()?,
        group: fields.next()?.parse().ok()?,
        session: fields.next()?.parse().ok()?,
    })
}

fn list_with_ps() -> Option<Vec<ProcessInfo>> {
    let mut ps = Command::new("ps");
    ps.args(["-A", "-opid=", "-ostat=", "-oppid=", "-opgid="]);
    let output = ps.stdin(Stdio::null()).output().ok()?;
    let rows = String::from_utf8_lossy(&output.stdout);
    let processes = rows.lines().filter_map(parse_ps_row);
    output.status.success().then(|| processes.collect())
}

/// Parses a row such as `12 Ss 1 12`. The session is looked up separately, since macOS's `ps` omits it.
fn parse_ps_row(row: &str) -> Option<ProcessInfo> {
    let mut fields = row.split_whitespace();
    let id = fields.next()?.parse().ok()?;
    let is_zombie = fields.next()?.starts_with('Z');
    let parent = fields.next()?.parse().ok()?;
    // Skip the kernel, which has no group or session.
    let group = fields.next()?.parse().ok().filter(|&group| group > 0)?;
    let session = process::getsid(Some(Pid::from_raw(id)?)).ok()?;
    Some(ProcessInfo {
        id,
        parent,
        group,
        session: session.as_raw_pid(),
        is_zombie,
    })
}
