//! The same text gives the same answer, whatever is put around each line.

use serde_json::{Value, json};

use crate::json::{cause, cause_in, first_job, job_in};
use crate::logs::envelopes::{ABOVE, build, each_line, prefixed};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter};
use crate::support::{Sandbox, assert_has};

const PREFIXES: [&str; 22] = [
    "null_resource.x (local-exec): ",
    "[10:05] ",
    "03-02 CLOCK.123  1234  1234 E Runner: ",
    "[build:NUMBER] ",
    "[1,0]<stderr>: ",
    "[构建] ",
    "> ",
    "> > ",
    "NUMBER\t",
    "NUMBER: ",
    "Mar 02 CLOCK builder-7 task[412]: ",
    "Step #2 - \"build\": ",
    "[pod/build-x7k2p/step-make] ",
    "2026-03-02TCLOCK.123456789Z stdout F ",
    "widget> ",
    "[CI/build]   | ",
    "[CLOCK] :\t [Step 2/3] ",
    "build\t02-Mar-2026 CLOCK\t",
    "2026-03-02 CLOCK.123456 | controller | ",
    "remote: ",
    "2026/03/02 CLOCK INFO runner.go:41: ",
    "    ",
];

/// `above` is how many lines come before the build's.
#[track_caller]
fn assert_finds_the_error(log: &str, above: usize) {
    let finding = cause_in(log);
    assert_eq!(finding["message"], MESSAGE, "{log}");
    assert_eq!(finding["location"]["file"], "ring.c", "{log}");
    assert_eq!(finding["line"], above + 8, "{log}");
    assert_eq!(finding["last_line"], above + 10, "{log}");
}

#[test]
fn a_prefix_on_every_line_is_learned() {
    for prefix in PREFIXES {
        assert_finds_the_error(&prefixed(prefix, &build()), 0);
    }
}

#[test]
fn prefixes_nest() {
    let inner = prefixed("widget> ", &build());
    assert_finds_the_error(&prefixed("Mar 02 CLOCK host task[4]: ", &inner), 0);
    let record = each_line(&inner, |_, line| json!({"log": line}).to_string());
    assert_finds_the_error(&record, 0);
}

#[test]
fn a_prefix_on_a_stretch_far_down_is_learned() {
    for prefix in [
        "widget> ",
        "Mar 02 CLOCK host task[4]: ",
        "Step #2: ",
        "2026-03-02TCLOCK.1Z stderr F ",
    ] {
        let log = chatter(20_000) + &prefixed(prefix, &build());
        assert_finds_the_error(&log, 20_000);
    }
}

#[test]
fn a_tool_s_own_repeated_start_keeps_its_meaning() {
    let errors = |start: &str, rest: &str| -> String {
        let names = ["total", "Cart", "fee", "open", "VAT", "rate"];
        let line = |(line, name)| format!("{start}{line}{rest}{name} is unknown\n");
        (1..).zip(names).map(line).collect()
    };
    let gcc = cause_in(&errors("src/cart.c:", ":1: error: "));
    assert_eq!(gcc["location"]["file"], "src/cart.c");
    let maven = cause_in(&errors("[ERROR] /src/Cart.java:[", ",1] "));
    assert_eq!(maven["rule"], "maven/compile");
    assert_eq!(job_in(&errors("ok ", " - error: "))["findings"], json!([]));
}

#[test]
fn records_are_read_by_their_message() {
    let forms: [fn(&str) -> Value; 3] = [
        |line| json!({"log": format!("{line}\n"), "stream": "stdout"}),
        |line| json!({"ts": 1, "level": "info", "msg": line}),
        |line| json!({"at": "10:00:00", "payload": line}),
    ];
    for form in forms {
        assert_finds_the_error(&each_line(&build(), |_, line| form(line).to_string()), 0);
    }
    let pairs = each_line(&build(), |_, line| {
        format!("level=info msg={}", json!(line))
    });
    assert_finds_the_error(&pairs, 0);
}

#[test]
fn go_s_events_are_read_as_its_output() {
    let event = |output: &str| {
        let event = json!({"Action": "output", "Package": "shop/tax", "Output": output});
        format!("{event}\n")
    };
    let log = [
        "{\"Action\":\"run\",\"Package\":\"shop/tax\",\"Test\":\"TestRate\"}\n".to_owned(),
        event("=== RUN   TestRate\n"),
        event("    tax_test.go:11: got 116, want 119\n"),
        event("--- FAIL: TestRate (0.00s)\n"),
        event("FAIL\n"),
    ];
    let finding = cause_in(&log.concat());
    assert_eq!(finding["message"], "TestRate: got 116, want 119");
    assert_eq!(finding["stream"], "shop/tax");
}

#[test]
fn a_record_with_many_lines_is_one_line_of_the_log() {
    let rendered = "error[E0308]: mismatched types\n --> src/cart.rs:2:18\n  |\n";
    let message = json!({"rendered": rendered});
    let cargo =
        format!("   Compiling shop\n{{\"reason\":\"compiler-message\",\"message\":{message}}}\n");
    let bytes = format!("Output:\nb'{}'\n", rendered.replace('\n', "\\n"));
    for log in [cargo, bytes] {
        let sandbox = Sandbox::new();
        let report = sandbox.write("a.log", log).json(&["a.log"]);
        let finding = cause(&report);
        assert_eq!(finding["message"], "mismatched types");
        assert_eq!(finding["location"]["file"], "src/cart.rs");
        assert_eq!(finding["line"], 2);
        let text = sandbox.run(&["report", "a.log"]).out;
        assert_has(&text, &["2 │  --> src/cart.rs:2:18\n"]);
    }
}

#[test]
fn a_page_of_html_is_read_as_its_text() {
    let escaped = each_line(&build(), |_, line| {
        let text = line.replace('‘', "&lsquo;").replace('’', "&#8217;");
        format!("<span class=\"line\">{text}</span>")
    });
    let page = format!("<!DOCTYPE html>\n<html><body><pre>\n{escaped}</pre></body></html>\n");
    assert_finds_the_error(&page, 2);
}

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
fn a_level_stays_wherever_it_stands_in_the_prefix() {
    for form in [
        "[LEVEL] 2026-03-02 CLOCK ",
        "LEVEL 2026-03-02 CLOCK ",
        "[2026-03-02TCLOCKZ LEVEL app::db] ",
        "[CLOCK LEVEL] ",
    ] {
        let quiet = prefixed(&form.replace("LEVEL", "INFO"), ABOVE);
        let error = prefixed(&form.replace("LEVEL", "ERROR"), "Column total is gone\n");
        let job = job_in(&(quiet + &error));
        assert_eq!(
            job["findings"][0]["message"], "Column total is gone",
            "{form}"
        );
    }
}

#[test]
fn a_stream_that_first_speaks_far_down_is_known() {
    let early = prefixed("[pod/db-0/pg] ", &ABOVE.repeat(100));
    let late = each_line(COMPILE_ERROR, |_, line| {
        format!("[pod/web-1/app] {line}\n[pod/db-0/pg] Linking")
    });
    let finding = cause_in(&(early + &late));
    assert_eq!(finding["location"]["file"], "ring.c");
    assert_eq!(finding["stream"], "pod/web-1/app");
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
fn a_redraw_counts_however_its_escapes_are_written() {
    let frames = "error: frame one failed\nwaiting\n\x1b[2A\x1b[Jall good\n";
    let records = each_line(frames, |_, line| json!({"log": line}).to_string());
    for log in [frames.replace('\x1b', "^["), records] {
        assert_eq!(job_in(&log)["findings"], json!([]), "{log}");
    }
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
