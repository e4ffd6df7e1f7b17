//! `whyred run`, and the runs that it records.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Sandbox, cause, eventually, jobs, project};

const STATE: &str = "../home/.local/state/whyred/runs";

fn recorded(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(sandbox.path(STATE))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn has_ended(sandbox: &Sandbox, pid_file: &str) -> bool {
    let state = || {
        sandbox
            .shell(&format!(
                "cat /proc/$(cat {pid_file})/stat || ps -o stat= -p $(cat {pid_file})"
            ))
            .out
    };
    eventually(|| state().is_empty() || state().contains(" Z "))
}

#[test]
fn a_real_cargo_build_breaks_and_is_fixed() {
    let mut sandbox = Sandbox::new();
    let home = std::env::var("HOME").unwrap_or_default();
    sandbox.env.push((
        "RUSTUP_HOME".into(),
        std::env::var("RUSTUP_HOME").unwrap_or(format!("{home}/.rustup")),
    ));
    sandbox
        .env
        .extend(std::env::vars().filter(|(name, _)| name == "RUSTUP_TOOLCHAIN"));
    sandbox
        .write(
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n",
        )
        .write("src/main.rs", "fn main() { totl(); }\n");

    let mut terminal = sandbox.terminal("$W run -- cargo check --offline; echo status $?", 100, 30);
    terminal
        .shows("✗ failed")
        .shows("compile: cannot find function `totl`")
        .shows("main.rs:1");
    sandbox.write("src/main.rs", "fn main() {}\n");
    terminal
        .keys("r")
        .shows("run 2 of 2")
        .shows("✓ passed")
        .shows("fixed")
        .keys("q")
        .shows("status 0");

    let report = sandbox.json(&[]);
    assert_eq!(
        [jobs(&report, 0), jobs(&report, 1)],
        [
            ["cargo check --offline failed"],
            ["cargo check --offline passed"]
        ]
    );
    assert_eq!(report["runs"][0]["jobs"][0]["status_from"], "exit");
    assert_eq!(
        sandbox.run(&["grep", "-q", "cannot find function"]).status,
        0
    );
    sandbox.terminal("exec $W", 100, 30).shows("run 1 of 2");
}

#[test]
fn the_command_gets_a_terminal_its_arguments_and_nothing_to_wait_for() {
    let script = "test -t 1 && echo tty; cat; read x < /dev/tty; echo \"$PAGER|$1\"; exit 7";
    let sandbox = Sandbox::new().with("SCRIPT", script);
    sandbox
        .terminal(
            "$W run -- sh -c \"$SCRIPT\" - '$HOME; *'; echo status $?",
            100,
            24,
        )
        .shows("1  tty")
        .shows("cat|$HOME; *")
        .shows("✗ failed")
        .keys("q")
        .shows("status 7");
}

#[test]
fn without_a_terminal_output_passes_through_and_the_report_follows() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("a.c", "int main(void) { return totl; }\n")
        .run(&["run", "--", "sh", "-c", "echo building; cc -c a.c"]);
    assert!(
        ran.status == 1 && ran.out.starts_with("building\n") && ran.out.contains("Cause (compile)"),
        "{}",
        ran.out
    );
    assert_eq!(
        sandbox.run(&["run", "--", "sh", "-c", "kill -9 $$"]).status,
        137
    );
    let missing = sandbox.run(&["run", "--", "no-such-program"]);
    assert_eq!(
        (missing.status, missing.err.as_str()),
        (127, "whyred: no-such-program: command not found\n")
    );
    assert_eq!(
        sandbox
            .run(&["run", "--", "sh", "-c", "sleep 20 & echo started"])
            .status,
        0
    );
}

#[test]
fn ctrl_c_stops_the_build_and_quitting_ends_its_whole_group() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal(
        "$W run -- sh -c 'sleep 100 & echo $! > pid; echo ready; wait'; echo status $?",
        100,
        24,
    );
    terminal
        .shows("1  ready")
        .keys("\x03")
        .shows("cancelled")
        .keys("q")
        .shows("status 130");
    assert!(has_ended(&sandbox, "pid"));

    let mut terminal = sandbox.terminal(
        "$W run -- sh -c 'trap \"\" TERM; echo $$ > pid; echo ready; sleep 100'; echo status $?",
        100,
        24,
    );
    terminal.shows("1  ready").keys("q").shows("status 137");
    assert!(has_ended(&sandbox, "pid"));
}

