//! The explorer on finished logs, in a pseudo-terminal.

use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, chatter, github, stamped};
use crate::support::{Sandbox, Terminal, project};

const ESC: &str = "\x1b[27u";
const ENTER_ALTERNATE_SCREEN: &str = "\x1b[?1049h";

fn open(log: &str) -> (Sandbox, Terminal) {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox
        .write("build.log", log)
        .terminal("exec $W build.log", 80, 24);
    terminal.shows("q quit").lacks("reading…").lacks("scanning");
    (sandbox, terminal)
}

pub fn demo(sandbox: &Sandbox, columns: u16, rows: u16) -> Terminal {
    let mut terminal = sandbox.terminal(
        &format!("exec $W '{}'", project("assets/demo/runs")),
        columns,
        rows,
    );
    terminal.shows("c cause");
    terminal
}

fn long_log() -> String {
    chatter(200)
        + "a.c:1:1: warning: unused x\n"
        + COMPILE_ERROR
        + &chatter(100)
        + LINK_ERROR
        + &chatter(200)
}

/// Waits for the frame that a key without any other effect brings, so that all keys before it are drawn.
pub fn settled(terminal: &mut Terminal) -> String {
    terminal
        .keys("r")
        .shows("r reruns")
        .keys("~")
        .lacks("r reruns")
        .shows("q quit")
        .text()
}

#[test]
fn screens() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!("demo_80x24", settled(&mut demo(&sandbox, 80, 24)));
    insta::assert_snapshot!(
        "demo_steps_160x30",
        settled(demo(&sandbox, 160, 30).keys("\t\r"))
    );
    insta::assert_snapshot!(
        "demo_diff_100x24",
        settled(
            demo(&sandbox, 100, 24)
                .keys("d")
                .shows("new against run 3: ")
                .lacks("searching")
        )
    );
    insta::assert_snapshot!(
        "demo_search_120x30",
        settled(demo(&sandbox, 120, 30).keys("*").shows("2 in 2 jobs"))
    );
    insta::assert_snapshot!(
        "help_120x30",
        demo(&sandbox, 120, 30)
            .keys("?")
            .shows("end the search or last filter")
            .shows("closes")
            .text()
    );
    let mut grid = sandbox.terminal(
        &format!("exec $W --ascii '{}'", project("assets/demo/runs/run-4")),
        80,
        24,
    );
    insta::assert_snapshot!("grid_ascii_80x24", settled(grid.shows("c cause")));
}

#[test]
fn it_opens_on_the_cause_and_the_keys_move() {
    let (_sandbox, mut terminal) = open(&long_log());
    terminal
        .shows(" 204 / 511 ")
        .shows("204✗ ring.c:12:9: error:");
    let moves = [
        ("j", 205),
        ("kk", 203),
        ("g", 1),
        (" ", 20),
        ("\x04", 30),
        ("\x15b", 20),
        ("G", 511),
        ("E", 309),
        ("E", 204),
        ("W", 201),
        ("e", 204),
        (":42\r", 42),
        ("w", 201),
        ("\x1b[F", 511),
        ("C", 204),
        ("\x1b[A", 203),
        ("c", 204),
    ];
    for (keys, line) in moves {
        terminal.keys(keys).shows(&format!(" {line} / 511 "));
    }
    assert_eq!(terminal.keys("q").status(), 0);
}

#[test]
fn it_opens_at_a_given_line_and_on_an_empty_log() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.log", long_log())
        .terminal("exec $W a.log:400", 80, 24)
        .shows("✗ failed")
        .shows(" 400 / 511 ");
    sandbox
        .write("a.log", "")
        .terminal("exec $W a.log", 80, 24)
        .shows("This log is empty.");
}

#[test]
fn search_is_incremental_smart_and_forgiving() {
    let progress: String = (1..=9)
        .map(|number| format!("[{number}/9] Building part{number}.o\n"))
        .collect();
    let (_sandbox, mut terminal) = open(&format!(
        "Disk ok\n{progress}the \x1b[31mdisk\x1b[0m is full\n{}",
        chatter(50)
    ));
    terminal
        .shows("▸ 9 progress lines, to 9/9")
        .keys("/disk is")
        .shows(" 11 / 61 ")
        .keys(ESC)
        .shows(" 1 / 61 ");
    terminal
        .keys("/(part")
        .shows("unfinished: unclosed group")
        .keys("5)\r")
        .shows("[5/9] Building part5.o");
    terminal
        .keys("/disk\r")
        .shows("/disk: 2 matches")
        .keys("n")
        .shows("went round")
        .shows(" 1 / 61 ");
    terminal
        .keys("/Disk\r")
        .shows("/Disk: 1 match")
        .keys("/\x1b[A\x1b[A\r")
        .shows("/disk: 2 matches");
    terminal
        .keys(ESC)
        .keys("&number 4\r")
        .shows("&number 4: 11 lines")
        .lacks("number 5")
        .keys(ESC)
        .shows("number 5");
}

