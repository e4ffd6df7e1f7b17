//! The provisional cause, and what becomes of it when the scan ends.

use super::{Driver, chatter, stamped};
use crate::engine::tests::engine;
use crate::engine::{Grouping, Update, stop_if};
use crate::source::LogEntry;
use crate::testing::logs::{COMPILE_ERROR, LINK_ERROR, failed_trace, passed_trace};
use crate::tui::update::Event;

/// This many lines of chatter fill several blocks.
const LONG: u64 = 30_000;
/// Where the headline is in `COMPILE_ERROR`.
const HEADLINE: u64 = 3;

fn long_chatter() -> String {
    chatter(LONG as usize)
}

/// An explorer that has been given all updates but the last, which has the complete report.
struct Scanning {
    driver: Driver,
    last: Update,
}

impl Scanning {
    fn of(logs: &[&str]) -> Self {
        Self::looking_ahead_from(1, logs)
    }

    fn looking_ahead_from(bytes: u64, logs: &[&str]) -> Self {
        let mut driver = Driver::new(None);
        let mut updates = updates_on(&driver, bytes, logs);
        let last = updates.pop().unwrap();
        for update in updates {
            driver.send(Event::Analysis(update));
        }
        Self { driver, last }
    }

    fn finish(&mut self) -> &mut Driver {
        self.driver.send(Event::Analysis(self.last.clone()))
    }
}

fn updates_on(driver: &Driver, look_ahead_from: u64, logs: &[&str]) -> Vec<Update> {
    for (input_index, (text, name)) in logs.iter().zip(["gcc", "clang", "msvc"]).enumerate() {
        let entry = LogEntry::new(input_index, format!("{name}.log"));
        entry.buffer.append(text.as_bytes()).unwrap();
        entry.buffer.close();
        driver.catalog.add(entry);
    }
    let mut updates = Vec::new();
    let collect = |update: Update| {
        let is_last = update.report.complete;
        updates.push(update);
        stop_if(is_last)
    };
    let mut engine = engine(Some(Grouping::Jobs)).with_look_ahead(look_ahead_from);
    engine.watch(&driver.catalog, collect);
    updates
}

/// The end shows a compiler's error, and only the start shows the linker's error that came first.
fn with_earlier_cause() -> String {
    failed_trace(&format!("{LINK_ERROR}{}{COMPILE_ERROR}", long_chatter()))
}

#[test]
fn the_end_of_a_log_gives_a_provisional_cause_that_the_scan_confirms() {
    let mut scanning = Scanning::of(&[&(long_chatter() + COMPILE_ERROR)]);
    let driver = &mut scanning.driver;
    driver
        .shows("? provisional cause on line 30003: ‘lenght’ undeclared")
        .shows("scanning")
        .lacks("failed")
        .is_on_line(LONG + HEADLINE);
    let report = driver.state.report();
    assert!(
        report
            .runs
            .cells()
            .all(|(_, job)| job.findings().is_empty())
    );
    assert!(report.history.failures.is_empty());
    assert!(driver.effects.is_empty());

    scanning
        .finish()
        .shows("✗ compile: ‘lenght’ undeclared")
        .lacks("provisional")
        .is_on_line(LONG + HEADLINE);
}

#[test]
fn the_first_screen_does_not_wait_for_it() {
    let log = long_chatter() + COMPILE_ERROR;
    let updates = updates_on(&Driver::new(None), 1, &[&log]);
    assert!(updates[0].provisional_cause.is_none());
    assert!(
        updates
            .iter()
            .any(|update| update.provisional_cause.is_some())
    );
    assert!((100..LONG).contains(&updates[0].report.logs[0].lines));
}

#[test]
fn harmless_output_may_follow_the_error() {
    let log = long_chatter() + COMPILE_ERROR + &chatter(1000);
    Scanning::of(&[&log])
        .driver
        .shows("provisional cause on line 30003");
}

#[test]
fn a_failing_step_is_found_anywhere() {
    let step =
        |command: &str, output: &str| format!("##[group]Run {command}\n##[endgroup]\n{output}");
    let failure = format!("{COMPILE_ERROR}##[error]Process completed with exit code 2.\n");
    let steps = [
        step("./prepare", &long_chatter()),
        step("make all", &failure),
        step("./clean up", &(long_chatter() + LINK_ERROR)),
    ];
    let mut scanning = Scanning::of(&[&stamped(&steps.concat(), 1)]);
    let line = LONG + 4 + HEADLINE;
    scanning
        .driver
        .shows("provisional cause")
        .shows("› Run make all")
        .is_on_line(line);
    scanning.finish().lacks("provisional").is_on_line(line);
}

