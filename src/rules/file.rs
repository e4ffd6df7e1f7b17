//! Reads and validates a rule file. The format is released, and is only data: nothing in a file is ever run.

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::garbled::GarbledForms;
use super::pattern::Pattern;
use super::phrase::Phrase;
use super::recipes::{Launcher, Program, Recipe, Recipes, Rerun};
use super::rule_table::WrittenRule;
use super::wording::PrefixWords;
use crate::line::IndexSet;
use crate::text::literals::Required;

/// Half of the room is left for the built-in shapes.
const MOST_SHAPES: usize = IndexSet::ROOM / 2;
const MOST_POINTS: u8 = 100;
const MOST_PATTERN_MIB: usize = 64;

/// The tables of one or more rule files, in the order read.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub rules: Vec<WrittenRule>,
    pub phrases: Vec<Phrase>,
    pub prefixes: Vec<PrefixWords>,
    pub garbled: Vec<GarbledForms>,
    pub recipes: Recipes,
    pub known: Vec<KnownFailure>,
}

/// A `[[known]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    /// Sought in a failure's message and targets.
    pub pattern: Pattern,
    pub note: Option<String>,
    pub link: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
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
    #[serde(default)]
    known: Vec<Spanned<KnownFailure>>,

    // A config file is a rule file with these extra tables, which `cli` reads.
    #[serde(rename = "keys")]
    _keys: Option<IgnoredAny>,
    #[serde(rename = "theme")]
    _theme: Option<IgnoredAny>,
    #[serde(rename = "explorer")]
    _explorer: Option<IgnoredAny>,
}

/// A built-in table as the build script writes it, with the literals that its pattern requires.
#[derive(Deserialize)]
pub(super) struct Digested<T> {
    pub table: T,
    pub required: Required,
}

impl Definitions {
    /// Adds the tables of one file. `tool` is the default for its rules and recipes. An error names the path, the line
    /// and the reason.
    pub fn read(&mut self, path: &str, tool: &str, text: &str) -> Result<()> {
        let text = text.trim_start_matches('\u{feff}');
        let mut reader = FileReader {
            path,
            text,
            patterns: PatternCheck::default(),
        };
        let file = reader.parse()?;

        for pattern in file.mute {
            let offset = pattern.span().start;
            let rule = WrittenRule::muting(pattern.into_inner());
            if let Err(invalid) = check_rule(&rule, &mut reader.patterns) {
                return Err(reader.rule_error(offset, &rule, &invalid));
            }
            self.add_rule(rule, tool);
        }
        for table in file.rule {
            let start = table.span().start;
            let rule = table.into_inner();
            if let Err(invalid) = check_rule(&rule, &mut reader.patterns) {
                let offset = reader.offset_of(invalid.field, start);
                return Err(reader.rule_error(offset, &rule, &invalid));
            }
            self.add_rule(rule, tool);
        }
        let phrases = reader.checked("wording", file.wording, check_phrase)?;
        self.phrases.extend(phrases);
        let mut recipes = Recipes {
            launchers: reader.checked("launcher", file.launcher, check_launcher)?,
            programs: reader.checked("program", file.program, check_program)?,
            reproduce: reader.checked("reproduce", file.reproduce, check_recipe)?,
            reruns: reader.checked("rerun", file.rerun, check_rerun)?,
        };
        for recipe in &mut recipes.reproduce {
            if recipe.tools.is_empty() {
                recipe.tools.push(tool.to_owned());
            }
        }
        self.recipes.append(recipes);
        let known = reader.checked("known", file.known, check_known)?;
        self.known.extend(known);
        self.prefixes.extend(file.prefix);
        let shapes = self.prefixes.iter().map(|table| table.shapes.len());
        if shapes.sum::<usize>() > MOST_SHAPES {
            bail!("{path}: there are more than {MOST_SHAPES} shapes of prefixes");
        }
        self.garbled.extend(file.garbled);
        Ok(())
    }

    /// The number of tables that can change how a log's lines are read: all but the recipes and the known failures.
    pub fn line_table_count(&self) -> usize {
        self.rules.len() + self.phrases.len() + self.prefixes.len() + self.garbled.len()
    }

    fn add_rule(&mut self, mut rule: WrittenRule, tool: &str) {
        if rule.tool.is_empty() {
            rule.tool = tool.to_owned();
        }
        self.rules.push(rule);
    }
}

/// Parses and validates one file. Its errors name the path and the line.
struct FileReader<'a> {
    path: &'a str,
    text: &'a str,
    patterns: PatternCheck,
}

struct InvalidField {
    field: &'static str,
    reason: String,
}

