//! Each action of version 0.2 does its job, by each of its keys and by a key that a config file gives its name.

use std::ops::RangeBounds;

use super::settings::USER_S_CONFIG;
use crate::logs::targets::{locked, pytest};
use crate::logs::{COMPILE_ERROR, build, chatter, github, stamped};
use crate::support::{Sandbox, Terminal};

/// Each action's name, and what a terminal sends for its keys.
const ACTIONS: &[(&str, &[&str])] = &[
    ("down", &["j", "\x1b[B", "\x0e"]),
    ("up", &["k", "\x1b[A", "\x10"]),
    ("page-down", &[" ", "\x1b[6~", "\x06"]),
    ("page-up", &["b", "\x1b[5~", "\x02"]),
    ("half-page-down", &["\x04"]),
    ("half-page-up", &["\x15"]),
    ("start", &["g", "\x1b[H"]),
    ("end", &["G", "\x1b[F"]),
    ("left", &["h", "\x1b[D"]),
    ("right", &["l", "\x1b[C"]),
    ("go-to-line", &[":"]),
    ("cause", &["c"]),
    ("first-error", &["C"]),
    ("next-error", &["e"]),
    ("previous-error", &["E"]),
    ("next-warning", &["w"]),
    ("previous-warning", &["W"]),
    ("inner-frame", &["("]),
    ("outer-frame", &[")"]),
    ("whose", &["B"]),
    ("times", &["T"]),
    ("search", &["/"]),
    ("next-match", &["n"]),
    ("previous-match", &["N"]),
    ("search-failure", &["*"]),
    ("filter", &["&"]),
    ("more-context", &["+", "="]),
    ("less-context", &["-"]),
    ("stream", &["S"]),
    ("diff", &["d"]),
    ("cancel", &["\x1b"]),
    ("open", &["\r"]),
    ("all-folds", &["z"]),
    ("wrap", &["s"]),
    ("timestamps", &["t"]),
    ("symbols", &["x"]),
    ("raw", &["R"]),
    ("whole-file", &["a"]),
    ("next-pane", &["\t"]),
    ("previous-pane", &["\x1b[Z"]),
    ("matrix-pane", &["1"]),
    ("failures-pane", &["2"]),
    ("tests-pane", &["3"]),
    ("detail-pane", &["4"]),
    ("zoom", &["Z"]),
    ("previous-job", &["{"]),
    ("next-job", &["}"]),
    ("previous-run", &["["]),
    ("next-run", &["]"]),
    ("grid", &["m"]),
    ("only-failed", &["f"]),
    ("follow", &["F"]),
    ("rerun", &["r"]),
    ("rerun-failed", &["\x12"]),
    ("interrupt", &["\x03"]),
    ("select", &["v"]),
    ("copy", &["y"]),
    ("copy-command", &["$"]),
    ("copy-report", &["Y"]),
    ("edit", &["o"]),
    ("notes", &["i"]),
    ("redraw", &["\x0c"]),
    ("suspend", &["\x1a"]),
    ("help", &["?"]),
    ("quit", &["q"]),
];

#[derive(Clone, Copy)]
enum Binding {
    /// An action's key with this index, or else its last.
    Default(usize),
    Renamed,
}

/// A letter that is no action's key by default.
fn unused_key(index: usize) -> char {
    ('Ā'..).nth(index).unwrap()
}

struct Explorer {
    terminal: Terminal,
    binding: Binding,
}

impl Explorer {
    fn press(&mut self, action: &str) -> &mut Terminal {
        let index = ACTIONS
            .iter()
            .position(|(name, _)| *name == action)
            .unwrap();
        let keys = ACTIONS[index].1;
        match self.binding {
            Binding::Default(nth) => self.terminal.keys(keys[nth.min(keys.len() - 1)]),
            Binding::Renamed => self.terminal.keys(&unused_key(index).to_string()),
        }
    }

    #[track_caller]
    fn assert_copies(&mut self, action: &str, text: &str) {
        let terminal = self.press(action);
        terminal.until(text, |terminal| terminal.copied().contains(text));
    }

    /// Checks the line that an action takes the cursor to, by copying it.
    #[track_caller]
    fn assert_goes_to(&mut self, action: &str, text: &str) {
        self.press(action);
        self.press("select");
        self.assert_copies("copy", text);
    }

