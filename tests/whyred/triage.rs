//! Long histories in reports and in the explorer, and known failures.

use serde_json::{Value, json};

use crate::explorer::settled;
use crate::json::{each, list};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, build};
use crate::support::{Sandbox, Terminal, assert_has, assert_lacks, project};

fn report(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.shell(&format!(
        "ln -sfn '{}' history",
        project("assets/demo/history")
    ));
    sandbox.run(&[&["report"], args, &["history"]].concat()).out
}

fn assert_fits(text: &str, rows: usize, columns: usize) {
    let widest = text.lines().map(|line| line.chars().count()).max();
    assert!(
        text.lines().count() <= rows && widest <= Some(columns),
        "{text}"
    );
}

#[test]
fn the_reports_of_the_demo_s_history() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!("history_report", report(&sandbox, &[]));
    insta::assert_snapshot!("history_tests", report(&sandbox, &["--tests"]));
    insta::assert_snapshot!(
        "triage_markdown",
        report(&sandbox, &["--triage", "--format", "markdown"])
    );
    let narrow = sandbox.with("COLUMNS", "80");
    insta::assert_snapshot!("triage_ascii_80", report(&narrow, &["--triage", "--ascii"]));
    assert_fits(&report(&narrow, &[]), 120, 80);
}

#[test]
fn a_report_fits_the_terminal_that_it_is_printed_on() {
    let script = format!(
        "$W report --triage '{}'; echo over",
        project("assets/demo/history")
    );
    let text = Sandbox::new()
        .terminal(&script, 70, 40)
        .shows("over")
        .text();
    // A row that was too long would go on at the left edge.
    let rows = Vec::from_iter(text.lines().skip(1).take_while(|row| *row != "over"));
    assert_eq!(rows.len(), 15, "{text}");
}

#[test]
fn the_json_is_in_the_table_s_order_with_sightings_and_cost() {
    let text = report(&Sandbox::new(), &["--triage", "--format", "json"]);
    let document: Value = serde_json::from_str(&text).unwrap();
    let seconds = each(&document["failures"], "seconds");
    assert!(
        seconds
            .iter()
            .map(|time| -time.as_f64().unwrap())
            .is_sorted()
    );
    let now = &document["failures"][2];
    assert_eq!([&now["first_run"], &now["last_run"]], [36, 39]);
    assert_eq!(now["current"], true);
    assert_eq!(now["suspects"][0]["value"], "gcc");
    assert_eq!(list(&document["runs"]).len(), 40);
}

#[test]
fn limits_hold_however_many_jobs_and_failures_there_are_and_keep_the_present() {
    let sandbox = Sandbox::new();
    let letters = |number: usize| {
        String::from_iter(
            number
                .to_string()
                .bytes()
                .map(|digit| char::from(digit + 49)),
        )
    };
    for run in 1..=20 {
        for job in 0..15 {
            // The past failures each take three jobs, so the present ones are the cheapest.
            let name = match run {
                20 => format!("today_{}", letters(job)),
                _ => letters(run * 10 + job / 3),
            };
            let log = build('a', &COMPILE_ERROR.replace("lenght", &name), "FAILURE");
            sandbox.write(&format!("all/run-{run}/{}.log", letters(job)), log);
        }
    }
    let table = sandbox.run(&["report", "--triage", "all"]).out;
    assert_fits(&table, 50, 132);
    assert_eq!(table.matches("today_").count(), 15);
    assert_has(
        &table,
        &["110 failures, 15 failing now", "and 70 more failures"],
    );
    let all = sandbox.run(&["report", "--triage", "--all", "all"]).out;
    assert_eq!(all.matches("undeclared").count(), 110);

    let plain = sandbox.run(&["report", "all"]).out;
    assert_fits(&plain, 120, 132);
    assert_has(
        &plain,
        &[
            "Cause (compile): ‘today_",
            "and 3 more jobs",
            "more failing now",
        ],
    );
}

#[test]
fn a_report_is_of_one_table() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    for flags in [
        ["--triage", "--warnings"],
        ["--triage", "--format=quickfix"],
        ["--warnings", "--budget=9"],
    ] {
        assert_eq!(
            sandbox.run(&["report", flags[0], flags[1], "a.log"]).status,
            2
        );
    }
    assert_eq!(
        sandbox
            .run(&["report", "--triage", "--check", "a.log"])
            .status,
        1
    );
}

fn history(sandbox: &Sandbox, flags: &str, columns: u16, rows: u16) -> Terminal {
    let script = format!("exec $W {flags} '{}'", project("assets/demo/history"));
    let mut terminal = sandbox.terminal(&script, columns, rows);
    terminal.shows("c cause");
    terminal
}

