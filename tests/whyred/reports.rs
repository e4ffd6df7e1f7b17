//! The printed forms, users' own rules, and log text staying text in all of them.

use crate::logs::{COMPILE_ERROR, MESSAGE, github};
use crate::support::{Sandbox, cause, project};

#[test]
fn the_demo_in_each_form() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -R '{}' runs", project("assets/demo/runs")));
    insta::assert_snapshot!("report_text", sandbox.run(&["runs/"]).out);
    insta::assert_snapshot!(
        "report_markdown",
        sandbox
            .run(&["report", "--format", "markdown", "runs/"])
            .out
    );
}

#[test]
fn json_has_the_documented_shape() {
    let sandbox = Sandbox::new();
    let mut report = sandbox
        .write(
            "a.log",
            github("build (linux)", 1, 'a', &[("make", COMPILE_ERROR)]),
        )
        .json(&["a.log"])
        .to_string();
    // A signature is opaque.
    report = regex::Regex::new(r#""signature":"[0-9a-f]{16}""#)
        .unwrap()
        .replace_all(&report, r#""signature":"…""#)
        .into();
    insta::assert_snapshot!(
        "report_json",
        format!(
            "{:#}",
            serde_json::from_str::<serde_json::Value>(&report).unwrap()
        )
    );
}

#[test]
fn quickfix_points_into_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write("src/ring.c", "").write(
        "a.log",
        COMPILE_ERROR.replace("ring.c:12", r"D:\a\app\src\ring.c:12"),
    );
    assert_eq!(
        sandbox
            .run(&["report", "--format", "quickfix", "a.log"])
            .out,
        format!("src/ring.c:12:9: error: {MESSAGE}\n")
    );
}

#[test]
fn no_control_character_reaches_any_report() {
    let hostile = "\x1b]52;c;eA==\x07\x1b[2J\u{9b}31m\u{202e}";
    let sandbox = Sandbox::new();
    let name = format!("run/{hostile}.log");
    sandbox
        .write(
            &name,
            COMPILE_ERROR.replace("undeclared", &format!("{hostile} ##vso[task.complete]")),
        )
        .write("run/b.log", "fine\n");
    let commands = [
        "report",
        "report --explain",
        "report --format json",
        "report --format markdown",
        "report --format quickfix",
        "grep .",
        "grep --json .",
        "diff run/b.log",
    ];
    for command in commands {
        let ran = sandbox.shell(&format!("$W {command} run"));
        assert!(
            !ran.out.is_empty()
                && !ran.out.contains(
                    |character: char| character != '\n' && character.is_control()
                        || character == '\u{202e}'
                ),
            "{command}"
        );
    }
    assert!(!sandbox.run(&["./run"]).out.contains("##vso["));
    assert!(!sandbox.run(&[hostile]).err.contains('\x1b'));
}

#[test]
fn markdown_keeps_log_text_inert_and_masks_credentials() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let log = format!(
        "a.c:1:1: error: @team <img src=x> `|` {token} https://bot:hunter2@example.com\n    1 | ```\n      | ^\nmake: *** [a.o] Error 1\n"
    );
    let page = Sandbox::new()
        .write("a.log", log)
        .run(&["report", "--format", "markdown", "a.log"])
        .out;
    assert!(
        !page.contains("a1a1") && !page.contains("hunter2"),
        "{page}"
    );
    assert!(
        page.contains("### compile: `` @team <img src=x> `|` *** https://***@example.com ``"),
        "{page}"
    );
    assert!(
        page.contains("`¦`") && page.contains("\n````text\n") && page.contains("\n````\n"),
        "{page}"
    );
}

#[test]
fn markdown_fits_a_comment() {
    let sandbox = Sandbox::new();
    for job in 0..200 {
        sandbox.write(
            &format!("run/j{job}.log"),
            COMPILE_ERROR.replace("lenght", &format!("v{job}{}", "é".repeat(250))),
        );
    }
    let page = sandbox.run(&["report", "--format", "markdown", "run"]).out;
    assert!(
        page.len() < 65_536
            && page.contains("left out to fit a comment")
            && page.matches("```").count().is_multiple_of(2)
    );
}

#[test]
fn a_user_adds_a_rule_and_mutes_a_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sub/a.log",
        format!(
            "SHADER sky.glsl:12: no such uniform\n{}{COMPILE_ERROR}",
            crate::logs::chatter(30_000)
        ),
    );
    let named = || {
        cause(
            &serde_json::from_str(&sandbox.shell("cd sub && $W report --format json a.log").out)
                .unwrap(),
        )["rule"]
            .clone()
    };
    assert_eq!(named(), "gcc/error");
    sandbox.write(
        ".whyred.toml",
        "[[rule]]\nname = 'shader'\npattern = '^SHADER {{place}}: {{message}}'\nsamples = ['SHADER a.glsl:1: bad']\n",
    );
    sandbox.write("../home/.config/whyred/config.toml", "mute = ['lenght']\n");
    assert_eq!(named(), "project/shader");
    assert!(
        sandbox
            .run(&["report", "--explain", "sub/a.log"])
            .out
            .contains("project/shader")
    );
    assert!(
        sandbox
            .run(&["rules", "--try", "SHADER b.glsl:2: x"])
            .out
            .contains("project/shader")
    );
    assert_eq!(
        sandbox.run(&["rules", "--check"]).out,
        "2 rules checked, 0 faults\n"
    );
}

#[test]
fn a_bad_rule_is_reported_with_its_file_line_and_reason() {
    let sandbox = Sandbox::new();
    let cases = [
        (
            "[[rule]]\nname = 'a'\n\npattern = 'x('\n",
            ".whyred.toml:4: rule \"a\": `pattern` is not a valid pattern: unclosed group",
        ),
        (
            "[[rule]]\nname = 'a'\npattern = 'x'\nrun = 'rm'\n",
            ".whyred.toml:4: unknown field `run`",
        ),
        (
            "\nmute = [\n'.*']\n",
            ".whyred.toml:3: rule \"mute .*\": `pattern` matches an empty line",
        ),
    ];
    for (config, wanted) in cases {
        let ran = sandbox
            .write("a.log", "")
            .write(".whyred.toml", config)
            .run(&["a.log"]);
        assert!(ran.status == 2 && ran.err.contains(wanted), "{}", ran.err);
    }
}

#[test]
fn help_version_completions_and_the_man_page() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run(&["--help"])
            .out
            .contains("whyred run -- cargo test")
    );
    assert_eq!(
        sandbox.run(&["--version"]).out,
        concat!("whyred ", env!("CARGO_PKG_VERSION"), "\n")
    );
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(
            sandbox
                .run(&["completions", shell])
                .out
                .contains("no-record"),
            "{shell}"
        );
    }
    let man = sandbox.run(&["completions", "man"]).out;
    assert!(
        man.contains(".TH whyred") && man.contains("WHYRED GREP") && man.contains("follow the end")
    );
}
