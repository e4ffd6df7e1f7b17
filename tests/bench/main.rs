//! `cargo bench [-- SECTION...]`: whyred beside rg, less and lnav, on logs that it writes itself.
//! It prints figures and judges none. A peer that is not installed is left out.

mod explorer;
mod generate;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../whyred/support.rs"]
mod support;

use std::time::Instant;

use generate::{GIB, MIB, NEEDLE, Style};
use support::{BINARY, Sandbox};

const KEYWORDS: &str = "error|fail|fatal|warning|exception|panic";

type Section = (&'static str, fn(&Sandbox));

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let sections: [Section; 7] = [
        ("peers", peers),
        ("small", small),
        ("keys", explorer::keys),
        ("live", explorer::live),
        ("runs", runs),
        ("awkward", awkward),
        ("scale", scale),
    ];
    for (name, section) in sections {
        // The last needs 10 GiB of disk, and as much memory to cache it.
        if wanted.iter().any(|word| word == name) || (wanted.is_empty() && name != "scale") {
            println!("\n{name}");
            section(&Sandbox::new());
        }
    }
}

fn is_installed(sandbox: &Sandbox, program: &str) -> bool {
    sandbox.shell(&format!("command -v {program}")).status == 0
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

fn seconds(sandbox: &Sandbox, command: &[&str]) -> f64 {
    let start = Instant::now();
    let output = sandbox.program(command[0], &command[1..]).output().unwrap();
    assert!(
        output.status.code().is_some_and(|code| code <= 1),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    start.elapsed().as_secs_f64()
}

/// Prints the median ratio of alternating runs, after one to warm the cache.
fn compare(
    label: &str,
    runs: usize,
    mut ours: impl FnMut() -> f64,
    mut theirs: impl FnMut() -> f64,
) {
    let pairs: Vec<_> = (0..=runs).map(|_| (ours(), theirs())).collect();
    let median =
        |value: fn(&(f64, f64)) -> f64| percentile(pairs[1..].iter().map(value).collect(), 50);
    println!(
        "  {label:58} {:5.2}x  ({:.4} s against {:.4} s)",
        median(|(a, b)| a / b),
        median(|pair| pair.0),
        median(|pair| pair.1)
    );
}

fn compare_commands(sandbox: &Sandbox, label: &str, runs: usize, ours: &[&str], theirs: &[&str]) {
    if is_installed(sandbox, theirs[0]) {
        compare(
            label,
            runs,
            || seconds(sandbox, ours),
            || seconds(sandbox, theirs),
        );
    }
}

/// The time and the peak memory, where GNU time can tell it.
fn cost(sandbox: &Sandbox, command: &[&str]) -> String {
    let (start, measured) = (
        Instant::now(),
        sandbox
            .program("time", &[&["-f", "%M"], command].concat())
            .output(),
    );
    let peak = measured.ok().and_then(|output| {
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()?
            .parse::<u64>()
            .ok()
    });
    peak.map_or_else(
        || format!("{:.2} s", seconds(sandbox, command)),
        |peak| {
            format!(
                "{:.2} s, {} MiB",
                start.elapsed().as_secs_f64(),
                peak / 1024
            )
        },
    )
}

fn peers(sandbox: &Sandbox) {
    for (name, style) in [("ninja", Style::Ninja), ("actions", Style::Actions)] {
        generate::log(&sandbox.path("a.log"), style, GIB, true);
        assert!(sandbox.run(&["a.log"]).out.contains(NEEDLE));
        compare_commands(
            sandbox,
            &format!("{name}, 1 GiB: report against rg -ci"),
            5,
            &[BINARY, "report", "a.log"],
            &["rg", "-ci", KEYWORDS, "a.log"],
        );
        compare_commands(
            sandbox,
            &format!("{name}, 1 GiB: grep -F against rg -nF"),
            5,
            &[BINARY, "grep", "-F", NEEDLE, "a.log"],
            &["rg", "-nF", NEEDLE, "a.log"],
        );
        if is_installed(sandbox, "less") {
            let draw = |command| move || explorer::first_screen(sandbox, command);
            compare(
                &format!("{name}, 1 GiB: first screen against less"),
                11,
                draw("exec $W a.log"),
                draw("exec less -R a.log"),
            );
        }
        println!(
            "  {name}, 1 GiB: report takes {}",
            cost(sandbox, &[BINARY, "report", "a.log"])
        );
        if is_installed(sandbox, "lnav") {
            println!(
                "  {name}, 1 GiB: lnav loads it in {}",
                cost(sandbox, &["lnav", "-n", "-q", "a.log"])
            );
        }
    }
}

fn small(sandbox: &Sandbox) {
    for (name, style) in [("ninja", Style::Ninja), ("actions", Style::Actions)] {
        generate::log(&sandbox.path("a.log"), style, 100_000, true);
        compare_commands(
            sandbox,
            &format!("{name}, 100 kB: report against rg -ci"),
            101,
            &[BINARY, "report", "a.log"],
            &["rg", "-ci", KEYWORDS, "a.log"],
        );
    }
}

fn runs(sandbox: &Sandbox) {
    generate::log(&sandbox.path("one.log"), Style::Actions, GIB, true);
    (0..256).for_each(|job| {
        generate::log(
            &sandbox.path(&format!("jobs/job{job}.log")),
            Style::Actions,
            4 * MIB,
            job % 16 == 0,
        )
    });
    compare_commands(
        sandbox,
        "report: 256 jobs of 4 MiB against one log of 1 GiB",
        5,
        &[BINARY, "report", "jobs"],
        &[BINARY, "report", "one.log"],
    );
    sandbox.shell("rm -r jobs");

    (0..20).for_each(|run| {
        generate::log(
            &sandbox.path(&format!("tries/{run}/build.log")),
            Style::Actions,
            GIB / 20,
            true,
        )
    });
    let grep = |input| [BINARY, "grep", NEEDLE, input];
    compare_commands(
        sandbox,
        "grep: 20 runs of 51 MiB against one log of 1 GiB",
        5,
        &grep("tries"),
        &grep("one.log"),
    );
    sandbox.shell("rm -r tries");

    for (name, style) in [("ninja", Style::Ninja), ("actions", Style::Actions)] {
        generate::log(&sandbox.path("try1.log"), style, 100_000_000, false);
        generate::log(&sandbox.path("try2.log"), style, 100_000_000, true);
        let both = |command| [BINARY, command, "try1.log", "try2.log"];
        compare_commands(
            sandbox,
            &format!("{name}, two logs of 100 MB: diff against report"),
            5,
            &both("diff"),
            &both("report"),
        );
    }
}

fn awkward(sandbox: &Sandbox) {
    for (name, write) in generate::AWKWARD {
        sandbox.write("a.log", write());
        println!(
            "  {name:34} report {:18} explorer {}",
            cost(sandbox, &[BINARY, "report", "a.log"]),
            explorer::tour(sandbox)
        );
    }
}

fn scale(sandbox: &Sandbox) {
    generate::log(&sandbox.path("one.log"), Style::Actions, GIB, true);
    generate::log(&sandbox.path("ten.log"), Style::Actions, 10 * GIB, true);
    compare_commands(
        sandbox,
        "report: 10 GiB against 1 GiB",
        3,
        &[BINARY, "report", "ten.log"],
        &[BINARY, "report", "one.log"],
    );
    println!(
        "  10 GiB: report takes {}",
        cost(sandbox, &[BINARY, "report", "ten.log"])
    );
}
