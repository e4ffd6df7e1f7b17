//! Logs of shapes that no ordinary build has.

use crate::generate::FAILURE;
use crate::random::Random;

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

/// A compiler's error that is like no other with another number.
pub fn distinct_error(number: u64) -> String {
    format!("f{number}.c:1:1: error: v{number} is unknown\n")
}

fn distinct_errors() -> Vec<u8> {
    with_failure((0..1_000_000).map(distinct_error).collect())
}

fn deep_trace() -> Vec<u8> {
    let frames = "\tat a.Tree.walk(Tree.java:9)\n".repeat(2_000_000);
    with_failure(format!("java.lang.StackOverflowError\n{frames}"))
}

fn unclosed_groups() -> Vec<u8> {
    with_failure("##[group]Run part\n".repeat(500_000))
}

fn random_bytes() -> Vec<u8> {
    let mut random = Random::new(1);
    (0..100_000_000)
        .map(|_| (random.next() >> 24) as u8)
        .collect()
}
