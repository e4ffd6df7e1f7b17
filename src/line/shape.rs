//! The shape of a known prefix, written as text: `(#{number}) {number}.{number} `. `docs/rules.md` has the syntax.

use std::ops::Range;

use serde::Deserialize;

use super::token::{self, Opening, run_length};
use crate::text::is_in_name;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Shape {
    parts: Vec<ShapePart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ShapePart {
    Byte(u8),
    Digit,
    /// The space at the end of a shape. A line with no text may lack it.
    LastSpace,
    OptionalSpace,
    /// Any number of spaces, or none.
    Spaces,
    Number,
    Clock,
    Word,
    /// A word that ends in a number: `web-1`.
    Container,
    /// A word that is no file's name.
    Package,
    /// A package with a slash in it.
    Folder,
    /// A name that starts with one of the known scripts' names: `test:unit`.
    Script,
    /// Text in double quotes, without them.
    Quoted,
    NameStart,
    NameEnd,
}

const PLACEHOLDERS: [(&str, ShapePart); 13] = [
    ("{digit}", ShapePart::Digit),
    ("{space}", ShapePart::OptionalSpace),
    ("{spaces}", ShapePart::Spaces),
    ("{number}", ShapePart::Number),
    ("{clock}", ShapePart::Clock),
    ("{word}", ShapePart::Word),
    ("{container}", ShapePart::Container),
    ("{package}", ShapePart::Package),
    ("{folder}", ShapePart::Folder),
    ("{script}", ShapePart::Script),
    ("{quoted}", ShapePart::Quoted),
    ("(", ShapePart::NameStart),
    (")", ShapePart::NameEnd),
];

/// Where a prefix ends in one line, and where the name of its stream is.
#[derive(Default)]
pub struct ShapeMatch {
    pub length: usize,
    /// Empty if the prefix names no stream.
    pub name: Range<usize>,
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = source.as_bytes();
        while let Some(&byte) = rest.first() {
            let mut placeholders = PLACEHOLDERS.iter();
            let placeholder = placeholders.find(|(name, _)| rest.starts_with(name.as_bytes()));
            let (length, part) = match (placeholder, rest) {
                (Some(&(name, part)), _) => (name.len(), part),
                (None, [b'{', ..]) => return Err(format!("{source:?} has an unknown placeholder")),
                (None, b" ") => (1, ShapePart::LastSpace),
                (None, _) => (1, ShapePart::Byte(byte)),
            };
            parts.push(part);
            rest = &rest[length..];
        }
        let brackets: String = source.matches(['(', ')']).collect();
        if !matches!(&*brackets, "" | "()") {
            return Err(format!(
                "{source:?} must have one pair of brackets, or none"
            ));
        }
        if parts.iter().all(|part| part.may_be_empty()) {
            return Err(format!("{source:?} fits every line"));
        }
        Ok(Self { parts })
    }
}

impl Shape {
    /// The prefix of this shape that `line` starts with. `scripts` are the starts of the known scripts' names.
    pub fn find(&self, line: &[u8], scripts: &[String]) -> Option<ShapeMatch> {
        let mut found = ShapeMatch::default();
        for &part in &self.parts {
            match part {
                ShapePart::NameStart => found.name = found.length..found.length,
                ShapePart::NameEnd => found.name.end = found.length,
                _ => found.length += part.length_in(&line[found.length..], scripts)?,
            }
        }
        Some(found)
    }
}

/// A shape, with the starts of the known scripts' names.
pub struct ShapeOpening<'a> {
    pub shape: &'a Shape,
    pub scripts: &'a [String],
}

impl Opening for ShapeOpening<'_> {
    fn may_start_with(&self, byte: u8) -> bool {
        self.may_start(&self.shape.parts, byte)
    }

    fn may_follow_word(&self, byte: u8) -> bool {
        let is_name_start = |part: &&ShapePart| **part == ShapePart::NameStart;
        let mut parts = self.shape.parts.iter().skip_while(is_name_start);
        if !parts.next().is_some_and(|first| first.is_word()) {
            return true;
        }
        let is_gap = |part: &&ShapePart| part.may_be_empty() || **part == ShapePart::Byte(b' ');
        self.may_start(parts.skip_while(is_gap), byte)
    }
}