    /// Checks which line of `chatter` an action brings to the top of the screen.
    #[track_caller]
    fn assert_scrolls_to(&mut self, action: &str, lines: impl RangeBounds<u32>) {
        self.press(action).until(action, |terminal| {
            let text = terminal.text();
            let mut words = text.split_whitespace().skip_while(|word| *word != "number");
            let top = words.nth(1).and_then(|word| word.parse().ok());
            top.is_some_and(|top| lines.contains(&top))
        });
    }
}

/// Walks through the explorer that `script` starts, once for each binding.
fn walk(files: &[(&str, &str)], script: &str, steps: impl Fn(&mut Explorer)) {
    let defaults = (0..3).map(Binding::Default);
    for binding in defaults.chain([Binding::Renamed]) {
        let sandbox = Sandbox::new();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        if let Binding::Renamed = binding {
            let line =
                |(index, (name, _)): (_, &(_, _))| format!("{name} = '{}'\n", unused_key(index));
            let lines: String = ACTIONS.iter().enumerate().map(line).collect();
            sandbox.write(USER_S_CONFIG, format!("[keys]\n{lines}"));
        }
        let terminal = sandbox.terminal(script, 120, 40);
        steps(&mut Explorer { terminal, binding });
    }
}

fn walk_in(log: &str, steps: impl Fn(&mut Explorer)) {
    walk(&[("a.log", log)], "exec $W a.log", steps);
}

#[test]
fn moving_up_and_down() {
    walk_in(&chatter(300), |explorer| {
        explorer.terminal.shows("note number");
        explorer.press("go-to-line").keys("100\r");
        explorer.assert_goes_to("down", "number 101");
        explorer.assert_goes_to("up", "number 100");
        explorer.assert_goes_to("end", "number 300");
        explorer.assert_scrolls_to("start", 1..=1);
        explorer.assert_scrolls_to("page-down", 30..=41);
        explorer.assert_scrolls_to("half-page-down", 45..=61);
        explorer.assert_scrolls_to("page-up", 15..=21);
        explorer.assert_scrolls_to("half-page-up", 1..=1);
    });
}

#[test]
fn seeing_all_of_a_line() {
    let long = format!("alpha {}omega", "and so on ".repeat(12));
    let log = stamped(1, &format!("{long}\n\x1b[32mgreen\x1b[0m\n"));
    walk_in(&log, |explorer| {
        explorer.terminal.shows("alpha").lacks("omega");
        explorer.press("right").lacks("alpha");
        explorer.press("left").shows("alpha");
        explorer.press("wrap").shows("omega");
        explorer.terminal.lacks("10:00:01");
        explorer.press("timestamps").shows("10:00:01").lacks("[32m");
        explorer.press("raw").shows("[32m");
    });
}

#[test]
fn finding_errors_and_warnings() {
    let log = "cp: cannot stat 'probe': No such file or directory\nb.c:1:1: warning: unused x\nc.c:1:1: warning: unused y\n\
               d.c:1:1: error: no such type\ne.c:1:1: error: no such member\n";
    walk_in(log, |explorer| {
        explorer.terminal.shows("✗ compile");
        explorer.assert_goes_to("first-error", "cannot stat");
        explorer.assert_goes_to("next-warning", "unused x");
        explorer.assert_goes_to("cause", "no such type");
        explorer.assert_goes_to("next-error", "no such member");
        explorer.assert_goes_to("previous-error", "no such type");
        explorer.assert_goes_to("previous-warning", "unused y");
    });
}

#[test]
fn moving_through_frames() {
    let log = "Traceback (most recent call last):\n  File \"main.py\", line 1, in main\n\
               \x20 File \"cart.py\", line 3, in total\nKeyError: 'eur'\n";
    walk_in(log, |explorer| {
        explorer.terminal.shows("✗ crash");
        explorer.assert_goes_to("outer-frame", "in main");
        explorer.assert_goes_to("inner-frame", "in total");
        explorer.terminal.shows("Trace ");
        explorer.press("detail-pane").lacks("Trace ");
    });
}

#[test]
fn searching_and_filtering() {
    walk_in(&chatter(300), |explorer| {
        explorer.terminal.shows("note number");
        explorer.press("start").shows("number 3 ");
        explorer
            .press("search")
            .keys("r [12]50\r")
            .shows("number 150");
        explorer.assert_goes_to("next-match", "number 250");
        explorer.assert_goes_to("previous-match", "number 150");
        explorer
            .press("filter")
            .keys("r [12]50\r")
            .shows("number 250")
            .lacks("number 151");
        explorer.press("more-context").shows("number 151");
        explorer.press("less-context").lacks("number 151");
    });
}

