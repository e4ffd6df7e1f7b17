//! Large logs, shaped like those of real builds.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::json;

use crate::size::MIB;

pub const NEEDLE: &str = "use of undeclared identifier";

const STAMP: &str = "2026-03-01T10:00:00.0000000Z ";
pub const STEP_FAILED: &str = "##[error]Process completed with exit code 1.\n";
const JOB_ENDED: &str = "Cleaning up orphan processes\n";

pub const FAILURE: &str = "\
FAILED: lib/sched/clock.cpp.o
/src/lib/sched/clock.cpp:41:17: error: use of undeclared identifier 'tick'
   41 |   return load(tick);
      |               ^
1 error generated.
ninja: build stopped: subcommand failed.
";

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Progress lines and long commands with `-Werror`.
    Ninja,
    /// Short stamped lines with colour, groups and warnings.
    Actions,
}

impl Style {
    pub const ALL: [Self; 2] = [Self::Ninja, Self::Actions];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ninja => "ninja",
            Self::Actions => "actions",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passes,
    /// With one compiler error, nine tenths of the way in.
    Fails,
}

/// The kinds of output come round again after so many pieces.
const CYCLE: u64 = 250;
const PARTS: u64 = 977;

/// The piece of passing output that has this number.
fn ninja_output(number: u64) -> String {
    let part = number % PARTS;
    let position = number % CYCLE;
    if position == 0 {
        let place = format!("/src/lib/part{part}/table.cpp:{}:9", number % 400);
        format!("{place}: warning: unused variable 'spare' [-Wunused-variable]\n")
    } else if position % 10 == 1 {
        let include = |folder| format!("-I/build/include/part{folder}/generated ");
        let includes: String = (0..30).map(include).collect();
        let flags = "-O2 -fexceptions -Werror=return-type -Werror=format";
        format!("/usr/bin/c++ {includes}{flags} -o part{part}.o -c /src/lib/part{part}.cpp\n")
    } else if position.is_multiple_of(2) {
        let object = format!("lib/part{part}/CMakeFiles/part{part}.dir/table.cpp.o");
        format!("[{number}/9999999] Building CXX object {object}\n")
    } else {
        format!("copying build/lib/part{part}/include/table.h to /opt/stage/include/part{part}\n")
    }
}

/// The piece of passing output that has this number. Each cycle starts a step.
fn actions_output(number: u64) -> String {
    let part = number % PARTS;
    let position = number % CYCLE;
    if position == 0 {
        let script = format!("./scripts/step{part}.sh");
        format!("##[group]Run {script}\n\x1b[36;1m{script}\x1b[0m\nshell: bash\n##[endgroup]\n")
    } else if position % 60 == 7 {
        format!("warning: package widget-{part} is deprecated, and error reports will be ignored\n")
    } else if position % 12 == 3 {
        let milliseconds = number % 90;
        format!("\x1b[32m✓\x1b[0m handles input {part} \x1b[2m({milliseconds} ms)\x1b[0m\n")
    } else if position % 3 == 1 {
        let archive = format!("widget-{part}-1.{}.0.tar.gz", part % 9);
        format!("Downloading https://example.com/packages/{archive} (12 kB)\n")
    } else {
        format!("copying build/lib/widget_{part}/module.py to dist/widget_{part}\n")
    }
}

/// A file that is being written, with its length so far.
pub struct LogFile {
    out: BufWriter<File>,
    /// What is put before each line.
    stamp: &'static str,
    pub length: u64,
}

impl LogFile {
    pub fn create(path: &Path, stamp: &'static str) -> Self {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::create(path).unwrap();
        Self {
            out: BufWriter::with_capacity(MIB as usize, file),
            stamp,
            length: 0,
        }
    }

    pub fn write(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            write!(self.out, "{}{line}", self.stamp).unwrap();
            self.length += (self.stamp.len() + line.len()) as u64;
        }
    }

    /// Waits for the disk, so that its work does not fall into a measurement.
    pub fn finish(self) {
        self.out.into_inner().unwrap().sync_all().unwrap();
    }
}

