//! Finds what is wrong with the tables of a rule file.

use super::pattern::Pattern;
use super::phrase::Phrase;
use super::recipes::{Launcher, Program, Recipe, Rerun};
use super::written::WrittenRule;

const MOST_POINTS: u8 = 100;
const MOST_PATTERN_MIB: usize = 64;

/// What is wrong with a table.
pub struct Fault {
    pub field: &'static str,
    pub reason: String,
}

pub fn rule(rule: &WrittenRule, patterns: &mut PatternCheck) -> Result<(), Fault> {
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

pub fn phrase(phrase: &Phrase, patterns: &mut PatternCheck) -> Result<(), Fault> {
    patterns.check("pattern", [&phrase.pattern])?;
    patterns.check("unless", &phrase.unless)?;
    patterns.check("before", &phrase.before)?;
    patterns.check("explains", &phrase.explains)?;
    patterns.check("function", &phrase.function)?;
    patterns.check("body", &phrase.body)?;
    patterns.check("items", &phrase.items)?;
    check_not_empty(&phrase.pattern)
}

pub fn launcher(launcher: &Launcher, patterns: &mut PatternCheck) -> Result<(), Fault> {
    patterns.check("pattern", [&launcher.pattern])?;
    patterns.check("enters", &launcher.enters)
}

pub fn program(program: &Program, patterns: &mut PatternCheck) -> Result<(), Fault> {
    patterns.check("labels", &program.labels)?;
    patterns.check("switches", &program.switches)?;
    patterns.check("omits", &program.omits)?;
    let scripts = program.scripts.iter();
    patterns.check("scripts", scripts.flat_map(|scripts| &scripts.package))?;
    patterns.check("pattern", [&program.pattern])
}

pub fn recipe(recipe: &Recipe, patterns: &mut PatternCheck) -> Result<(), Fault> {
    patterns.check("target", &recipe.target)?;
    patterns.check("stream", &recipe.stream)?;
    patterns.check("needs", &recipe.needs)
}

pub fn rerun(rerun: &Rerun, patterns: &mut PatternCheck) -> Result<(), Fault> {
    patterns.check("target", &rerun.target)?;
    patterns.check("unless", &rerun.unless)?;
    patterns.check("needs", &rerun.needs)?;
    patterns.check("drops_paths_after", &rerun.drops_paths_after)
}

/// Compiles a file's patterns, and keeps count of their memory.
#[derive(Default)]
pub struct PatternCheck {
    bytes: usize,
}

impl PatternCheck {
    fn check<'a>(
        &mut self,
        field: &'static str,
        patterns: impl IntoIterator<Item = &'a Pattern>,
    ) -> Result<(), Fault> {
        for pattern in patterns {
            if let Some(fault) = pattern.fault() {
                let reason = format!("is not a valid pattern: {fault}");
                return Err(Fault { field, reason });
            }
            self.bytes += pattern.size();
            if self.bytes > MOST_PATTERN_MIB << 20 {
                let hint = "Unicode classes with a count take the most";
                let reason =
                    format!("takes this file's patterns past {MOST_PATTERN_MIB} MiB; {hint}");
                return Err(Fault { field, reason });
            }
        }
        Ok(())
    }
}

fn check_points(field: &'static str, points: Option<u8>) -> Result<(), Fault> {
    if points.is_some_and(|points| points > MOST_POINTS) {
        let reason = format!("is at most {MOST_POINTS}");
        return Err(Fault { field, reason });
    }
    Ok(())
}

fn check_not_empty(pattern: &Pattern) -> Result<(), Fault> {
    if pattern.matches("") {
        return Err(Fault {
            field: "pattern",
            reason: "matches an empty line, and so every line".into(),
        });
    }
    Ok(())
}
