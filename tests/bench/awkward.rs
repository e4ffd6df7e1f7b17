//! Logs of shapes that no ordinary build has.

use crate::generate::FAILURE;

type MakeLog = fn() -> Vec<u8>;

pub const LOGS: [(&str, MakeLog); 6] = [
    ("a line of 100 MB", long_line),
    ("50 million empty lines", empty_lines),
    ("a million distinct errors", distinct_errors),
    ("a trace two million frames deep", deep_trace),
    ("half a million unclosed groups", unclosed_groups),
    ("100 MB of random bytes", random_bytes),
];

fn with_failure(start: String) -> Vec<u8> {
    (start + FAILURE).into_bytes()
}

fn long_line() -> Vec<u8> {
    with_failure("an error, ".repeat(10_000_000) + "\n")
}

fn empty_lines() -> Vec<u8> {
    with_failure("\n".repeat(50_000_000))
}

fn distinct_errors() -> Vec<u8> {
    let error = |number| format!("f{number}.c:1:1: error: v{number} is unknown\n");
    with_failure((0..1_000_000).map(error).collect())
}

fn deep_trace() -> Vec<u8> {
    let frames = "\tat a.Tree.walk(Tree.java:9)\n".repeat(2_000_000);
    with_failure(format!("java.lang.StackOverflowError\n{frames}"))
}

fn unclosed_groups() -> Vec<u8> {
    with_failure("##[group]Run part\n".repeat(500_000))
}

/// The same bytes each time, from a linear congruential generator.
fn random_bytes() -> Vec<u8> {
    const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
    let mut state: u64 = 1;
    let mut bytes = Vec::new();
    for _ in 0..100_000_000 {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        bytes.push((state >> 56) as u8);
    }
    bytes
}
