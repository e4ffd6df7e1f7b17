//! A log that was wrapped, padded, painted over or interleaved gives the answer of the clean one.

use serde_json::{Value, json};

use crate::testing::json::{cause_in, job_in};
use crate::testing::logs::consoles::{
    GCC, answer, broken, by_cells, by_words, saved_by_powershell,
};
use crate::testing::logs::padding::{assert_finds_the_error, padded};
use crate::testing::logs::redraws::{ERROR, STOP, TYPE_ERROR, assert_fails_in_net_c, frame};
use crate::testing::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace, stamped};
use crate::testing::{assert_has, assert_lacks, text_on};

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
    assert_eq!(crate::testing::json::errors(&job_in(&log)).len(), 4);
}

#[test]
fn a_word_is_no_garbled_mark() {
    let cause = cause_in("cart.c:1:1: ошибка: неизвестное имя типа «price»\n");
    assert_eq!(cause["message"], "неизвестное имя типа «price»");
}

#[test]
fn padded_lines_among_ordinary_ones_are_parts_of_one_line() {
    for width in [80, 120, 211] {
        let log = format!("{}{}\ndone\n", chatter(3), padded(width, COMPILE_ERROR));
        assert_finds_the_error(&log);
        assert_finds_the_error(&stamped(1, &log));
        assert_eq!(cause_in(&log)["line"], 4);
    }
}

#[test]
fn one_padding_beside_an_error_is_enough() {
    let error = format!("ring.c:12:9: error: {MESSAGE}");
    assert_finds_the_error(&format!("start\n{:120}{error}\n", "cc -c ring.c"));
    assert_finds_the_error(&format!("start\n{error:120}make: *** [all] Error 1\n"));
}

/// Two ways to erase that many rows.
fn erasures(rows: usize) -> [String; 2] {
    [format!("\x1b[{rows}A\x1b[J"), "\x1b[1A\x1b[2K".repeat(rows)]
}

#[test]
fn a_movement_that_repaints_nothing_hides_no_error() {
    for movement in ["^[[A^[[A", "^[[F^[[F", "\x1b[A\x1b[A", "\x1b[2A", "^[[2A"] {
        for rest in ["", "\n", "$ exit\nlogout\n", "\ncleaning\nleaving\n"] {
            let log = format!("cc -c net.c\n{ERROR}{STOP}{movement}{rest}");
            assert_fails_in_net_c(&log);
        }
    }
}

#[test]
fn an_error_between_two_frames_is_found() {
    for rows in [1, 2, 5] {
        for erase in erasures(rows) {
            let first = frame(rows, 1);
            let later = format!("{first}{erase}{}", frame(rows, 2));
            let next = format!("{erase}{}", frame(rows, 3));
            for before in [first, later] {
                assert_fails_in_net_c(&format!("{before}{ERROR}{next}{STOP}"));
                assert_fails_in_net_c(&format!("{before}{ERROR}{STOP}{next}"));
                assert_fails_in_net_c(&failed_trace(&format!("{before}{ERROR}{next}")));
                let with_another = format!("{before}{ERROR}{next}error: build failed\n{STOP}");
                assert_fails_in_net_c(&stamped(1, &with_another));
                let unfinished = job_in(&format!("{before}{ERROR}{next}"));
                assert_eq!(unfinished["findings"][0]["location"]["file"], "net.c");
            }
        }
    }
}

#[test]
fn an_error_is_found_between_frames_that_differ_in_words() {
    for [first, second] in [
        ["[1/3] a\n", "[2/3] b\n"],
        ["[1/3] a\n[    ] 10%\n", "[2/3] b\n[==  ] 50%\n"],
        ["⠋ Resolving\n", "⠙ Linking\n"],
        ["cart 10%\n", "stock 50%\n"],
        ["Fetching (1 of 3)\n  a\n", "Linking (2 of 3)\n  b\n  c\n"],
    ] {
        for erase in erasures(first.lines().count()) {
            assert_fails_in_net_c(&format!("Building\n{first}{ERROR}{erase}{second}"));
        }
    }
    for erase in erasures(1) {
        assert_fails_in_net_c(&format!(
            "Resolving\n{ERROR}{erase}Compiling\n{erase}Linking\n"
        ));
    }
}

#[test]
fn an_erased_error_keeps_its_quoted_source() {
    let log = format!("{}{COMPILE_ERROR}\x1b[6A\x1b[J{}", frame(6, 1), frame(6, 2));
    let finding = cause_in(&log);
    assert_eq!(finding["message"], MESSAGE);
    assert_eq!(finding["last_line"], 11);
}

#[test]
fn an_error_that_its_display_took_back_is_not_the_cause_of_a_later_failure() {
    let log = format!("$ watch\nchecking\n{ERROR}\x1b[2A\x1b[Jchecking\nall good\n");
    assert_eq!(job_in(&log)["findings"], json!([]));
    let job = job_in(&format!("{log}{COMPILE_ERROR}"));
    assert_eq!(job["findings"][0]["message"], MESSAGE);
    assert_lacks(&job.to_string(), &["net.c"]);
}

#[test]
fn the_last_frame_holds_the_cause() {
    let frame = format!("checking\n{TYPE_ERROR}\n");
    let finding = cause_in(&format!("{frame}\x1b[2A\x1b[J{frame}"));
    assert_eq!(finding["line"], 4);
    assert_eq!(finding["count"], 1);
}

/// The compiler's lines, each followed by one of another producer.
fn interleaved(compiler: &str, other: &str) -> String {
    let lines = COMPILE_ERROR.lines().enumerate();
    lines
        .map(|(number, line)| format!("{compiler}{line}\n{other}  served page {number}\n"))
        .collect()
}

#[test]
fn a_finding_holds_only_the_lines_of_its_own_stream() {
    for (compiler, other, name) in [
        ("api-1  | ", "web-1  | ", "api-1"),
        ("@shop/api:build: ", "@shop/web:build: ", "@shop/api:build"),
        ("[pod/api] ", "[pod/web] ", "pod/api"),
    ] {
        let log = interleaved(compiler, other);
        let finding = cause_in(&log);
        assert_eq!(finding["message"], MESSAGE, "{log}");
        assert_eq!(finding["stream"], name, "{log}");
        assert_eq!(finding["last_line"], 9, "{log}");

        let text = text_on(&log);
        assert_has(&text, &[&format!("from {name}\n")]);
        assert_lacks(&text, &["served page"]);
    }
}

#[test]
fn an_error_is_tied_to_its_stop_whatever_another_stream_printed_between() {
    let stop = "make: *** [Makefile:4: all] Error 1";
    for rest in [
        format!("error: no terminal\nweb-1  | {stop}\napi-1  | {stop}\n"),
        format!("web-1  | error: no page\nweb-1  | {stop}\n{stop}\n"),
    ] {
        let mut output = "api-1  | starting\nweb-1  | starting\n".repeat(4);
        output += "api-1  | error: the schema is missing\nweb-1  | served a page\n";
        output += &rest;
        output += &chatter(600);
        let finding = cause_in(&failed_trace(&output));
        assert_eq!(finding["message"], "the schema is missing", "{rest}");
    }
}
