//! The results of very many tests.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

/// pytest's verbose log of the tests with these numbers. One in `fail_every` fails, for one of ten reasons.
pub fn pytest(path: &Path, tests: Range<u64>, fail_every: u64) {
    let count = tests.end - tests.start;
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut out = BufWriter::new(File::create(path).unwrap());
    let id = |test: u64| format!("tests/test_part{}.py::test_case_{test}", test / 1000);
    for test in tests.clone() {
        let result = if test % fail_every == 0 {
            "FAILED"
        } else {
            "PASSED"
        };
        let percent = (test - tests.start) * 100 / count;
        writeln!(out, "{} {result} [{percent:3}%]", id(test)).unwrap();
    }
    let failed_tests = tests.filter(|test| test % fail_every == 0);
    for test in failed_tests.clone() {
        let line = test / fail_every % 10 + 1;
        writeln!(out, "____ test_case_{test} ____").unwrap();
        writeln!(out, "tests/conftest.py:{line}: in db").unwrap();
        writeln!(out, "E   KeyError: 'orders'").unwrap();
    }
    writeln!(out, "==== short test summary info ====").unwrap();
    for test in failed_tests.clone() {
        writeln!(out, "FAILED {} - KeyError: 'orders'", id(test)).unwrap();
    }
    let failed = failed_tests.count() as u64;
    let passed = count - failed;
    writeln!(out, "==== {failed} failed, {passed} passed in 900.00s ====").unwrap();
}

/// A JUnit file of 200 MB. Half of it is tests with a little output each, and half one suite's output.
pub fn junit(path: &Path) {
    let failure = "<failure>java.io.IOException: shut\n\tat shop.Till.open(Till.java:4)</failure>";
    let output = "opened the till &amp; counted 12 coins\n".repeat(3);
    let mut out = BufWriter::new(File::create(path).unwrap());
    writeln!(out, r#"<testsuite name="shop">"#).unwrap();
    for test in 0..500_000 {
        let names = format!(
            r#"classname="shop.Part{}Test" name="case{test}""#,
            test / 1000
        );
        write!(out, r#"<testcase {names} time="0.01">"#).unwrap();
        if test % 1000 == 0 {
            write!(out, "{failure}").unwrap();
        }
        writeln!(out, "<system-out>{output}</system-out></testcase>").unwrap();
    }
    write!(out, "<system-out><![CDATA[").unwrap();
    for request in 0..2_200_000 {
        writeln!(out, "request {request:9} was served from the cache").unwrap();
    }
    writeln!(out, "]]></system-out></testsuite>").unwrap();
}
