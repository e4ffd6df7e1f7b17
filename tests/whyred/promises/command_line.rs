//! Each subcommand, flag and alias of versions 0.1 and 0.2 does its job.

mod keys;
mod settings;

use serde_json::json;

use crate::json::{cause, each, jobs, list, run_names};
use crate::logs::targets::{locked, pytest};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, github, gzip, zip};
use crate::remote::github::{RUN, job, logged_in, path, run, usual};
use crate::remote::server::{Reply, Server};
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, assert_lacks};

fn with_failed_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    sandbox
}

#[test]
fn an_input_is_a_file_a_line_of_one_a_dash_or_a_pipe() {
    let sandbox = with_failed_log();
    for script in ["$W a.log", "$W a.log:2", "$W - < a.log", "cat a.log | $W"] {
        assert_has(&sandbox.shell(script).out, &[MESSAGE]);
    }
    sandbox.write("long.log", chatter(500));
    let mut terminal = sandbox.terminal("exec $W long.log:412", 80, 24);
    terminal.shows("note number 412");
}

#[test]
fn help_and_version() {
    let sandbox = Sandbox::new();
    let subcommands = [
        "run",
        "report",
        "grep",
        "diff",
        "runs",
        "rules",
        "completions",
    ];
    for flag in ["-h", "--help"] {
        assert_has(&sandbox.run(&[flag]).out, &subcommands);
    }
    for subcommand in subcommands {
        let usage = format!("Usage: whyred {subcommand}");
        assert_has(&sandbox.run(&[subcommand, "--help"]).out, &[&usage]);
        // grep's `-h` is `--no-filename`.
        if subcommand != "grep" {
            assert_has(&sandbox.run(&[subcommand, "-h"]).out, &[&usage]);
        }
    }
    for flag in ["-V", "--version"] {
        assert_has(&sandbox.run(&[flag]).out, &[env!("CARGO_PKG_VERSION")]);
    }
}

#[test]
fn every_subcommand_takes_the_shared_options_before_or_after_its_name() {
    let options = "--as runs --history 0 --bell --ascii --color never \
                   --max-expanded 1G --max-members 9 --max-nesting 3";
    let sandbox = with_failed_log();
    for (subcommand, arguments) in [
        ("run", "-- true"),
        ("report", "a.log"),
        ("grep", "error a.log"),
        ("diff", "a.log a.log"),
        ("runs", ""),
        ("rules", ""),
        ("completions", "bash"),
    ] {
        for script in [
            format!("$W {options} {subcommand} {arguments}"),
            format!("$W {subcommand} {options} {arguments}"),
        ] {
            let ran = sandbox.shell(&script);
            assert_eq!(ran.status, 0, "{script}: {}", ran.err);
        }
    }
}

#[test]
fn follow_shows_what_is_appended_and_bell_rings_at_the_first_error() {
    const BELL: u8 = 7;
    for flag in ["-f", "--follow"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", "starting up\n");
        let mut terminal = sandbox.terminal(&format!("exec $W --bell {flag} a.log"), 80, 24);
        terminal.shows("starting up");
        assert!(!terminal.bytes().contains(&BELL));
        sandbox.append("a.log", "ring.c:12:9: error: no such member\n");
        terminal.shows("no such member");
        terminal.until("the bell", |terminal| terminal.bytes().contains(&BELL));
    }
}

#[test]
fn as_takes_files_as_runs_or_as_jobs() {
    let sandbox = Sandbox::new();
    for name in ["linux.log", "mac.log", "try1.log", "try2.log"] {
        sandbox.write(name, COMPILE_ERROR);
    }
    let as_runs = sandbox.json(&["--as", "runs", "linux.log", "mac.log"]);
    assert_eq!(run_names(&as_runs), ["linux", "mac"]);
    let as_jobs = sandbox.json(&["--as", "jobs", "try1.log", "try2.log"]);
    assert_eq!(jobs(&as_jobs, 0), ["try1 failed", "try2 failed"]);
}

#[test]
fn history_adds_earlier_runs_to_a_url() {
    let server = Server::new(|request| match path(request)[..] {
        ["runs"] => Reply::json(json!({"workflow_runs": [run(70, 1), run(60, 1)]})),
        ["runs", "60", "attempts", "1", "jobs"] => {
            let job = job(2, "test (mac)", "success");
            Reply::json(json!({"jobs": [job]}))
        }
        _ => usual(request),
    });
    let report = logged_in(&server).json(&["--history", "1", &server.url(RUN)]);
    assert_eq!(run_names(&report), ["CI #6", "CI #7"]);
}

