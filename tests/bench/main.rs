//! `cargo bench [-- SECTION... --shrink=N]`: whyred beside rg, less and lnav, on logs that it writes itself.
//! It prints figures and judges none. A peer that is not installed is left out.

mod awkward;
mod explorer;
mod generate;
mod generate_tests;
mod generate_varied;
mod history;
mod measure;
mod process;
mod random;
mod size;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../whyred/support.rs"]
mod support;
mod tools;

use generate::{Envelope, NEEDLE, Outcome, Style, Verdict};
use measure::{compare, compare_commands, cost, seconds};
use process::Work;
use size::{GIB, MIB, in_words, shrunk};
use support::{BINARY, Sandbox, assert_has};

const KEYWORDS: &str = "error|fail|fatal|warning|exception|panic";
const REPORT: &[&str] = &[BINARY, "report", "a.log"];
const KEYWORD_SEARCH: &[&str] = &["rg", "-ci", KEYWORDS, "a.log"];

/// How often two commands are compared. A short one needs more rounds for a steady median.
const ROUNDS: usize = 5;
const ROUNDS_IF_SLOW: usize = 3;
const ROUNDS_OF_FIRST_SCREEN: usize = 11;
const ROUNDS_IF_QUICK: usize = 101;

type Section = fn(&Sandbox);

const SECTIONS: [(&str, Section); 17] = [
    ("peers", peers),
    ("worst", worst),
    ("envelopes", envelopes),
    ("varied", varied),
    ("tests", tests),
    ("small", small),
    ("cause", cause),
    ("keys", explorer::keys),
    ("live", explorer::live),
    ("appends", explorer::appends),
    ("runs", runs),
    ("matrix", matrix),
    ("recorded", history::recorded),
    ("against", history::against),
    ("many-runs", history::many_runs),
    ("awkward", awkward),
    ("scale", scale),
];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, section) in SECTIONS {
        let is_wanted = if wanted.is_empty() {
            // That one needs 10 GiB of disk, and as much memory to cache it.
            name != "scale"
        } else {
            wanted.iter().any(|word| word == name)
        };
        if is_wanted {
            println!("\n{name}");
            section(&Sandbox::new());
        }
    }
}

fn peers(sandbox: &Sandbox) {
    let bytes = shrunk(GIB);
    for style in Style::ALL {
        let name = format!("{}, {}", style.name(), in_words(bytes));
        generate::log(&sandbox.path("a.log"), style, bytes, Outcome::Fails);
        assert_has(&sandbox.run(&["a.log"]).out, &[NEEDLE]);
        measure_report(sandbox, &name);
        measure_search(sandbox, &name);
        if sandbox.has_program("less") {
            let label = format!("{name}: first screen against less");
            let ours = || explorer::first_screen(sandbox, "exec $W a.log");
            let less = || explorer::first_screen(sandbox, "exec less -R a.log");
            compare(&label, ROUNDS_OF_FIRST_SCREEN, ours, less);
        }
        if sandbox.has_program("lnav") {
            let cost = cost(sandbox, &["lnav", "-n", "-q", "a.log"]);
            println!("  {name}: lnav loads it in {cost}");
        }
    }
}

/// Logs of which no part can be given less work for having passed.
fn worst(sandbox: &Sandbox) {
    let bytes = shrunk(GIB);
    let cases = [
        ("in one failed step", Verdict::FailedStep),
        ("with no verdict", Verdict::Missing),
    ];
    for (name, verdict) in cases {
        generate::one_step(&sandbox.path("a.log"), verdict, bytes);
        assert_has(&sandbox.run(&["a.log"]).out, &[NEEDLE]);
        measure_report(sandbox, &format!("{} {name}", in_words(bytes)));
    }
}

fn envelopes(sandbox: &Sandbox) {
    let bytes = shrunk(GIB);
    let cases = [
        ("with a learned prefix", Envelope::Journal),
        ("as JSON lines", Envelope::JsonLines),
    ];
    for (name, envelope) in cases {
        generate::wrapped(&sandbox.path("a.log"), envelope, bytes);
        assert_has(&sandbox.run(&["a.log"]).out, &[NEEDLE]);
        let name = format!("{} {name}", in_words(bytes));
        measure_report(sandbox, &name);
        measure_search(sandbox, &name);
    }
}