#[test]
fn screens() {
    let sandbox = Sandbox::new();
    for (name, flags, columns, rows) in
        [("80x24_ascii", "--ascii", 80, 24), ("160x48", "", 160, 48)]
    {
        let mut terminal = history(&sandbox, flags, columns, rows);
        insta::assert_snapshot!(format!("history_{name}"), settled(&mut terminal));
        let triage = terminal.keys("5j").shows("with it").shows("q quit").text();
        insta::assert_snapshot!(format!("triage_{name}"), triage);
        let beside = terminal.keys("D").shows("left run").shows("Run cp").text();
        insta::assert_snapshot!(format!("side_by_side_{name}"), beside);
        terminal
            .keys("D/\t\tNo space\r")
            .shows("19 in 19 jobs")
            .shows("space: 19 matches");
        insta::assert_snapshot!(format!("search_history_{name}"), settled(&mut terminal));
    }
}

#[test]
fn the_table_sorts_and_filters_and_leads_to_the_log() {
    let sandbox = Sandbox::new();
    let mut terminal = history(&sandbox, "", 160, 30);
    terminal
        .keys("5O")
        .shows("failing now first")
        .shows("▸✗   8");
    terminal
        .keys("/WORKER-3\r")
        .shows("1 of 7 failures")
        .lacks("random burst");
    terminal
        .keys("\r")
        .shows("run 37 of 40")
        .shows("✗ cp: error writing");
    terminal.keys("<").shows("run 35 of 40");
    terminal.keys("5").shows("1 of 7 failures");
    terminal
        .keys("/checks.h\r")
        .shows("1 of 7 failures with checks.h")
        .keys("\x1b[27u")
        .shows("random burst")
        .keys("\x1b[27u")
        .shows("╭ Matrix");
}

#[test]
fn grep_ends_with_the_history_only_on_a_terminal() {
    let sandbox = Sandbox::new();
    let folder = project("assets/demo/history");
    let script = format!(
        "$W grep -c 'no member' '{folder}' | tail -1; $W grep -l 'no member' '{folder}' | wc -l; $W grep 'no member' '{folder}'"
    );
    sandbox
        .terminal(&script, 200, 60)
        .shows("3 of 40 runs: first 12, last 14");
    assert_lacks(
        &sandbox.run(&["grep", "no member", &folder]).out,
        &["first 12"],
    );
}

const KNOWN: &str = "[[known]]\npattern = 'lenght'\nnote = 'A typo. @all *fix* it'\nlink = 'https://example.com/12'\n";

#[test]
fn a_known_failure_has_its_note_and_link_everywhere_and_still_fails() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".whyred.toml", KNOWN)
        .write("try1.log", build('a', COMPILE_ERROR, "FAILURE"))
        .write("try2.log", build('b', LINK_ERROR, "FAILURE"));
    let known = json!({"note": "A typo. @all *fix* it", "link": "https://example.com/12"});
    assert_eq!(
        each(
            &sandbox.json(&["try1.log", "try2.log"])["failures"],
            "known"
        ),
        [&Value::Null, &known]
    );

    let as_present =
        ["", "--format markdown", "--format quickfix"].map(|flags| format!("{flags} try1.log"));
    let as_past = [
        "",
        "--format markdown",
        "--triage",
        "--triage --format markdown",
    ]
    .map(|flags| format!("{flags} try?.log"));
    for arguments in as_present.iter().chain(&as_past) {
        let ran = sandbox.shell(&format!("$W report --check {arguments}"));
        assert_has(&ran.out, &["A typo.", "https://example.com/12"]);
        assert_eq!(ran.status, 1);
        if arguments.contains("markdown") {
            assert_has(
                &ran.out,
                &["`A typo. @all *fix* it`", "](<https://example.com/12>)"],
            );
        }
    }
    sandbox
        .terminal("exec $W try1.log", 80, 24)
        .shows("known A typo.")
        .shows("https://example.com/12");
}

#[test]
fn a_known_failure_is_found_by_its_target_and_a_bad_table_is_refused() {
    let sandbox = Sandbox::new();
    let log = "=== short test summary info ===\nFAILED net/test_cart.py::test_pays - assert 3 == 4\n=== 1 failed in 0.1s ===\n";
    sandbox.write("a.log", log).write(
        ".whyred.toml",
        "[[known]]\npattern = '^net/'\nnote = 'Needs the mirror'\n",
    );
    assert_eq!(
        sandbox.json(&["a.log"])["failures"][0]["known"],
        json!({"note": "Needs the mirror", "link": null})
    );
    for (table, reason) in [
        ("pattern = '('\nnote = 'x'", "not a valid pattern"),
        ("pattern = 'x'", "`note` or `link` is needed"),
    ] {
        let ran = sandbox
            .write(".whyred.toml", format!("[[known]]\n{table}\n"))
            .run(&["report", "a.log"]);
        assert_has(&ran.err, &[".whyred.toml:", reason]);
        assert_eq!(ran.status, 2);
    }
}
