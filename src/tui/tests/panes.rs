use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};

use super::{Driver, ESC, chatter, stamped};
use crate::engine::Grouping;
use crate::tui::update::{Effect, Event};

/// A pytest log of the tests `adds`, `pays` and `ships`, in which the `failing` ones fail for one reason.
fn pytest(failing: &[&str]) -> String {
    let mut log = String::from(
        "============================= test session starts ==============================\n",
    );
    for name in ["adds", "pays", "ships"] {
        let result = if failing.contains(&name) {
            "FAILED"
        } else {
            "PASSED"
        };
        log += &format!("tests/test_cart.py::test_{name} {result} [ 50%]\n");
    }
    log += "=================================== FAILURES ===================================\n";
    for name in failing {
        log += &format!(
            "__________________________________ test_{name} ___________________________________\n\
             tests/test_cart.py:5: in test_{name}\n    total()\nshop/cart.py:14: in total\n    return rates[\"eur\"]\nE   KeyError: 'eur'\n"
        );
    }
    log + &format!(
        "========================= {} failed, {} passed in 0.05s ==========================\n",
        failing.len(),
        3 - failing.len()
    )
}

fn three_runs() -> Driver {
    let mut driver = Driver::new(Some(Grouping::Runs));
    driver.resize(120, 36).open(&[
        &pytest(&["pays"]),
        &pytest(&["adds"]),
        &pytest(&["adds", "ships"]),
    ]);
    driver
}

#[test]
fn tests_by_runs_are_filtered_by_name_and_lead_to_each_run_s_output() {
    let mut driver = three_runs();
    insta::assert_snapshot!("tests_120x36", driver.text());
    driver
        .keys("\t\t\t/PAY\r")
        .shows("Tests with PAY")
        .keys("\r")
        .shows("run 3 of 3")
        .is_on_line(3);
    driver
        .keys("\t\t\thh\r")
        .shows("run 1 of 3")
        .shows("_ test_pays _");
}

#[test]
fn a_failure_opens_to_its_targets() {
    let mut driver = Driver::on(&pytest(&["adds", "ships"]));
    driver
        .shows("[2] 1 failure")
        .keys("\t")
        .shows("2 tests")
        .keys("\rjj")
        .shows("▸tests/test_cart.py::test_ships");
    driver.is_on_line(17);
}

#[test]
fn failures_that_get_no_room_leave_their_count() {
    let mut driver =
        Driver::on("a.c:1:1: error: one\nb.c:1:1: error: two\nmake: *** [all] Error 2\n");
    driver
        .resize(120, 24)
        .lacks("Failures")
        .shows("[2] 2 failures");
    driver.resize(120, 36).shows("Failures").lacks("2 failures");
    driver.keys("Z").shows("[2] 2 failures");
}

#[test]
fn a_job_that_shares_a_file_shows_only_its_own_lines() {
    let mut log = String::new();
    let lint = "all tidy\n";
    let build = "a.c:1:1: error: one\n##[error]Process completed with exit code 1.\n";
    for (job, text) in [("lint", lint), ("build", build)] {
        for line in (chatter(3) + text).lines() {
            log += &format!("{job}\tRun make\t2026-03-01T10:00:00.0000000Z {line}\n");
        }
    }
    let mut driver = Driver::on(&log);
    driver
        .keys("z")
        .shows("error: one")
        .lacks("all tidy")
        .keys("gk")
        .is_on_line(5);
    driver
        .keys("a")
        .shows("all tidy")
        .keys("k")
        .is_on_line(4)
        .shows("─ lint");
}

#[test]
fn a_search_s_counts_leave_the_jobs_names_distinct() {
    let mut logs = Vec::new();
    for day in 1..=3 {
        for python in ["3.11", "3.12"] {
            let name =
                format!("(integration tests with {python} on the largest hosted machines, nightly");
            let head = format!("Current runner version: '2.0'\nComplete job name: {name}\n");
            logs.push(stamped(&(head + &chatter(30)), day));
        }
    }
    let logs: Vec<&str> = logs.iter().map(String::as_str).collect();
    let mut driver = Driver::new(None);
    driver.open(&logs);
    driver.keys("/number\t\t\r").shows("180 in 6 jobs");
    let text = driver.text();
    let in_matrix: String = text
        .lines()
        .skip(2)
        .take(2)
        .flat_map(|row| row.chars().take(40))
        .collect();
    assert!(
        in_matrix.contains("11 ") && in_matrix.contains("12 "),
        "{text}"
    );
}

#[test]
fn keys_are_the_user_s_in_the_hints_and_the_help_too() {
    let mut driver =
        Driver::on("a.c:1:1: error: one\nb.c:1:1: error: two\nmake: *** [all] Error 2\n");
    driver
        .state
        .settings
        .keymap
        .bind("next-error", &["J".into()])
        .unwrap();
    driver
        .shows("J next error")
        .keys("e")
        .is_on_line(1)
        .keys("J")
        .is_on_line(2);
    driver
        .keys("?")
        .shows("J E     next or previous error")
        .keys(ESC);

    let alt_q = KeyEvent::new(KeyCode::Char('q'), KeyModifiers::ALT);
    assert!(
        driver
            .send(Event::Input(Input::Key(alt_q)))
            .effects
            .is_empty()
    );
    assert!(matches!(driver.keys("q").effects[..], [Effect::Quit]));
}
