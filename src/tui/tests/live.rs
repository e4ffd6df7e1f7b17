//! A live build, on a clock that the tests set.

use std::sync::Arc;

use super::Driver;
use crate::buffer::arrivals::Arrival;
use crate::model::{KnownStatus, LocalCommand, LogId, Process, RunFacts, Status, StatusFrom};
use crate::source::{LogActivity, LogEntry, Writer};
use crate::tui::update::{Effect, Event};

const PYTEST: &str = "=== test session starts ===\ncollected 3 items\n\n";

impl Driver {
    fn log(&self) -> LogId {
        self.catalog.read(|contents| contents.entries.len() - 1)
    }

    /// Starts another run, as `whyred run` does.
    fn start_run(&mut self) -> &mut Self {
        let number = self.catalog.read(|contents| contents.entries.len() as u64);
        let run = RunFacts {
            key: number.to_string(),
            name: "build".into(),
            numbers: vec![number],
            ..RunFacts::default()
        };
        self.catalog.add(LogEntry {
            activity: LogActivity::Writing,
            run: Some(run.into()),
            ..LogEntry::new(0, "output".into())
        });
        self
    }

    fn at(&mut self, time: f64) -> &mut Self {
        self.send(Event::Tick(time))
    }

    fn prints(&mut self, time: f64, text: &str) -> &mut Self {
        self.catalog.update(self.log(), |entry| {
            let offset = entry.buffer.len();
            entry.buffer.add_arrival(Arrival { offset, time });
            entry.buffer.append(text.as_bytes()).unwrap();
            entry.activity = LogActivity::Writing;
        });
        self.at(time).analyse()
    }

    fn goes_quiet(&mut self, writer: Writer) -> &mut Self {
        self.catalog.update(self.log(), |entry| {
            entry.activity = LogActivity::Quiet(writer)
        });
        self.analyse()
    }

    fn has_process(&mut self, command: &str, started: f64) -> &mut Self {
        let local = LocalCommand {
            words: Vec::new(),
            directory: String::new(),
            partial: None,
            setup: None,
            processes: vec![Process {
                id: 7,
                command: command.into(),
                under: None,
                started,
            }],
        };
        self.catalog.update(self.log(), |entry| {
            Arc::make_mut(&mut entry.job).local = Some(local.into())
        });
        self.analyse()
    }

    fn ends(&mut self, time: f64, seconds: f64, status: Status) -> &mut Self {
        self.prints(time, "");
        self.catalog.update(self.log(), |entry| {
            let job = Arc::make_mut(&mut entry.job);
            job.status = Some(KnownStatus {
                status,
                from: StatusFrom::Exit,
            });
            job.seconds = Some(seconds);
            job.was_stopped = status == Status::Cancelled;
        });
        self.catalog.finish(self.log());
        self.analyse()
    }