#[test]
fn keeping_to_a_stream() {
    let log = "web:build: starting\napi:build: ring.c:12:9: error: no such member\n";
    walk_in(log, |explorer| {
        explorer.terminal.shows("✗ compile").shows("starting");
        explorer.press("stream").lacks("starting");
        explorer.press("cancel").shows("starting");
    });
}

/// Two runs of the jobs `linux`, whose test fails in the second, and `mac`.
fn walk_in_matrix(steps: impl Fn(&mut Explorer)) {
    let test = "t.py::test_adds";
    let passed = pytest(&[], &[test]);
    let failed = pytest(&[locked(test)], &[]);
    let log = |commit, version, words: &str, output: &str, verdict| {
        let start = format!("in every run\nSuccessfully installed ledger-{version}\n");
        // Above the step, the words stay in sight when it is folded.
        build(commit, &(start + output), verdict).replacen('\n', &format!("\n{words}\n"), 1)
    };
    let logs = [
        (
            "runs/1/linux.log",
            log('a', "1.0", "old penguin", &passed, "SUCCESS"),
        ),
        (
            "runs/1/mac.log",
            log('a', "1.0", "old apple", &passed, "SUCCESS"),
        ),
        (
            "runs/2/linux.log",
            log('b', "2.0", "new penguin", &failed, "FAILURE"),
        ),
        (
            "runs/2/mac.log",
            log('b', "2.0", "new apple", &passed, "SUCCESS"),
        ),
    ];
    let mut files: Vec<_> = logs
        .iter()
        .map(|(name, log)| (*name, log.as_str()))
        .collect();
    files.push(("runs/2/meta.json", "{}"));
    walk(&files, "exec $W runs/", |explorer| {
        explorer
            .terminal
            .shows("new penguin")
            .shows("✗ test")
            .shows("Tests");
        steps(explorer);
    });
}

#[test]
fn moving_through_jobs_and_runs() {
    walk_in_matrix(|explorer| {
        explorer.press("next-job").shows("new apple");
        explorer.press("previous-run").shows("old apple");
        explorer.press("previous-job").shows("old penguin");
        explorer.press("next-run").shows("new penguin").shows("mac");
        explorer
            .press("only-failed")
            .lacks("mac")
            .shows("in every run");
        explorer
            .press("diff")
            .lacks("in every run")
            .shows("new penguin");
    });
}

#[test]
fn moving_through_panes() {
    walk_in_matrix(|explorer| {
        explorer.press("next-pane");
        explorer.press("down").shows("new apple");
        explorer.press("up").shows("new penguin");
        explorer.press("previous-pane");
        explorer.assert_goes_to("start", "Started by");
        explorer.terminal.shows("Tests").shows("Failures");
        explorer.press("tests-pane").lacks("Tests");
        explorer
            .press("failures-pane")
            .lacks("Failures")
            .shows("mac");
        explorer.press("matrix-pane").lacks("mac");
        explorer.press("matrix-pane").shows("mac");
        explorer.press("zoom").lacks("mac");
    });
}

#[test]
fn asking_about_a_failure() {
    walk_in_matrix(|explorer| {
        explorer.assert_copies("copy-command", "pytest t.py::test_adds");
        explorer.assert_copies("copy-report", "```");
        explorer.press("search-failure").shows("Matches");
    });
}

#[test]
fn opening_and_closing_an_overlay() {
    walk_in_matrix(|explorer| {
        for (action, text) in [
            ("notes", "meta.json"),
            ("whose", "ledger 1.0"),
            ("help", "half a page"),
        ] {
            explorer.terminal.lacks(text);
            explorer.press(action).shows(text);
            explorer.press("cancel").lacks(text);
        }
    });
}

#[test]
fn seeing_where_the_time_went() {
    let log = ["00", "47", "50"].map(|minute| format!("2026-03-01T10:{minute}:00.0000000Z tick\n"));
    walk_in(&log.concat(), |explorer| {
        explorer.terminal.shows("tick").lacks("47m");
        explorer.press("times").shows("47m");
    });
}