#[test]
fn among_jobs_the_failed_one_is_read_first() {
    let passed = passed_trace(&(long_chatter() + LINK_ERROR));
    let failed = failed_trace(&(long_chatter() + COMPILE_ERROR));
    let mut scanning = Scanning::of(&[&passed, &long_chatter(), &failed]);
    scanning
        .driver
        .shows("provisional cause on line 30004: ‘lenght’")
        .lacks("nothing in this log");
    assert_eq!(scanning.driver.state.job().unwrap().name, "msvc");
    scanning
        .finish()
        .lacks("provisional")
        .is_on_line(LONG + 1 + HEADLINE);
}

#[test]
fn there_is_none_for_a_pass_a_guess_an_error_far_from_the_end_or_a_short_scan() {
    let logs = [
        passed_trace(&(long_chatter() + COMPILE_ERROR)),
        failed_trace(&long_chatter()),
        long_chatter() + COMPILE_ERROR + &long_chatter(),
        "x".repeat(500_000),
    ];
    for log in logs {
        Scanning::of(&[&log])
            .driver
            .lacks("provisional")
            .is_on_line(1);
    }
    let log = long_chatter() + COMPILE_ERROR;
    let mut short = Scanning::looking_ahead_from(log.len() as u64, &[&log]);
    short.driver.lacks("provisional").is_on_line(1);
}

#[test]
fn another_cause_moves_a_person_who_has_touched_nothing() {
    let mut scanning = Scanning::of(&[&with_earlier_cause()]);
    scanning.driver.shows("provisional cause on line 30008");
    scanning
        .finish()
        .shows("✗ link: undefined reference")
        .shows("the full scan found another cause than the provisional one on line 30008")
        .is_on_line(3);
}

#[test]
fn another_cause_is_only_announced_to_a_person_who_has_begun_to_read() {
    for (keys, line) in [("k", 30_007), ("w", 30_008)] {
        let mut scanning = Scanning::of(&[&with_earlier_cause()]);
        scanning.driver.keys(keys);
        scanning
            .finish()
            .is_on_line(line)
            .shows("the full scan found another cause, on line 3: c goes there")
            .keys("c")
            .is_on_line(3);
    }
}

#[test]
fn the_cause_s_key_goes_back_to_it_and_on_to_the_final_one() {
    let mut scanning = Scanning::of(&[&with_earlier_cause()]);
    scanning
        .driver
        .keys("g")
        .is_on_line(1)
        .keys("c")
        .is_on_line(30_008);
    scanning.finish().is_on_line(3);
}

#[test]
fn a_cause_that_the_scan_does_not_confirm_is_withdrawn() {
    // Only the whole log shows that the error is the output of a test that passed.
    let log = format!(
        "=== RUN   TestBuild\n{}{COMPILE_ERROR}--- PASS: TestBuild (0.00s)\n",
        long_chatter()
    );
    for (keys, line) in [("", 1), ("k", LONG + HEADLINE)] {
        let mut scanning = Scanning::of(&[&log]);
        scanning
            .driver
            .shows("provisional cause on line 30004")
            .keys(keys);
        scanning
            .finish()
            .shows("the full scan did not confirm the provisional cause on line 30004")
            .lacks("? provisional")
            .is_on_line(line);
    }
}

#[test]
fn a_line_that_is_being_read_is_not_folded_away() {
    let log = format!(
        "##[group]Run ./prepare\n##[endgroup]\n{}##[group]Run make all\n##[endgroup]\n{COMPILE_ERROR}\
         ##[error]Process completed with exit code 2.\n",
        long_chatter()
    );
    let mut driver = Driver::new(None);
    let mut updates = updates_on(&driver, 1, &[&stamped(&log, 1)]).into_iter();
    driver.send(Event::Analysis(updates.next().unwrap()));
    driver.keys(":50\r");
    for update in updates {
        driver
            .send(Event::Analysis(update))
            .is_on_line(50)
            .shows("note number 48");
    }
}
