//! A config file with every rule field of version 0.1 gives the findings that its manual described.

mod version_0_2;

use serde_json::{Value, json};

use crate::json::{cause, cause_in, each, errors, first_job, list, place};
use crate::logs::chatter;
use crate::support::Sandbox;

const CONFIG: &str = include_str!("../../fixtures/rules-0.1/config.toml");

const BROKEN_SHADER: &str = "SHADER ERROR sky.glsl:12:3: no such uniform\n";

/// The one job of `log`, under the config file.
fn configured_job(log: &str) -> Value {
    job_under(CONFIG, log)
}

fn job_under(config: &str, log: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", config).write("a.log", log);
    first_job(&sandbox.json(&["--explain", "a.log"])).clone()
}

fn first_finding(log: &str) -> Value {
    configured_job(log)["findings"][0].clone()
}

/// The first and the last line of the first finding.
fn extent(log: &str) -> [u64; 2] {
    let finding = first_finding(log);
    ["first_line", "last_line"].map(|field| finding[field].as_u64().unwrap())
}

#[test]
fn the_file_agrees_with_its_samples_in_each_place() {
    for path in [
        ".whyred.toml",
        "../.whyred.toml",
        "../home/.config/whyred/config.toml",
        "../home/.config/whyred/rules/studio.toml",
    ] {
        let sandbox = Sandbox::new();
        let ran = sandbox.write(path, CONFIG).run(&["rules", "--check"]);
        assert_eq!(ran.out, "21 rules checked, 0 faults\n", "{}", ran.err);
        assert_eq!(ran.status, 0);
    }
}

#[test]
fn check_holds_a_rule_to_samples_gives_and_ignores() {
    for (right, wrong) in [
        (r#"samples = ["SLOW by an hour"]"#, r#"samples = ["fast"]"#),
        (r#"gives = ["no such uniform"]"#, r#"gives = ["other"]"#),
        ("SHADER ERROR count: 0", "SHADER ERROR a.glsl:1: bad"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".whyred.toml", CONFIG.replace(right, wrong));
        assert_eq!(sandbox.run(&["rules", "--check"]).status, 1, "{wrong}");
    }
}

#[test]
fn the_earlier_config_file_s_replacement_of_a_rule_wins() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "JAM\n");
    let replacement = "[[rule]]\ntool = 'tsc'\nname = 'error'\npattern = '^JAM'\n";
    for (path, message) in [
        ("../home/.config/whyred/rules/any.toml", "third"),
        ("../home/.config/whyred/config.toml", "second"),
        (".whyred.toml", "first"),
    ] {
        let rule = format!("{replacement}message = '{message}'\n");
        let report = sandbox.write(path, rule).json(&["a.log"]);
        assert_eq!(cause(&report)["message"], message);
    }
}

#[test]
fn fragments_and_groups_give_the_place_and_the_message() {
    let shader = first_finding(BROKEN_SHADER);
    assert_eq!(shader["message"], "no such uniform");
    let location = ["file", "line", "column"].map(|field| &shader["location"][field]);
    assert_eq!(json!(location), json!(["sky.glsl", 12, 3]));

    let asset = first_finding("packer lacks sky.png\n");
    assert_eq!(asset["rule"], "packer/asset");
    assert_eq!(asset["message"], "packer lacks sky.png");
    assert_eq!(asset["location"]["file"], "sky.png");

    let thrown = first_finding("THROWN java.io.IOException at noon\n");
    assert_eq!(thrown["message"], "java.io.IOException");
}

#[test]
fn a_pattern_sees_a_line_without_its_stamp_prefix_level_and_colour() {
    for start in [
        "2026-03-01T10:00:00.0000000Z ",
        "#12 3.400 ",
        "[ERROR] ",
        "##[error]",
        "\x1b[31m",
    ] {
        let finding = first_finding(&format!("{start}{BROKEN_SHADER}"));
        assert_eq!(finding["rule"], "project/shader", "{start}");
    }
}

#[test]
fn a_test_or_a_symbol_is_the_finding_s_identity() {
    for log in [
        "UNBOUND sun in sky\nUNBOUND sun in sea\n",
        "CASE boils\nwhy no water\nEND\nCASE boils\nwhy no fire\nEND\n",
    ] {
        assert_eq!(
            each(&configured_job(log)["findings"], "count"),
            [2],
            "{log}"
        );
    }
}

#[test]
fn each_kind_and_role_is_reported_by_its_name() {
    for (log, kind, role) in [
        (BROKEN_SHADER, "compile", "cause"),
        ("UNBOUND sun in sky\n", "link", "cause"),
        ("UNSET colour\n", "configure", "cause"),
        ("packer lacks sky.png\n", "dependency", "cause"),
        ("CASE boils\nwhy no water\nEND\n", "test", "cause"),
        ("STALE sky.png\n", "lint", "warning"),
        ("SLOW by an hour\n", "timeout", "cause"),
        ("OFFLINE north\n", "infrastructure", "cause"),
        ("oven gave up on sky.o\n", "other", "consequence"),
    ] {
        let finding = first_finding(log);
        assert_eq!(finding["kind"], kind, "{log}");
        assert_eq!(finding["role"], role, "{log}");
    }
}

#[test]
fn noise_and_muted_lines_are_never_findings() {
    for line in [
        "probe.c:1:1: error: unknown type name 'quad'\n",
        "stats.c:1:1: error: could not lock the file\n",
    ] {
        assert_eq!(cause_in(line)["rule"], "gcc/error");
        assert_eq!(configured_job(line)["findings"], json!([]));
    }
}