    fn alerts(&self) -> Vec<&str> {
        let texts = self.effects.iter().filter_map(|effect| match effect {
            Effect::Alert(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// A run of three tests from `start` on, of which `pool` takes `seconds`.
    fn runs_tests(&mut self, start: f64, seconds: f64) -> &mut Self {
        self.start_run()
            .prints(start, &format!("{PYTEST}t.py::adds "))
            .prints(start + 0.5, "PASSED\nt.py::pool ")
            .prints(start + 0.5 + seconds, "PASSED\n=== 2 passed in 1.0s ===\n")
            .ends(start + 1.0 + seconds, 1.0 + seconds, Status::Passed)
    }
}

fn running() -> Driver {
    let mut driver = Driver::new(None);
    driver.start_run();
    driver
}

#[test]
fn the_top_line_counts_what_has_come_and_knows_the_usual_time() {
    let mut driver = Driver::new(None);
    driver
        .resize(120, 24)
        .runs_tests(0.0, 39.0)
        .runs_tests(100.0, 49.0)
        .start_run();
    driver
        .prints(
            200.0,
            "[1/9] CC a.o\na.c:1:1: warning: unused thing\nb.c:2:1: error: no such type\n",
        )
        .at(203.0)
        .shows("● running  3s of ~45s  [1/9]  1 error  1 warning")
        .prints(204.0, &format!("{PYTEST}t.py ....F. [ 40%]\n..s. [ 80%]\n"))
        .shows("[80%]  1 error  1 of 9 tests ✗  1 warning")
        .prints(205.0, "=== 1 failed, 10 passed in 1.0s ===\n")
        .shows("1 of 11 tests ✗");
}

#[test]
fn a_silence_is_told_with_what_is_still_out_until_a_line_comes() {
    let mut driver = running();
    driver
        .prints(100.0, "Test project /b\n    Start 1: unit.pool\n")
        .prints(102.0, "    Start 2: unit.cart\n    Start 3: unit.till\n1/3 Test #3: unit.till ...   Passed    0.01 sec\n")
        .has_process("pool_test --threads 4", 100.0)
        .at(106.0)
        .lacks("silent")
        .at(114.0);
    insta::assert_snapshot!("silent_80x24", driver.text());
    driver
        .prints(115.0, "2/3 Test #2: unit.cart ...   Passed   13.00 sec\n")
        .lacks("silent")
        .at(175.0)
        .shows("silent for 1m00s · still out: unit.pool (1m15s)\n")
        .ends(176.0, 76.0, Status::Cancelled)
        .shows("silent for its last 1m01s · never ended: unit.pool (1m16s)")
        .shows("was running for 1m16s: pool_test --threads 4");
}

#[test]
fn a_test_on_a_line_that_has_no_end_yet_is_out_once() {
    running()
        .prints(0.0, &format!("{PYTEST}t.py::pool "))
        .at(9.0)
        .shows("still out: t.py::pool (9s)\n");
}

#[test]
fn ninja_s_targets_are_out_but_make_s_last_only_began_last() {
    running()
        .prints(0.0, "\r[0/3] Linking C executable shop\x1b[K")
        .prints(2.0, "\r[0/3] CC a.o\x1b[K\r[1/3] CC a.o\x1b[K")
        .at(30.0)
        .shows("silent for 28s · still out: shop (30s)\n");
    running()
        .prints(0.0, "cc -c -o a.o a.c\ncc -c -o b.o b.c\n")
        .at(30.0)
        .shows("silent for 30s · began last: b.o\n");
}

#[test]
fn times_name_each_silence_and_say_what_got_slower() {
    let mut driver = Driver::new(None);
    driver
        .runs_tests(0.0, 2.0)
        .runs_tests(100.0, 2.5)
        .keys("T")
        .shows("Slower than in earlier runs")
        .shows("nothing");
    driver.keys("q").runs_tests(200.0, 30.0).keys("T");
    insta::assert_snapshot!("live_times_80x24", driver.text());
    driver.keys("j\r").is_on_line(5);
}

#[test]
fn a_followed_file_runs_until_something_shows_that_it_is_over() {
    let mut driver = running();
    driver
        .prints(
            0.0,
            "[1/3] CC a.o\nFAILED: a.o\na.c:1:1: error: no such type\n",
        )
        .goes_quiet(Writer::Unknown)
        .shows("● running")
        .prints(
            60.0,
            "ninja: build stopped: cannot make progress due to previous errors.\n",
        )
        .goes_quiet(Writer::Working)
        .shows("● running")
        .goes_quiet(Writer::Unknown)
        .shows("✗ failed")
        .prints(90.0, "the next step\n")
        .shows("● running")
        .shows("the next step");
    running()
        .prints(0.0, "all is well\n")
        .goes_quiet(Writer::Gone)
        .shows("no verdict");
}

#[test]
fn the_bell_rings_at_the_first_error_and_at_the_end() {
    let mut driver = running();
    driver
        .prints(0.0, "working\n")
        .prints(1.0, "a.c:1:1: error: no such type\n")
        .prints(2.0, "b.c:1:1: error: no such member\n")
        .ends(3.0, 3.0, Status::Failed)
        .analyse()
        .runs_tests(10.0, 1.0);
    assert_eq!(
        driver.alerts(),
        [
            "error in output: no such type",
            "output failed: no such type",
            "output passed"
        ]
    );
}

#[test]
fn a_few_stamped_lines_make_no_silence() {
    let record =
        |minute: u32| format!("2026-03-01T10:{minute:02}:00.0000000Z INFO the server is up\n");
    let log = record(0) + &record(1) + &super::chatter(20) + &record(30);
    Driver::on(&log).keys("T").shows("no timestamps");
}

#[test]
fn a_test_that_took_no_time_before_has_got_slower() {
    let mut driver = Driver::new(None);
    driver
        .runs_tests(0.0, 0.0)
        .runs_tests(100.0, 5.0)
        .keys("T")
        .shows("t.py::pool  usually 0.0s");
}
