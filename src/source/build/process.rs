//! A child process whose output we read, in a group of its own, with nothing to read and nobody to ask.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Interrupt,
    Terminate,
    Kill,
}

pub struct Process {
    child: Child,
    output: system::Output,
}

impl Process {
    pub fn spawn(words: &[OsString], columns: u16) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).envs([
            ("PAGER", "cat"),
            ("GIT_PAGER", "cat"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        let output = system::connect(&mut command, columns)?;
        Ok(Self {
            child: command.spawn()?,
            output,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Gives all output to `take`, and returns the status as a shell would.
    pub fn finish(mut self, mut take: impl FnMut(&[u8])) -> u8 {
        let (mut chunk, mut reads_after_exit) = (vec![0; 64 * 1024], 0);
        // Something that the command left running may keep the terminal open, and may keep writing to it.
        while reads_after_exit < 256 {
            let exited = !matches!(self.child.try_wait(), Ok(None));
            reads_after_exit += u32::from(exited);
            if !system::is_readable(&self.output) {
                if exited {
                    break;
                }
                continue;
            }
            match self.output.read(&mut chunk) {
                Ok(count @ 1..) => take(&chunk[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        self.child.wait().map_or(1, shell_status)
    }
}

fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal) as u8;
    }
    status
        .code()
        .map_or(1, |code| u8::try_from(code).unwrap_or(1))
}

pub use system::{group_exists, signal_group};

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{Mode, OFlags};
    use rustix::process::{self, Pid, Signal};
    use rustix::pty::{self, OpenptFlags};
    use rustix::termios::{self, OptionalActions, OutputModes, Winsize};

    use super::Request;

    pub type Output = File;

    /// Output goes to a pseudo-terminal, so that tools keep their colours.
    pub fn connect(command: &mut Command, columns: u16) -> io::Result<File> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        // Write-only, so that a prompt that reads from its error stream fails at once.
        let slave = rustix::fs::open(
            pty::ptsname(&master, Vec::new())?,
            OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.output_modes.remove(OutputModes::OPOST);
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        termios::tcsetwinsize(
            &slave,
            Winsize {
                ws_row: 50,
                ws_col: columns,
                ws_xpixel: 0,
                ws_ypixel: 0,
            },
        )?;
        command.stdout(slave.try_clone()?).stderr(slave);
        // SAFETY: `setsid` is one system call, which is safe between fork and exec. The standard library has no other
        // way to start a session, and only without our terminal can no prompt on /dev/tty hang the build.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(|| Ok(process::setsid().map(drop)?));
        }
        Ok(master.into())
    }

    pub fn is_readable(output: &File) -> bool {
        poll(
            &mut [PollFd::new(output, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: 0,
                tv_nsec: 200_000_000,
            }),
        ) != Ok(0)
    }

    fn group(id: u32) -> Option<Pid> {
        Pid::from_raw(id.try_into().ok()?)
    }

    pub fn signal_group(id: u32, request: Request) {
        let signal = match request {
            Request::Interrupt => Signal::INT,
            Request::Terminate => Signal::TERM,
            Request::Kill => Signal::KILL,
        };
        // It fails only if the group has ended, which is what is wanted.
        let _ = group(id).map(|group| process::kill_process_group(group, signal));
    }

    pub fn group_exists(id: u32) -> bool {
        group(id).is_some_and(|group| process::test_kill_process_group(group).is_ok())
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;
    use std::process::Command;

    use super::Request;

    pub type Output = io::PipeReader;

    pub fn connect(command: &mut Command, _: u16) -> io::Result<Output> {
        let (reader, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        Ok(reader)
    }

    pub fn is_readable(_: &Output) -> bool {
        true
    }

    pub fn signal_group(id: u32, _: Request) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &id.to_string()])
            .output();
    }

    pub fn group_exists(_: u32) -> bool {
        false
    }
}
