//! Small logs for the tests to build on.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;

pub const COMPILE_ERROR: &str = "\
cc -Wall -Werror -c ring.c
ring.c: In function ‘ring_pop’:
ring.c:12:9: error: ‘lenght’ undeclared (first use in this function)
   12 |     if (lenght == 0) return false;
      |         ^~~~~~
make: *** [Makefile:4: ring.o] Error 1
";

/// The message of `COMPILE_ERROR`.
pub const MESSAGE: &str = "‘lenght’ undeclared (first use in this function)";

pub const LINK_ERROR: &str = "\
/usr/bin/ld: main.o: in function `main':
main.c:(.text+0x1a): undefined reference to `ring_peak'
collect2: error: ld returned 1 exit status
make: *** [Makefile:7: app] Error 1
";

/// `count` different lines that nothing folds.
pub fn chatter(count: usize) -> String {
    (1..=count)
        .map(|line| format!("note number {line}\n"))
        .collect()
}

/// Each line with a stamp, a second apart from ten o'clock on the given day of March.
pub fn stamped(day: u32, text: &str) -> String {
    let mut stamped = String::new();
    for (seconds, line) in text.lines().enumerate() {
        let clock = format!("10:{:02}:{:02}", seconds / 60, seconds % 60);
        stamped += &format!("2026-03-{day:02}T{clock}.0000000Z {line}\n");
    }
    stamped
}

/// A GitHub Actions job on a day of March. Its commit's id is the digit `commit`, repeated.
///
/// Each step is a command and its output. The first step with any output fails, and ends the job.
pub fn github(name: &str, day: u32, commit: char, steps: &[(&str, &str)]) -> String {
    let commit = commit.to_string().repeat(40);
    let mut text = format!("Current runner version: '2.0'\nComplete job name: {name}\n");
    text += &format!("[command]git log -1 --format=%H\n{commit}\n");
    for (command, output) in steps {
        text += &format!("##[group]Run {command}\n\x1b[36;1m{command}\x1b[0m\n");
        text += "shell: bash\n##[endgroup]\n";
        text += &format!("starting {command}\n{output}");
        if !output.is_empty() {
            text += "##[error]Process completed with exit code 1.\n";
            break;
        }
    }
    text += "Cleaning up orphan processes\n";
    stamped(day, &text)
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = SimpleFileOptions::default();
        archive.start_file(*name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let level = flate2::Compression::fast();
    read_all(flate2::read::GzEncoder::new(bytes, level))
}

pub fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

/// A GitLab trace that prints `output` and fails.
pub fn failed_trace(output: &str) -> String {
    format!("Running with gitlab-runner 17.0.0\n{output}ERROR: Job failed: exit code 1\n")
}