#[test]
fn base_adds_the_run_of_the_default_branch_to_a_url() {
    let server = Server::new(|request| {
        let mut of_main = run(60, 1);
        of_main["head_branch"] = "main".into();
        match request.route("/api/v3/repos/o/")[..] {
            ["r"] => Reply::json(json!({"default_branch": "main"})),
            ["r", "pulls"] => Reply::json(json!([])),
            ["r", "compare", _] => Reply::json(json!({"merge_base_commit": {"sha": "0a1b2c60"}})),
            ["r", "commits"] => Reply::json(json!([{"sha": "0a1b2c60"}])),
            ["r", "actions", .., "runs"] => Reply::json(json!({"workflow_runs": [of_main]})),
            ["r", "actions", "runs", "60", "attempts", "1", "jobs"] => {
                Reply::json(json!({"jobs": [job(1, "test (linux)", "failure")]}))
            }
            _ => usual(request),
        }
    });
    let (sandbox, url) = (logged_in(&server), server.url(RUN));
    assert_eq!(each(&sandbox.json(&[&url])["runs"], "base"), [false]);
    let report = sandbox.json(&["--base", &url]);
    assert_eq!(each(&report["runs"], "base"), [true, false]);
    assert_eq!(report["runs"][0]["commit"], "0a1b2c60");
    assert_eq!(each(&report["failures"], "on_base"), [true]);
}

#[test]
fn against_names_the_base_before_or_after_the_subcommand() {
    let sandbox = with_failed_log();
    sandbox.write("main.log", COMPILE_ERROR);
    for words in ["--against main.log report", "report --against main.log"] {
        let report = sandbox
            .shell(&format!("$W {words} --format json a.log"))
            .json();
        assert_eq!(each(&report["runs"], "base"), [true, false]);
        assert_eq!(each(&report["failures"], "on_base"), [true]);
    }
}

#[test]
fn ascii_and_color_set_how_a_report_is_drawn() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "ring.c:12:9: error: no such member\n");
    assert!(!sandbox.run(&["a.log"]).out.is_ascii());
    assert!(sandbox.run(&["--ascii", "a.log"]).out.is_ascii());
    for flag in ["--color", "--colour"] {
        for (when, has_colour) in [("always", true), ("never", false), ("auto", false)] {
            let printed = sandbox.run(&[flag, when, "a.log"]).out;
            assert_has(&printed, &["no such member"]);
            assert_eq!(printed.contains('\x1b'), has_colour, "{flag} {when}");
        }
    }
}

#[test]
fn each_limit_refuses_only_what_is_past_it() {
    let sandbox = Sandbox::new();
    sandbox.write("big.gz", gzip(&[b'\n'; 100_000]));
    sandbox.write("three.zip", zip(&[("a", b"a"), ("b", b"b"), ("c", b"c")]));
    sandbox.write("deep.gz", gzip(&gzip(&gzip(b"text\n"))));
    for (flag, too_low, enough, input) in [
        ("--max-expanded", "50K", "1M", "big.gz"),
        ("--max-members", "2", "3", "three.zip"),
        ("--max-nesting", "2", "3", "deep.gz"),
    ] {
        assert_eq!(sandbox.run(&[flag, too_low, input]).status, 2, "{flag}");
        assert_eq!(sandbox.run(&[flag, enough, input]).status, 0, "{flag}");
    }
    for size in ["200000", "200k", "200KB", "1MiB", "1G", "1T"] {
        let ran = sandbox.run(&["--max-expanded", size, "big.gz"]);
        assert_eq!(ran.status, 0, "{size}: {}", ran.err);
    }
}

#[test]
fn report_prints_each_format_and_explains() {
    let sandbox = with_failed_log();
    sandbox.write("ring.c", "");
    let print = |format| sandbox.run(&["report", "--format", format, "a.log"]);
    let text = print("text").out;
    assert_has(&text, &[MESSAGE]);
    assert_eq!(sandbox.run(&["report", "a.log"]).out, text);
    assert_eq!(cause(&print("json").json())["message"], MESSAGE);
    assert_has(&print("markdown").out, &["```", MESSAGE]);
    let entry = format!("ring.c:12:9: error: {MESSAGE}");
    assert!(print("quickfix").out.starts_with(&entry));

    assert_lacks(&text, &["gcc/error"]);
    let explained = sandbox.run(&["report", "--explain", "a.log"]).out;
    assert_has(&explained, &["gcc/error"]);
}