/// Writes `bytes` of a build's output.
pub fn log(path: &Path, style: Style, bytes: u64, outcome: Outcome) {
    let stamp = if style == Style::Actions { STAMP } else { "" };
    let mut file = LogFile::create(path, stamp);
    let mut is_yet_to_fail = outcome == Outcome::Fails;
    for number in 0.. {
        let text = if is_yet_to_fail && file.length >= bytes / 10 * 9 {
            is_yet_to_fail = false;
            failure_in(style)
        } else if style == Style::Ninja {
            ninja_output(number)
        } else {
            actions_output(number)
        };
        file.write(&text);
        if file.length >= bytes {
            break;
        }
    }
    if style == Style::Actions {
        file.write(JOB_ENDED);
    }
    file.finish();
}

fn failure_in(style: Style) -> String {
    match style {
        Style::Ninja => FAILURE.to_owned(),
        Style::Actions => {
            let next_step = actions_output(0);
            format!("##[group]Run ninja\n##[endgroup]\n{FAILURE}{STEP_FAILED}{next_step}")
        }
    }
}

/// Lines in the Actions style that start no step.
fn unmarked_lines() -> impl Iterator<Item = String> {
    let all = (0..).map(actions_output);
    all.filter(|text| !text.starts_with("##["))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    FailedStep,
    /// The log has none of a CI's marks.
    Missing,
}

/// Writes `bytes` of one command's output in the Actions style, with one compiler error nine tenths of the way in.
pub fn one_step(path: &Path, verdict: Verdict, bytes: u64) {
    let mut file = LogFile::create(path, STAMP);
    if verdict == Verdict::FailedStep {
        file.write("##[group]Run ninja -k 0\n##[endgroup]\n");
    }
    let mut has_failed = false;
    for line in unmarked_lines() {
        file.write(&line);
        if !has_failed && file.length >= bytes / 10 * 9 {
            file.write(FAILURE);
            has_failed = true;
        }
        if file.length >= bytes {
            break;
        }
    }
    if verdict == Verdict::FailedStep {
        file.write(STEP_FAILED);
        file.write(JOB_ENDED);
    }
    file.finish();
}

/// Writes a folder for each run, with a short Actions log for each job. One job always fails, one fails in another
/// way in each run, and the rest fail now and then. Each commit is run twice.
pub fn matrix(folder: &Path, runs: u64, jobs: u64) {
    let output: String = unmarked_lines().take(30).collect();
    for run in 0..runs {
        let folder = folder.join(format!("run-{run}"));

        for job in 0..jobs {
            let name = format!("test (os{}, shard{})", job % 5, job / 5);
            let mut text = format!("Current runner version: '2.0'\nComplete job name: {name}\n");
            text += &format!("[command]git log -1 --format=%H\n{:040x}\n", run / 2);
            text += "##[group]Run ninja\n##[endgroup]\n";
            text += &output;
            if job == 1 {
                text += &FAILURE.replace("tick", &name_for(run));
                text += STEP_FAILED;
            } else if job == 0 || (run + job) % 17 == 0 {
                text += FAILURE;
                text += STEP_FAILED;
            }
            text += JOB_ENDED;
            LogFile::create(&folder.join(format!("job{job}.log")), STAMP).write(&text);
        }
    }
}

/// A number spelled in letters, since signatures leave digits out.
fn name_for(number: u64) -> String {
    let letter = |digit: u8| char::from(digit - b'0' + b'k');
    number.to_string().bytes().map(letter).collect()
}

/// What is put around each line of a local build.
#[derive(Clone, Copy)]
pub enum Envelope {
    /// A system journal's prefix, which whyred has to learn.
    Journal,
    JsonLines,
}

/// About `bytes` of a build with no verdict, which ends on its error.
pub fn wrapped(path: &Path, envelope: Envelope, bytes: u64) {
    let wrap = |number: u64, text: &str| {
        let clock = format!("10:{:02}:{:02}", number / 60_000 % 60, number / 1000 % 60);
        match envelope {
            Envelope::Journal => format!("Mar 02 {clock} builder-7 task[412]: {text}\n"),
            Envelope::JsonLines => format!("{}\n", json!({"time": clock, "log": text})),
        }
    };
    let mut file = LogFile::create(path, "");
    for (number, line) in (0..).zip(unmarked_lines()) {
        file.write(&wrap(number, line.trim_end()));
        if file.length >= bytes {
            break;
        }
    }
    file.write(&wrap(0, &format!("epoch.cpp:412:17: error: {NEEDLE}")));
}
