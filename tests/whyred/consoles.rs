//! A log that PowerShell saved, or that a terminal wrapped, gives the answer of the clean one.

use serde_json::Value;

use crate::json::{cause, cause_in, job_in};
use crate::logs::consoles::{GCC, answer, broken, by_cells, by_words, saved_by_powershell};
use crate::support::{Sandbox, assert_has};

const VITEST: &str = " FAIL  src/checkout/basket.test.ts > the basket > adds the delivery fee to a total that is under the limit
AssertionError: expected 12 to be 17 // Object.is equality, as the fee is added only to small baskets
 ❯ src/checkout/basket.test.ts:14:21

⎯⎯⎯⎯⎯⎯⎯[1/1]⎯

      Tests  1 failed (1)
";

#[test]
fn powershell_s_record_and_broken_lines_change_no_answer() {
    for clean in [GCC, VITEST] {
        let wanted = cause_in(clean);
        for width in [22, 37, 50, 79, 119] {
            let log = saved_by_powershell(clean, width, by_words);
            assert_eq!(answer(&cause_in(&log)), answer(&wanted), "{log}");
        }
        // PowerShell breaks between words only in some languages.
        let log = saved_by_powershell(clean, 49, by_cells);
        assert_eq!(answer(&cause_in(&log)), answer(&wanted), "{log}");
    }
}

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
fn stderr_alone_fails_nothing() {
    for width in [22, 119] {
        let log = saved_by_powershell(
            "   Compiling shop v0.1.0\n    Finished in 2.1s\n",
            width,
            by_words,
        );
        let job = job_in(&log);
        assert_eq!(job["status"], "unknown", "{log}");
        assert_eq!(job["findings"], Value::Array(Vec::new()), "{log}");
    }
}

#[test]
fn powershell_s_own_error_is_a_cause_with_no_made_up_place() {
    let record = "\
cmkae : The term 'cmkae' is not recognized as the name of a cmdlet, function, script file, or operable program.
At line:1 char:1
+ cmkae --build .
+ ~~~~~
    + CategoryInfo          : ObjectNotFound: (cmkae:String) [], CommandNotFoundException
    + FullyQualifiedErrorId : CommandNotFoundException
";
    let finding = cause_in(&broken(record, 79, by_words));
    assert_has(
        finding["message"].as_str().unwrap(),
        &["'cmkae' is not recognized", "operable program"],
    );
    assert_eq!(finding["location"], Value::Null);
}

#[test]
fn garbled_marks_change_no_answer() {
    let wanted = cause_in(VITEST);
    let (in_866, _) = encoding_rs::IBM866.decode_without_bom_handling(VITEST.as_bytes());
    let in_437 = VITEST.replace('❯', "Γ¥»").replace('⎯', "ΓÄ»");
    let in_850 = VITEST.replace('❯', "ÔØ»").replace('⎯', "ÔÄ»");
    for log in [
        &*in_866,
        &in_437,
        &in_850,
        &saved_by_powershell(&in_437, 28, by_words),
    ] {
        assert_eq!(answer(&cause_in(log)), answer(&wanted), "{log}");
    }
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
fn lines_that_a_terminal_wrapped_are_rejoined() {
    let command = "cc -Wall -Wextra -O2 -I/home/dev/projects/shop/include -I/home/dev/projects/shop/vendor/ledger \
                   -c /home/dev/projects/shop/src/checkout/basket.c -o basket.o\n";
    let clean = format!("{command}{GCC}");
    let wanted = cause_in(&clean);
    for width in [53, 64, 80, 100] {
        let log = broken(&clean, width, by_cells);
        assert_eq!(answer(&cause_in(&log)), answer(&wanted), "{log}");
    }
}

#[test]
fn lines_that_a_tool_made_as_wide_as_the_terminal_stay_apart() {
    let mut log = format!("{:=^80}\n", " test session starts ");
    for (file, share) in [("cart", 30), ("till", 60), ("ledger", 100)] {
        log += &format!("{:74}[{share:3}%]\n", format!("{file}_test.py F"));
    }
    log += &format!("{:=^80}\n{:_^80}\n", " FAILURES ", " test_adds ");
    log += "E       assert 2 == 3\n\ncart_test.py:8: AssertionError\n";
    assert_eq!(cause_in(&log)["message"], "test_adds: assert 2 == 3");

    let mut cut = String::new();
    for step in 1..5 {
        cut += &format!("[{step}/9] Building {}\n", "shop/".repeat(20))[..80];
        cut += "\n";
    }
    let finding = cause_in(&format!("{cut}a.c:1:2: error: no such thing\n"));
    assert_eq!(finding["location"]["file"], "a.c");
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
fn one_break_is_enough_where_no_tool_would_have_made_it() {
    for clean in [
        "m.py:1: error: Incompatible types in assignment (expression has type \"str\", variable has type \"int\")\n",
        "t.ts(3,7): error TS2322: Type '{ name: string; address: { zip: string; }; }' is not assignable to type 'U'.\n",
    ] {
        let wrapped = cause_in(&broken(clean, 80, by_cells));
        assert_eq!(answer(&wrapped), answer(&cause_in(clean)));
    }
}

#[test]
fn errors_that_are_equally_long_stay_apart() {
    let error = |(folder, name)| format!("{folder}/cart.py:1:7: F821 undefined name '{name}'\n");
    let errors = [
        ("api", "fee"),
        ("cli", "tip"),
        ("web", "sum"),
        ("job", "tax"),
    ];
    let log = errors.map(error).concat();
    assert_eq!(crate::json::errors(&job_in(&log)).len(), 4);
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

#[test]
fn a_word_is_no_garbled_mark() {
    let cause = cause_in("cart.c:1:1: ошибка: неизвестное имя типа «price»\n");
    assert_eq!(cause["message"], "неизвестное имя типа «price»");
}