impl FileReader<'_> {
    fn parse(&self) -> Result<RuleFile> {
        toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            anyhow!("{}: {}", self.place(offset), error.message())
        })
    }

    fn place(&self, offset: usize) -> String {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        format!("{}:{}", self.path, 1 + bytecount::count(before, b'\n'))
    }

    /// The offset of the line that sets `field`, in the table that starts at offset `table`.
    fn offset_of(&self, field: &str, table: usize) -> usize {
        let rest = self.text.get(table..).unwrap_or_default();
        match rest.find(&format!("\n{field}")) {
            Some(newline) => table + newline + 1,
            None => table,
        }
    }

    /// Unwraps `tables`, or fails at the first that `check` rejects.
    fn checked<T>(
        &mut self,
        subject: &str,
        tables: Vec<Spanned<T>>,
        check: fn(&T, &mut PatternCheck) -> Result<(), InvalidField>,
    ) -> Result<Vec<T>> {
        for table in &tables {
            if let Err(invalid) = check(table.get_ref(), &mut self.patterns) {
                let offset = self.offset_of(invalid.field, table.span().start);
                return Err(self.error(offset, subject, &invalid));
            }
        }
        Ok(tables.into_iter().map(Spanned::into_inner).collect())
    }

    fn rule_error(
        &self,
        offset: usize,
        rule: &WrittenRule,
        invalid: &InvalidField,
    ) -> anyhow::Error {
        let subject = format!("rule \"{}\"", rule.name);
        self.error(offset, &subject, invalid)
    }

    fn error(&self, offset: usize, subject: &str, invalid: &InvalidField) -> anyhow::Error {
        let place = self.place(offset);
        anyhow!("{place}: {subject}: `{}` {}", invalid.field, invalid.reason)
    }
}

/// Compiles a file's patterns, and limits the memory that they take together.
#[derive(Default)]
struct PatternCheck {
    bytes: usize,
}

impl PatternCheck {
    fn check<'a>(
        &mut self,
        field: &'static str,
        patterns: impl IntoIterator<Item = &'a Pattern>,
    ) -> Result<(), InvalidField> {
        for pattern in patterns {
            if let Some(error) = pattern.compile_error() {
                let reason = format!("is not a valid pattern: {error}");
                return Err(InvalidField { field, reason });
            }
            self.bytes += pattern.size();
            if self.bytes > MOST_PATTERN_MIB << 20 {
                let hint = "Unicode classes with a count take the most";
                let reason =
                    format!("takes this file's patterns past {MOST_PATTERN_MIB} MiB; {hint}");
                return Err(InvalidField { field, reason });
            }
        }
        Ok(())
    }
}

fn check_rule(rule: &WrittenRule, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("pattern", [&rule.pattern])?;
    patterns.check("under", &rule.under)?;
    patterns.check("from", &rule.from)?;
    patterns.check("before", &rule.before)?;
    patterns.check("body", &rule.body)?;
    patterns.check("until", &rule.until)?;
    patterns.check("through", &rule.through)?;
    patterns.check("each_command", &rule.each_command)?;
    patterns.check("needs", &rule.needs)?;
    patterns.check("unless", &rule.unless)?;
    patterns.check("headline", &rule.headline)?;
    patterns.check("details", &rule.details)?;
    patterns.check("after_line", &rule.after_line)?;
    patterns.check("items", &rule.items)?;
    check_points("weight", rule.weight)?;
    check_points("precedence", rule.precedence)?;
    check_points("prior", rule.prior)?;
    check_not_empty(&rule.pattern)
}

fn check_phrase(phrase: &Phrase, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("pattern", [&phrase.pattern])?;
    patterns.check("unless", &phrase.unless)?;
    patterns.check("before", &phrase.before)?;
    patterns.check("explains", &phrase.explains)?;
    patterns.check("function", &phrase.function)?;
    patterns.check("body", &phrase.body)?;
    patterns.check("items", &phrase.items)?;
    check_not_empty(&phrase.pattern)
}

fn check_known(known: &KnownFailure, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("pattern", [&known.pattern])?;
    if known.note.is_none() && known.link.is_none() {
        return Err(InvalidField {
            field: "note",
            reason: "or `link` is needed".into(),
        });
    }
    check_not_empty(&known.pattern)
}

fn check_launcher(launcher: &Launcher, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("pattern", [&launcher.pattern])?;
    patterns.check("enters", &launcher.enters)
}

fn check_program(program: &Program, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("labels", &program.labels)?;
    patterns.check("switches", &program.switches)?;
    patterns.check("omits", &program.omits)?;
    let scripts = program.scripts.iter();
    patterns.check("scripts", scripts.flat_map(|scripts| &scripts.package))?;
    patterns.check("pattern", [&program.pattern])
}

fn check_recipe(recipe: &Recipe, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("target", &recipe.target)?;
    patterns.check("stream", &recipe.stream)?;
    patterns.check("needs", &recipe.needs)
}

fn check_rerun(rerun: &Rerun, patterns: &mut PatternCheck) -> Result<(), InvalidField> {
    patterns.check("target", &rerun.target)?;
    patterns.check("unless", &rerun.unless)?;
    patterns.check("needs", &rerun.needs)?;
    patterns.check("drops_paths_after", &rerun.drops_paths_after)
}

fn check_points(field: &'static str, points: Option<u8>) -> Result<(), InvalidField> {
    if points.is_some_and(|points| points > MOST_POINTS) {
        let reason = format!("is at most {MOST_POINTS}");
        return Err(InvalidField { field, reason });
    }
    Ok(())
}

fn check_not_empty(pattern: &Pattern) -> Result<(), InvalidField> {
    if pattern.matches("") {
        return Err(InvalidField {
            field: "pattern",
            reason: "matches an empty line, and so every line".into(),
        });
    }
    Ok(())
}
