//! The manual against the program: its examples run, and what it shows is generated.

use crate::logs::zip;
use crate::support::{Sandbox, Terminal, project};
use crate::svg;

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap_or_default()
}

#[track_caller]
fn assert_generated(path: &str, wanted: &str) {
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(project(path), wanted).unwrap();
    }
    assert!(
        read(path) == wanted,
        "{path} is out of date: run the tests with INSTA_UPDATE=always"
    );
}

/// The text of each block of code in `language` on a page.
fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    for rest in read(page).split(&format!("```{language}\n")).skip(1) {
        let (block, _) = rest.split_once("```\n").unwrap();
        blocks.push(block.to_owned());
    }
    blocks
}

#[test]
fn the_readme_s_examples_work() {
    let sandbox = Sandbox::new();
    let failed = std::fs::read(project("assets/demo/runs/run-4/0_build (gcc, debug).txt")).unwrap();
    sandbox
        .write("build.log", &failed)
        .write("main.log", "all is well\n")
        .write("logs.zip", zip(&[("0_build.txt", &failed)]));
    // A stand-in, since the tests need no make.
    sandbox.write("bin/make", "#!/bin/sh\ncat build.log\nexit 2\n");
    sandbox.shell(&format!(
        "chmod +x bin/make; ln -s $W bin/whyred; cp -R '{}'/* .",
        project("assets/demo")
    ));

    let mut examples = Vec::new();
    for line in code_blocks("README.md", "sh").concat().lines() {
        let (command, _comment) = line.split_once(" #").unwrap_or((line, ""));
        // Those with an `@` need a forge, which the tests in `remote` imitate.
        if command.contains("whyred") && !command.contains('@') {
            examples.push(command.trim().to_owned());
        }
    }
    assert!(examples.len() >= 10);
    for example in examples {
        let mut terminal = sandbox.terminal(
            &format!("PATH=$PWD/bin:$PATH; {example}; echo status $?"),
            200,
            60,
        );
        terminal.shows(if example.contains("grep") {
            "not ok 2 - random burst"
        } else if example.contains("--tests") {
            "random burst"
        } else {
            "comparison of unsigned"
        });
        terminal.until("the end of the build", |terminal| {
            !terminal.text().contains("running")
        });
        let status = if example.contains("run --") {
            2
        } else {
            u8::from(example.contains("diff"))
        };
        terminal.keys("q").shows(&format!("status {status}"));
    }
}

#[test]
fn the_manual_s_rules_agree_with_their_samples() {
    for page in [
        "docs/rules.md",
        "docs/reproduce.md",
        "docs/configuration.md",
        "docs/triage.md",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".whyred.toml", &code_blocks(page, "toml")[0]);
        let printed = sandbox.run(&["rules", "--check"]).out;
        assert!(printed.ends_with(" checked, 0 faults\n"), "{page}");
    }
}

#[test]
fn the_picture_is_of_the_demo() {
    let columns = 120;
    let rows = 32;
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -R '{}' .", project("assets/demo/src")));
    let mut terminal = crate::explorer::demo(&sandbox, columns, rows);
    // Source gets its colours a moment after its text.
    let has_colour = |terminal: &Terminal, start: &str| {
        let screen = terminal.screen();
        let text = terminal.text();
        let Some(row) = text.lines().position(|line| line.contains(start)) else {
            return false;
        };
        let mut cells = (0..columns).filter_map(|column| screen.cell(row as u16, column));
        cells.any(|cell| cell.fgcolor() == vt100::Color::Idx(5))
    };
    terminal.until("the source's colours", |terminal| {
        has_colour(terminal, "5 › ") && has_colour(terminal, "5 | ")
    });
    let screen = terminal.shows("q quit").screen();
    assert_generated("docs/demo.svg", &svg::picture(&screen));
}

#[test]
fn the_readme_s_triage_table_is_that_of_the_demo() {
    let sandbox = Sandbox::new().with("COLUMNS", "100");
    let printed = sandbox
        .run(&["report", "--triage", &project("assets/demo/history")])
        .out;
    let shown = &code_blocks("README.md", "text")[0];
    assert!(printed.starts_with(shown.as_str()), "{printed}");
}

#[test]
fn the_notices_are_those_of_the_bundled_grammars() {
    let mut page = "\
        # Notices\n\n\
        whyred bundles the syntax grammars of the `two-face` crate. \
        These are the licences that ask to be passed on.\n\n"
        .to_owned();
    let listing = two_face::acknowledgement::listing();
    for licence in listing.for_syntaxes() {
        if licence.needs_acknowledgement() {
            licence.write_md(&mut page);
        }
    }
    assert_generated("docs/notices.md", &page.replace('\r', ""));
}
