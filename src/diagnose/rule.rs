//! One rule, as written in TOML. `docs/rules.md` is the reference for the fields.

use serde::Deserialize;

pub use super::pattern::Pattern;
use crate::model::{Kind, Role};

/// A finding of a lighter rule is a guess.
pub const SURE: u8 = 50;
/// An error of a rule this weighty fails a build by itself, however much output follows it.
pub const FATAL: u8 = 84;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    #[default]
    Error,
    Warning,
    Consequence,
    /// The tool ended well, so what it printed before did not fail the build.
    Passed,
    /// The line is nothing, whatever other rules think.
    Noise,
}

impl Meaning {
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Error => Some(Role::Error),
            Self::Warning => Some(Role::Warning),
            Self::Consequence => Some(Role::Consequence),
            Self::Passed | Self::Noise => None,
        }
    }

    pub fn word(self) -> &'static str {
        self.role().map_or(
            if self == Self::Passed {
                "passed"
            } else {
                "noise"
            },
            Role::word,
        )
    }
}

/// Within what all of a rule's matches are one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Once {
    /// Until the next consequence.
    Command,
    Job,
}

/// A multi-line form that is too rich for patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grammar {
    Python,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub tool: String,
    pub name: String,
    pub pattern: Pattern,
    #[serde(default)]
    pub role: Meaning,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default = "default_weight")]
    pub weight: u8,
    #[serde(default)]
    pub stops: bool,
    #[serde(default)]
    pub diagnosed: bool,
    #[serde(default)]
    pub summary: bool,
    pub once: Option<Once>,

    pub from: Option<Pattern>,
    pub before: Option<Pattern>,
    pub body: Option<Pattern>,
    #[serde(default)]
    pub indented: bool,
    #[serde(default)]
    pub snippet: bool,
    #[serde(default)]
    pub gap: usize,
    pub until: Option<Pattern>,
    pub through: Option<Pattern>,
    pub limit: Option<usize>,
    pub grammar: Option<Grammar>,

    pub needs: Option<Pattern>,
    pub unless: Option<Pattern>,
    pub headline: Option<Pattern>,
    #[serde(default)]
    pub details: Vec<Pattern>,
    pub message: Option<String>,

    #[serde(default)]
    pub samples: Vec<String>,
    #[serde(default)]
    pub gives: Vec<String>,
    #[serde(default)]
    pub ignores: Vec<String>,

    /// From a user's file, not built in.
    #[serde(skip)]
    pub is_users: bool,
}

fn default_weight() -> u8 {
    80
}

impl Rule {
    pub fn id(&self) -> String {
        format!("{}/{}", self.tool, self.name)
    }

    /// The first thing that is wrong with the rule.
    pub fn fault(&self) -> Option<String> {
        let optional = [
            ("from", &self.from),
            ("before", &self.before),
            ("body", &self.body),
            ("until", &self.until),
            ("through", &self.through),
            ("needs", &self.needs),
            ("unless", &self.unless),
            ("headline", &self.headline),
        ];
        let optional = optional
            .into_iter()
            .filter_map(|(field, pattern)| Some((field, pattern.as_ref()?)));
        let mut all = [("pattern", &self.pattern)]
            .into_iter()
            .chain(optional)
            .chain(self.details.iter().map(|detail| ("details", detail)));
        let broken = all.find_map(|(field, pattern)| {
            Some(format!(
                "`{field}` is not a valid pattern: {}",
                pattern.fault()?
            ))
        });
        broken
            .or_else(|| (self.weight > 100).then(|| "`weight` is at most 100".into()))
            .or_else(|| {
                self.pattern
                    .matches("")
                    .then(|| "`pattern` matches an empty line, and so every line".into())
            })
    }
}
