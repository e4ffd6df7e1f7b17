//! The manual against the program: its examples run, and what it shows is generated.

use std::fmt::Write;

use crate::support::{Sandbox, project};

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

#[test]
fn the_readme_s_examples_work() {
    let sandbox = Sandbox::new();
    let failed = std::fs::read(project("assets/demo/runs/run-4/0_build (gcc, debug).txt")).unwrap();
    sandbox
        .write("build.log", &failed)
        .write("logs.zip", crate::logs::zip(&[("0_build.txt", &failed)]));
    // A stand-in, since the tests need no make.
    sandbox.write("bin/make", "#!/bin/sh\ncat build.log\nexit 2\n");
    sandbox.shell(&format!(
        "chmod +x bin/make; ln -s $W bin/whyred; cp -R '{}' runs",
        project("assets/demo/runs")
    ));

    let readme = read("README.md");
    let blocks = readme
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines());
    let examples: Vec<_> = blocks
        .map(|line| line.split(" #").next().unwrap().trim())
        .filter(|line| line.contains("whyred"))
        .collect();
    assert!(examples.len() >= 10);
    for example in examples {
        let mut terminal = sandbox.terminal(
            &format!("PATH=$PWD/bin:$PATH; {example}; echo status $?"),
            200,
            60,
        );
        terminal.shows(if example.contains("grep") {
            "Assertion `ring_push"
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
    for page in ["docs/rules.md", "docs/configuration.md"] {
        let text = read(page);
        let example = text
            .split("```toml\n")
            .nth(1)
            .unwrap()
            .split("```\n")
            .next()
            .unwrap();
        assert!(
            Sandbox::new()
                .write(".whyred.toml", example)
                .run(&["rules", "--check"])
                .out
                .ends_with(" checked, 0 faults\n"),
            "{page}"
        );
    }
}

#[test]
fn the_picture_is_of_the_demo() {
    const PALETTE: [&str; 8] = [
        "#dcdfe4", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#dcdfe4",
    ];
    const PAPER: &str = "#1b1d23";
    let (columns, rows, sandbox) = (104, 25, Sandbox::new());
    let mut terminal = crate::explorer::demo(&sandbox, columns, rows);
    let screen = terminal.shows("q quit").screen();

    let (width, height) = (columns * 9 + 16, rows * 18 + 16);
    let font = "font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"15\"";
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" {font} xml:space=\"preserve\">\n"
    );
    writeln!(
        svg,
        "<rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{PAPER}\"/>"
    )
    .unwrap();
    for row in 0..rows {
        let cells: Vec<_> = (0..columns)
            .map(|column| (column, screen.cell(row, column).unwrap()))
            .collect();
        // Quoted source gets its colours a moment later, so it is drawn without them.
        let is_source = screen
            .contents_between(row, 0, row, columns)
            .contains("4 | ");
        let look = |cell: &vt100::Cell| match cell.fgcolor() {
            _ if is_source => (PALETTE[0], false, false, false),
            vt100::Color::Idx(index) => (
                PALETTE[usize::from(index % 8)],
                cell.bold(),
                cell.dim(),
                cell.inverse(),
            ),
            _ => (PALETTE[0], cell.bold(), cell.dim(), cell.inverse()),
        };
        for run in cells.chunk_by(|a, b| look(a.1) == look(b.1)) {
            let text: String = run
                .iter()
                .map(|(_, cell)| {
                    if cell.has_contents() {
                        cell.contents()
                    } else {
                        " "
                    }
                })
                .collect();
            let ((mut ink, bold, dim, inverse), x, y, length) = (
                look(run[0].1),
                8 + run[0].0 * 9,
                8 + row * 18,
                run.len() * 9,
            );
            if inverse {
                writeln!(
                    svg,
                    "<rect x=\"{x}\" y=\"{y}\" width=\"{length}\" height=\"18\" fill=\"{ink}\"/>"
                )
                .unwrap();
                ink = PAPER;
            }
            let extra = [(bold, " font-weight=\"bold\""), (dim, " opacity=\".6\"")]
                .map(|(set, attribute)| if set { attribute } else { "" })
                .concat();
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            if !text.trim().is_empty() {
                writeln!(
                    svg,
                    "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\" fill=\"{ink}\"{extra}>{text}</text>",
                    y + 14
                )
                .unwrap();
            }
        }
    }
    assert_generated("docs/demo.svg", &(svg + "</svg>\n"));
}

#[test]
fn the_notices_are_those_of_the_bundled_grammars() {
    let mut page = "# Notices\n\nwhyred bundles the syntax grammars of the `two-face` crate. These are the licences that ask to be passed on.\n\n".to_owned();
    let listing = two_face::acknowledgement::listing();
    listing
        .for_syntaxes()
        .iter()
        .filter(|licence| licence.needs_acknowledgement())
        .for_each(|licence| licence.write_md(&mut page));
    assert_generated("docs/notices.md", &page.replace('\r', ""));
}

#[test]
fn imports_flow_as_the_architecture_page_says() {
    let page = read("docs/architecture.md");
    let folders: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `src/")?.split('`').next())
        .collect();
    assert_eq!(folders.len(), 9);
    for (at, folder) in folders.iter().enumerate() {
        for file in walkdir::WalkDir::new(project(&format!("src/{folder}")))
            .into_iter()
            .flatten()
            .filter(|file| file.file_type().is_file())
        {
            let code = std::fs::read_to_string(file.path()).unwrap();
            let below = folders[at + 1..]
                .iter()
                .find(|below| code.contains(&format!("crate::{below}")));
            assert_eq!(below, None, "{}", file.path().display());
        }
    }
}