#[test]
fn weight_gives_the_points_and_a_guess_below_50() {
    let light = first_finding("HUNCH the oven is cold\n");
    assert_eq!(light["guess"], true);
    assert_eq!(light["reasons"][0]["points"], 49);
    let by_default = first_finding("SLOW by an hour\n");
    assert_eq!(by_default["guess"], false);
    assert_eq!(by_default["reasons"][0]["points"], 80);
}

#[test]
fn the_weightiest_matching_rule_takes_a_line() {
    let rules = "[[rule]]\nname = 'light'\npattern = '^JAM'\nweight = 60\n\
                 [[rule]]\nname = 'heavy'\npattern = '^JAM'\nweight = 61\n";
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", rules).write("a.log", "JAM\n");
    assert_eq!(cause(&sandbox.json(&["a.log"]))["rule"], "project/heavy");
}

#[test]
fn stops_fails_a_log_unless_its_tool_passed_later() {
    let later_output = chatter(100);
    let status = |start: &str| configured_job(&format!("{start}{later_output}"))["status"].clone();
    assert_eq!(status("SLOW by an hour\n"), "unknown");
    assert_eq!(status("packer lacks sky.png\n"), "failed");
    assert_eq!(status("packer lacks sky.png\npacker is done\n"), "unknown");
}

#[test]
fn a_diagnosed_consequence_alone_shows_that_the_log_was_cut() {
    let gave_up = "oven gave up on sky.o\n";
    assert_eq!(configured_job(gave_up)["cause_missing"], true);
    let whole = configured_job(&format!("{BROKEN_SHADER}{gave_up}"));
    assert_eq!(whole["cause_missing"], false);
}

#[test]
fn a_summary_is_the_cause_only_without_the_full_report() {
    let tally = "TALLY some shaders are broken\n";
    assert_eq!(first_finding(tally)["role"], "cause");
    let findings = &configured_job(&format!("{BROKEN_SHADER}{tally}"))["findings"];
    assert_eq!(each(findings, "rule"), ["project/shader", "project/tally"]);
    assert_eq!(each(findings, "role"), ["cause", "consequence"]);
}

#[test]
fn once_joins_the_matches_of_a_command_or_of_the_job() {
    let error_count = |word: &str| {
        let job = configured_job(&format!(
            "{word} a\n{word} b\noven gave up on x\n{word} c\n"
        ));
        errors(&job).len()
    };
    assert_eq!(error_count("SLOW"), 3);
    assert_eq!(error_count("UNSET"), 2);
    assert_eq!(error_count("OFFLINE"), 1);
}

#[test]
fn before_and_from_take_in_lines_above() {
    assert_eq!(extent("other\nwhile turning\nKNOT here\n"), [2, 3]);
    let log = "other\nBEGIN weaving\nrow one\nwhile turning\nKNOT here\n";
    assert_eq!(extent(log), [2, 5]);
}

#[test]
fn indented_snippet_and_body_take_in_lines_below() {
    let indented = format!("{BROKEN_SHADER}    uniform vec3 sun;\nother\n");
    assert_eq!(extent(&indented), [1, 2]);
    assert_eq!(extent("TYPO here\n12 | colur\n   | ^^^^^\nother\n"), [1, 3]);
    assert_eq!(extent("LIST of holes\n* left\nother\n"), [1, 2]);
}

#[test]
fn gap_and_limit_bound_the_body() {
    assert_eq!(extent("LIST of holes\n* left\n\n* right\n"), [1, 4]);
    assert_eq!(extent("LIST of holes\n* left\n\n\n* right\n"), [1, 2]);
    assert_eq!(extent("LIST of holes\n* a\n* b\n* c\n* d\n* e\n"), [1, 5]);
}

#[test]
fn until_ends_a_finding_before_its_line_and_through_with_it() {
    assert_eq!(extent("OPEN lid\nsteam\nNEXT\nother\n"), [1, 2]);
    assert_eq!(extent("CASE boils\nwhy no water\nEND\nother\n"), [1, 3]);
}

#[test]
fn needs_and_unless_turn_a_match_down() {
    for log in [
        "CASE boils\nEND\n",
        "CASE boils\nwhy not\nas planned\nEND\n",
    ] {
        assert!(list(&configured_job(log)["findings"]).is_empty(), "{log}");
    }
}

#[test]
fn details_fill_the_message_and_headline_moves_the_line() {
    let finding = first_finding("CASE boils\nwhy no water\nEND\n");
    assert_eq!(finding["message"], "boils: no water");
    assert_eq!(finding["line"], 2);
}

#[test]
fn the_python_grammar_reads_a_traceback() {
    let log =
        "Traceback (most recent call last):\n  File \"bake.py\", line 3, in main\nKeyError: 1\n";
    let finding = first_finding(log);
    assert_eq!(finding["rule"], "project/script");
    assert_eq!(finding["kind"], "crash");
    assert_eq!(finding["message"], "KeyError: 1");
    assert_eq!(place(&finding), "bake.py:3");
}

#[test]
fn a_rule_with_a_built_in_tool_and_name_replaces_it() {
    let built_in = "src/cart.ts(7,14): error TS2322: Type 'string' is not assignable.\n";
    assert_eq!(cause_in(built_in)["rule"], "tsc/error");
    assert_ne!(first_finding(built_in)["rule"], "tsc/error");
    assert_eq!(first_finding("TSC is unhappy\n")["rule"], "tsc/error");
}
