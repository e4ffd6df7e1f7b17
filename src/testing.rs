//! Support for unit tests: log text in, the report out, with no process and no file.

#[path = "../tests/whyred/support/asserts.rs"]
mod asserts;
#[allow(dead_code, reason = "the tests of the binary use the rest")]
#[path = "../tests/whyred/json.rs"]
pub mod json;
#[allow(dead_code, reason = "the tests of the binary use the rest")]
#[path = "../tests/whyred/logs.rs"]
pub mod logs;

use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::rules::{Definitions, Rules};
use crate::source::BaseInput;
use crate::{Analyzer, Format, Inputs, Report};

pub use asserts::{assert_has, assert_lacks, skip_without};

/// The built-in rules. Tests share them, so that each pattern is compiled once.
pub static RULES: LazyLock<Arc<Rules>> = LazyLock::new(Arc::default);

/// The built-in files, with their samples.
pub static RULE_FILES: LazyLock<Definitions> = LazyLock::new(|| {
    let mut definitions = Definitions::default();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/rules")).unwrap() {
        let path = entry.unwrap().path();
        let tool = path.file_stem().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        definitions.read(tool, tool, &text).unwrap();
    }
    definitions
});

/// The JSON report on one log.
pub fn report_on(log: impl AsRef<[u8]>) -> Value {
    diagnosed(&[("a.log", log)]).json()
}

/// The text report on one log.
pub fn text_on(log: &str) -> String {
    diagnosed(&[("a.log", log)]).printed(Format::Text)
}

/// Takes each log's name and text. As with files, the names decide whether the logs are jobs or runs.
pub fn diagnosed(logs: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Report {
    let mut inputs = Inputs::default();
    for (name, log) in logs {
        inputs.add_text(name.as_ref(), log).unwrap();
    }
    diagnose(inputs)
}

/// Like `whyred report --against main.log topic.log`.
pub fn diagnosed_against(base: &str, topic: &str) -> Report {
    let mut inputs = Inputs::default();
    inputs.add_text("topic.log", topic).unwrap();
    inputs.add_text("main.log", base).unwrap();
    let name = "the base".into();
    let base_input = Some(BaseInput {
        input_index: 1,
        name,
    });
    inputs
        .catalog
        .change(|contents| contents.base_input = base_input);
    diagnose(inputs)
}

fn diagnose(inputs: Inputs) -> Report {
    let rules = RULES.clone();
    Analyzer { rules }.diagnose(inputs).unwrap()
}

impl Report {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.printed(Format::Json)).unwrap()
    }

    pub(crate) fn printed(&self, format: Format) -> String {
        let mut bytes = Vec::new();
        self.write(format, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
}

#[test]
fn a_log_in_memory_is_read_as_a_file_is() {
    let xml = r#"<testsuite name="cart"><testcase name="adds"><failure message="2 != 3"/></testcase></testsuite>"#;
    let units = "\u{feff}".encode_utf16().chain(xml.encode_utf16());
    let bytes = Vec::from_iter(units.flat_map(u16::to_le_bytes));
    let report = diagnosed(&[("unit.xml", bytes)]);
    assert_has(&report.cause().unwrap().message, &["adds", "2 != 3"]);
}
