//! Timing commands, and comparing their times.

use std::time::Instant;

use crate::support::Sandbox;

pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}

pub fn median(values: &[f64]) -> f64 {
    percentile(values, 50)
}

pub fn seconds(sandbox: &Sandbox, command: &[&str]) -> f64 {
    let start = Instant::now();
    let output = sandbox.program(command[0], &command[1..]).output().unwrap();
    // A status of 1 is an answer: no match, or differences.
    let has_answered = matches!(output.status.code(), Some(0 | 1));
    assert!(has_answered, "{}", String::from_utf8_lossy(&output.stderr));
    start.elapsed().as_secs_f64()
}

/// Prints the median ratio of the seconds that `ours` and `theirs` give, taken in turns.
pub fn compare(label: &str, rounds: usize, ours: impl Fn() -> f64, theirs: impl Fn() -> f64) {
    // One round warms the cache.
    ours();
    theirs();
    let mut our_times = Vec::new();
    let mut their_times = Vec::new();
    let mut ratios = Vec::new();
    for _ in 0..rounds {
        let our_time = ours();
        let their_time = theirs();
        our_times.push(our_time);
        their_times.push(their_time);
        ratios.push(our_time / their_time);
    }
    let ratio = median(&ratios);
    let our_time = median(&our_times);
    let their_time = median(&their_times);
    println!("  {label:70} {ratio:5.2}x  ({our_time:.4} s against {their_time:.4} s)");
}

/// Compares two commands, if the second is installed.
pub fn compare_commands(
    sandbox: &Sandbox,
    label: &str,
    rounds: usize,
    ours: &[&str],
    theirs: &[&str],
) {
    if sandbox.has_program(theirs[0]) {
        let time_ours = || seconds(sandbox, ours);
        let time_theirs = || seconds(sandbox, theirs);
        compare(label, rounds, time_ours, time_theirs);
    }
}

/// The time, and the peak memory where GNU time can tell it.
pub fn cost(sandbox: &Sandbox, command: &[&str]) -> String {
    let start = Instant::now();
    let Some(kibibytes) = peak_kibibytes(sandbox, command) else {
        return format!("{:.2} s", seconds(sandbox, command));
    };
    let elapsed = start.elapsed().as_secs_f64();
    format!("{elapsed:.2} s, {} MiB", kibibytes / 1024)
}

fn peak_kibibytes(sandbox: &Sandbox, command: &[&str]) -> Option<u64> {
    let arguments = [&["-f", "%M"], command].concat();
    let output = sandbox.program("time", &arguments).output().ok()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    printed.lines().last()?.parse().ok()
}
