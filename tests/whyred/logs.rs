//! Small logs for the tests to build on. `src/testing.rs` includes this file too.
//!
//! Each inner module serves one topic that has both unit tests and tests of the binary.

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
        let hour = (10 + seconds / 3600) % 24;
        let clock = format!("{hour:02}:{:02}:{:02}", seconds / 60 % 60, seconds % 60);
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

/// A Jenkins build of the commit whose id is `commit`, repeated.
pub fn build(commit: char, output: &str, verdict: &str) -> String {
    build_at(&commit.to_string().repeat(40), output, verdict)
}

/// A Jenkins build of the commit with this id.
pub fn build_at(commit: &str, output: &str, verdict: &str) -> String {
    format!(
        "Started by an SCM change\n\
         Checking out Revision {commit} (refs/remotes/origin/main)\n\
         [shop] $ /bin/sh -xe /tmp/jenkins81.sh\n\
         + make check\n\
         {output}Finished: {verdict}\n"
    )
}

/// A GitLab trace that prints `output` and fails.
pub fn failed_trace(output: &str) -> String {
    format!("Running with gitlab-runner 17.0.0\n{output}ERROR: Job failed: exit code 1\n")
}

/// A GitLab trace that prints `output` and passes.
pub fn passed_trace(output: &str) -> String {
    format!("Running with gitlab-runner 17.0.0\n{output}Job succeeded\n")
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

/// Failed pytest runs, to compare with each other.
pub mod claims {
    /// One failed test's report. Its source has both assertions, and `>` marks the one that failed.
    pub fn report_of(test: &str, line: u32, source: &str, error: &str) -> String {
        format!(
            "_____ {test} _____\n\n    def check(reply):\n>       {source}\nE       {error}\n\n\
             help.py:{line}: AssertionError\n"
        )
    }

    /// Each failure is a test, and its `assert` as pytest evaluates it.
    pub fn pytest(failures: &[(&str, &str)], counts: &str) -> String {
        let mut log = String::from("=== test session starts ===\n");
        for (test, error) in failures {
            log += &report_of(test, 4, "assert reply == 200", error);
        }
        log += "=== short test summary info ===\n";
        for (test, error) in failures {
            log += &format!("FAILED t.py::{test} - {error}\n");
        }
        log + &format!("=== {counts} in 0.1s ===\n")
    }

    /// A pytest run of three tests, in which those named fail with the same `KeyError`.
    pub fn key_errors(failing: &[&str]) -> String {
        let mut log = String::from(
            "=================================== FAILURES ===================================\n",
        );
        for name in failing {
            log += &format!(
                "__________________________________ test_{name} ___________________________________\n\
                 shop/cart.py:14: in total\n\
                 \x20   return rates[code]\n\
                 E   KeyError: 'eur'\n"
            );
        }
        log + &format!(
            "========================= {} failed, {} passed in 0.05s ==========================\n",
            failing.len(),
            3 - failing.len()
        )
    }
}

/// Lines as PowerShell saves them, and as a terminal wraps them.
pub mod consoles {
    use serde_json::Value;

    pub const GCC: &str = "\
/home/dev/projects/shop/src/checkout/basket.c: In function ‘basket_total_with_discounts’:
/home/dev/projects/shop/src/checkout/basket.c:41:12: error: ‘lenght’ undeclared (first use in this function); did you mean ‘length’?
   41 |     return lenght;
      |            ^~~~~~
make: *** [Makefile:4: basket.o] Error 1
";

    /// The rows of a line as PowerShell breaks it: between words, or inside one that is longer than a row.
    pub fn by_words(line: &str, width: usize) -> Vec<String> {
        let mut rows = vec![String::new()];
        for word in line.split_inclusive(' ') {
            let length = word.chars().count();
            if length <= width && rows.last().unwrap().chars().count() + length > width {
                rows.push(String::new());
            }
            for character in word.chars() {
                if rows.last().unwrap().chars().count() == width {
                    rows.push(String::new());
                }
                rows.last_mut().unwrap().push(character);
            }
        }
        rows
    }

    /// The rows of a line as a terminal breaks it.
    pub fn by_cells(line: &str, width: usize) -> Vec<String> {
        let characters: Vec<char> = line.chars().collect();
        if characters.is_empty() {
            return vec![String::new()];
        }
        characters.chunks(width).map(String::from_iter).collect()
    }

    type Breaker = fn(&str, usize) -> Vec<String>;

    pub fn broken(text: &str, width: usize, breaker: Breaker) -> String {
        let rows = text.lines().flat_map(|line| breaker(line, width));
        rows.map(|row| row + "\r\n").collect()
    }

    /// What `make 2>&1 > build.log` leaves of a program's stderr.
    pub fn saved_by_powershell(stderr: &str, width: usize, breaker: Breaker) -> String {
        let (first, rest) = stderr.split_once('\n').unwrap();
        let head = format!(
            "make : {first}\nAt line:1 char:1\n+ make 2>&1 > build.log\n+ ~~~~~~~~~~~~~~~~~~~~~\n"
        );
        let tail = "    + CategoryInfo          : NotSpecified: (the first line...in short:String) [], RemoteException\n    \
                    + FullyQualifiedErrorId : NativeCommandError\n \n";
        broken(&head, width, breaker)
            + &broken(tail, width, by_cells)
            + &broken(rest, width, breaker)
    }

    pub fn answer(finding: &Value) -> [&Value; 4] {
        ["message", "location", "guess", "targets"].map(|field| &finding[field])
    }
}

/// A failed build, and ways to put an envelope around each of its lines.
pub mod envelopes {
    use super::COMPILE_ERROR;

    pub const ABOVE: &str = "\
Preparing the build
  sources: 14 files

Configured for release
- warnings are errors
";

    pub fn build() -> String {
        format!("{ABOVE}{COMPILE_ERROR}")
    }

    pub fn each_line(text: &str, wrap: impl Fn(usize, &str) -> String) -> String {
        let lines = (1..).zip(text.lines());
        lines
            .map(|(number, line)| wrap(number, line) + "\n")
            .collect()
    }

    pub fn prefixed(prefix: &str, text: &str) -> String {
        each_line(text, |number, line| {
            let clock = format!("10:{:02}:{:02}", number / 60, number % 60);
            let prefix = prefix.replace("CLOCK", &clock);
            prefix.replace("NUMBER", &format!("{number:6}")) + line
        })
    }
}

/// Lines that are padded to a terminal's width in place of their newlines.
pub mod padding {
    use super::super::json::cause_in;
    use super::MESSAGE;

    /// A line that is wider than the terminal fills several rows.
    pub fn padded(width: usize, text: &str) -> String {
        let pad = |line: &str| {
            let rows = line.chars().count() / width + 1;
            format!("{line:0$}", rows * width)
        };
        text.lines().map(pad).collect()
    }

    #[track_caller]
    pub fn assert_finds_the_error(log: &str) {
        let finding = cause_in(log);
        assert_eq!(finding["location"]["file"], "ring.c", "{log}");
        assert_eq!(finding["message"], MESSAGE, "{log}");
    }
}

/// Each CI's steps.
pub mod providers {
    use serde_json::Value;

    use super::super::json::{cause, first_job, list, name_and_status, report_on};
    use super::{COMPILE_ERROR, MESSAGE, github};

    /// A harmless error in an earlier step must not be taken for the cause.
    pub const PROBE: &str = "probe.c:1:1: error: no such header\n";

    pub fn github_log() -> String {
        github(
            "build (linux, c11)",
            1,
            'a',
            &[("./configure", ""), ("make", COMPILE_ERROR)],
        )
    }

    /// `NAME STATUS` for each step, with its own steps in brackets.
    pub fn steps(parent: &Value) -> String {
        let mut texts = Vec::new();
        for step in list(&parent["steps"]) {
            let mut text = name_and_status(step);
            let inner = steps(step);
            if !inner.is_empty() {
                text += &format!(" [{inner}]");
            }
            texts.push(text);
        }
        texts.join(", ")
    }

    #[track_caller]
    pub fn assert_failed_in(log: &str, wanted: &str) {
        let report = report_on(log);
        assert_eq!(steps(first_job(&report)), wanted);
        assert_eq!(cause(&report)["message"], MESSAGE);
    }
}

/// Progress displays that paint over their earlier frames.
pub mod redraws {
    use super::super::json::job_in;

    pub const ERROR: &str = "net.c:5:3: error: 'x' undeclared\n";
    pub const STOP: &str = "make: *** [Makefile:4: net.o] Error 1\n";
    pub const TYPE_ERROR: &str =
        "src/cart.ts(7,14): error TS2322: Type 'string' is not assignable.";

    /// A progress display's frame of so many rows.
    pub fn frame(rows: usize, done: usize) -> String {
        let tasks = (1..rows).map(|task| format!("  task {task}: {done}s\n"));
        format!("[{done}/9] Building\n{}", tasks.collect::<String>())
    }

    #[track_caller]
    pub fn assert_fails_in_net_c(log: &str) {
        let job = job_in(log);
        assert_eq!(job["status"], "failed", "{log}");
        assert_eq!(job["findings"][0]["location"]["file"], "net.c", "{log}");
        assert_eq!(job["findings"][0]["count"], 1, "{log}");
    }
}

/// Failed steps, and the commands that reproduce them.
pub mod reproduce {
    use super::super::json::cause_in;

    pub const PYTEST: &str =
        "FAILED tests/test_cart.py::test_total - assert 1 == 2\n=== 1 failed in 0.1s ===\n";
    pub const UNKNOWN_TOOL: &str = "shader.glsl:3:1: error: no such uniform\n";

    pub fn command_in(log: &str) -> String {
        let reproduce = &cause_in(log)["reproduce"];
        let command = reproduce["command"].as_str().unwrap_or("none");
        match reproduce["directory"].as_str() {
            Some(directory) => format!("{directory}: {command}"),
            None => command.to_owned(),
        }
    }

    pub fn github_script(script: &str, output: &str) -> String {
        let title = script.lines().next().unwrap();
        format!(
            "##[group]Run {title}\n\
             {script}\n\
             shell: /usr/bin/bash -e {{0}}\n\
             ##[endgroup]\n\
             {output}##[error]Process completed with exit code 1.\n"
        )
    }
}

/// Logs that pass the limits on distance and on listed errors.
pub mod sizes {
    use serde_json::Value;

    use super::super::json::string;
    use super::github;

    /// More lines than any rule's window.
    pub const FAR: usize = 21_000;

    /// Output that ends a step, with the message of its cause. None holds a word such as "error".
    pub const QUIET_FAILURES: [(&str, &str); 3] = [
        (
            "src/cart.py:12:1: F401 'os' imported but unused\n",
            "F401 'os' imported but unused",
        ),
        (
            "  ● adds an item\n\n\
             \x20   expect(received).toBe(expected)\n\n\
             \x20   Expected: 3\n\
             \x20   Received: 2\n\n\
             \x20     at cart.test.js:4:9\n",
            "adds an item",
        ),
        (
            "E: Unable to locate package ledger\n",
            "Unable to locate package ledger",
        ),
    ];

    pub fn failing_job(name: &str, output: &str) -> String {
        github(name, 1, 'a', &[("./check", output)])
    }

    /// Errors that differ in more than a number, so that each has a signature of its own.
    pub fn distinct_errors(numbers: std::ops::Range<usize>) -> String {
        numbers
            .map(|number| format!("probe.c:1:1: error: v{number} is unknown\n"))
            .collect()
    }

    pub fn message(finding: &Value) -> &str {
        string(&finding["message"])
    }
}

/// Pytest runs in which each failed test has its own frame and error.
pub mod targets {
    pub struct Failed<'a> {
        pub id: &'a str,
        /// `file:line: in function`
        pub frame: &'a str,
        pub error: &'a str,
    }

    pub fn pytest(failures: &[Failed], passed: &[&str]) -> String {
        let mut log = String::new();
        for id in passed {
            log += &format!("{id} PASSED [ 50%]\n");
        }
        for Failed { id, frame, error } in failures {
            let (_, name) = id.split_once("::").unwrap();
            log += &format!("______ {name} ______\n{frame}\nE   {error}\n");
        }
        log += "===== short test summary info =====\n";
        for Failed { id, error, .. } in failures {
            log += &format!("FAILED {id} - {error}\n");
        }
        log + &format!(
            "{} failed, {} passed in 0.1s\n",
            failures.len(),
            passed.len()
        )
    }

    pub fn locked(id: &str) -> Failed<'_> {
        Failed {
            id,
            frame: "conftest.py:9: in db",
            error: "OperationalError: database is locked",
        }
    }
}

