//! Marks, jumps, stacked filters, highlights and saving.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use ratatui::style::Color;

use super::{Driver, ESC, chatter};
use crate::search::{AllFilters, LineFilter};
use crate::tui::state::filters::{Filter, FilterKind, FilterStack};
use crate::tui::update::Effect;

const SAVE: &str = "\x13";

fn with_error() -> Driver {
    Driver::on(&format!(
        "{}a.c:1:1: error: no such type\n{}make: *** [a.o] Error 1\n",
        chatter(99),
        chatter(50)
    ))
}

impl Driver {
    fn saves_as(&mut self, name: &str) -> &mut Self {
        let path = self.folder.path().join(name);
        self.keys(&format!("{SAVE}{}\r", path.display()))
    }

    fn saved(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

#[test]
fn a_mark_shows_in_the_margin_and_leads_back() {
    with_error()
        .keys(":20\rMa")
        .shows("20 anote number 20")
        .keys("G'")
        .shows("go to which mark: a")
        .keys("a")
        .is_on_line(20)
        .keys("'b")
        .shows("there is no mark b")
        .keys("Ma")
        .lacks("anote")
        .keys(&format!("M{ESC}j"))
        .is_on_line(21);
}

#[test]
fn jumps_are_retraced_in_both_directions_and_steps_are_none() {
    let mut driver = with_error();
    driver
        .is_on_line(100)
        .keys("g/number 70\r")
        .shows(" 70 / ")
        .keys("jj:5\r");
    for line in [72, 1, 100] {
        driver.keys(",").is_on_line(line);
    }
    driver
        .keys(",")
        .shows("no earlier jump")
        .keys("..")
        .is_on_line(72);
    // A key that jumps nowhere leaves the way forward.
    driver
        .keys("w.")
        .is_on_line(5)
        .keys(".")
        .shows("no later jump");
    driver.keys("c''").is_on_line(5).keys("''").is_on_line(100);
}

#[test]
fn a_search_that_is_cancelled_is_no_jump() {
    let mut driver = with_error();
    driver
        .keys("g/number 70")
        .shows(" 70 / ")
        .keys(ESC)
        .is_on_line(1);
    driver.keys(",").is_on_line(100);
}

#[test]
fn filters_stack_and_esc_takes_off_the_last() {
    let mut driver = Driver::on(&chatter(60));
    driver.keys("&number [12]\r").shows("22 lines");
    driver
        .keys("&0$\t\r")
        .shows("2 filters: 20 lines")
        .shows("&number [12]   not 0$");
    driver
        .keys("&5")
        .shows("3 filters: 2 lines")
        .keys(ESC)
        .shows("2 filters: 20 lines");
    driver
        .keys(ESC)
        .shows("&number [12]: 22 lines")
        .keys("&2\r&\r")
        .lacks("lines");
}

#[test]
fn a_jump_takes_off_only_the_filters_that_hide_its_line() {
    let mut driver = with_error();
    driver
        .keys("&number 9\t\r&number\r")
        .shows("2 filters: 137 lines");
    driver
        .keys("c")
        .is_on_line(100)
        .shows("a filter hid this line")
        .shows("not number 9: ");
}

#[test]
fn one_key_hides_the_lines_like_this_one() {
    let log = "   Compiling serde v1.0.1\nGET /a/1 took 3ms\n   Compiling libc v0.2.9\nGET /b/22 took 41ms\n\
               GET /c failed 5ms\nCompiling: a lesson learned\n";
    let mut driver = Driver::on(log);
    driver.keys("H").shows("not like Compiling …: 4 lines");
    driver
        .keys("H")
        .shows("2 filters: 2 lines")
        .shows("not like GET … took …");
    driver.shows("GET /c failed").shows("a lesson");
}

#[test]
fn highlights_keep_their_colours_through_a_search() {
    let mut driver = Driver::on("alpha beta gamma delta\n");
    let colours = |driver: &Driver| {
        ["alpha", "beta", "gamma", "delta"].map(|word| driver.last_cell_of(word).fg)
    };
    driver.keys("#alpha\r/beta\r#\r/gamma\r");
    assert_eq!(
        colours(&driver),
        [Color::Cyan, Color::Green, Color::Yellow, Color::Reset]
    );
    driver.keys(ESC).keys("#alpha\r#delta\r");
    assert_eq!(
        colours(&driver),
        [Color::Reset, Color::Green, Color::Reset, Color::Cyan]
    );
    driver
        .keys("#(")
        .shows("unclosed group")
        .keys(ESC)
        .keys("#\r");
    assert_eq!(colours(&driver), [Color::Reset; 4]);
}

#[test]
fn the_view_or_the_selection_is_saved_and_never_over_a_file_unasked() {
    let mut driver = Driver::on(&chatter(60));
    driver
        .resize(200, 24)
        .keys("&number [23]0\r")
        .shows("2 lines")
        .keys("+");
    driver.saves_as("out").shows("saved 6 lines");
    let numbers = driver.saved("out").replace("note number ", "");
    assert_eq!(numbers, "19\n20\n21\n29\n30\n31\n");

    driver
        .keys("gjv")
        .keys("jj")
        .saves_as("out")
        .shows("exists. y replaces it")
        .keys("\r");
    assert_eq!(
        driver
            .shows("nothing was saved")
            .saved("out")
            .lines()
            .count(),
        6
    );
    driver
        .keys("vvk")
        .saves_as("out")
        .keys("y")
        .shows("saved 2 lines");
    assert_eq!(driver.saved("out"), "note number 21\nnote number 29\n");
    driver
        .saves_as("app")
        .shows("is a folder")
        .saves_as("no/such")
        .shows("cannot save");
}

#[test]
fn saved_text_is_clean_and_masked_unless_the_view_is_raw() {
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let log = format!(
        "\x1b[31mred\x1b[0m\tpassword=hunter22x\n-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n"
    );
    let mut driver = Driver::on(&log);
    driver
        .resize(200, 24)
        .keys("R")
        .saves_as("raw")
        .keys("R&KEY-\t\r")
        .shows("2 lines");
    driver.saves_as("clean").shows("with secrets masked");
    assert_eq!(driver.saved("raw"), log);
    assert_eq!(driver.saved("clean"), "red\tpassword=***\n***\n");
}

#[test]
fn a_pipe_runs_only_what_was_typed() {
    let mut driver = Driver::on("$(touch x)\n");
    assert!(driver.keys("|\r").effects.is_empty());
    let effects = &driver.keys("|wc -l\r").effects;
    assert!(matches!(&effects[..], [Effect::Pipe { command, .. }] if command == "wc -l"));
}

#[test]
fn a_search_keeps_to_the_lines_that_the_filters_show() {
    let mut driver = Driver::on(&chatter(60));
    driver
        .keys("&number [1-3]\t\r")
        .shows(": 27 lines")
        .shows(" 4 / 60 ");
    driver
        .keys("/1")
        .shows("2 matches shown")
        .shows(" 41 / 60 ")
        .keys(ESC)
        .shows(" 4 / 60 ")
        .shows(": 27 lines");
    driver
        .keys("/1\r")
        .shows(" 41 / 60 ")
        .keys("&\r")
        .shows("/1: 15 matches");
}

#[test]
fn nothing_is_saved_while_a_filter_is_still_being_made() {
    let mut driver = with_error();
    let never_ready = |is_cancelled: &dyn Fn() -> bool| -> Arc<dyn LineFilter> {
        while !is_cancelled() {
            std::thread::sleep(Duration::from_millis(1));
        }
        Arc::new(AllFilters(Vec::new()))
    };
    let filter = Filter::prepared_by(FilterKind::NotMatching, "slow".into(), never_ready);
    driver.state.filter = FilterStack::new(vec![filter], &driver.state.waker);
    driver.saves_as("early.txt");
    assert!(!driver.folder.path().join("early.txt").exists());
    assert!(driver.state.message.is_some());
}
