//! The tables that say how a tool is run again: `[[program]]`, `[[reproduce]]` and `[[rerun]]`.

use serde::Deserialize;

use super::pattern::Pattern;
use crate::model::Kind;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recipes.json"));

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Recipes {
    pub programs: Vec<Program>,
    pub reproduce: Vec<Recipe>,
    pub reruns: Vec<Rerun>,
}

/// How a tool is started, and which of its arguments matter.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: String,
    pub pattern: FirstWords,
    /// What stands for it where the log does not show how it was started.
    pub default: Option<String>,
    /// Options without a value. One that ends in `*` stands for all that start so.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Options with a value.
    #[serde(default)]
    pub options: Vec<String>,
    /// Whether it takes `NAME=value` among its arguments. Any of them may change what it does.
    #[serde(default)]
    pub variables: bool,
}

/// A pattern for the first words of a command.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct FirstWords {
    /// Its group `words` holds them.
    pub anchored: Pattern,
}

impl From<String> for FirstWords {
    fn from(source: String) -> Self {
        let anchored = Pattern::from(format!("^(?<words>{source})(?: |$)"));
        Self { anchored }
    }
}

/// A `[[reproduce]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// It is for these tools' findings and tests.
    #[serde(default)]
    pub tools: Vec<String>,
    pub kind: Option<Kind>,
    /// The finding's first target must match, and gives its groups.
    pub target: Option<Pattern>,
    /// Some line of the finding must match, and gives its groups.
    pub needs: Option<Pattern>,
    /// A group that some clue must give.
    pub when: Option<String>,
    pub program: Option<String>,
    pub command: String,
    #[serde(default)]
    pub spelling: Spelling,
    #[serde(default)]
    pub samples: Vec<String>,
    #[serde(default)]
    pub gives: Vec<String>,
}

/// The arguments that make a runner run only some tests.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    pub program: String,
    /// If there are any, one of them must have reported each test.
    #[serde(default)]
    pub tools: Vec<String>,
    /// The command must not match.
    pub unless: Option<Pattern>,
    pub target: Option<Pattern>,
    /// A template for each test.
    pub each: String,
    /// With this between them, the tests are one word.
    pub join: Option<String>,
    /// A template, in which `$tests` stands for them all.
    pub arguments: String,
    /// The command's own files and folders would run too, so they go. After an option, one goes only if this says that
    /// the option takes no value.
    pub drops_paths_after: Option<Pattern>,
    #[serde(default)]
    pub spelling: Spelling,
}

/// How a runner wants its tests' names written.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spelling {
    /// What it prints between the parts of a name, where its pattern has a space.
    pub separator: Option<String>,
    /// The characters that need a backslash.
    #[serde(default)]
    pub special: String,
}

impl Recipes {
    pub(super) fn built_in() -> Self {
        serde_json::from_slice(BUILT_IN).expect("a test loads the built-in recipes")
    }

    pub(super) fn append(&mut self, mut more: Self) {
        self.programs.append(&mut more.programs);
        self.reproduce.append(&mut more.reproduce);
        self.reruns.append(&mut more.reruns);
    }

    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }
}
