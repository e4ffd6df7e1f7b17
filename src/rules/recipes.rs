//! The tables that say how a tool is run again: `[[launcher]]`, `[[program]]`, `[[reproduce]]` and `[[rerun]]`.

use std::sync::OnceLock;

use serde::Deserialize;

use super::pattern::Pattern;
use crate::model::Kind;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recipes.json"));

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Recipes {
    pub launchers: Vec<Launcher>,
    pub programs: Vec<Program>,
    pub reproduce: Vec<Recipe>,
    pub reruns: Vec<Rerun>,
}

/// Words that start the program which follows them, such as `uv run`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launcher {
    pub pattern: Pattern,
    /// Matches a command whose launcher changes to the program's folder itself, as `pnpm --filter web` does.
    pub enters: Option<Pattern>,
}

/// How a tool is started, and which of its arguments matter.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: String,
    pub pattern: Pattern,
    /// `pattern`, after any number of launchers. The group `words` is the whole match.
    #[serde(skip)]
    launched: OnceLock<Pattern>,
    /// The command to use when the log does not show how the program was started.
    pub default: Option<String>,
    /// The launcher, such as `npx`, to add when the log shows none. For a program on the `PATH` only in package
    /// scripts.
    pub launcher: Option<String>,
    /// Options with a value that select tests, such as `-k`. A new selection replaces them.
    #[serde(default)]
    pub selectors: Vec<String>,
    /// Options without a value that select tests.
    #[serde(default)]
    pub selector_flags: Vec<String>,
    /// Matches positional arguments that select tests. A word that may be an option's value is never one.
    pub labels: Option<Pattern>,
    /// Matches the options that are known to take no value.
    pub switches: Option<Pattern>,
    /// The options that take all the words up to the next option.
    #[serde(default)]
    pub lists: Vec<String>,
    /// Matches options to drop even though `flags` covers them: reports, colours, workers.
    pub omits: Option<Pattern>,
    /// Options without a value to keep. A trailing `*` matches any ending.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Options with a value to keep.
    #[serde(default)]
    pub options: Vec<String>,
    /// Whether the program takes `NAME=value` arguments, as make does. They are kept, since any may change the build.
    #[serde(default)]
    pub variables: bool,
    pub scripts: Option<Scripts>,
}

/// How a program such as npm runs a script.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scripts {
    /// The word, such as `--`, after which arguments go to the script.
    pub separator: Option<String>,
    /// A template for a launcher that starts a program as a script would. `$options` are the package manager's.
    pub launcher: Option<String>,
    /// The option whose value is the folder in which the script runs.
    pub folder: Option<String>,
    /// A template for the options that run the script in only one `$package`.
    pub only_in: Option<String>,
    /// `only_in` applies only to package names that match this.
    pub package: Option<Pattern>,
    /// The package manager's own options must come before the script's name.
    #[serde(default)]
    pub options_lead: bool,
}

/// A `[[reproduce]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The tools whose findings and tests the recipe applies to.
    #[serde(default)]
    pub tools: Vec<String>,
    pub kind: Option<Kind>,
    /// Must match the finding's first target. The template can use its groups.
    pub target: Option<Pattern>,
    /// Must match the name of the finding's stream. The template can use its groups.
    pub stream: Option<Pattern>,
    /// Must match some line of the finding. The template can use its groups.
    pub needs: Option<Pattern>,
    /// A group that some command hint must supply.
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

/// A `[[rerun]]` table: the arguments that make a runner run only some tests.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    pub program: String,
    /// If not empty, each test must have been reported by one of these tools.
    #[serde(default)]
    pub tools: Vec<String>,
    /// The table does not apply to a command that matches.
    pub unless: Option<Pattern>,
    pub target: Option<Pattern>,
    /// Must match some line of each test's report. The templates can use its groups.
    pub needs: Option<Pattern>,
    /// A group that some command hint must supply for each test.
    pub when: Option<String>,
    /// A template for the words that select one test.
    pub each: String,
    /// A template for one test's file. The distinct results are `$files`.
    pub each_file: Option<String>,
    /// A template for a word that must precede a test's own words. Tests with the same word share one copy of it.
    pub under: Option<String>,
    /// Joins all the tests into one word, as `|` does in a regular expression.
    pub join: Option<String>,
    /// A template for all arguments: `$tests` is the selection, and `$own` the command's other arguments.
    pub arguments: String,
    /// If set, files and folders in the user's command are dropped, since they would run too. After an option, a path
    /// is dropped only if this pattern matches the option, which then takes no value.
    pub drops_paths_after: Option<Pattern>,
    /// The runner fails if no test matches.
    #[serde(default)]
    pub fails_if_none: bool,
    #[serde(default)]
    pub spelling: Spelling,
}

/// How a runner wants its tests' names written.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spelling {
    /// The text that the runner prints between the parts of a name, such as ` > `.
    pub separator: Option<String>,
    /// The pattern that replaces `separator` in a filter. A space by default.
    pub joiner: Option<String>,
    /// The characters that need a backslash.
    #[serde(default)]
    pub special: String,
}

impl Recipes {
    pub(super) fn built_in() -> Self {
        serde_json::from_slice(BUILT_IN).expect("a test loads the built-in recipes")
    }

    pub(super) fn append(&mut self, mut more: Self) {
        self.launchers.append(&mut more.launchers);
        self.programs.append(&mut more.programs);
        self.reproduce.append(&mut more.reproduce);
        self.reruns.append(&mut more.reruns);
    }

    /// The launchers and the program's own words at the start of `line`. `None` if it does not start `program`.
    pub fn first_words(&self, program: &Program, line: &str) -> Option<String> {
        // The pattern with all the launchers takes long to compile, and few programs are in any one log.
        if !program.pattern.matches(line) {
            return None;
        }
        let pattern = program.launched.get_or_init(|| {
            let sources = self
                .launchers
                .iter()
                .map(|launcher| &*launcher.pattern.source);
            let launchers = Vec::from_iter(sources).join("|");
            let own = &program.pattern.source;
            let launched = format!(r"(?:(?:{launchers}) (?:\S*/)??)*(?:{own})");
            Pattern::from(format!("^(?<words>{launched})(?: |$)"))
        });
        Some(pattern.groups(line)?.get("words")?.to_owned())
    }

    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }
}
