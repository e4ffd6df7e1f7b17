//! A user's rule file: what each field does to a diagnosis, and how a mistake is reported.

use serde_json::Value;

use crate::json::cause;
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, github};
use crate::support::{Sandbox, assert_has};

const GIZMO: &str = "gizmo: out of springs\n";

fn report_with(config: &str, log: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", config).write("a.log", log);
    sandbox.json(&["--explain", "a.log"])
}

/// The report with a rule for `GIZMO` that has these fields.
fn report(fields: &str, log: &str) -> Value {
    let rule = format!("[[rule]]\nname = 'gizmo'\npattern = '^gizmo: {{{{message}}}}'\n{fields}\n");
    report_with(&rule, log)
}

fn failing(output: &str) -> String {
    github("check", 1, 'a', &[("./check", output)])
}

fn fails_a_local_log(fields: &str, lines_after: usize) -> bool {
    let log = format!("{GIZMO}{}", chatter(lines_after));
    report(fields, &log)["runs"][0]["status"] == "failed"
}

/// Whether `GIZMO` in a step that passed is the cause of a later step's failure.
fn counts_outside_its_step(fields: &str) -> bool {
    let step = |output: &str| format!("##[group]Run ./check\n##[endgroup]\n{output}");
    let log = step(GIZMO) + &step("Too heavy\n##[error]Process completed with exit code 1.\n");
    cause(&report(fields, &log))["rule"] == "project/gizmo"
}

#[test]
fn weight_sets_what_is_a_guess_and_the_points() {
    for (weight, is_guess) in [(49, true), (50, false)] {
        let report = report(&format!("weight = {weight}"), &failing(GIZMO));
        assert_eq!(cause(&report)["guess"], is_guess);
        assert_eq!(cause(&report)["reasons"][0]["points"], weight);
    }
}

#[test]
fn weight_sets_what_fails_a_local_log() {
    for (weight, lines_after) in [(44, 5), (66, 25), (84, 1000)] {
        assert!(fails_a_local_log(
            &format!("weight = {weight}"),
            lines_after
        ));
        let lighter = format!("weight = {}", weight - 1);
        assert!(!fails_a_local_log(&lighter, lines_after));
    }
}

#[test]
fn weight_sets_what_counts_outside_its_step() {
    assert!(counts_outside_its_step("weight = 95"));
    assert!(!counts_outside_its_step("weight = 94"));
}

#[test]
fn weight_lifts_a_new_compiler_rule_but_not_a_replaced_one() {
    let log = failing(&format!("{COMPILE_ERROR}{GIZMO}"));
    let new = report("kind = 'compile'\nweight = 93", &log);
    assert_eq!(cause(&new)["rule"], "project/gizmo");
    let replacement = "\
        [[rule]]\n\
        tool = 'tsc'\n\
        name = 'error'\n\
        kind = 'compile'\n\
        weight = 93\n\
        pattern = '^gizmo'\n";
    assert_eq!(cause(&report_with(replacement, &log))["message"], MESSAGE);
}

#[test]
fn each_field_sets_one_thing() {
    let by_prior = report("prior = 100", &failing(&format!("{COMPILE_ERROR}{GIZMO}")));
    assert_eq!(cause(&by_prior)["rule"], "project/gizmo");
    assert!(!fails_a_local_log("prior = 100", 1000));
    assert!(!counts_outside_its_step("prior = 100"));

    assert!(fails_a_local_log("severity = 'fatal'\nprior = 1", 1000));
    assert!(counts_outside_its_step("scope = 'job'"));
    let general = report("specificity = 'general'\nweight = 90", &failing(GIZMO));
    assert_eq!(cause(&general)["guess"], true);

    let both = "[[rule]]\nname = 'first'\npattern = 'gizmo'\nprecedence = 81\nprior = 60\n\
                [[rule]]\nname = 'second'\npattern = 'springs'\nprior = 99\n";
    assert_eq!(
        cause(&report_with(both, &failing(GIZMO)))["rule"],
        "project/first"
    );
}

#[test]
fn a_window_hides_the_lines_far_from_a_stop() {
    let log = failing(&format!("{GIZMO}{}", chatter(9)));
    assert_eq!(cause(&report("window = 10", &log))["rule"], "project/gizmo");
    assert_ne!(cause(&report("window = 9", &log))["rule"], "project/gizmo");
}

#[test]
fn a_user_adds_frames_libraries_and_prefixes() {
    let config = r#"
[[rule]]
name = "gizmo"
pattern = '^gizmo: {{message}}'
[[wording]]
role = "frame"
pattern = '^<- '
samples = ["<- wind cart.giz:3"]
[[wording]]
role = "library"
pattern = 'gizlib/'
[[prefix]]
levels = ["GIZ"]
samples = ["[GIZ] "]
"#;
    let output =
        format!("[GIZ] {GIZMO}[GIZ] <- coil gizlib/coil.giz:1\n[GIZ] <- wind cart.giz:3\n");
    let report = report_with(config, &failing(&output));
    assert_eq!(cause(&report)["location"]["file"], "cart.giz");

    let sandbox = Sandbox::new();
    let check = |config: &str| {
        sandbox
            .write(".whyred.toml", config)
            .run(&["rules", "--check"])
    };
    assert_eq!(check(config).status, 0);
    let wrong = check(&config.replace("[\"<- wind", "[\"-> wind"));
    assert_eq!(wrong.status, 1);
    assert_has(&wrong.out, &["does not match"]);
}

#[test]
fn a_user_adds_a_rule_and_mutes_a_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sub/a.log",
        format!(
            "SHADER sky.glsl:12: no such uniform\n{}{COMPILE_ERROR}",
            chatter(30_000)
        ),
    );
    let rule_of_cause = || {
        let ran = sandbox.shell("cd sub && $W report --format json a.log");
        cause(&ran.json())["rule"].clone()
    };
    assert_eq!(rule_of_cause(), "gcc/error");
    sandbox.write(
        ".whyred.toml",
        "[[rule]]\n\
         name = 'shader'\n\
         pattern = '^SHADER {{place}}: {{message}}'\n\
         samples = ['SHADER a.glsl:1: bad']\n",
    );
    sandbox.write("../home/.config/whyred/config.toml", "mute = ['lenght']\n");
    assert_eq!(rule_of_cause(), "project/shader");
    let printed = sandbox.run(&["report", "--explain", "sub/a.log"]).out;
    assert_has(&printed, &["project/shader"]);
    let printed = sandbox.run(&["rules", "--try", "SHADER b.glsl:2: x"]).out;
    assert_has(&printed, &["project/shader"]);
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
        assert_eq!(ran.status, 2, "{}", ran.err);
        assert!(ran.err.contains(wanted), "{}", ran.err);
    }
}
