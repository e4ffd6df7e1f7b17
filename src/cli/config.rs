//! Finds the user's and the project's rule files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::diagnose::{Rules, config};

const PROJECT_FILE: &str = ".whyred.toml";

/// The nearest project file, then the user's `config.toml` and `rules/*.toml`. The earlier wins.
fn files() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut files: Vec<_> = here
        .ancestors()
        .map(|folder| folder.join(PROJECT_FILE))
        .find(|file| file.is_file())
        .into_iter()
        .collect();
    if let Ok(base) = etcetera::choose_base_strategy() {
        let folder = base.config_dir().join("whyred");
        let mut rules: Vec<_> = std::fs::read_dir(folder.join("rules"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        rules.sort();
        rules.retain(|file| {
            file.extension()
                .is_some_and(|extension| extension == "toml")
        });
        files.extend(
            [folder.join("config.toml")]
                .into_iter()
                .chain(rules)
                .filter(|file| file.is_file()),
        );
    }
    files
}

pub fn rules() -> Result<Rules> {
    rules_in(&files())
}

pub fn rules_in(files: &[PathBuf]) -> Result<Rules> {
    let mut rules = Vec::new();
    for file in files {
        let text = std::fs::read_to_string(file).with_context(|| file.display().to_string())?;
        rules.extend(config::parse(
            &file.display().to_string(),
            tool(file),
            &text,
        )?);
    }
    Ok(Rules::new(rules))
}

fn tool(file: &Path) -> &str {
    match file.file_stem().and_then(|stem| stem.to_str()) {
        Some(".whyred") => "project",
        Some("config") | None => "user",
        Some(stem) => stem,
    }
}