/// Logs of jobs that passed.
pub mod verdicts {
    /// Each CI's log of a job that passed. Its last line is the verdict.
    pub const PASSED: [&str; 7] = [
        "Started by timer\n[shop] $ /bin/sh -xe run.sh\n+ make\nFinished: SUCCESS\n",
        "travis_fold:start:git\n$ make\nDone. Your build exited with 0.\n",
        "@@@BUILD_STEP make@@@\n+ make\nprogram finished with exit code 0\n",
        "Running with gitlab-runner 17.0.0\n$ make\nJob succeeded\n",
        "~~~ Running commands\n$ make\n~~~ Running agent pre-exit hook\n",
        "Current runner version: '2.0'\n##[group]Run make\n##[endgroup]\nCleaning up orphan processes\n",
        "##[section]Starting: Build\n+ make\n##[section]Finishing: Build\n",
    ];

    /// The same logs, and their verdicts alone.
    pub fn passed_logs_and_verdicts() -> impl Iterator<Item = String> {
        let verdict = |log: &str| format!("{}\n", log.lines().last().unwrap());
        PASSED
            .map(String::from)
            .into_iter()
            .chain(PASSED.map(verdict))
    }
}

/// The output of a task runner with several packages.
pub mod workspaces {
    pub fn prefixed(prefix: &str, text: &str) -> String {
        text.lines()
            .map(|line| format!("{prefix}{line}\n"))
            .collect()
    }
}
