//! Log text stays inert in the Markdown report, and secrets are masked.

use crate::Format;
use crate::history::Cell;
use crate::source::checkout::LocalCheckout;
use crate::testing::{assert_has, assert_lacks, diagnosed};

fn page_of(log: &str) -> String {
    diagnosed(&[("a.log", log)]).printed(Format::Markdown)
}

#[test]
fn markdown_keeps_log_text_inert_and_masks_credentials() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let log = format!(
        "a.c:1:1: error: @team <img src=x> `|` {token} https://bot:hunter2@example.com\n\
         \x20   1 | ```\n\
         \x20     | ^\n\
         make: *** [a.o] Error 1\n"
    );
    let page = page_of(&log);
    assert_lacks(&page, &["a1a1", "hunter2"]);
    assert_has(
        &page,
        &["### compile: `` @team <img src=x> `|` *** https://***@example.com ``"],
    );
    assert_has(&page, &["\n````text\n", "\n````\n"]);
}

#[test]
fn a_secret_is_masked_where_nothing_says_that_it_is_one() {
    let log = "\
        _______________________________ test_login _______________________________\n\
        \x20   password = \"hunter2x9\"\n\
        E   AssertionError: assert 'hunter2x9' == 'other'\n\
        === 1 failed in 0.1s ===\n";
    let page = page_of(log);
    assert_has(&page, &["assert '***' == 'other'"]);
    assert_lacks(&page, &["hunter2"]);
}

#[test]
fn a_secret_is_masked_wherever_its_message_is_cut() {
    for cut in [200, 300, 400] {
        for column in (cut - 70..cut).step_by(7) {
            let words = "word ".repeat(100);
            let page = page_of(&format!(
                "Exception in thread \"main\" java.io.IOException: {} https://ci:Zq7Zq7Zq7Zq7@example.com/a\n\
                 \tat shop.Main.main(Main.java:3)\n\
                 Caused by: java.net.ConnectException: refused\n\
                 \tat shop.Net.open(Net.java:9)\n",
                &words[..column]
            ));
            assert_has(&page, &["refused (java.io.IOException"]);
            assert_lacks(&page, &["ci:Z", "Zq7"]);
        }
    }
}

#[test]
fn masking_keeps_a_test_s_diagnosis() {
    let page = page_of(
        "____________ test_reset_password ____________\n\
         E   KeyError: 'email'\n\
         ____________ test_login ____________\n\
         E   AssertionError: assert {'token': 'Zq7one'} == {'token': 'Zq7two'}\n\
         === 2 failed in 0.1s ===\n",
    );
    assert_has(
        &page,
        &[
            "test_reset_password: KeyError: 'email'",
            "{'token': '***'} == {'token': '***#2'}",
            "Expected `{'token': '***#2'}`, got `{'token': '***'}`",
        ],
    );
    assert_lacks(&page, &["Zq7"]);
}

#[test]
fn a_key_behind_a_prefix_is_masked_to_its_end() {
    let full = "aB3dE9gH".repeat(8);
    for prefix in ["#8 0.412 ", "[INFO] "] {
        let lines = [
            "-----BEGIN PRIVATE KEY-----",
            &full,
            "Zq7xQw==",
            "-----END PRIVATE KEY-----",
            "net.c:5:3: error: 'x' undeclared",
            "make: *** [Makefile:4: net.o] Error 1",
        ];
        let page = page_of(&lines.map(|line| format!("{prefix}{line}\n")).concat());
        assert_has(&page, &["END PRIVATE KEY"]);
        assert_lacks(&page, &["aB3d", "Zq7"]);
    }
}

#[test]
fn lines_above_the_last_error_are_not_given_as_the_step_s_end() {
    let steps: String = (1..=14)
        .map(|step| format!("building part {step}\n"))
        .collect();
    let log = format!("{steps}a.c:1:1: error: no such type\nmake: *** [Makefile:2: a.o] Error 1\n");
    let page = diagnosed(&[("a.log", log)]).printed(Format::Markdown);
    assert_has(&page, &["make: ***"]);
    assert_lacks(&page, &["It ended with"]);
}

#[test]
fn one_failure_s_report_masks_a_secret_that_a_line_far_above_names() {
    let between = "connecting\n".repeat(100);
    let log = format!(
        "export DB_PASSWORD=Sup3rS3cretVal\n{between}\
         a.c:1:1: error: login failed for Sup3rS3cretVal\n"
    );
    let report = diagnosed(&[("a.log", &log)]).0;
    let failure = &report.history.failures[0];
    let page = super::of_failure(&report, failure, Cell::default(), &LocalCheckout::current());
    assert_has(page.as_ref().unwrap(), &["login failed for ***"]);
    assert_lacks(&page.unwrap(), &["Sup3r"]);
}
