//! How arguments get from the user's command to a test runner: directly, or through the scripts that start it.

use std::collections::BTreeSet;
use std::path::Path;

use super::arguments::without_selection;
use super::clues::Words;
use super::failed::Failed;
use super::invocation::{ScriptCall, end_of_program, start_of_program};
use super::scene::Scene;
use super::template::{self, Values};
use crate::rules::has_match;
use crate::rules::recipes::{Program, Recipes, Rerun, Scripts};

pub struct Route<'a> {
    runner: &'a Program,
    /// The command's words, up to those that reach the runner.
    start: &'a [String],
    /// Those that reach it.
    arguments: &'a [String],
    /// The command itself, if it runs a script.
    outer: Option<ScriptCall<'a>>,
    /// The commands between that script and the runner, the outermost first.
    inner: Vec<InnerCall<'a>>,
}

struct InnerCall<'a> {
    call: ScriptCall<'a>,
    /// The arguments of the user's command that it takes for itself.
    options: &'a [String],
}

impl<'a> Route<'a> {
    /// `None` unless what is added to `command` will reach the runner that `rerun` is for.
    pub fn find(
        command: &'a [String],
        rerun: &Rerun,
        scene: &Scene,
        recipes: &'a Recipes,
    ) -> Option<Self> {
        let runner = recipes.program(&rerun.program)?;
        if let Some(end) = end_of_program(command, runner, recipes) {
            let (start, arguments) = command.split_at(end);
            let (outer, inner) = (None, Vec::new());
            return Some(Self {
                runner,
                start,
                arguments,
                outer,
                inner,
            });
        }

        let outer = ScriptCall::read(command, recipes)?;
        let scripts = scene.echoed_scripts();
        let starts_runner = |words: &Words| end_of_program(words, runner, recipes).is_some();
        // A shell puts a script's arguments after its last command.
        let ends_with_runner = |script: &&[Words]| script.last().is_some_and(starts_runner);
        let earlier = &scripts[..scripts.iter().rposition(ends_with_runner)?];
        let (start, rest) = command.split_at(outer.length);
        let mut arguments = rest
            .strip_prefix(outer.scripts.separator.as_slice())
            .unwrap_or(rest);
        let mut inner = Vec::new();
        for script in earlier {
            let words = script.last()?;
            let Some(call) = ScriptCall::read(words, recipes).filter(|_| !starts_runner(words))
            else {
                continue;
            };
            // Of several commands, the log does not say which started the runner.
            if script.len() > 1 {
                return None;
            }
            let options;
            (options, arguments) = split_at_separator(arguments, call.scripts);
            inner.push(InnerCall { call, options });
        }
        let outer = Some(outer);
        Some(Self {
            runner,
            start,
            arguments,
            outer,
            inner,
        })
    }

    /// The arguments that the command gives the runner, without those that choose tests.
    pub fn own_arguments(&self, rerun: &Rerun) -> Vec<String> {
        let arguments = without_selection(self.arguments, self.runner);
        let Some(flags) = &rerun.drops_paths_after else {
            return arguments;
        };
        let mut kept = Vec::new();
        let mut may_be_value = false;
        for word in arguments {
            let is_dropped = names_path(&word) && !may_be_value;
            may_be_value = word.starts_with('-') && !word.contains('=') && !flags.matches(&word);
            if !is_dropped {
                kept.push(word);
            }
        }
        kept
    }

    /// The command that gives the runner these arguments, in only the packages of `tests` where it can.
    pub fn command(&self, mut arguments: Vec<String>, tests: &[Failed]) -> Vec<String> {
        for InnerCall { call, options } in self.inner.iter().rev() {
            let mut own = options.to_vec();
            if !call.scripts.options_lead
                && let Some(packages) = package_options(call.scripts, tests)
            {
                own = [without_selection(options, call.program), packages].concat();
            }
            own.extend(call.scripts.separator.clone());
            arguments.splice(..0, own);
        }
        let mut words = self.start.to_vec();
        if let Some(call) = &self.outer {
            if let Some(options) = package_options(call.scripts, tests) {
                words = without_selection(&words, call.program);
                let mut position = words.len();
                if call.scripts.options_lead {
                    position = start_of_program(&words) + 1;
                }
                words.splice(position..position, options);
            }
            words.extend(call.scripts.separator.clone());
        }
        words.append(&mut arguments);
        words
    }
}

/// The arguments that a runner of scripts takes for itself, and those that it passes on.
fn split_at_separator<'a>(
    arguments: &'a [String],
    scripts: &Scripts,
) -> (&'a [String], &'a [String]) {
    let Some(separator) = &scripts.separator else {
        return (&[], arguments);
    };
    match arguments.iter().position(|word| word == separator) {
        Some(position) => (&arguments[..position], &arguments[position + 1..]),
        None => (arguments, &[]),
    }
}

/// `None` unless each test's package can be named.
fn package_options(scripts: &Scripts, tests: &[Failed]) -> Option<Vec<String>> {
    let template = scripts.only_in.as_ref()?;
    let mut options = BTreeSet::new();
    for test in tests {
        let package = test.result.package.as_deref().unwrap_or_default();
        if scripts.package.is_some() && !has_match(&scripts.package, package) {
            return None;
        }
        let lookup = |name: &str| test.fact(name);
        options.insert(template::fill(template, &Values::plain(&lookup))?);
    }
    Some(options.into_iter().flatten().collect())
}

/// A file or a folder, perhaps with a test's name or line after it.
fn names_path(word: &str) -> bool {
    let before_test = word.split([':', '[']).next().unwrap_or(word);
    Path::new(before_test).exists()
}
