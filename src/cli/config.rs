//! Finds and reads the user's and the project's config files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use etcetera::BaseStrategy;
use serde::Deserialize;
use toml::Spanned;

use crate::engine::CacheKey;
use crate::rules::{CheckoutFile, Definitions, Rules};
use crate::tui::{Keymap, Theme};

const PROJECT_FILE: &str = ".whyred.toml";
/// The environment variable that names files and folders of rules to use in place of the built-in ones.
const OVERRIDES_VARIABLE: &str = "WHYRED_RULES";

pub struct Config {
    pub rules: Rules,
    pub cache_key: Option<CacheKey>,
    pub keymap: Keymap,
    pub theme: Theme,
    /// The explorer prints the cause when it is quit.
    pub prints_summary: bool,
}

impl Config {
    pub fn load() -> Result<Self> {
        Self::from_files(&usual_files())
    }

    pub fn from_files(paths: &[PathBuf]) -> Result<Self> {
        let files = read_all(paths)?;
        let overrides = override_files()?;
        let mut config = Self {
            rules: rules(&files, overrides.as_deref())?,
            cache_key: CacheKey::new((&files, &overrides)),
            keymap: Keymap::default(),
            theme: Theme::default(),
            prints_summary: true,
        };
        // The user's files come last, so their settings win over a project's.
        for file in &files {
            config.patch(file)?;
        }
        Ok(config)
    }

    fn patch(&mut self, file: &ConfigFile) -> Result<()> {
        let tables: ExplorerTables = toml::from_str(&file.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            file.mistake(offset, error.message())
        })?;
        let mut bindings = Vec::from_iter(tables.keys);
        bindings.sort_by_key(|(action, _)| action.span().start);
        for (action, keys) in bindings {
            let offset = action.span().start;
            if file.is_from_checkout() {
                let reason =
                    "a checkout's file cannot bind keys: move [keys] to your own config.toml";
                return Err(file.mistake(offset, reason));
            }
            let keys = match keys {
                Keys::One(key) => vec![key],
                Keys::Several(keys) => keys,
            };
            if let Err(reason) = self.keymap.bind(action.get_ref(), &keys) {
                return Err(file.mistake(offset, &reason));
            }
        }
        for (role, style) in tables.theme {
            if let Err(reason) = self.theme.set(role.get_ref(), &style) {
                return Err(file.mistake(role.span().start, &reason));
            }
        }
        if let Some(summary) = tables.explorer.summary {
            self.prints_summary = summary;
        }
        Ok(())
    }
}

/// The tables of a config file that are not rules. An unknown table is refused when the rules are read.
#[derive(Deserialize)]
struct ExplorerTables {
    #[serde(default)]
    keys: BTreeMap<Spanned<String>, Keys>,
    #[serde(default)]
    theme: BTreeMap<Spanned<String>, String>,
    #[serde(default)]
    explorer: ExplorerTable,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a key or a list of keys, each in quotes"
)]
enum Keys {
    One(String),
    Several(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExplorerTable {
    summary: Option<bool>,
}

#[derive(Hash)]
struct ConfigFile {
    path: PathBuf,
    text: String,
}

impl ConfigFile {
    fn mistake(&self, offset: usize, reason: &str) -> anyhow::Error {
        let before = self.text.get(..offset).unwrap_or_default();
        let line = 1 + before.matches('\n').count();
        anyhow!("{}:{line}: {reason}", self.path.display())
    }

    fn is_from_checkout(&self) -> bool {
        self.path.ends_with(PROJECT_FILE)
    }

    /// The tool name for the file's rules that do not give one.
    fn tool(&self) -> &str {
        match self.path.file_stem().and_then(|stem| stem.to_str()) {
            Some(".whyred") => "project",
            Some("config") | None => "user",
            Some(stem) => stem,
        }
    }
}

/// The nearest project file, then the user's `config.toml` and `rules/*.toml`.
fn usual_files() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut project_files = here.ancestors().map(|folder| folder.join(PROJECT_FILE));
    let mut files = Vec::from_iter(project_files.find(|file| file.is_file()));
    if let Ok(base) = etcetera::choose_base_strategy() {
        let folder = base.config_dir().join("whyred");
        files.push(folder.join("config.toml"));
        files.extend(rule_files_in(&folder.join("rules")));
    }
    files.retain(|file| file.is_file());
    files
}

fn rule_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "toml")
    });
    files.sort();
    files
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<ConfigFile>> {
    let mut files = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(path).context(path.display().to_string())?;
        files.push(ConfigFile {
            path: path.clone(),
            text: text.trim_start_matches('\u{feff}').to_owned(),
        });
    }
    Ok(files)
}

fn rules(files: &[ConfigFile], overrides: Option<&[ConfigFile]>) -> Result<Rules> {
    let rules = with_overrides(Rules::new(definitions(files)?), overrides)?;
    let Some(checkout_file) = files.iter().find(|file| file.is_from_checkout()) else {
        return Ok(rules);
    };
    let own = definitions(files.iter().filter(|file| !file.is_from_checkout()))?;
    if own.line_table_count() == rules.users().line_table_count() {
        return Ok(rules);
    }
    Ok(rules.with_checkout(CheckoutFile {
        path: checkout_file.path.display().to_string(),
        rules_without_it: with_overrides(Rules::new(own), overrides)?,
    }))
}

fn definitions<'a>(files: impl IntoIterator<Item = &'a ConfigFile>) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for file in files {
        let path = file.path.display().to_string();
        let known = definitions.rules.len();
        definitions.read(&path, file.tool(), &file.text)?;
        if file.is_from_checkout() {
            for rule in &mut definitions.rules[known..] {
                rule.checkout_file = Some(path.clone());
            }
        }
    }
    Ok(definitions)
}

fn with_overrides(rules: Rules, overrides: Option<&[ConfigFile]>) -> Result<Rules> {
    let Some(files) = overrides else {
        return Ok(rules);
    };
    Ok(rules.with_overrides(definitions(files).context(OVERRIDES_VARIABLE)?))
}

/// `None` if the built-in rules are in force.
fn override_files() -> Result<Option<Vec<ConfigFile>>> {
    let Some(list) = std::env::var_os(OVERRIDES_VARIABLE).filter(|list| !list.is_empty()) else {
        return Ok(None);
    };
    let mut paths = Vec::new();
    for path in std::env::split_paths(&list) {
        if path.is_dir() {
            paths.extend(rule_files_in(&path));
        } else {
            paths.push(path);
        }
    }
    read_all(&paths).map(Some).context(OVERRIDES_VARIABLE)
}