#[test]
fn opening_folds() {
    let log = github(
        "build",
        1,
        'a',
        &[("./configure", ""), ("make", COMPILE_ERROR)],
    );
    walk_in(&log, |explorer| {
        explorer
            .terminal
            .shows("✗ compile")
            .lacks("starting ./configure");
        explorer.press("all-folds").shows("starting ./configure");
        explorer.press("all-folds").lacks("starting ./configure");
        explorer.terminal.lacks("runner version");
        explorer.press("start");
        explorer.press("open").shows("runner version");
    });
}

#[test]
fn seeing_full_symbols() {
    let name = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    walk_in(&format!("a.cc:1:1: error: no {name}\n"), |explorer| {
        explorer.terminal.shows("✗ compile").lacks("char_traits");
        explorer.press("symbols").shows("char_traits");
    });
}

#[test]
fn seeing_a_file_s_other_jobs() {
    let lines = [
        ("lint", "all tidy"),
        ("build", "a.c:1:1: error: no such type"),
        ("build", "##[error]Process completed with exit code 1."),
    ];
    let log = lines.map(|(job, line)| format!("{job}\tRun make\t{}", stamped(1, line)));
    walk_in(&log.concat(), |explorer| {
        explorer.terminal.shows("✗ compile");
        explorer.press("all-folds").lacks("all tidy");
        explorer.press("whole-file");
        explorer.press("start").shows("all tidy");
    });
}

#[test]
fn listing_a_grid_s_jobs() {
    let names = [
        "test (linux, gcc)",
        "test (linux, clang)",
        "test (mac, gcc)",
        "test (mac, clang)",
    ];
    let outputs = [COMPILE_ERROR, "", "", ""];
    let log = |index: usize| github(names[index], 1, 'a', &[("make", outputs[index])]);
    let logs = [0, 1, 2, 3].map(log);
    let files: Vec<_> = ["a.log", "b.log", "c.log", "d.log"]
        .into_iter()
        .zip(logs.iter().map(String::as_str))
        .collect();
    walk(&files, "exec $W *.log", |explorer| {
        explorer.terminal.shows("✗ compile").lacks("mac, clang");
        explorer.press("grid").shows("mac, clang");
    });
}

#[test]
fn following_the_end() {
    let script = "exec $W run -- sh -c 'cat a.log; exec sleep 60'";
    walk(&[("a.log", &chatter(300))], script, |explorer| {
        explorer.terminal.shows("number 300");
        explorer.press("start").lacks("number 300");
        explorer.press("follow").shows("number 300");
        explorer.press("quit").status();
    });
}

#[test]
fn redrawing() {
    let times_drawn = |terminal: &Terminal| {
        String::from_utf8_lossy(&terminal.bytes())
            .matches("omega")
            .count()
    };
    walk_in("omega\n", |explorer| {
        let before = times_drawn(explorer.terminal.shows("omega"));
        explorer
            .press("redraw")
            .until("a redraw", |terminal| times_drawn(terminal) > before);
    });
}

#[test]
fn running_again_and_interrupting() {
    let program = "#!/bin/sh\necho x >> calls; echo \"call $(grep -c . calls) with <$*>\"\n\
                   [ $(grep -c . calls) = 3 ] && exec sleep 60\n\
                   echo 'FAILED t.py::test_adds - KeyError: 1'; echo '=== 1 failed in 0.1s ==='; exit 1\n";
    let script = "chmod +x pytest; exec $W run -- ./pytest";
    walk(&[("pytest", program)], script, |explorer| {
        explorer.terminal.shows("rerun failed");
        explorer
            .press("rerun-failed")
            .shows("call 2 with <t.py::test_adds>")
            .shows("rerun failed");
        explorer.press("rerun").shows("call 3 with <>");
        explorer.press("interrupt").shows("cancelled");
        assert_eq!(explorer.press("quit").status(), 130);
    });
}

#[test]
fn leaving_the_explorer_and_coming_back() {
    let files = [
        ("a.log", COMPILE_ERROR),
        ("ring.c", ""),
        ("editor", "echo editing \"$*\"; read line"),
    ];
    let script =
        "set -m; EDITOR='sh editor' $W a.log; echo suspended; read line; fg; echo status $?";
    walk(&files, script, |explorer| {
        explorer.terminal.shows("✗ compile");
        explorer
            .press("suspend")
            .shows("suspended")
            .keys("\r")
            .shows("lenght");
        explorer
            .press("edit")
            .shows("editing")
            .keys("\r")
            .shows("lenght");
        explorer.press("quit").shows("status 0");
    });
}
