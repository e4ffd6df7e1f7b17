//! Analysis of a pattern's source text: expands `{{fragments}}` and finds the literals that a match must contain.
//!
//! The build script includes this file, so it may import only `text::literals` and `digest` from the crate.

use regex_syntax::ParserBuilder;

use super::digest::Triggers;
use crate::text::literals::{self, AnyOf, Literal, Required};

/// Pieces of pattern that many rules share. `{{place}}` comes before `{{file}}` because it contains it.
const FRAGMENTS: [(&str, &str); 6] = [
    ("{{place}}", r"{{file}}:(?<line>\d+)(?::(?<column>\d+))?"),
    ("{{file}}", r"(?<file>(?:/?[A-Za-z]:)?[^\s:][^:]*?)"),
    (
        "{{path}}",
        r#"(?<file>(?:/?\b[A-Za-z]:[\\/](?:[^:"'`()<>|*?]|\(\w+\)[\\/])*?|(?:\b[a-z]+://[\w.-]*(?::\d+)?)?[^\s:"'`()<>|*?,=\[{](?:[^\s:"'`()<>|*?,=]|\(\w+\)[\\/])*?)\.[A-Za-z][\w+]{0,11}|(?:[^\s:"'`(\[]*[\\/])?(?:Makefile|Dockerfile|Jenkinsfile|Gemfile|Rakefile|Podfile))"#,
    ),
    ("{{options}}", r"(?: (?:-[^\s-]\S*|--\S+)(?: [^\s-]\S*)?)*"),
    ("{{message}}", r"(?<message>.*)"),
    (
        "{{exception}}",
        r"(?:[\w$]+(?:\.|::|\\))*(?:[A-Z][\w$]*)?(?:Exception|Error|Failure)",
    ),
];

/// A shorter literal occurs in many lines, so it is a trigger only at the start of a line or for lack of a better one.
const SHORTEST_GOOD_TRIGGER: usize = 3;
const SHORTEST_TRIGGER: usize = 2;

pub fn expand(pattern: &str) -> String {
    let mut expanded = pattern.to_owned();
    for (name, piece) in FRAGMENTS {
        expanded = expanded.replace(name, piece);
    }
    expanded
}

/// The literals that a line must contain for `pattern` to match it.
pub fn required_by(pattern: &str) -> Required {
    let source = expand(pattern);
    let parse = |unicode| {
        let mut parser = ParserBuilder::new().unicode(unicode).utf8(false).build();
        parser.parse(&source).ok()
    };
    // ASCII first and then Unicode, as `Pattern` compiles it.
    let Some(hir) = parse(false).or_else(|| parse(true)) else {
        return Required::default();
    };
    let required = literals::required(&hir);
    match first_with(SHORTEST_GOOD_TRIGGER, &required) {
        Some(_) => required,
        None => literals::required_by_shape(&hir),
    }
}

/// The best set of literals for a prefilter to look for. There are none if every set has one that is too short.
pub fn triggers(required: &Required) -> Triggers<'_> {
    let good = first_with(SHORTEST_GOOD_TRIGGER, required);
    let best = good.or_else(|| first_with(SHORTEST_TRIGGER, required));
    Triggers {
        literals: best.into_iter().flatten().map(Literal::marked).collect(),
        folds_case: required.folds_case,
    }
}

/// The first condition whose literals all start a line, or have at least `shortest` bytes.
fn first_with(shortest: usize, required: &Required) -> Option<&AnyOf> {
    let is_usable =
        |literal: &Literal| literal.is_at_start() || literal.terminated().len() >= shortest;
    let mut conditions = required.conditions.iter();
    conditions.find(|any_of| any_of.iter().all(is_usable))
}
