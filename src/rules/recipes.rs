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
    /// If this matches a command's first words, the launcher itself goes to the folder in which the program works.
    pub enters: Option<Pattern>,
}

/// How a tool is started, and which of its arguments matter.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: String,
    pub pattern: Pattern,
    /// The same after any launchers. Its group `words` holds them all.
    #[serde(skip)]
    launched: OnceLock<Pattern>,
    /// What stands for it where the log does not show how it was started.
    pub default: Option<String>,
    /// What starts it where the log shows it bare, since only a package's scripts have it on the `PATH`.
    pub launcher: Option<String>,
    /// Options with a value that choose tests. A new choice replaces them.
    #[serde(default)]
    pub selectors: Vec<String>,
    /// The same, without a value.
    #[serde(default)]
    pub selector_flags: Vec<String>,
    /// The other arguments that choose tests, unless they may be an option's value.
    pub labels: Option<Pattern>,
    /// The options that are known to take no value.
    pub switches: Option<Pattern>,
    /// The options that take all the words up to the next option.
    #[serde(default)]
    pub lists: Vec<String>,
    /// Options that are not kept, though `flags` stands for them: reports, colours, workers.
    pub omits: Option<Pattern>,
    /// Options without a value. One that ends in `*` stands for all that start so.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Options with a value.
    #[serde(default)]
    pub options: Vec<String>,
    /// Whether it takes `NAME=value` among its arguments. Any of them may change what it does.
    #[serde(default)]
    pub variables: bool,
    pub scripts: Option<Scripts>,
}

/// How a program such as npm runs a script.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scripts {
    /// The word after which its arguments go to the script, if it needs one.
    pub separator: Option<String>,
    /// A template for the words that start a program as a script would. `$options` are its own.
    pub launcher: Option<String>,
    /// The option whose value is the folder in which the script runs.
    pub folder: Option<String>,
    /// A template for the options that run the script in only one `$package`.
    pub only_in: Option<String>,
    /// The package's name must match for that.
    pub package: Option<Pattern>,
    /// Its own options come before the script's name.
    #[serde(default)]
    pub options_lead: bool,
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
    /// The same for the name of its stream.
    pub stream: Option<Pattern>,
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
    /// Some line of each test's report must match, and gives its groups.
    pub needs: Option<Pattern>,
    /// A group that some clue must give for each test.
    pub when: Option<String>,
    /// A template for each test.
    pub each: String,
    /// Another, whose words are `$files`, each of them once.
    pub each_file: Option<String>,
    /// A template for the word that a test's own words must follow. It is given once for all its tests.
    pub under: Option<String>,
    /// With this between them, the tests are one word.
    pub join: Option<String>,
    /// A template, in which `$tests` stands for them all, and `$own` for the command's other arguments.
    pub arguments: String,
    /// The command's own files and folders would run too, so they go. After an option, one goes only if this says that
    /// the option takes no value.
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
    /// What it prints between the parts of a name.
    pub separator: Option<String>,
    /// What stands for that in its pattern, if not a space.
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

    /// The start of a command line that starts `program`: its launchers, and its own first words.
    pub fn first_words(&self, program: &Program, line: &str) -> Option<String> {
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
