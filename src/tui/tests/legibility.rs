//! What matters can be read at 80×24, whatever the log looks like.

use ratatui::style::Color;

use super::{Driver, chatter, stamped};
use crate::testing::logs::COMPILE_ERROR;

fn lit_failure(test: usize) -> String {
    let commands = "+ run the tool\n".repeat(30);
    format!(
        "FAIL: shop :: cart-{test}.test ({test} of 20)\n\
         ******************** TEST 'shop :: cart-{test}.test' FAILED ********************\n\
         Exit Code: 134\n\nCommand Output (stderr):\n--\n{}\
         tool: cart.c:9: add: Assertion `n < 3' failed.\n--\n********************\n",
        (0..)
            .zip(commands.lines())
            .map(|(step, line)| format!("{line} {step}\n"))
            .collect::<String>()
    )
}

#[test]
fn a_reason_far_below_its_banner_is_on_screen_and_names_of_tests_wait() {
    let mut driver = Driver::on(&(1..=20).map(lit_failure).collect::<String>());
    driver
        .shows("tool: cart.c:9: add: Assertion")
        .shows("20 tests with this reason")
        .lacks("cart-3.test");
    driver.keys("4").keys("4").shows("cart-3.test");
}

#[test]
fn a_failure_s_row_has_its_reason_in_whole_words() {
    let test = "tests/test_checkout_with_discounts.py::test_total_is_rounded";
    let log = format!(
        "FAILED {test} - KeyError: std::unordered_map::at(currency_of_the_order) is missing\n\
         FAILED t.py::test_b - ValueError: no\n=== 2 failed in 0.1s ===\n"
    );
    let mut driver = Driver::on(&log);
    driver
        .keys("2")
        .shows("✗ KeyError: std::unordered_map::at(currency_of_the_order) is missing");
    driver.shows(test).shows("✗ test_b: ValueError: no");
    let words =
        crate::text::width::wrap_words("KeyError: std::map::at(currency) is missing", 26, 3);
    assert_eq!(
        words,
        ["KeyError:", "  std::map::at(currency)", "  is missing"]
    );
}

#[test]
fn an_error_in_a_step_that_passed_is_not_red() {
    let log = format!(
        "Current runner version: '2.0'\n##[group]Run ./configure\n##[endgroup]\nconftest.c:1:1: error: no such header\n\
         ##[group]Run make\n##[endgroup]\n{COMPILE_ERROR}##[error]Process completed with exit code 2.\n"
    );
    let mut driver = Driver::on(&stamped(&log, 1));
    assert_eq!(driver.last_cell_of("error: ").fg, Color::Red);
    driver
        .keys("C")
        .shows("error that failed nothing: no such header");
    for text in ["✗ conftest", "error: no such header", "error that failed"] {
        assert_ne!(driver.last_cell_of(text).fg, Color::Red, "{text}");
    }
}

#[test]
fn a_log_s_own_background_never_hides_its_text() {
    for colours in ["41", "31;41", "91;41", "38;2;250;0;0;48;2;200;0;0"] {
        let driver = Driver::on(&format!(
            "\x1b[{colours}ma.c:1:1: error: no such type\x1b[0m\n"
        ));
        let cell = driver.last_cell_of("error: no such");
        assert_eq!(cell.fg, Color::White, "{colours}");
    }
    let readable = Driver::on("\x1b[33;44mnote\x1b[0m\n").last_cell_of("note");
    assert_eq!((readable.fg, readable.bg), (Color::Yellow, Color::Blue));
}

#[test]
fn the_runs_of_a_lone_job_take_no_pane() {
    let mut driver = Driver::new(Some(crate::engine::Grouping::Runs));
    driver
        .open(&[COMPILE_ERROR, "fine\n", COMPILE_ERROR])
        .shows("✗?✗")
        .lacks("Matrix");
    driver.keys("1").shows("Matrix").lacks("✗?✗");
}

#[test]
fn hundreds_of_errors_leave_the_thumb_in_sight() {
    let errors = (0..300).map(|file| format!("f{file}.c:1:1: error: no type t{file}\n"));
    let mut driver = Driver::on(&errors.collect::<String>());
    driver
        .keys(":150\r")
        .shows("┃\n")
        .shows(":\n")
        .shows("◆\n")
        .lacks("■");
}

#[test]
fn a_common_file_name_keeps_its_folders() {
    let path =
        "packages/a-long-name-for-a-scope/another-long-name-for-a-group/checkout/cart/src/index.ts";
    let mut driver = Driver::new(None);
    driver.file(path, "one\ntwo\n").open(&[&format!(
        "{path}(2,1): error TS2304: Cannot find name 'two'.\n"
    )]);
    driver
        .shows("'two'.  cart/src/index.ts:2")
        .shows("/checkout/cart/src/index.ts ─");
}

#[test]
fn advice_that_is_longer_than_the_bottom_line_is_shown_whole() {
    let mut driver = Driver::on(&chatter(3));
    driver
        .keys("S")
        .shows("this line is of no stream")
        .shows("before it\n");
    driver.keys("j").lacks("no stream");
}