#[test]
fn tests_lists_the_failed_tests_in_each_format() {
    let sandbox = Sandbox::new();
    let log = pytest(&[locked("t.py::test_adds")], &["t.py::test_opens"]);
    sandbox.write("a.log", log);
    for format in ["", "--format text", "--format markdown", "--format json"] {
        let ran = sandbox.shell(&format!("$W report --tests {format} a.log"));
        assert_eq!(ran.status, 0, "{}", ran.err);
        assert_has(&ran.out, &["t.py::test_adds"]);
        assert_lacks(&ran.out, &["test_opens", "conftest.py"]);
    }
}

#[test]
fn budget_bounds_the_markdown_report_and_is_60_000_bytes_by_default() {
    let sandbox = Sandbox::new();
    let name = "wide_".repeat(60);
    let errors = (0..190).map(|n| format!("f{n}.c:1:1: error: {name}{n} is unknown\n"));
    sandbox.write("a.log", errors.collect::<String>());
    let size_with = |option: &str| {
        let ran = sandbox.shell(&format!("$W report --format markdown {option} a.log"));
        assert_has(&ran.out, &["f0.c:1"]);
        ran.out.len()
    };
    assert!(size_with("--budget 2000") <= 2000);
    assert!((2001..=6000).contains(&size_with("--budget 6000")));
    assert!((6001..=60_000).contains(&size_with("")));
}

#[test]
fn markdown_has_a_failure_s_place_job_and_command_and_masks_secrets() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let output = format!("ring.c:12:9: error: {token} is no name\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.log", github("linux", 1, 'a', &[("./bake all", &output)]));
    let print = |format| sandbox.run(&["report", "--format", format, "a.log"]).out;
    let markdown = print("markdown");
    assert_has(
        &markdown,
        &["ring.c:12", "linux", "./bake all", "is no name"],
    );
    assert_lacks(&markdown, &[&token]);
    assert_has(&print("json"), &[&token]);
}

#[test]
fn quickfix_points_at_the_source_or_else_at_the_log() {
    let sandbox = with_failed_log();
    let entries = || {
        sandbox
            .run(&["report", "--format", "quickfix", "a.log"])
            .out
    };
    assert!(entries().starts_with("a.log:3:"), "{}", entries());
    sandbox.write("ring.c", "");
    assert!(
        entries().starts_with("ring.c:12:9: error: "),
        "{}",
        entries()
    );
}

#[test]
fn watch_runs_the_command_again_on_a_save() {
    for flag in ["-w", "--watch"] {
        let sandbox = Sandbox::new();
        if !sandbox.has_program("git") {
            return;
        }
        sandbox.write("a.txt", "the first draft\n");
        assert_eq!(sandbox.shell("git init -q && git add .").status, 0);
        let script = format!("exec $W run {flag} -- cat a.txt");
        let mut terminal = sandbox.terminal(&script, 80, 24);
        terminal.shows("the first draft");
        sandbox.write("a.txt", "the second draft\n");
        terminal.shows("the second draft");
    }
}

#[test]
fn grep_takes_each_flag_in_its_short_and_its_long_form() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "one\ntwo (2)\nThree\nthree ones\n-five\n");
    sandbox.write("b.log", "six\n");
    #[rustfmt::skip]
    let cases = [
        ("-e", "--regexp", "-five a.log", "5:-five\n"),
        ("-i", "--ignore-case", "three a.log", "3:Three\n4:three ones\n"),
        ("-F", "--fixed-strings", "'o (2' a.log", "2:two (2)\n"),
        ("-w", "--word-regexp", "one a.log", "1:one\n"),
        ("-x", "--line-regexp", ".hree a.log", "3:Three\n"),
        ("-v", "--invert-match", "e a.log", "2:two (2)\n"),
        ("-c", "--count", "one a.log b.log", "a:2\nb:0\n"),
        ("-l", "--files-with-matches", "six a.log b.log", "b\n"),
        ("-o", "--only-matching", "t.o a.log", "2:two\n"),
        ("-q", "--quiet", "one a.log", ""),
        ("-m", "--max-count", "1 one a.log", "1:one\n"),
        ("-C", "--context", "1 Three a.log", "2-two (2)\n3:Three\n4-three ones\n"),
        ("-A", "--after-context", "1 Three a.log", "3:Three\n4-three ones\n"),
        ("-B", "--before-context", "1 Three a.log", "2-two (2)\n3:Three\n"),
        ("-h", "--no-filename", "six a.log b.log", "1:six\n"),
        ("-n", "--line-number", "six a.log b.log", "b:1:six\n"),
    ];
    let assert_prints = |arguments: &str, wanted: &str| {
        let ran = sandbox.shell(&format!("$W grep {arguments}"));
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.err);
        assert_eq!(ran.out, wanted, "{arguments}");
    };
    for (short, long, rest, wanted) in cases {
        assert_prints(&format!("{short} {rest}"), wanted);
        assert_prints(&format!("{long} {rest}"), wanted);
    }
    assert_prints("-e two -e five a.log", "2:two (2)\n5:-five\n");
    // These change nothing, and are accepted for grep's sake.
    for flags in ["-E", "-r", "-rnE"] {
        assert_prints(&format!("{flags} six b.log"), "1:six\n");
    }
}

