//! The same text gives the same answer, whatever is put around each line.

use serde_json::{Value, json};

use super::*;
use crate::testing::json::{cause, cause_in, job_in, report_on};
use crate::testing::logs::envelopes::{ABOVE, build, each_line, prefixed};
use crate::testing::logs::{COMPILE_ERROR, MESSAGE, chatter};
use crate::testing::{assert_has, text_on};

#[test]
fn every_envelope_comes_off() {
    let lines = [
        "\u{feff}2026-03-01T10:00:00.1234567Z ##[error]  text",
        "2026-03-01T10:00:00.123456Z 01O   text",
        "2026-03-01T10:00:00.123456Z 01E+  text",
        "[2026-03-01T10:00:00.123Z]   text",
        "job\tstep\t\u{feff}2026-03-01T10:00:00.1234567Z   ^[[31mtext",
        "\x1b_bk;t=1772359200000\x07  te\x1b_bk;t=1772359200001\x07xt",
        "\x1b[8mha:////AAAA\x1b[0m  text",
        "  tesection_end:1:a\r\x1b[0Ksection_start:2:b[collapsed=true]\r\x1b[0Kxt",
        "travis_time:start:0a\r\x1b[0K  text",
        "10:00:00    text\n10:00:00  other",
    ];
    for line in lines {
        let mut text = String::new();
        let envelope = Envelope::detect(line.as_bytes());
        let first = line.lines().next().unwrap();
        envelope.text(first.as_bytes(), &mut text);
        assert_eq!(text, "  text", "{line:?}");
    }
}

#[test]
fn a_command_that_prints_a_mark_stays_whole() {
    for command in [
        r#"$ echo -en "travis_fold:start:build\r\033[0K" && make"#,
        r"$ printf 'section_end:1:build\r\e[0K' && make",
    ] {
        let line = format!("travis_time:start:0a\r\x1b[0K{command}\r");
        let mut text = String::new();
        Envelope::detect(line.as_bytes()).text(line.as_bytes(), &mut text);
        assert_eq!(text, command);
    }
}

#[test]
fn times_are_read() {
    let time = |line: &str| Envelope::detect(line.as_bytes()).time(line.as_bytes());
    assert_eq!(
        time("2026-03-01T10:00:00.5000000Z a"),
        Some(1_772_359_200.5)
    );
    assert_eq!(time("\x1b_bk;t=1772359200500\x07a"), Some(1_772_359_200.5));
    assert_eq!(time("01:00:02 a"), Some(3602.0));
    assert_eq!(time("no time"), None);
}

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
fn a_log_of_one_tool_s_lines_keeps_the_tool_s_name() {
    let reset = "npm error code ECONNRESET\nnpm error network request to the registry failed\n";
    let retried = [reset; 3].join("Retrying...\n");
    let fetches = "npm http fetch GET 200\nnpm silly idealTree buildDeps\n".repeat(9);
    let warnings = "npm warn deprecated till@1.0.0\n".repeat(9);
    for log in [
        retried.replace("npm error", "npm ERR!"),
        format!("{warnings}Waited  5s\nWaited  9s\n{reset}"),
        format!("{fetches}{reset}npm error\n"),
        format!("{fetches}{retried}"),
        retried,
    ] {
        let message = "ECONNRESET: request to the registry failed";
        assert_eq!(cause_in(&log)["message"], message, "{log}");
    }

    let make = "make: Entering directory '/src'\nmake: *** No rule to make target 'all'.  Stop.\n";
    assert_eq!(cause_in(make)["rule"], "make/stop");
    let linker = "/usr/bin/ld: skipping incompatible libz.so\n/usr/bin/ld: cannot find -lz\n";
    assert_eq!(cause_in(linker)["rule"], "ld/error");
}

#[test]
fn a_name_before_other_tools_lines_is_a_prefix() {
    assert_finds_the_error(&prefixed("widget ", &build()), 0);
    let without_margins = "remote: Building\nremote: ring.c:3:1: error: no type\n";
    assert_eq!(
        cause_in(without_margins)["rule"],
        cause_in(COMPILE_ERROR)["rule"]
    );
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
        let report = report_on(&log);
        let finding = cause(&report);
        assert_eq!(finding["message"], "mismatched types");
        assert_eq!(finding["location"]["file"], "src/cart.rs");
        assert_eq!(finding["line"], 2);
        let text = text_on(&log);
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
fn a_redraw_counts_however_its_escapes_are_written() {
    let frames = "error: frame one failed\nwaiting\n\x1b[2A\x1b[Jall good\n";
    let records = each_line(frames, |_, line| json!({"log": line}).to_string());
    for log in [frames.replace('\x1b', "^["), records] {
        assert_eq!(job_in(&log)["findings"], json!([]), "{log}");
    }
}

#[test]
fn the_bar_of_act_s_output_comes_off_with_the_job_s_name() {
    let own = |step: usize| {
        format!(
            "[CI/unit tests] ⭐ Run Main step {step}\n[CI/unit tests]   ✅  Success - Main step {step}\n"
        )
    };
    let output = COMPILE_ERROR
        .lines()
        .map(|line| format!("[CI/unit tests]   | {line}\n"));
    let log = (0..6).map(own).chain(output).collect::<String>();
    let (wrapped, bare) = (cause_in(&log), cause_in(COMPILE_ERROR));
    assert_eq!(wrapped["location"], bare["location"]);
    assert_eq!(wrapped["message"], bare["message"]);
}
