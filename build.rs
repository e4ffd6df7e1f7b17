//! Digests `assets/rules` and extracts each pattern's literals, so that a short log does not wait for TOML and patterns to
//! be parsed.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value, json};

use digest::{DEFAULT_WEIGHT, DigestedRule, DigestedWording, RuleClass, RuleOrder};
use text::literals::Required;

#[path = "src/rules/digest.rs"]
mod digest;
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
    rules: Vec<ReadRule>,
    /// By role.
    phrases: BTreeMap<String, Vec<Value>>,
    prefixes: Vec<Table>,
    garbled: Vec<Value>,
    launchers: Vec<Table>,
    programs: Vec<Table>,
    reproduce: Vec<Table>,
    reruns: Vec<Table>,
}

struct ReadRule {
    table: Table,
    required: Required,
    json: String,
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
    fs::write(out.join("rules.digest"), digest.packed_rules()?)?;
    fs::write(out.join("wording.digest"), digest.packed_wording()?)?;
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
            let required = pattern_source::required_by(text_in(&rule, "pattern")?);
            if pattern_source::triggers(&required).literals.is_empty() {
                let name = &rule["name"];
                let advice = "give its pattern a literal";
                return Err(format!("rule {name} would be tried on every line: {advice}").into());
            }
            rule.insert("tool".into(), tool.as_ref().into());
            self.rules.push(ReadRule {
                json: json!({ "table": rule, "required": required }).to_string(),
                table: rule,
                required,
            });
        }
        for phrase in tables(&file["wording"])? {
            let required = pattern_source::required_by(text_in(&phrase, "pattern")?);
            let of_role = self.phrases.entry(text_in(&phrase, "role")?.to_owned());
            let digested = json!({ "table": phrase, "required": required });
            of_role.or_default().push(digested);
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

    fn packed_rules(&self) -> Result<Vec<u8>> {
        let mut rules = Vec::new();
        for rule in &self.rules {
            rules.push(DigestedRule {
                tool: text_in(&rule.table, "tool")?,
                name: text_in(&rule.table, "name")?,
                order: order_of(&rule.table),
                triggers: pattern_source::triggers(&rule.required),
                json: &rule.json,
            });
        }
        Ok(postcard::to_allocvec(&rules)?)
    }

    fn packed_wording(&self) -> Result<Vec<u8>> {
        let roles = self.phrases.keys().map(String::as_str);
        let lists = self.phrases.values().map(serde_json::to_string);
        let lists = lists.collect::<serde_json::Result<Vec<String>>>()?;
        let wording = DigestedWording {
            phrases: roles.zip(lists.iter().map(String::as_str)).collect(),
            prefixes: &serde_json::to_string(&self.prefixes)?,
            garbled: &serde_json::to_string(&self.garbled)?,
        };
        Ok(postcard::to_allocvec(&wording)?)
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

fn text_in<'a>(table: &'a Table, field: &str) -> Result<&'a str> {
    let text = table.get(field).and_then(Value::as_str);
    Ok(text.ok_or(format!("a table has no {field}"))?)
}

/// A test holds that this is what the parsed rule gives.
fn order_of(rule: &Table) -> RuleOrder {
    let role = text_in(rule, "role").unwrap_or_default();
    let number = |field| rule.get(field).and_then(Value::as_u64);
    let class = match role {
        _ if rule.contains_key("event") => RuleClass::Events,
        "clue" => RuleClass::CommandHints,
        _ => RuleClass::Findings,
    };
    let precedence = number("precedence").or(number("weight"));
    RuleOrder {
        class,
        is_noise: role == "noise",
        precedence: precedence.map_or(DEFAULT_WEIGHT, |precedence| precedence as u8),
        window: number("window"),
    }
}
