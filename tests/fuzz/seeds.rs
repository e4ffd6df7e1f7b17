//! First inputs, from the rules' samples and the tests' logs.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use toml::Value;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).expect("a file of the project")
}

/// The assorted lines, a few at a time.
pub fn assorted() -> Vec<String> {
    let text = read(&in_project("tests/fixtures/assorted.txt"));
    let text = text.replace("<ESC>", "\x1b").replace("<CR>", "\r");
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.chunks(6).map(<[&str]>::concat).collect()
}

/// For each kind of table in each tool's file, its samples as one log.
pub fn rule_samples() -> Vec<String> {
    let mut logs = Vec::new();
    for file in fs::read_dir(in_project("assets/rules")).expect("the rules' folder") {
        let text = read(&file.expect("a file of rules").path());
        let kinds: toml::Table = text.parse().expect("valid TOML");
        for tables in kinds.values().filter_map(Value::as_array) {
            let samples: Vec<&str> = tables.iter().flat_map(samples_of).collect();
            logs.push(samples.join("\n"));
        }
    }
    logs
}

fn samples_of(table: &Value) -> Vec<&str> {
    match table.get("samples") {
        Some(Value::Array(samples)) => samples.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// The long string literals in some files of tests. Most are logs, and the rest do no harm.
pub fn literals_in(paths: &[&str]) -> Vec<String> {
    const SHORTEST: usize = 60;
    let literal = Regex::new(r##"(?s)r#"(?<raw>.*?)"#|"(?<escaped>(?:[^"\\]|\\.)*)""##).unwrap();
    let mut literals = Vec::new();
    for path in paths {
        for found in literal.captures_iter(&read(&in_project(path))) {
            match found.name("raw") {
                Some(raw) => literals.push(raw.as_str().to_owned()),
                None => literals.push(unescaped(&found["escaped"])),
            }
        }
    }
    literals.retain(|literal| literal.len() >= SHORTEST);
    literals
}

fn unescaped(literal: &str) -> String {
    let continued: Vec<&str> = literal.split("\\\n").map(str::trim_start).collect();
    continued
        .concat()
        .replace("\\n", "\n")
        .replace("\\r", "\r")
        .replace("\\t", "\t")
        .replace("\\x1b", "\x1b")
        .replace("\\x07", "\x07")
        .replace("\\\"", "\"")
}
