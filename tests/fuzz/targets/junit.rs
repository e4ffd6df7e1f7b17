//! JUnit XML, from a file to a report.

use std::io::Write;
use std::sync::Arc;

use crate::{reports, seeds};
use whyred::internals::engine::{self, Input};
use whyred::internals::source::{Limits, SourceOptions};

pub fn seeds() -> Vec<String> {
    let mut seeds = seeds::literals_in(&["tests/whyred/junit.rs"]);
    for sample in seeds::rule_samples().iter().step_by(10) {
        seeds.push(format!(
            r#"<testsuite name="cart" tests="1" errors="1"><testcase classname="Cart" name="adds" file="a.py" line="3">
<error type="Error" message="no till"><![CDATA[{sample}]]></error><system-err>a</system-err></testcase></testsuite>"#
        ));
    }
    seeds
}

pub fn run(input: &[u8]) {
    let mut file = tempfile::NamedTempFile::with_suffix(".xml").expect("a temporary file");
    file.write_all(input).expect("room for it");
    let options = SourceOptions {
        // The input may turn into a compressed file.
        limits: Limits {
            expanded: 1 << 20,
            ..Limits::default()
        },
        ..SourceOptions::default()
    };
    let catalog = Arc::default();
    let inputs = [Input::Path(file.path().into())];
    engine::open(&catalog, &inputs, 0, options).expect("the file exists");
    reports::checked(&catalog);
}
