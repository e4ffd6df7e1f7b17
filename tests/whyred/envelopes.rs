//! Envelopes, as `grep`, the explorer and a user's rules see them.

use serde_json::json;

use crate::json::{cause, first_job};
use crate::logs::MESSAGE;
use crate::logs::envelopes::{ABOVE, build, each_line, prefixed};
use crate::support::{Sandbox, assert_has};

#[test]
fn the_explorer_and_search_see_the_text_and_r_shows_the_envelope() {
    let sandbox = Sandbox::new();
    let log = each_line(&build(), |_, line| json!({"log": line}).to_string());
    sandbox.write("a.log", log);
    let printed = sandbox.run(&["grep", "^ring.c:12", "a.log"]).out;
    assert_eq!(printed, format!("8:ring.c:12:9: error: {MESSAGE}\n"));

    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal.shows(" 8 / 11 ").lacks("{\"log\"");
    terminal.keys("R").shows("{\"log\":\"cc -Wall");
}

#[test]
fn a_rule_written_for_a_line_with_its_prefix_still_matches() {
    let rules =
        "[[rule]]\nname = 'a'\npattern = '^widget> (?<message>Configured .*)'\nweight = 99\n";
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", rules);
    sandbox.write("a.log", prefixed("widget> ", &build()));
    let report = sandbox.json(&["a.log"]);
    assert_eq!(cause(&report)["message"], "Configured for release");
}

#[test]
fn a_record_s_error_is_read_and_its_other_fields_can_be_searched() {
    let mut log = each_line(ABOVE, |_, line| {
        json!({"level": 30, "msg": line}).to_string()
    });
    let error = json!({"stack": "TypeError: no till\n    at pay (/app/pay.js:3:9)"});
    log += &json!({"level": 50, "url": "/checkout", "err": error}).to_string();
    let sandbox = Sandbox::new();
    let report = sandbox.write("a.log", log + "\n").json(&["a.log"]);
    assert_eq!(cause(&report)["location"]["file"], "/app/pay.js");
    let printed = sandbox.run(&["grep", "/checkout", "a.log"]).out;
    assert!(printed.starts_with("6:{"), "{printed}");
}

#[test]
fn a_level_stays_when_it_is_one_letter() {
    let words = ["opened", "read", "wrote", "closed"];
    let quiet: String = words.map(|word| format!("{word} a table\n")).concat();
    for form in [
        "@0501 CLOCK.123456 4242 db.cc:11] ",
        "@20260501 CLOCK.123456 4242 db.cc:11] ",
        "\x1b[33m@0501 CLOCK.123456\x1b[0m 4242 db.cc:11] ",
        "[@501 CLOCK.123456 db.cc:11] ",
        "[@ CLOCK.123 ServerApp] ",
        "05-01 CLOCK.123  1234  1234 @ Runner: ",
        "2026-05-01 CLOCK.123 [@] ",
    ] {
        let at = |level: &str, text: &str| prefixed(&form.replace('@', level), text);
        let mut log = at("I", &quiet.repeat(10));
        for level in ["W", "E", "F"] {
            log += &at(level, "the disk is gone\n");
        }
        let sandbox = Sandbox::new();
        sandbox.write("a.log", log);
        let printed = sandbox.run(&["grep", "-B1", "is gone", "a.log"]).out;
        let starts = ["40-", "41:[WARNING] ", "42:[ERROR] ", "43:[FATAL] "];
        assert_eq!(printed.lines().count(), starts.len(), "{printed}");
        for (line, start) in printed.lines().zip(starts) {
            let rest = line.strip_prefix(start);
            let is_bare = rest.is_some_and(|rest| !rest.starts_with('['));
            assert!(is_bare, "{form}\n{printed}");
        }
        let report = sandbox.json(&["a.log"]);
        assert_has(&first_job(&report)["findings"].to_string(), &["is gone"]);
    }
}

#[test]
fn a_level_that_is_both_an_initial_and_a_word_stays_once() {
    let at = |level: &str, text: &str| {
        let initial = &level[..1];
        let form = format!("{initial}, [2026-05-01TCLOCK.123456 #4242] {level:>5} -- : ");
        prefixed(&form, text)
    };
    let quiet = "opened a table\nread a row\nwrote a page\nclosed a file\n";
    let mut log = at("INFO", &quiet.repeat(10));
    for level in ["WARN", "ERROR", "FATAL"] {
        log += &at(level, "the disk is gone\n");
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    assert_eq!(
        sandbox.run(&["grep", "is gone", "a.log"]).out,
        "41:[WARNING] the disk is gone\n42:[ERROR] the disk is gone\n43:[FATAL] the disk is gone\n"
    );
}