/// Logs that never repeat, so that no cache and no shortcut for one tool's lines flatters the figures.
fn varied(sandbox: &Sandbox) {
    let bytes = shrunk(GIB);
    generate_varied::local(&sandbox.path("a.log"), bytes);
    assert_has(&sandbox.run(&["a.log"]).out, &[NEEDLE]);
    let name = format!("a local build, {}", in_words(bytes));
    measure_report(sandbox, &name);
    measure_search(sandbox, &name);

    let bytes = shrunk(128 * MIB);
    generate_varied::failed_builds(&sandbox.path("a.log"), bytes);
    let name = format!("failed builds of every kind, {}", in_words(bytes));
    measure_report(sandbox, &name);
    measure_search(sandbox, &name);
}

fn measure_report(sandbox: &Sandbox, name: &str) {
    let label = format!("{name}: report against rg -ci");
    compare_commands(sandbox, &label, ROUNDS, REPORT, KEYWORD_SEARCH);
    println!("  {name}: report takes {}", cost(sandbox, REPORT));
    let Some(work) = Work::of(sandbox, REPORT) else {
        return;
    };
    let serial = work.serial_seconds;
    let of_time = 100.0 * serial / work.seconds;
    let of_processor = 100.0 * serial / work.processor_seconds;
    println!(
        "  {name}: {serial:.2} s is serial, {of_time:.0}% of the time and {of_processor:.0}% of the processor time"
    );
    if let Some(bytes_read) = work.bytes_read {
        let bytes = sandbox.path("a.log").metadata().unwrap().len();
        let per_byte = bytes_read as f64 / bytes as f64;
        println!("  {name}: {per_byte:.2} bytes are read for each byte of the log");
    }
}

fn measure_search(sandbox: &Sandbox, name: &str) {
    let label = format!("{name}: grep -F against rg -nF");
    let grep = [BINARY, "grep", "-F", NEEDLE, "a.log"];
    let rg = ["rg", "-nF", NEEDLE, "a.log"];
    compare_commands(sandbox, &label, ROUNDS, &grep, &rg);
}

fn cause(sandbox: &Sandbox) {
    let bytes = shrunk(GIB);
    let path = sandbox.path("a.log");
    for style in Style::ALL {
        generate::log(&path, style, bytes, Outcome::Fails);
        measure_cause(sandbox, &format!("{}, {}", style.name(), in_words(bytes)));
    }
    generate_varied::local(&path, bytes);
    measure_cause(sandbox, &format!("a local build, {}", in_words(bytes)));
}

fn measure_cause(sandbox: &Sandbox, name: &str) {
    let label = format!("{name}: the explorer shows the cause");
    let ours = || explorer::until_cause(sandbox);
    if sandbox.has_program("rg") {
        let rg = || seconds(sandbox, KEYWORD_SEARCH);
        compare(
            &format!("{label}, against rg -ci"),
            ROUNDS_IF_SLOW,
            ours,
            rg,
        );
    } else {
        println!("  {label} after {:.2} s", ours());
    }
}

fn tests(sandbox: &Sandbox) {
    for fail_every in [1000, 10, 1] {
        generate_tests::pytest(&sandbox.path("a.log"), 0..1_000_000, fail_every);
        let cost = cost(sandbox, REPORT);
        println!("  a million tests, one in {fail_every} failed: report takes {cost}");
    }
    generate_tests::junit(&sandbox.path("a.xml"));
    let report = sandbox.run(&["a.xml"]).out;
    assert_has(&report, &["500 of 500000 tests failed, for 1 reason"]);
    let cost = cost(sandbox, &[BINARY, "report", "a.xml"]);
    println!("  a JUnit file of 200 MB: report takes {cost}");
}