impl ShapeOpening<'_> {
    fn may_start<'a>(&self, parts: impl IntoIterator<Item = &'a ShapePart>, byte: u8) -> bool {
        for part in parts {
            if part.may_start_with(byte, self.scripts) {
                return true;
            }
            if !part.may_be_empty() {
                return false;
            }
        }
        true
    }
}

impl ShapePart {
    fn may_be_empty(self) -> bool {
        matches!(
            self,
            Self::LastSpace | Self::OptionalSpace | Self::Spaces | Self::NameStart | Self::NameEnd
        )
    }

    fn is_word(self) -> bool {
        matches!(
            self,
            Self::Word | Self::Container | Self::Package | Self::Folder
        )
    }

    fn may_start_with(self, byte: u8, scripts: &[String]) -> bool {
        match self {
            Self::Byte(wanted) => byte == wanted,
            Self::Digit | Self::Number | Self::Clock => byte.is_ascii_digit(),
            Self::LastSpace | Self::OptionalSpace | Self::Spaces => byte == b' ',
            Self::Word | Self::Container | Self::Package | Self::Folder => token::starts_word(byte),
            Self::Script => scripts
                .iter()
                .any(|script| script.bytes().next().is_none_or(|first| first == byte)),
            Self::Quoted => true,
            Self::NameStart | Self::NameEnd => false,
        }
    }

    /// How many bytes at the start of `rest` this part takes. `None` if it is not there.
    #[inline]
    fn length_in(self, rest: &[u8], scripts: &[String]) -> Option<usize> {
        let first = rest.first().copied();
        let word = || token::leading_word(rest);
        let package = || word().filter(|word| !word.contains(&b'.'));
        let nonempty = |length: usize| (length > 0).then_some(length);
        match self {
            Self::Byte(wanted) => (first? == wanted).then_some(1),
            Self::Digit => first?.is_ascii_digit().then_some(1),
            Self::LastSpace if matches!(first, None | Some(b'\r')) => Some(0),
            Self::LastSpace => (first? == b' ').then_some(1),
            Self::OptionalSpace => Some(usize::from(first == Some(b' '))),
            Self::Spaces => Some(run_length(rest, |byte| byte == b' ')),
            Self::Number => nonempty(run_length(rest, |byte| byte.is_ascii_digit())),
            Self::Clock => token::clock_length(rest),
            Self::Word => Some(word()?.len()),
            Self::Container => Some(word().filter(|word| ends_in_number(word))?.len()),
            Self::Package => Some(package()?.len()),
            Self::Folder => Some(package().filter(|word| word.contains(&b'/'))?.len()),
            Self::Script => script_length(rest, scripts),
            Self::Quoted => nonempty(run_length(rest, |byte| byte != b'"')),
            Self::NameStart | Self::NameEnd => Some(0),
        }
    }
}

/// Matches: "web-1" and "shop_web_12"
fn ends_in_number(word: &[u8]) -> bool {
    const LONGEST: usize = 3;
    let digits = word.iter().rev().take_while(|byte| byte.is_ascii_digit());
    let (name, number) = word.split_at(word.len() - digits.count());
    matches!(name.last(), Some(b'-' | b'_')) && (1..=LONGEST).contains(&number.len())
}

/// A script's name may have colons in it, but not at its end.
fn script_length(rest: &[u8], scripts: &[String]) -> Option<usize> {
    let mut known = scripts.iter();
    known.find(|script| rest.starts_with(script.as_bytes()))?;
    let name = &rest[..run_length(rest, |byte| is_in_name(byte) || byte == b':')];
    Some(name.strip_suffix(b":").unwrap_or(name).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_gives_the_length_of_its_prefix_and_the_name_of_its_stream() {
        let shape = Shape::try_from("[({word})]{spaces}| ".to_owned()).unwrap();
        let found = shape.find(b"[api]   | text", &[]).unwrap();
        assert_eq!((found.length, found.name), (10, 1..4));
        assert_eq!(shape.find(b"[api]|", &[]).unwrap().length, 6);
        assert!(shape.find(b"[api]|text", &[]).is_none());
    }

    #[test]
    fn a_bad_shape_is_refused_with_the_reason() {
        for (source, reason) in [
            ("{colour} ", "unknown placeholder"),
            (")({word}", "one pair of brackets"),
            ("({spaces}) ", "fits every line"),
        ] {
            let error = Shape::try_from(source.to_owned()).unwrap_err();
            assert!(error.contains(reason), "{error}");
        }
    }
}