#[test]
fn runs_are_private_listed_picked_bounded_and_cleared() {
    let sandbox = Sandbox::new();
    sandbox.shell("for n in 1 2 3; do $W run --keep 2 -- echo first; done; $W run -- false; $W run --no-record -- true; mkdir other; cd other; $W run -- true");
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let folder = &recorded(&sandbox)[0];
    assert_eq!(
        (
            recorded(&sandbox).len(),
            mode(folder),
            mode(&folder.join("log")),
            mode(&folder.join("run.json"))
        ),
        (4, 0o700, 0o600, 0o600)
    );

    let listed = sandbox.run(&["runs"]).out;
    assert!(
        listed.starts_with(" 1  false  ✗  1 run,")
            && listed.contains(" 2  echo first  ✓✓  2 runs,"),
        "{listed}"
    );
    assert_eq!(
        [
            jobs(&sandbox.json(&[]), 0),
            jobs(&sandbox.json(&["--recorded", "2"]), 1)
        ],
        [["false failed"], ["echo first passed"]]
    );
    assert_eq!(
        sandbox.run(&["runs", "--clear"]).out,
        "Deleted 3 recorded runs.\n"
    );

    sandbox.shell("for n in 1 2 3; do $W run --keep-size 1K -- printf %400s; done");
    assert_eq!(sandbox.json(&[])["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn an_edit_that_fixes_a_build_does_not_make_it_flaky() {
    let history = |change: &str| {
        let sandbox = Sandbox::new();
        sandbox.write(
            "build",
            "test -e ../mended && exit; echo 'a.c:1:1: error: broken'; exit 1\n",
        );
        sandbox.shell(&format!("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a; $W run -- sh build; {change}; $W run -- sh build"));
        let report = sandbox.json(&[]);
        report["runs"][0]["commit"]
            .is_string()
            .then(|| report["failures"][0]["history"].clone())
    };
    // Without git there are no commits to compare.
    let has_git = Sandbox::new().shell("git --version").status == 0;
    assert_eq!(history("touch ../mended"), has_git.then(|| "flaky".into()));
    assert_eq!(
        history("echo true > build"),
        has_git.then(|| "fixed".into())
    );
}

#[test]
fn a_kill_a_full_disk_or_two_at_once_damages_no_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "build",
        "seq 1 20000; if test -e die; then kill -9 $PPID; fi\n",
    );
    sandbox.shell(
        "for n in 1 2 3 4; do $W run -- sh build > /dev/null & done; wait; touch die; $W run -- sh build; rm die",
    );
    let full = sandbox.shell("trap '' XFSZ; ulimit -f 16; $W run -- sh build");
    assert!(
        full.status == 0 && full.out.contains("\n20000\n") && full.out.contains("was not recorded"),
        "{}",
        full.err
    );
    assert_eq!(sandbox.run(&["grep", "-hc", "."]).out, "20000\n".repeat(4));

    let homeless = sandbox
        .write("file", "")
        .shell("XDG_STATE_HOME=$PWD/file $W run -- echo built");
    assert!(
        homeless.status == 0
            && homeless.out.starts_with("built\n")
            && homeless.out.contains("was not recorded")
    );
}

#[test]
fn a_run_recorded_in_format_1_opens_whole() {
    let (sandbox, fixture) = (Sandbox::new(), project("tests/fixtures/recorded-format-1"));
    let facts = std::fs::read_to_string(format!("{fixture}/run.json")).unwrap();
    let here = sandbox.path("").canonicalize().unwrap();
    sandbox.write(
        &format!("{STATE}/a/run.json"),
        facts.replace("/tmp/ring", &here.to_string_lossy()),
    );
    sandbox.write(
        &format!("{STATE}/a/log"),
        std::fs::read(format!("{fixture}/log")).unwrap(),
    );
    let report = sandbox.json(&[]);
    assert_eq!(jobs(&report, 0), ["make CC=gcc failed"]);
    assert_eq!(
        (
            cause(&report)["location"]["file"].as_str(),
            report["runs"][0]["commit"].as_str().map(str::len)
        ),
        (Some("stats.c"), Some(40))
    );
    assert!(report["runs"][0]["jobs"][0]["seconds"].as_f64().unwrap() > 0.0);
}