#[test]
fn folds_open_and_close() {
    let frames = "\
        \tat java.base/java.util.List.get(List.java:1)\n\
        \tat com.acme.Pool.take(Pool.java:12)\n\
        \tat com.acme.Main.main(Main.java:5)\n";
    let command = format!(
        "/usr/bin/cc {}-c src/pool.c\n",
        "-Iinclude/somewhere ".repeat(20)
    );
    let (_sandbox, mut terminal) = open(&format!(
        "{command}Exception in thread \"main\" java.lang.IllegalStateException: closed\n{frames}"
    ));
    terminal
        .shows("▸ cc … -c pool.c")
        .shows("▸ 3 lines of stack · com.acme.Pool.take at Pool.java:12")
        .lacks("(Main.java");
    terminal
        .keys("G\r")
        .shows("(Main.java")
        .keys("\r")
        .lacks("(Main.java")
        .keys("z")
        .shows("(Main.java")
        .shows("-Iinclude")
        .keys("z")
        .lacks("(Main.java");
}

#[test]
fn long_lines_stamps_symbols_and_raw_text() {
    let symbol = "std::map<std::string, std::vector<std::pair<int, int>>>::at";
    let text = format!(
        "{}end of line\n/{}a.c:1:1: error: no {symbol}\n\x1b[32m漢字\ttab\x1b[0m\n",
        "word ".repeat(30),
        "folder/".repeat(30)
    );
    let (_sandbox, mut terminal) = open(&stamped(1, &text));
    terminal
        .shows("2✗ …/a.c:1:1: error: no std::map<…>::at")
        .shows("3  漢字    tab")
        .lacks("end of line")
        .lacks("10:00:01");
    terminal
        .keys("s")
        .shows("end of line")
        .keys("s")
        .lacks("end of line")
        .keys("lll")
        .shows("end of line")
        .keys("hhh");
    terminal
        .keys("t")
        .shows("10:00:01")
        .keys("tx")
        .shows("std::pair")
        .keys("xR")
        .shows("Z ^[[32m漢字^Itab");
}

#[test]
fn diagnostics_and_quoted_source_are_coloured() {
    let (_sandbox, mut terminal) = open(COMPILE_ERROR);
    let colour_of = |terminal: &Terminal, line: &str, word: &str| {
        let rows = terminal.text();
        let (row, text) = (0..)
            .zip(rows.lines())
            .find(|(_, text)| text.contains(line))?;
        let (before_word, _) = text.split_once(word)?;
        let column = before_word.chars().count() as u16;
        Some(terminal.screen().cell(row, column)?.fgcolor())
    };
    for (line, word, colour) in [
        ("3✗", "ring.c", 6),
        ("3✗", "error:", 1),
        ("^~~", "^", 2),
        ("12 |", "return", 5),
    ] {
        terminal.until(word, |terminal| {
            colour_of(terminal, line, word) == Some(vt100::Color::Idx(colour))
        });
    }
}

#[test]
fn the_mouse_and_resizing() {
    let (_sandbox, mut terminal) = open(&long_log());
    terminal
        .keys("g")
        .shows(" 1 / 511 ")
        .keys("\x1b[<65;20;10M\x1b[<65;20;10M")
        .shows(" 7 / 511 ")
        .keys("\x1b[<0;20;6M")
        .shows(" 9 / 511 ");
    terminal.keys("\x1b[<0;80;23M").shows(" 486 / 511 ");
    terminal
        .resize(1, 1)
        .keys("jc")
        .resize(160, 48)
        .shows("Failures")
        .shows("204✗");
}

#[test]
fn jobs_steps_runs_and_failures() {
    let sandbox = Sandbox::new();
    let mut terminal = demo(&sandbox, 120, 36);
    terminal
        .shows("─ build (gcc, debug) › Run make -k")
        .keys("}")
        .shows("─ build (gcc, release) › Run make -k");
    terminal
        .keys("[")
        .shows("run 3 of 4")
        .shows("─ build (gcc, release) › Run make -k")
        .keys("]")
        .shows("run 4 of 4");
    terminal
        .keys("\t\tj")
        .shows("run 2 of 4")
        .shows("─ build (clang, release) › Run make test")
        .keys("f")
        .lacks("build (clang, debug)");
    terminal
        .keys("Z")
        .lacks("Failures")
        .keys("Z")
        .shows("Failures")
        .keys("2")
        .shows("Failed")
        .lacks("Failures");
}

#[test]
fn a_search_of_all_runs_crosses_logs() {
    let sandbox = Sandbox::new();
    let mut terminal = demo(&sandbox, 120, 36);
    terminal
        .keys("/random burst")
        .shows("no matches")
        .shows("in this job")
        .keys("\t")
        .shows("2 matches")
        .keys("\t\r")
        .shows("15 matches");
    terminal
        .shows("run 4 of 4")
        .keys("nn")
        .shows("run 1 of 4")
        .keys("N")
        .shows("run 4 of 4");
}

