//! Nothing is lost or hidden without a word.

use crate::json::string;
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, zip};
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn a_command_ends_though_what_it_left_running_keeps_writing() {
    for writer in ["while echo tick; do sleep 0.1; done", "sleep 1; echo late"] {
        let ran = Sandbox::new().run(&["run", "--", "sh", "-c", &format!("({writer}) & exit 3")]);
        assert_eq!(ran.status, 3);
        assert_has(&ran.out, &["was still running when it ended"]);
    }
}

#[test]
fn a_file_that_is_overwritten_only_in_the_middle_is_a_new_run() {
    let build = |middle: &str| format!("{}{middle}\n{}", chatter(100), chatter(100));
    for end in ["", "and more\n"] {
        let sandbox = Sandbox::new();
        sandbox.write("live.log", build("a.c:1:1: error: one"));
        let mut terminal = sandbox.terminal("exec $W -f live.log", 100, 24);
        terminal.shows("one");
        sandbox.write("next", build("a.c:1:1: error: two") + end);
        sandbox.shell("dd if=next of=live.log conv=notrunc bs=1048576");
        terminal.shows("run 2 of 2").shows("two");
    }
}

#[test]
fn every_format_says_that_a_checkout_s_file_muted_an_error() {
    let as_rule =
        |role: &str| format!("[[rule]]\nname = 'quiet'\nrole = '{role}'\npattern = 'undeclared'");
    for config in [
        "mute = ['undeclared']",
        "mute = ['.']",
        &as_rule("noise"),
        &as_rule("warning"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("a.log", COMPILE_ERROR)
            .write(".whyred.toml", config);
        for format in ["text", "json", "markdown", "quickfix"] {
            let out = sandbox.run(&["report", "--format", format, "a.log"]).out;
            assert!(out.contains(".whyred.toml"), "{config}\n{out}");
            assert!(out.contains("it muted "), "{config}\n{out}");
        }
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("a.log", COMPILE_ERROR)
        .write(".whyred.toml", "mute = ['no such line']");
    assert_lacks(&sandbox.run(&["a.log"]).out, &["muted"]);
}

#[test]
fn a_checkout_s_file_cannot_hide_that_a_build_was_stopped() {
    let configs = [
        "mute = ['.']",
        "[[rule]]\nname = 'quiet'\nrole = 'warning'\npattern = 'undeclared|Error 1'",
        "[[rule]]\nname = 'fine'\ntool = 'make'\nrole = 'passed'\npattern = 'Error 1'",
        "[[rule]]\nname = 'ok'\nevent = 'passed'\npattern = '(?<test>undeclared|Error 1)'",
        "mute = ['Error 1']\n[[wording]]\nrole = 'excuse'\npattern = 'undeclared'",
    ];
    let quoted = format!("Started by timer\nFinished: SUCCESS\n{COMPILE_ERROR}");
    for config in configs {
        let sandbox = Sandbox::new();
        sandbox.write(".whyred.toml", config);
        for (log, status) in [(COMPILE_ERROR, 1), (&quoted, 1), ("cc -c ring.c\n", 0)] {
            let ran = sandbox
                .write("a.log", log)
                .run(&["report", "--check", "a.log"]);
            assert_eq!(ran.status, status, "{config}\n{}{}", ran.out, ran.err);
        }
    }
}

#[test]
fn what_the_user_mutes_fails_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.log", COMPILE_ERROR)
        .write(".whyred.toml", "mute = ['no such line']")
        .write("../home/.config/whyred/config.toml", "mute = ['.']");
    assert_eq!(sandbox.run(&["report", "--check", "a.log"]).status, 0);
}

#[test]
fn patterns_that_would_take_too_much_memory_are_refused_by_their_file() {
    let patterns: Vec<String> = (0..3000)
        .map(|number| format!(r"'\pL{{24}} a{number}'"))
        .collect();
    let sandbox = Sandbox::new();
    sandbox
        .write("a.log", COMPILE_ERROR)
        .write(".whyred.toml", format!("mute = [{}]", patterns.join(",")));
    let ran = sandbox.run(&["a.log"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &[".whyred.toml:1", "past 64 MiB"]);
}

#[test]
fn members_of_a_zip_that_share_a_name_are_a_problem() {
    let mut archive = zip(&[("one.log", b"first\n"), ("two.log", b"second\n")]);
    while let Some(start) = memchr::memmem::find(&archive, b"two.log") {
        archive[start..start + 3].copy_from_slice(b"one");
    }
    let report = Sandbox::new().write("a.zip", archive).json(&["a.zip"]);
    assert!(string(&report["problems"][0]["message"]).contains("share a name"));
}

#[test]
fn a_damaged_record_is_noted_until_it_is_cleared() {
    let sandbox = Sandbox::new();
    let record = "$W run -- sh -c 'test ! -e broken'";
    sandbox.shell(&format!(
        "{record}; touch broken; {record}; cd ../home/.local/state/whyred/runs; \
         cd $(ls | tail -1); head -c 150 run.json > cut; mv cut run.json"
    ));
    for command in ["report", "runs"] {
        let ran = sandbox.run(&[command]);
        assert!(
            ran.out.contains("this recorded run is damaged"),
            "{command}"
        );
    }
    assert_eq!(sandbox.run(&["report", "--check"]).status, 2);
    let printed = sandbox.shell("mkdir other; cd other; $W runs").out;
    assert_lacks(&printed, &["damaged"]);
    assert_eq!(
        sandbox.run(&["runs", "--clear"]).out,
        "Deleted 2 recorded runs.\n"
    );
}

#[test]
fn a_limit_on_the_size_of_files_is_a_message_and_stops_no_build() {
    let sandbox = Sandbox::new();
    let piped = sandbox.shell("ulimit -f 100; seq 1000000 | $W report");
    assert_eq!(piped.status, 2);
    assert_has(&piped.err, &["too large"]);
    let ran = sandbox.shell("ulimit -f 100; $W run -- seq 1000000");
    assert_eq!(ran.status, 0);
    assert_has(&ran.out, &["\n1000000\n", "too large"]);
}

#[test]
fn a_reader_that_has_seen_enough_changes_no_status() {
    let sandbox = Sandbox::new();
    for job in 0..20 {
        let errors = (0..200).map(|line| {
            format!(
                "a.c:{line}:1: error: no x{job}y{line} {}\n",
                "z".repeat(100)
            )
        });
        sandbox.write(&format!("bad/{job}.log"), errors.collect::<String>());
        sandbox.write(&format!("good/{job}.log"), "fine\n");
    }
    for command in ["report --check --format quickfix bad", "diff good bad"] {
        let ran = sandbox.shell(&format!("($W {command}; echo $? >&2) | head -1"));
        assert_eq!(ran.err, "1\n", "{command}");
    }
}

#[test]
fn a_quickfix_entry_points_at_a_real_file_or_at_none() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    let of_file = sandbox
        .run(&["report", "--format", "quickfix", "a.log"])
        .out;
    assert!(of_file.starts_with("a.log:"), "{of_file}");
    assert_has(&of_file, &["in ring.c, line 12"]);
    let of_pipe = sandbox.shell("cat a.log | $W report --format quickfix").out;
    assert!(
        of_pipe.starts_with(&format!("error: {MESSAGE}")),
        "{of_pipe}"
    );
}

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    for (typed, meant) in [
        ("reprot", "report"),
        ("gerp", "grep"),
        ("rnu", "run"),
        ("help", "--help"),
    ] {
        let ran = sandbox.run(&[typed, "a.log"]);
        assert_eq!(ran.status, 2);
        assert_has(&ran.err, &[&format!("did you mean `whyred {meant}`?")]);
    }
    assert_has(&sandbox.run(&["output"]).err, &["No such file"]);
}

#[test]
fn every_form_of_report_tells_of_a_damaged_input() {
    let sandbox = Sandbox::new();
    let cut_short = r#"<testsuite name="c"><testcase name="ok"/><testcase name="bad"><fail"#;
    sandbox.write("t.xml", cut_short);
    for format in ["text", "markdown", "json"] {
        let ran = sandbox.run(&["report", "--tests", "--format", format, "t.xml"]);
        assert_has(&ran.out, &["t.xml", "damaged JUnit XML"]);
    }
    let ran = sandbox.run(&["report", "--format", "quickfix", "t.xml"]);
    assert_eq!(ran.out, "");
    assert_has(&ran.err, &["t.xml", "damaged JUnit XML"]);
}

#[test]
fn an_option_that_does_not_apply_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    let ran = sandbox.run(&["report", "--history", "3", "a.log"]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.out, &[MESSAGE, "note: --history"]);
    let ran = sandbox.run(&["report", "--tests", "--format", "quickfix", "a.log"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["--tests is for"]);
}
