//! Digests `assets/rules` at build time, so that a short log does not wait for TOML and patterns to be parsed.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

#[path = "src/diagnose/fragments.rs"]
mod fragments;
#[path = "src/text/literals.rs"]
mod literals;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=assets/rules");
    let mut paths = fs::read_dir("assets/rules")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();

    let mut digest = Vec::new();
    for path in paths {
        let file: Value = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let tool = path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .ok_or("a rule file is named after its tool")?;
        for rule in file["rule"].as_array().into_iter().flatten() {
            let mut rule = rule.as_object().ok_or("a rule is a table")?.clone();
            rule.retain(|key, _| !["samples", "gives", "ignores"].contains(&key.as_str()));
            rule.insert("tool".into(), tool.into());
            let pattern = rule
                .get("pattern")
                .and_then(Value::as_str)
                .unwrap_or_default();
            digest.push((literals::required(&fragments::expand(pattern)), rule));
        }
    }
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("rules.json"),
        serde_json::to_vec(&digest)?,
    )?;
    Ok(())
}
