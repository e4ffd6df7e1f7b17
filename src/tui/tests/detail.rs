use std::process::Command;

use ratatui::style::Modifier;

use super::{Driver, SHIFT_TAB, chatter, stamped};
use crate::engine::Grouping;
use crate::testing::skip_without;
use crate::tui::update::Effect;

const JAVA: &str = "\
Exception in thread \"main\" java.lang.IllegalStateException: the till is closed
\tat shop.Till.open(Till.java:9)
\tat shop.Main.main(Main.java:4)
Caused by: java.lang.NumberFormatException: For input string: \"ten\"
\tat java.base/java.lang.NumberFormatException.forInputString(NumberFormatException.java:67)
\tat java.base/java.lang.Integer.parseInt(Integer.java:668)
\tat java.base/java.lang.Integer.parseInt(Integer.java:786)
\tat shop.Prices.parse(Prices.java:3)
\tat shop.Till.open(Till.java:7)
\t... 1 more
";

const ERROR: &str = "src/ring.c:3:9: error: 'size' undeclared\nmake: *** [ring.o] Error 1\n";

fn numbered(name: &str) -> String {
    (1..=12)
        .map(|line| format!("    int {name}_{line} = {line};\n"))
        .collect()
}

fn java() -> Driver {
    let mut driver = Driver::new(None);
    driver.file("src/shop/Prices.java", &numbered("price"));
    driver.file("src/shop/Till.java", &numbered("till"));
    driver.resize(120, 36).open(&[&(chatter(40) + JAVA)]);
    driver
}

fn last_edit(driver: &Driver) -> String {
    match driver.effects.last() {
        Some(Effect::Edit { location, .. }) => location.to_string(),
        _ => panic!("no editor was asked for"),
    }
}

#[test]
fn a_trace_has_the_project_s_frames_open_and_their_source_beside_it() {
    insta::assert_snapshot!("java_120x36", java().text());
}

#[test]
fn moving_through_frames_moves_the_log_the_source_and_what_is_edited() {
    let mut driver = java();
    driver
        .shows("3 › int price_3")
        .keys(")")
        .is_on_line(49)
        .shows("7 › int till_7");
    assert_eq!(last_edit(driver.keys("o")), "Till.java:7");
    driver
        .keys("(")
        .is_on_line(48)
        .keys("(")
        .shows("this is the innermost open frame");

    driver
        .keys(SHIFT_TAB)
        .keys("k\r")
        .shows("▾ 3 library frames")
        .keys("j")
        .is_on_line(45);
    driver.shows("This file is not in the checkout.");
    driver.click("Main.java:4").is_on_line(43);
}

#[test]
fn the_pane_and_the_banner_are_of_the_finding_under_the_cursor() {
    let log = format!(
        "{ERROR}{}src/stats.c:5:1: error: expected ';'\n{}",
        chatter(40),
        chatter(40)
    );
    let mut driver = Driver::new(None);
    driver
        .file("src/ring.c", &numbered("ring"))
        .file("src/stats.c", &numbered("stats"));
    driver
        .open(&[&log])
        .shows("✗ compile: 'size' undeclared  ring.c:3")
        .shows("3 › int ring_3");
    driver
        .keys("e")
        .shows("✗ other error: expected ';'  stats.c:5")
        .shows("5 › int stats_5")
        .lacks("undeclared");
    driver
        .keys("G")
        .shows("✗ cause on line 1: 'size' undeclared")
        .lacks("int stats");
}

