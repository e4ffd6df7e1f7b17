//! The literals by which a pattern is found among many. The build script uses this file too.

use regex_syntax::ParserBuilder;

use super::fragments;
use crate::text::literals::{self, AnyOf, Required};

/// A shorter literal is in most lines, unless it must start them.
const SHORTEST: usize = 3;

/// What a line must hold for a rule's pattern to match it.
pub fn required_by(pattern: &str) -> Required {
    let source = fragments::expand(pattern);
    let parse = |unicode| {
        let mut parser = ParserBuilder::new().unicode(unicode).utf8(false).build();
        parser.parse(&source).ok()
    };
    // The same order as that in which a pattern is compiled.
    match parse(false).or_else(|| parse(true)) {
        Some(hir) => literals::required(&hir),
        None => Required::default(),
    }
}

/// The best condition that a prefilter can look for.
pub fn trigger(required: &Required) -> Option<&AnyOf> {
    required.conditions.iter().find(|any_of| {
        any_of
            .iter()
            .all(|literal| literal.is_at_start() || literal.terminated().len() >= SHORTEST)
    })
}
