//! Converts `assets/rules` to JSON and extracts each pattern's literals, so that a short log does not wait for TOML and
//! patterns to be parsed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value, json};

#[path = "src/rules/pattern_source.rs"]
mod pattern_source;
#[path = "src/text"]
mod text {
    #[allow(dead_code, reason = "the program uses the rest")]
    pub mod literals;
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Table = Map<String, Value>;

/// The tables of all built-in rule files.
#[derive(Default)]
struct Digest {
    rules: Vec<Value>,
    phrases: Vec<Value>,
    prefixes: Vec<Table>,
    garbled: Vec<Value>,
    launchers: Vec<Table>,
    programs: Vec<Table>,
    reproduce: Vec<Table>,
    reruns: Vec<Table>,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=assets/rules");
    let mut paths = Vec::new();
    for entry in fs::read_dir("assets/rules")? {
        paths.push(entry?.path());
    }
    paths.sort();

    let mut digest = Digest::default();
    for path in paths {
        digest
            .add_file(&path)
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("rules.json"), serde_json::to_vec(&digest.rules)?)?;
    let wording = json!({
        "phrases": digest.phrases,
        "prefixes": digest.prefixes,
        "garbled": digest.garbled,
    });
    fs::write(out.join("wording.json"), serde_json::to_vec(&wording)?)?;
    let recipes = json!({
        "launchers": digest.launchers,
        "programs": digest.programs,
        "reproduce": digest.reproduce,
        "reruns": digest.reruns,
    });
    fs::write(out.join("recipes.json"), serde_json::to_vec(&recipes)?)?;
    Ok(())
}

impl Digest {
    fn add_file(&mut self, path: &Path) -> Result<()> {
        let file: Value = toml::from_str(&fs::read_to_string(path)?)?;
        let tool = path.file_stem().ok_or("it has no name")?.to_string_lossy();
        for mut rule in tables(&file["rule"])? {
            let required = pattern_source::required_by(pattern(&rule)?);
            if pattern_source::trigger(&required).is_none() && !rule.contains_key("window") {
                let name = &rule["name"];
                let advice = "give its pattern a literal, or the rule a `window`";
                return Err(format!("rule {name} would be tried on every line: {advice}").into());
            }
            rule.insert("tool".into(), tool.as_ref().into());
            let digested = json!({ "table": rule, "required": required });
            self.rules.push(digested);
        }
        for phrase in tables(&file["wording"])? {
            let required = pattern_source::required_by(pattern(&phrase)?);
            let digested = json!({ "table": phrase, "required": required });
            self.phrases.push(digested);
        }
        for mut recipe in tables(&file["reproduce"])? {
            recipe.entry("tools").or_insert(json!([tool]));
            self.reproduce.push(recipe);
        }
        self.prefixes.extend(tables(&file["prefix"])?);
        self.garbled.extend(file.get("garbled").cloned());
        self.launchers.extend(tables(&file["launcher"])?);
        self.programs.extend(tables(&file["program"])?);
        self.reruns.extend(tables(&file["rerun"])?);
        Ok(())
    }
}

/// The tables of an array, without the fields that only tests read.
fn tables(array: &Value) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for value in array.as_array().into_iter().flatten() {
        let mut table = value.as_object().ok_or("expected a table")?.clone();
        for field in ["samples", "gives", "ignores"] {
            table.remove(field);
        }
        tables.push(table);
    }
    Ok(tables)
}

fn pattern(table: &Table) -> Result<&str> {
    let pattern = table.get("pattern").and_then(Value::as_str);
    Ok(pattern.ok_or("a table has no pattern")?)
}
