//! Small logs for the tests to build on.

pub const COMPILE_ERROR: &str = "\
cc -Wall -Werror -c ring.c
ring.c: In function ‘ring_pop’:
ring.c:12:9: error: ‘lenght’ undeclared (first use in this function)
   12 |     if (lenght == 0) return false;
      |         ^~~~~~
make: *** [Makefile:4: ring.o] Error 1
";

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
    let stamp = |(at, line): (usize, &str)| {
        format!(
            "2026-03-{day:02}T10:{:02}:{:02}.0000000Z {line}\n",
            at / 60,
            at % 60
        )
    };
    text.lines().enumerate().map(stamp).collect()
}

/// A GitHub Actions job on commit `commit` repeated. A step with output fails on it, and ends the job.
pub fn github(name: &str, day: u32, commit: char, steps: &[(&str, &str)]) -> String {
    let commit = commit.to_string().repeat(40);
    let mut text = format!(
        "Current runner version: '2.0'\nComplete job name: {name}\n[command]git log -1 --format=%H\n{commit}\n"
    );
    for (command, output) in steps {
        text += &format!(
            "##[group]Run {command}\n\x1b[36;1m{command}\x1b[0m\nshell: bash\n##[endgroup]\nstarting {command}\n{output}"
        );
        if !output.is_empty() {
            text += "##[error]Process completed with exit code 1.\n";
            break;
        }
    }
    stamped(day, &(text + "Cleaning up orphan processes\n"))
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut archive, bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(flate2::read::GzEncoder::new(
        bytes,
        flate2::Compression::fast(),
    ))
}

pub fn all(mut reader: impl std::io::Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}