fn small(sandbox: &Sandbox) {
    for style in Style::ALL {
        generate::log(&sandbox.path("a.log"), style, 100_000, Outcome::Fails);
        let label = format!("{}, 100 kB: report against rg -ci", style.name());
        compare_commands(sandbox, &label, ROUNDS_IF_QUICK, REPORT, KEYWORD_SEARCH);
    }
}

fn runs(sandbox: &Sandbox) {
    let one_log = sandbox.path("one.log");
    generate::log(&one_log, Style::Actions, GIB, Outcome::Fails);
    many_jobs_against_one_log(sandbox);
    many_runs_against_one_log(sandbox);
    diff_against_report(sandbox);
}

fn many_jobs_against_one_log(sandbox: &Sandbox) {
    for job in 0..256 {
        let path = sandbox.path(&format!("jobs/job{job}.log"));
        let outcome = if job % 16 == 0 {
            Outcome::Fails
        } else {
            Outcome::Passes
        };
        generate::log(&path, Style::Actions, 4 * MIB, outcome);
    }
    let label = "report: 256 jobs of 4 MiB against one log of 1 GiB";
    let report = |input| [BINARY, "report", input];
    compare_commands(sandbox, label, ROUNDS, &report("jobs"), &report("one.log"));
    sandbox.shell("rm -r jobs");
}

fn many_runs_against_one_log(sandbox: &Sandbox) {
    for run in 0..20 {
        let path = sandbox.path(&format!("tries/{run}/build.log"));
        generate::log(&path, Style::Actions, GIB / 20, Outcome::Fails);
    }
    let label = "grep: 20 runs of 51 MiB against one log of 1 GiB";
    let grep = |input| [BINARY, "grep", NEEDLE, input];
    compare_commands(sandbox, label, ROUNDS, &grep("tries"), &grep("one.log"));
    sandbox.shell("rm -r tries");
}

fn diff_against_report(sandbox: &Sandbox) {
    let bytes = 100_000_000;
    for style in Style::ALL {
        generate::log(&sandbox.path("try1.log"), style, bytes, Outcome::Passes);
        generate::log(&sandbox.path("try2.log"), style, bytes, Outcome::Fails);
        let label = format!("{}, two logs of 100 MB: diff against report", style.name());
        let on_both = |command| [BINARY, command, "try1.log", "try2.log"];
        compare_commands(
            sandbox,
            &label,
            ROUNDS,
            &on_both("diff"),
            &on_both("report"),
        );
    }
}

/// Time and memory in proportion to the runs would give a ratio of 8.
fn matrix(sandbox: &Sandbox) {
    let jobs = 50;
    generate::matrix(&sandbox.path("few"), 125, jobs);
    generate::matrix(&sandbox.path("many"), 1000, jobs);
    let few = [BINARY, "report", "few"];
    let many = [BINARY, "report", "many"];
    let label = "report: 1,000 runs of 50 jobs against 125 runs";
    compare_commands(sandbox, label, ROUNDS_IF_SLOW, &many, &few);
    for (runs, command) in [("125", few), ("1,000", many)] {
        let cost = cost(sandbox, &command);
        println!("  {runs} runs of 50 jobs: report takes {cost}");
    }
    explorer::long_history(sandbox, "many");
}

fn awkward(sandbox: &Sandbox) {
    for (name, make_log) in awkward::LOGS {
        sandbox.write("a.log", make_log());
        let report = cost(sandbox, REPORT);
        let explorer = explorer::tour(sandbox);
        println!("  {name:34} report {report:18} explorer {explorer}");
    }
}

fn scale(sandbox: &Sandbox) {
    for (name, bytes) in [("one.log", GIB), ("ten.log", 10 * GIB)] {
        generate::log(&sandbox.path(name), Style::Actions, bytes, Outcome::Fails);
    }
    let one = [BINARY, "report", "one.log"];
    let ten = [BINARY, "report", "ten.log"];
    let label = "report: 10 GiB against 1 GiB";
    compare_commands(sandbox, label, ROUNDS_IF_SLOW, &ten, &one);
    println!("  10 GiB: report takes {}", cost(sandbox, &ten));
}
