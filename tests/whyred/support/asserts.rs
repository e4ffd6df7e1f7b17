//! Assertions on text, and on the programs that tests need. `src/testing.rs` includes this file too.

use std::io::Write;

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

/// Says that a test skips what needs `program`. Where `CI` is set, it fails the test instead.
#[track_caller]
pub fn skip_without(program: &str) {
    let missing = format!("`{program}` is not installed");
    let is_ci = std::env::var_os("CI").is_some();
    assert!(!is_ci, "{missing}, and no test is skipped where CI is set");
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // The test harness would hide what `eprintln!` prints in a test that passes.
    let note = format!("SKIPPED: all or part of {test}, since {missing}\n");
    std::io::stderr().write_all(note.as_bytes()).unwrap();
}
