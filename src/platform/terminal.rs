//! Access to the keyboard, even when standard input carries the log.

use std::fs::File;
use std::io::{self, IsTerminal};

pub fn keyboard() -> io::Result<File> {
    let name = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    File::options().read(true).write(true).open(name)
}

/// Whether standard input is a pipe or a file. `/dev/null` does not count, since nobody means it as input.
pub fn is_input_piped() -> bool {
    #[cfg(unix)]
    {
        let Ok(stat) = rustix::fs::fstat(io::stdin()) else {
            return false;
        };
        if rustix::fs::FileType::from_raw_mode(stat.st_mode).is_char_device() {
            return false;
        }
    }
    !io::stdin().is_terminal()
}
