//! Analysis of a pattern's source text: expands `{{fragments}}` and finds the literals that a match must contain.
//!
//! The build script includes this file, so it may import only `text::literals` from the crate.

use regex_syntax::ParserBuilder;

use crate::text::literals::{self, AnyOf, Required};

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

/// A shorter literal occurs in most lines, so it is a useful trigger only at the start of a line.
const SHORTEST_TRIGGER: usize = 3;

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
    match parse(false).or_else(|| parse(true)) {
        Some(hir) => literals::required(&hir),
        None => Required::default(),
    }
}

/// The best set of literals for the prefilter to look for. `None` if every set has one that is too short.
pub fn trigger(required: &Required) -> Option<&AnyOf> {
    required.conditions.iter().find(|any_of| {
        any_of
            .iter()
            .all(|literal| literal.is_at_start() || literal.terminated().len() >= SHORTEST_TRIGGER)
    })
}
