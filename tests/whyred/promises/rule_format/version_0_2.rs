//! The same for the fields and tables that version 0.2 added.

use std::fs;

use serde_json::{Value, json};

use super::super::json_fields::assert_includes;
use super::job_under;
use crate::json::{each, errors, list, place, string};
use crate::logs::{build, chatter, failed_trace};
use crate::support::waiting::eventually;
use crate::support::{Sandbox, assert_has};

const CONFIG: &str = include_str!("../../../fixtures/rules-0.2/config.toml");

const SHADER: &str = "SHADER sky.glsl:12: no such uniform\n";

fn configured() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", CONFIG);
    sandbox
}

fn job(log: &str) -> Value {
    job_under(CONFIG, log)
}

fn first_finding(log: &str) -> Value {
    job(log)["findings"][0].clone()
}

#[track_caller]
fn assert_finds(log: &str, wanted: Value) {
    assert_includes(&first_finding(log), wanted);
}

#[test]
fn the_file_agrees_with_its_samples() {
    let ran = configured().run(&["rules", "--check"]);
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
}

#[test]
fn check_holds_wording_prefixes_and_templates_to_their_samples() {
    for (right, wrong) in [
        (r#"["never mind"]"#, r#"["mind"]"#),
        (r#"["pantry/ours/salt.k"]"#, r#"["pantry/salt.k"]"#),
        (r#"["[OUCH] ", "#, r#"["OUCH", "#),
        ("--only 'blue sky.png'", "--only other"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".whyred.toml", CONFIG.replace(right, wrong));
        assert_eq!(sandbox.run(&["rules", "--check"]).status, 1, "{wrong}");
    }
}

#[test]
fn precedence_takes_a_line_and_prior_gives_the_points() {
    for (log, rule, points) in [
        ("JAM in the press\n", "project/jam-high", 55),
        ("JAMMED for good\n", "project/jam-low", 90),
    ] {
        let finding = first_finding(log);
        assert_eq!(finding["rule"], rule);
        assert_eq!(finding["reasons"][0]["points"], points);
    }
}

#[test]
fn a_general_rule_s_error_is_a_guess() {
    assert_finds("HUNCH the oven is cold\n", json!({"guess": true}));
    assert_finds("BLAZE in the oven\n", json!({"guess": false}));
}

#[test]
fn severity_sets_how_much_output_may_follow_an_error_that_fails_a_log() {
    for (word, lines_after, status) in [
        ("BLAZE", 100, "failed"),
        ("SMOKE", 40, "unknown"),
        ("SMOKE", 15, "failed"),
        ("SOOT", 15, "unknown"),
        ("SOOT", 3, "failed"),
        ("WHIFF", 3, "unknown"),
        ("WHIFF", 0, "failed"),
    ] {
        let log = format!("{word} in the oven\n{}", chatter(lines_after));
        assert_eq!(job(&log)["status"], status, "{word} {lines_after}");
    }
}

#[test]
fn an_error_of_the_job_s_scope_counts_outside_the_failing_step() {
    let cause_line = |word: &str| {
        let log = format!(
            "##[group]Run ./heat\n##[endgroup]\n{word} in the north\n\
             ##[group]Run ./bake\n##[endgroup]\nthe lid is off\n\
             ##[error]Process completed with exit code 1.\n"
        );
        first_finding(&log)["line"].clone()
    };
    assert_eq!(cause_line("OUTAGE"), 3);
    assert_eq!(cause_line("SMOKE"), 6);
}

#[test]
fn window_keeps_a_rule_to_the_lines_before_a_stop() {
    let rule = |lines_after| {
        let output = format!("LATE by an hour\n{}", chatter(lines_after));
        first_finding(&failed_trace(&output))["rule"].clone()
    };
    assert_eq!(rule(0), "project/late");
    assert_ne!(rule(10), "project/late");
}

#[test]
fn a_wrapper_yields_to_the_error_inside_it() {
    for (log, inner, wrapper) in [
        (format!("CRATE is broken\n  {SHADER}"), "shader", "crate"),
        (format!("{SHADER}CART has overturned\n"), "shader", "cart"),
        ("STALE old bread\nSTRICT today\n".into(), "stale", "strict"),
    ] {
        let findings = &job(&log)["findings"];
        assert_eq!(each(findings, "role"), ["cause", "consequence"], "{log}");
        assert_eq!(findings[0]["rule"], format!("project/{inner}"));
        assert_eq!(each(&findings[0]["via"], "tool"), [wrapper]);
    }
    let empty = json!({"role": "cause", "rule": "crate/below"});
    assert_finds("CRATE of cups is broken\n", empty);
}

#[test]
fn leads_and_id_give_the_targets() {
    let log = format!("SPOILT sky.spv\n{SHADER}");
    assert_finds(&log, json!({"line": 2, "targets": ["sky.spv"]}));
    let log = "BOTH boils\n  why no water\n";
    assert_finds(log, json!({"targets": ["kitchen/boils"]}));
}

#[test]
fn a_series_is_one_finding_and_items_lists_its_parts() {
    let findings = &job("UNBOUND sun\nUNBOUND star\nTWICE moon\n")["findings"];
    let items = json!(each(findings, "items"));
    assert_eq!(items, json!([["sun", "star"], ["moon"]]));
    let log = "LIST of holes\n* left\n* right\n";
    assert_finds(log, json!({"items": ["left", "right"]}));
}

#[test]
fn to_stack_shared_and_test_output_set_a_finding_s_lines() {
    let log = "FAR from home\n  why not\nother\nmore\n@ boil pot.k:3\n";
    assert_finds(log, json!({"first_line": 1, "last_line": 5}));
    let findings = &job("BOTH boils\nBOTH pours\n  why no water\n")["findings"];
    let messages = each(findings, "message");
    assert_eq!(messages, ["boils: no water", "pours: no water"]);
    let log = "tasting begins\ntaste tea starts\nsaid too cold\nsaid too weak\ntaste tea is vile\n";
    assert_finds(log, json!({"first_line": 3, "message": "tea: too weak"}));
}

#[test]
fn the_grammars_and_after_line_give_the_message() {
    for (log, message) in [
        (
            "ESSAY:\n  The lid is\n  too small.\n",
            "The lid is too small.",
        ),
        (
            "  TITLE kettle\n       boils water:\n     no water\n",
            "kettle boils water",
        ),
        ("AFTER\n  ---\n  ---\n  no water\n  at all\n", "no water"),
    ] {
        assert_finds(log, json!({"message": message}));
    }
}

#[test]
fn a_folder_rule_and_a_stream_s_name_give_a_location_its_folder() {
    let streams = "web-1  | ENTERING art\ndb-1   | ready\n".repeat(3);
    for start in [format!("{streams}web-1  | "), "art-oven-1  | ".into()] {
        let finding = first_finding(&format!("{start}{SHADER}"));
        assert_eq!(place(&finding), "art/sky.glsl:12", "{start}");
    }
}

#[test]
fn events_give_the_counts_and_the_results() {
    #[rustfmt::skip]
    let cases: [(&str, Value, &[&str]); 11] = [
        ("taste rum is good\ntaste gin is left\ntaste tea is bad", json!([1, 1, 1, 0]), &["tea"]),
        ("tray drinks\ncup tea is bad", json!([null, 1, 0, 0]), &["drinks::tea"]),
        ("taste tea is doubtful\ntaste tea is good", json!([1, 0, 0, 1]), &["tea"]),
        ("taste tea once more\ntaste tea is good", json!([1, 0, 0, 1]), &["tea"]),
        ("taste tea varies", json!([null, 0, 0, 1]), &["tea"]),
        ("taste tea starts", json!([null, 1, 0, 0]), &["tea"]),
        ("taste tea blew up", json!([null, 1, 0, 0]), &["tea"]),
        ("the bad tastes:\n- tea\n- ale", json!([null, 2, 0, 0]), &["tea", "ale"]),
        ("taste tea is bad\ntasting in short\ntaste tea is bad", json!([null, 1, 0, 0]), &["tea"]),
        ("tastes: 3 good, 0 bad, 2 left, 1 varied", json!([3, 0, 2, 1]), &[]),
        ("on this tray: 4 in all, 1 bad\non this tray: 2 in all, 0 bad", json!([5, 1, 0, 0]), &[]),
    ];
    for (output, wanted, ids) in cases {
        let tests = &job(&failed_trace(&format!("tasting begins\n{output}\n")))["tests"];
        let counts = ["passed", "failed", "skipped", "flaky"].map(|field| &tests[field]);
        assert_eq!(json!(counts), wanted, "{output}");
        assert_eq!(each(&tests["results"], "id"), ids, "{output}");
    }
    let timed = job("taste tea is bad after 1.5s\ntaste ale is bad after 250ms\n");
    assert_eq!(each(&timed["tests"]["results"], "seconds"), [1.5, 0.25]);
}

#[test]
fn what_events_mark_as_a_test_s_output_is_no_error() {
    for (above, below) in [
        ("taste tea starts", "taste tea is good"),
        ("taste tea is loud", "taste rum is good"),
        ("taste tea is bad\nremarks:", "no more remarks"),
    ] {
        let log = format!("tasting begins\n{above}\nSMOKE in a cup\n{below}\nSMOKE in the oven\n");
        let messages = json!(each(&job(&log)["findings"], "message"));
        assert_eq!(messages, json!(["in the oven"]), "{log}");
    }
}

#[test]
fn wording_reads_a_trace() {
    let finding = first_finding(
        "BANG went the lid\n@ salt pantry/salt.k:1\n@ boil pot.k:3\n\
         (and so on)\nowing to the steam\nother\n",
    );
    assert_eq!(each(&finding["frames"], "function"), ["salt", "boil"]);
    assert_eq!(each(&finding["frames"], "own"), [false, true]);
    assert_eq!(place(&finding), "pot.k:3");
    assert_eq!(finding["last_line"], 5);
    assert_has(string(&finding["message"]), &["went the lid", "the steam"]);

    let traceback = |error| {
        format!("Traceback (most recent call last):\n  File \"a.py\", line 3, in main\n{error}\n")
    };
    let chain = [traceback("KeyError: 1"), traceback("OSError: 2")];
    let log = chain.join("\nAnd in the clearing up:\n\n");
    assert_finds(&log, json!({"first_line": 1, "last_line": 9}));
}

#[test]
fn wording_puts_frames_in_order() {
    for (below, files) in [
        ("  baked by dawn at day.glsl:4\n", &["day.glsl"][..]),
        (
            "  calling main\n  % main.k:1\n  calling boil\n  % pot.k:3\n",
            &["pot.k", "main.k"],
        ),
        (
            "  idle cook\n@ nap bed.k:1\n  burnt cook\n@ boil pot.k:3\n",
            &["pot.k", "bed.k"],
        ),
    ] {
        let finding = first_finding(&format!("UNEQUAL cups on the tray\n{below}"));
        assert_eq!(each(&finding["frames"], "file"), files, "{below}");
    }
}

#[test]
fn wording_finds_the_sides_of_an_assertion() {
    let log = "UNEQUAL cups\n  ordered tea\n  served soup\n";
    assert_finds(log, json!({"expected": "tea", "actual": "soup"}));
    let log = "UNEQUAL cups\n  scales 2 against 3\n";
    assert_finds(log, json!({"expected": "3", "actual": "2"}));
}

#[test]
fn wording_keeps_a_line_from_being_the_cause() {
    for (output, line) in [
        ("SMOKE in the oven\nand so\nSMOKE in the hall\n", 2),
        ("SMOKE in the oven\nnever mind\nSMOKE in the hall\n", 4),
        ("SMOKE by some other cook\nSMOKE in the hall\n", 3),
        ("the lid is off\nsweeping the floor\n", 2),
    ] {
        assert_finds(
            &failed_trace(output),
            json!({"role": "cause", "line": line}),
        );
    }
    assert_eq!(errors(&job(&failed_trace("mixing rolls\n"))).len(), 1);
    assert_eq!(errors(&job(&failed_trace("kneading rolls\n"))).len(), 0);
}

#[test]
fn wording_folds_an_aside() {
    let sandbox = configured();
    let aside = "  see the recipe\n    stir once\n    stir twice\n    stir again\n  and so on\n";
    sandbox.write("a.log", format!("{SHADER}{aside}"));
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 30);
    terminal.shows("and so on").lacks("stir twice");
    terminal.keys("z").shows("stir twice");
}

#[test]
fn wording_reads_versions() {
    let versions =
        |n| format!("using yeast at {n}\nthe oven is\nmodel {n}\nstocked salt=1 rye={n}\n");
    let sandbox = configured();
    sandbox.write("try1.log", build('a', &versions(1), "SUCCESS"));
    sandbox.write("try2.log", build('b', &(versions(2) + SHADER), "FAILURE"));
    let report = sandbox.json(&["try1.log", "try2.log"]);
    let changes = list(&report["runs"][1]["jobs"][0]["changes"]);
    let mut names: Vec<_> = changes
        .iter()
        .map(|change| string(&change["name"]))
        .collect();
    names[1..].sort_unstable();
    assert_eq!(names, ["yeast", "oven", "rye"]);
}

#[test]
fn a_prefix_comes_off_a_line() {
    for prefix in ["[OUCH] ", "app:bake: ", "cook says "] {
        let log = format!("{prefix}{SHADER}");
        assert_finds(&log, json!({"rule": "project/shader"}));
    }
}

#[test]
fn templates_programs_and_clues_give_the_command() {
    #[rustfmt::skip]
    let cases = [
        ("packer: no asset named blue sky.png", "packer --only 'blue sky.png'"),
        (
            "ORDER MODE=dry with packer --fast -O2 --level 3 --other all\n\
             on the shelf top\npacker: no asset named sky.png",
            "MODE=dry with packer --fast -O2 --level 3 --shelf top --only sky.png",
        ),
        ("ORDER bake one\nSMOKE in the oven", "bake one"),
        ("CARD\nbake all\nEND OF CARD\nSMOKE in the oven", "bake all"),
        ("on the shelf top\nLUMP in rye at rye.k:3", "sift --shelf top rye.k:3"),
        ("LUMP in rye at rye.k:3\n  try -x -y\n  in sacks/rye.k", "sift -x -y sacks/rye.k"),
        ("LUMP in a.b/c at rye.k:3", r"sift 'a\.b/c' '^a\.b$/^c$'"),
        ("LUMP in a,b at rye.k:3", r"sift 'a\,b'"),
        ("PIP in jam > plum", "strain 'jam plum'"),
    ];
    for (log, command) in cases {
        let wanted = json!({"reproduce": {"command": command, "directory": null}});
        assert_finds(&format!("{log}\n"), wanted);
    }
    let log =
        "ROOM /kitchen/shop/art\nORDER packer\npacker: no asset named /kitchen/shop/art/sky.png\n";
    let wanted = json!({"command": "packer --only sky.png", "directory": "art"});
    assert_finds(log, json!({"reproduce": wanted}));
}

#[test]
fn rerun_gives_the_arguments_of_a_partial_run() {
    let program = "#!/bin/sh\necho \"$*\" >> calls\n\
                   echo taste green_tea is vile; echo taste ale is vile; exit 1\n";
    for (given, wanted) in [
        ("--quick menu", r"--quick --only ^(green\_tea|ale)$"),
        ("--from menu", r"--from menu --only ^(green\_tea|ale)$"),
        ("--each", "--each --taste green_tea --taste ale"),
    ] {
        let sandbox = configured();
        sandbox.write("taster", program).write("menu", "");
        let script = format!("chmod +x taster; exec $W run -- ./taster {given}");
        let mut terminal = sandbox.terminal(&script, 120, 30);
        terminal.shows("Ctrl-r").keys("\x12");
        let calls = || fs::read_to_string(sandbox.path("calls")).unwrap();
        eventually(|| calls().lines().count() == 2);
        assert_eq!(calls(), format!("{given}\n{wanted}\n"));
    }
}