#[test]
fn a_large_matrix_scrolls_and_narrows() {
    let sandbox = Sandbox::new();
    for job in 0..256 {
        let name = format!("Product_PullRequest_shard{job}");
        let output = if job == 200 { LINK_ERROR } else { "" };
        let log = github(&name, 1, 'a', &[("make", output)]);
        sandbox.write(&format!("run/{job}_j.txt"), log);
    }
    let mut terminal = sandbox.terminal("exec $W ./run", 80, 24);
    terminal
        .shows("▸✗ shard200")
        .shows("of 256")
        .keys("\tG")
        .shows("–256 of 256")
        .keys("gf")
        .lacks("of 256")
        .shows("shard200");
}

#[test]
fn y_copies_clean_text_through_the_terminal() {
    let (_sandbox, mut terminal) = open(&stamped(
        1,
        &COMPILE_ERROR.replace("error:", "\x1b[31merror:\x1b[0m"),
    ));
    let lines: Vec<_> = COMPILE_ERROR.split_inclusive('\n').collect();
    terminal.shows("c cause").keys("y").shows("copied 4 lines");
    assert_eq!(terminal.copied(), lines[1..5].concat());
    terminal.keys("gvjy").shows("copied 2 lines");
    assert_eq!(terminal.copied(), lines[..2].concat());
}

#[test]
fn o_gives_the_editor_a_path_that_is_neither_shell_nor_option() {
    let sandbox = Sandbox::new().with("EDITOR", "sh 'my editor'");
    sandbox
        .write("my editor", "printf '%s\\n' \"$@\" > opened")
        .write("-c$(id).c", "");
    sandbox.write(
        "a.log",
        COMPILE_ERROR.replace("ring.c:12", r"C:\w\app\-c$(id).c:12"),
    );
    let wanted = format!(
        "+12\n{}\n",
        sandbox.path("-c$(id).c").canonicalize().unwrap().display()
    );
    let mut terminal = sandbox.terminal("cat a.log | $W", 80, 24);
    terminal
        .shows("c cause")
        .keys("o")
        .until("the editor", |_| {
            std::fs::read_to_string(sandbox.path("opened")).is_ok_and(|text| text == wanted)
        });
    terminal
        .until("the explorer", |terminal| {
            let written = String::from_utf8_lossy(&terminal.bytes()).into_owned();
            written.matches(ENTER_ALTERNATE_SCREEN).count() == 2
        })
        .keys("g")
        .shows(" 1 / 6 ");
}

#[test]
fn a_file_that_shrinks_or_vanishes_while_open_does_no_harm() {
    let (sandbox, mut terminal) = open(&(chatter(100_000) + COMPILE_ERROR));
    terminal.shows("c cause");
    sandbox.write("build.log", "gone\n");
    terminal.keys(":40000\r").shows("the file shrank");
    std::fs::remove_file(sandbox.path("build.log")).unwrap();
    assert_eq!(
        terminal
            .keys("/note 7\r")
            .shows("no matches")
            .lacks("so far")
            .keys("Gq")
            .status(),
        0
    );
}

#[test]
fn a_line_is_of_the_input_that_it_is_written_after() {
    let sandbox = Sandbox::new();
    sandbox
        .write("linux.log", long_log())
        .write("mac.log", chatter(450));
    sandbox
        .terminal("exec $W linux.log mac.log:400", 80, 24)
        .shows(" 400 / 450 ");
}

#[test]
fn quitting_leaves_the_cause_unless_that_is_turned_off() {
    let (sandbox, mut terminal) = open(COMPILE_ERROR);
    terminal
        .shows("c cause")
        .keys("q")
        .shows("  in build.log:3");
    assert_eq!(
        terminal.text().trim_end(),
        format!("✗ {MESSAGE}\n  at ring.c:12:9\n  in build.log:3")
    );
    sandbox.write(".whyred.toml", "[explorer]\nsummary = false\n");
    let mut terminal = sandbox.terminal("$W build.log; echo status $?", 80, 24);
    assert_eq!(
        terminal
            .shows("c cause")
            .keys("q")
            .shows("status 0")
            .text()
            .trim(),
        "status 0"
    );
}

#[test]
fn the_view_is_piped_to_a_command_and_never_saved_over_its_input() {
    let sandbox = Sandbox::new();
    let log = "one $(touch made)\ntwo\nthree\n";
    let mut terminal = sandbox
        .write("a.log", log)
        .terminal("exec $W a.log", 80, 24);
    terminal.shows("no verdict").keys("&o\r").shows("2 lines");
    terminal
        .keys("|tr a-z A-Z\r")
        .shows("ONE $(TOUCH MADE)\nTWO\n")
        .shows("Enter goes back");
    terminal
        .keys("\r")
        .shows("&o: 2 lines")
        .shows("piped 2 lines");
    terminal.keys("\x13./a.log\r").shows("is an input");
    assert_eq!(std::fs::read_to_string(sandbox.path("a.log")).unwrap(), log);
    assert!(!sandbox.path("made").exists());
}