#[test]
fn diff_prints_what_is_new_in_its_second_input() {
    let sandbox = Sandbox::new();
    sandbox.write("before", "kept\ndropped\n");
    sandbox.write("after", "kept\nadded\n");
    let printed = sandbox.run(&["diff", "before", "after"]).out;
    assert_has(&printed, &["added"]);
    assert_lacks(&printed, &["kept", "dropped"]);
}

#[test]
fn run_records_as_much_as_it_is_told_to_keep() {
    for (options, kept) in [
        ("", 3),
        ("--no-record", 0),
        ("--keep 1", 1),
        ("--keep-size 1K", 2),
    ] {
        let sandbox = Sandbox::new();
        for _ in 0..3 {
            let ran = sandbox.shell(&format!("$W run {options} -- printf %400s"));
            assert_eq!(ran.status, 0, "{options}: {}", ran.err);
        }
        assert_eq!(sandbox.entries(RECORDED_RUNS).len(), kept, "{options}");
    }
}

#[test]
fn run_needs_no_dashes_before_its_command() {
    let printed = Sandbox::new().run(&["run", "echo", "one", "--keep"]).out;
    assert!(printed.starts_with("one --keep\n"), "{printed}");
}

#[test]
fn runs_lists_and_clears_and_recorded_picks_a_command() {
    let sandbox = Sandbox::new();
    sandbox.shell("$W run -- echo older; $W run -- echo newer");
    sandbox.shell("mkdir other; cd other; $W run -- echo elsewhere");

    let here = sandbox.run(&["runs"]).out;
    assert_has(&here, &["echo older", "echo newer"]);
    assert_lacks(&here, &["echo elsewhere"]);
    assert_has(&sandbox.run(&["runs", "--all"]).out, &["echo elsewhere"]);

    assert_eq!(jobs(&sandbox.json(&[]), 0), ["echo newer passed"]);
    let second = sandbox.json(&["--recorded", "2"]);
    assert_eq!(list(&second["runs"]).len(), 1);
    assert_eq!(jobs(&second, 0), ["echo older passed"]);
    assert_eq!(sandbox.shell("$W grep --recorded 2 er").out, "1:older\n");

    sandbox.run(&["runs", "--clear"]);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 1);
    sandbox.run(&["runs", "--clear", "--all"]);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 0);
}

#[test]
fn rules_lists_filters_tries_and_checks() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(&["rules"]).out, &["gcc/error", "tsc/error"]);
    for arguments in [
        "gcc/",
        "--try 'a.c:1:1: error: no such type'",
        "--try '-a.c:1:1: error: no such type'",
    ] {
        let listed = sandbox.shell(&format!("$W rules {arguments}")).out;
        assert_has(&listed, &["gcc/error"]);
        assert_lacks(&listed, &["tsc/error"]);
    }

    let rule = "[[rule]]\nname = 'jam'\npattern = '^JAM'\n";
    sandbox.write("good.toml", format!("{rule}samples = ['JAM']"));
    sandbox.write("bad.toml", format!("{rule}samples = ['fine']"));
    assert_eq!(sandbox.shell("$W rules --check good.toml").status, 0);
    let both = sandbox.shell("$W rules --check good.toml bad.toml");
    assert_eq!(both.status, 1);
    assert_has(&both.out, &["bad/jam"]);
}

#[test]
fn completions_are_printed_for_each_shell() {
    let sandbox = Sandbox::new();
    for (shell, mark) in [
        ("bash", "complete -F"),
        ("zsh", "#compdef whyred"),
        ("fish", "complete -c whyred"),
        ("elvish", "edit:completion"),
        ("powershell", "Register-ArgumentCompleter"),
        ("man", ".TH whyred"),
    ] {
        assert_has(&sandbox.run(&["completions", shell]).out, &[mark]);
    }
}
