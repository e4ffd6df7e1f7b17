//! The format of a rule file, which is released. A file is data: nothing in it is ever run.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::check::{self, Fault, PatternCheck};
use super::garbled::GarbledForms;
use super::phrase::Phrase;
use super::recipes::{Launcher, Program, Recipe, Recipes, Rerun};
use super::wording::PrefixWords;
use super::written::WrittenRule;

/// What some rule files hold, in their order.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub rules: Vec<WrittenRule>,
    pub phrases: Vec<Phrase>,
    pub prefixes: Vec<PrefixWords>,
    pub garbled: Vec<GarbledForms>,
    pub recipes: Recipes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Patterns of lines that are never findings.
    #[serde(default)]
    mute: Vec<Spanned<String>>,
    #[serde(default)]
    rule: Vec<Spanned<WrittenRule>>,
    #[serde(default)]
    wording: Vec<Spanned<Phrase>>,
    #[serde(default)]
    prefix: Vec<PrefixWords>,
    garbled: Option<GarbledForms>,
    #[serde(default)]
    launcher: Vec<Spanned<Launcher>>,
    #[serde(default)]
    program: Vec<Spanned<Program>>,
    #[serde(default)]
    reproduce: Vec<Spanned<Recipe>>,
    #[serde(default)]
    rerun: Vec<Spanned<Rerun>>,

    // A config file is a rule file with these tables too, which the command line reads.
    #[serde(rename = "keys")]
    _keys: Option<IgnoredAny>,
    #[serde(rename = "theme")]
    _theme: Option<IgnoredAny>,
    #[serde(rename = "explorer")]
    _explorer: Option<IgnoredAny>,
}

/// A file's text, for errors that name a line of it.
struct Source<'a> {
    path: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn parse(&self) -> Result<File> {
        toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            anyhow!("{}: {}", self.place(offset), error.message())
        })
    }

    fn place(&self, offset: usize) -> String {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        format!("{}:{}", self.path, 1 + bytecount::count(before, b'\n'))
    }

    /// Where `field` is set in the table that starts at `table`.
    fn offset_of(&self, field: &str, table: usize) -> usize {
        let rest = self.text.get(table..).unwrap_or_default();
        match rest.find(&format!("\n{field}")) {
            Some(newline) => table + newline + 1,
            None => table,
        }
    }

    /// The tables, once `check` has found nothing wrong with any.
    fn checked<T>(
        &self,
        subject: &str,
        tables: Vec<Spanned<T>>,
        patterns: &mut PatternCheck,
        check: fn(&T, &mut PatternCheck) -> Result<(), Fault>,
    ) -> Result<Vec<T>> {
        for table in &tables {
            if let Err(fault) = check(table.get_ref(), patterns) {
                let offset = self.offset_of(fault.field, table.span().start);
                return Err(self.error(offset, subject, &fault));
            }
        }
        Ok(tables.into_iter().map(Spanned::into_inner).collect())
    }

    fn rule_error(&self, offset: usize, rule: &WrittenRule, fault: &Fault) -> anyhow::Error {
        let subject = format!("rule \"{}\"", rule.name);
        self.error(offset, &subject, fault)
    }

    fn error(&self, offset: usize, subject: &str, fault: &Fault) -> anyhow::Error {
        let place = self.place(offset);
        anyhow!("{place}: {subject}: `{}` {}", fault.field, fault.reason)
    }
}

impl Definitions {
    /// Adds what the file at `path` holds. Its rules' tool is `tool` unless they name one. An error names the path,
    /// the line and the reason.
    pub fn read(&mut self, path: &str, tool: &str, text: &str) -> Result<()> {
        let text = text.trim_start_matches('\u{feff}');
        let source = Source { path, text };
        let file = source.parse()?;

        let mut patterns = PatternCheck::default();
        for pattern in file.mute {
            let offset = pattern.span().start;
            let rule = WrittenRule::muting(pattern.into_inner());
            if let Err(fault) = check::rule(&rule, &mut patterns) {
                return Err(source.rule_error(offset, &rule, &fault));
            }
            self.add_rule(rule, tool);
        }
        for table in file.rule {
            let start = table.span().start;
            let rule = table.into_inner();
            if let Err(fault) = check::rule(&rule, &mut patterns) {
                let offset = source.offset_of(fault.field, start);
                return Err(source.rule_error(offset, &rule, &fault));
            }
            self.add_rule(rule, tool);
        }
        let phrases = source.checked("wording", file.wording, &mut patterns, check::phrase)?;
        self.phrases.extend(phrases);
        let mut recipes = Recipes {
            launchers: source.checked("launcher", file.launcher, &mut patterns, check::launcher)?,
            programs: source.checked("program", file.program, &mut patterns, check::program)?,
            reproduce: source.checked("reproduce", file.reproduce, &mut patterns, check::recipe)?,
            reruns: source.checked("rerun", file.rerun, &mut patterns, check::rerun)?,
        };
        for recipe in &mut recipes.reproduce {
            if recipe.tools.is_empty() {
                recipe.tools.push(tool.to_owned());
            }
        }
        self.recipes.append(recipes);
        self.prefixes.extend(file.prefix);
        self.garbled.extend(file.garbled);
        Ok(())
    }

    /// How many of them can change what a log's lines mean.
    pub fn bearing_on_lines(&self) -> usize {
        self.rules.len() + self.phrases.len() + self.prefixes.len() + self.garbled.len()
    }

    fn add_rule(&mut self, mut rule: WrittenRule, tool: &str) {
        if rule.tool.is_empty() {
            rule.tool = tool.to_owned();
        }
        self.rules.push(rule);
    }
}
