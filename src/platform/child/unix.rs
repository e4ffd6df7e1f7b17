//! A child in a session of its own, which writes to a pseudo-terminal.

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::fs::{Mode, OFlags};
use rustix::process;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Winsize};

const ROWS: u16 = 50;

/// Output goes to a pseudo-terminal, so that tools keep their colours.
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
    // SAFETY: `setsid` is one system call, which is safe between fork and exec. The standard library has no other
    // way to start a session, and only without our terminal can no prompt on /dev/tty hang the build.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(process::setsid().map(drop)?));
    }
    Ok(master.into())
}

pub fn shell_status(status: ExitStatus) -> u8 {
    let number = status.code().or(status.signal().map(|signal| 128 + signal));
    number
        .and_then(|number| number.try_into().ok())
        .unwrap_or(1)
}
