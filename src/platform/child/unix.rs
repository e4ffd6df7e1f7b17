//! A child in a session of its own that writes to a pseudo-terminal or a pipe, and the tracking of its descendants.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Winsize};

use super::{LiveProcess, StopRequest};
use crate::platform::processes::{self, ProcessInfo};

const ROWS: u16 = 50;

/// Sends the command's output to a pseudo-terminal of `columns`, or else to a pipe. Returns the end to read from.
pub fn connect(command: &mut Command, columns: Option<u16>) -> io::Result<File> {
    let (reader, writer) = match columns {
        Some(columns) => open_terminal(columns)?,
        None => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
    };
    command.stdout(writer.try_clone()?).stderr(writer);
    // SAFETY: `setsid` is one system call, which is safe between fork and exec. The standard library has no other way
    // to start a session. The build needs one, so that a prompt on /dev/tty cannot hang it.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(process::setsid().map(drop)?));
    }
    Ok(reader.into())
}

/// Returns the ends to read from and to write to.
fn open_terminal(columns: u16) -> io::Result<(OwnedFd, OwnedFd)> {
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
    Ok((master, slave))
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

    /// The processes that run and have no child that does, the oldest first. The others only wait for those.
    pub fn innermost(&mut self) -> Vec<LiveProcess> {
        let mut running = self.running().unwrap_or_default();
        running.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let has_child = |id| running.iter().any(|other| other.parent == id);
        let leaves = running.iter().filter(|process| !has_child(process.id));
        let parent_of =
            |process: &&ProcessInfo| running.iter().find(|other| other.id == process.parent);
        let under = |process| {
            let mut ancestors =
                std::iter::successors(parent_of(&process), parent_of).take(running.len());
            Some(
                ancestors
                    .find(|ancestor| !ancestor.is_shell())?
                    .name
                    .clone(),
            )
        };
        let described = leaves.map(|process| LiveProcess {
            id: process.id,
            words: processes::command_of(process),
            under: under(process),
            seconds: process.seconds,
        });
        described.collect()
    }

    /// `None` where processes cannot be listed.
    fn running(&mut self) -> Option<Vec<ProcessInfo>> {
        let mut all = processes::list()?;
        self.update(&all);
        all.retain(|process| self.contains(process) && !process.is_zombie);
        Some(all)
    }

    /// The process groups that still run. Where processes cannot be listed, only the child's own is known.
    fn groups(&mut self) -> Vec<Pid> {
        let mut ids: Vec<i32> = match self.running() {
            Some(running) => running.iter().map(|process| process.group).collect(),
            None => self.sessions.iter().map(|session| session.id).collect(),
        };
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
