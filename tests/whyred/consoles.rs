//! A log that PowerShell saved, or that a terminal wrapped, gives the answer of the clean one.

use crate::json::{cause, cause_in};
use crate::logs::consoles::{GCC, answer, by_words, saved_by_powershell};
use crate::support::{Sandbox, assert_has};

#[test]
fn line_numbers_stay_the_file_s_own() {
    let log = saved_by_powershell(GCC, 37, by_words);
    let rows: Vec<&str> = log.lines().collect();
    let finding = cause_in(&log);
    let row_at = |field: &str| rows[finding[field].as_u64().unwrap() as usize - 1];
    assert_eq!(row_at("line"), "/home/dev/projects/shop/src/checkout/");
    assert_eq!(row_at("last_line"), "      |            ^~~~~~");

    let sandbox = Sandbox::new();
    let printed = sandbox
        .write("build.log", &log)
        .run(&["grep", "Error 1", "build.log"]);
    assert_has(&printed.out, &[&format!("{}:", rows.len())]);
}

#[test]
fn a_record_far_down_a_piped_log_is_taken_off() {
    let log = "staged a file\n".repeat(200_000) + &saved_by_powershell(GCC, 37, by_words);
    let sandbox = Sandbox::new();
    sandbox.write("build.log", log);
    let report = sandbox
        .shell("cat build.log | $W report --format json")
        .json();
    assert_eq!(answer(cause(&report)), answer(&cause_in(GCC)));
}

#[test]
fn a_legacy_encoding_is_decoded_and_no_byte_is_dropped() {
    let message_in = |bytes: &[u8]| {
        let sandbox = Sandbox::new();
        let log = [b"a.c:1:2: error: ", bytes, b"\n"].concat();
        cause(&sandbox.write("build.log", log).json(&["build.log"]))["message"].clone()
    };
    for (encoding, text) in [
        (
            encoding_rs::WINDOWS_1252,
            "la variable 'café' n'est pas déclarée",
        ),
        (encoding_rs::WINDOWS_1252, "ungültige Größe"),
        (encoding_rs::WINDOWS_1251, "переменная не объявлена"),
        (encoding_rs::SHIFT_JIS, "変数が宣言されていません"),
    ] {
        assert_eq!(message_in(&encoding.encode(text).0), text);
    }
    assert_eq!(
        message_in(b"\xe2\x80\x98caf\xe9\xe2\x80\x99 undeclared"),
        "‘café’ undeclared"
    );
    assert_ne!(message_in(b"a stray \xff byte"), "a stray  byte");
}

#[test]
fn the_console_is_learned_from_the_whole_record_however_the_log_arrives() {
    // The last but one line happens to be as wide as the console.
    let stderr = "t.ts(3,7): error TS2322: Type '{ name: string; address: { zip: string; }; }' is not assignable to type 'U'.\n\
                  t.ts(5,3): error TS2769: No overload matches this call.\n    \
                  Argument of type 'boolean' is not assignable to parameter of type 'string'.\n  \
                  Overload 2 of 2 gave the same error.\n";
    let saved = saved_by_powershell(stderr, 79, by_words);
    let sandbox = Sandbox::new();
    sandbox.write("build.log", &saved);
    let script =
        "(head -n 2 build.log; sleep 0.5; tail -n +3 build.log) | $W report --format json -";
    let report = sandbox.shell(script).json();
    assert_eq!(answer(cause(&report)), answer(&cause_in(stderr)));
}