#[test]
fn source_is_the_run_s_own_commit_s_or_is_marked() {
    let mut driver = Driver::new(None);
    driver.file("src/ring.c", &numbered("committed"));
    let checkout = driver.folder.path().join("app");
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let output = command
            .args(arguments.split(' '))
            .current_dir(&checkout)
            .output()
            .ok()?;
        Some(String::from_utf8(output.stdout).unwrap())
    };
    let commit = ["init", "add .", "commit -m first", "rev-parse HEAD"].map(git);
    driver.file("src/ring.c", &numbered("edited"));
    let built_at = |commit: &str| {
        let head = "Current runner version: '2.0'\n[command]git log -1 --format=%H";
        let ending = "##[error]Process completed with exit code 2.";
        stamped(&format!("{head}\n{commit}\n{ERROR}{ending}"), 1)
    };

    if let [.., Some(commit)] = commit {
        driver
            .open(&[&built_at(commit.trim())])
            .shows("3 › int committed_3")
            .shows(&format!(" at {} ", &commit[..7]));
    } else {
        skip_without("git");
    }
    let mut driver = Driver::new(None);
    driver.file("src/ring.c", &numbered("edited"));
    driver
        .open(&[&built_at(&"e".repeat(40))])
        .shows("3 › int edited_3")
        .shows(" may differ ");
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_checkout_is_previewed() {
    for named in ["OUTSIDE/secret.c", "../secret.c", "link.c", ".git/config.c"] {
        let mut driver = Driver::new(None);
        let outside = driver.folder.path().to_owned();
        driver
            .file("../secret.c", &numbered("secret"))
            .file(".git/config.c", &numbered("secret"));
        std::os::unix::fs::symlink("../secret.c", outside.join("app/link.c")).unwrap();
        let named = named.replace("OUTSIDE", outside.to_str().unwrap());
        driver
            .open(&[&ERROR.replace("src/ring.c", &named)])
            .shows("undeclared")
            .lacks("int secret");
    }
}

#[test]
fn values_are_lined_up_with_their_differences_marked_even_far_to_the_right() {
    let start = "tea, jam, ".repeat(12);
    let log = format!(
        "running 1 test\ntest cart::adds ... FAILED\n\nfailures:\n\n---- cart::adds stdout ----\n\n\
         thread 'cart::adds' panicked at src/cart.rs:9:5:\nassertion `left == right` failed\n  \
         left: [{start}milk, salt]\n right: [{start}oats, salt]\n\nfailures:\n    cart::adds\n\n\
         test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
    );
    let mut driver = Driver::on(&log);
    driver
        .shows("expected …a, jam, oats, salt]")
        .shows("actual   …a, jam, milk, salt]");
    let picture = driver.picture();
    let is_marked =
        |cell: &&ratatui::buffer::Cell| cell.modifier.contains(Modifier::REVERSED | Modifier::BOLD);
    let marked: String = picture
        .content
        .iter()
        .filter(is_marked)
        .map(|cell| cell.symbol())
        .collect();
    assert_eq!(marked, "oatsmilk");
    driver
        .keys(SHIFT_TAB)
        .keys("l")
        .shows("actual   …lk, salt]");
}

#[test]
fn a_link_lists_its_symbols_and_its_target() {
    let log = "\
cc main.o -o shop
/usr/bin/ld: main.o: in function `main':
main.c:(.text+0x1a): undefined reference to `ring_peak'
/usr/bin/ld: main.c:(.text+0x2b): undefined reference to `ring_mean'
collect2: error: ld returned 1 exit status
make: *** [Makefile:2: shop] Error 1
";
    Driver::on(log)
        .shows(" 2 symbols\n   ring_peak\n   ring_mean\n for shop")
        .keys(SHIFT_TAB)
        .keys("jj")
        .is_on_line(4);
}

#[test]
fn a_pane_that_is_turned_off_leaves_its_count() {
    java()
        .keys("4")
        .lacks("Trace")
        .shows("[4] 7 frames")
        .keys("4")
        .shows("Trace");
}

#[test]
fn source_is_read_again_after_an_edit() {
    let mut driver = java();
    driver
        .shows("3 › int price_3")
        .file("src/shop/Prices.java", &numbered("cost"));
    driver.keys("o").shows("3 › int cost_3");
}

#[test]
fn whose_a_failure_is_follows_the_cursor_while_runs_are_read() {
    let mut driver = Driver::new(Some(Grouping::Runs));
    driver.resize(100, 30).open(&[&stamped(JAVA, 1)]).keys("B");
    driver.shows("│ java.lang.NumberFormatException");
    driver.open(&[&stamped(ERROR, 2)]);
    driver.shows("Is it mine?").shows("│ 'size' undeclared");
    driver.lacks("│ java.lang.NumberFormatException");
}
