//! The warnings pane, and two jobs side by side.

use super::{Driver, ESC, chatter, stamped};
use crate::engine::Grouping;

fn job(day: u32, steps: &[(&str, &str)]) -> String {
    let mut text = String::from("Current runner version: '2.0'\nComplete job name: build\n");
    for (command, output) in steps {
        text += &format!("##[group]Run {command}\n##[endgroup]\n{output}");
    }
    stamped(&(text + "Cleaning up orphan processes\n"), day)
}

fn commands(flags: &str) -> String {
    let line = |file| {
        format!("cc -std=c11 -Wall -Wextra -Iinclude -Ivendor/include {flags} -c {file}.c\n")
    };
    ["cart", "till", "shop"].map(line).concat()
}

const FAILURE: &str =
    "till.c:4:2: error: no drawer\n##[error]Process completed with exit code 1.\n";
const SPARE: &str = "cart.c:3:9: warning: unused variable 'spare' [-Wunused-variable]\n";
const SHADOW: &str = "till.c:8:2: warning: declaration of 'i' shadows a local [-Wshadow]\n";

fn three_runs() -> Driver {
    let green = commands("-O3 -DNDEBUG") + SPARE;
    let red = commands("-g") + SPARE + SHADOW + FAILURE;
    let mut driver = Driver::new(Some(Grouping::Runs));
    driver.open(&[
        &job(1, &[("configure", "old times\n"), ("make", &green)]),
        &job(
            2,
            &[
                ("configure", &chatter(40)),
                ("make", &green),
                ("make test", "all is well\n"),
            ],
        ),
        &job(
            3,
            &[
                ("fetch", "fetched\n"),
                ("configure", &chatter(40)),
                ("make", &red),
            ],
        ),
    ]);
    driver
}

/// The text of the cells that are drawn as words that differ.
fn marked(driver: &Driver) -> String {
    let wanted = driver.state.settings.theme.difference.add_modifier;
    let picture = driver.picture();
    let cells = picture
        .content
        .iter()
        .filter(|cell| cell.modifier == wanted);
    cells.map(|cell| cell.symbol()).collect()
}

#[test]
fn a_red_job_opens_beside_its_last_pass_at_the_cause_with_the_words_marked() {
    let mut driver = three_runs();
    insta::assert_snapshot!("side_by_side_80x24", driver.keys("D").text());
    assert_eq!(marked(&driver), "O3 -DNDEBUGg".repeat(3));
    driver.keys("gn").shows("no such step").shows("fetched");
    driver.keys("c\r").is_on_line(55).shows("c cause");
}

#[test]
fn the_left_side_is_any_run_or_the_picked_job() {
    let mut driver = three_runs();
    driver
        .keys("D[")
        .shows("run 1 › build")
        .keys("gnn")
        .shows("old times");
    driver.keys("[").shows("the left side has no previous run");
    driver.keys(ESC).is_on_line(55);
    driver
        .keys("p[[D")
        .shows("┬─ ✓ run 1 › build")
        .shows("-g → -O3 -DNDEBUG");
}

#[test]
fn a_step_goes_beside_the_one_most_like_it() {
    let mut driver = Driver::new(Some(Grouping::Runs));
    let red = job(
        2,
        &[
            ("apt-get install clang", "done\n"),
            ("make CC=clang", FAILURE),
        ],
    );
    driver
        .open(&[&job(1, &[("make CC=gcc", "done\n")]), &red])
        .keys("D");
    let text = driver.text();
    let row = text.lines().find(|row| row.contains("✓ Run make CC=gcc"));
    assert!(
        row.is_some_and(|row| row.contains("✗ Run make CC=clang")),
        "{text}"
    );
}

#[test]
fn a_lone_log_has_nothing_to_be_compared_with() {
    Driver::on(FAILURE)
        .keys("D")
        .shows("no passing job to compare with");
}

#[test]
fn the_warnings_pane_has_the_new_ones_first_and_moves_the_log() {
    let mut driver = three_runs();
    insta::assert_snapshot!("warnings_80x24", driver.keys("6jj").is_on_line(54).text());
    driver
        .keys("j")
        .is_on_line(53)
        .keys("\r")
        .shows("› -Wunused-variable")
        .lacks("  cart.c  ");
    driver
        .keys("6[6")
        .shows("run 2: 1 warning, 0 new since run 1");
}
