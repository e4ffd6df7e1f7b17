//! Fills a command template. Each word gives one argument, whatever characters the values contain, unless it stands for
//! a list of words.

use crate::rules::recipes::Spelling;
use crate::text::shell::{could_be_option, not_an_option};
use crate::text::{is_hidden, pattern};

/// The characters that are special in any dialect of regular expressions.
const REGEX_MARKS: &str = r"\.+*?()|[]{}^$";

pub enum Value {
    Text(String),
    /// Arguments that are ready to use.
    Words(Vec<String>),
}

/// The values for a template's names, and the inputs of its formats, such as `${file:path}`.
pub struct Bindings<'a> {
    pub lookup: &'a dyn Fn(&str) -> Option<Value>,
    pub spelling: &'a Spelling,
    /// Turns a path from the log into an argument for the command.
    pub path: &'a dyn Fn(&str) -> String,
    /// The finding's lines.
    pub lines: &'a [String],
}

impl<'a> Bindings<'a> {
    /// Bindings that leave names and paths as printed, for a command that runs where the logged one did.
    pub fn plain(lookup: &'a dyn Fn(&str) -> Option<Value>) -> Self {
        static AS_PRINTED: Spelling = Spelling {
            separator: None,
            joiner: None,
            special: String::new(),
        };
        Self {
            lookup,
            spelling: &AS_PRINTED,
            path: &not_an_option,
            lines: &[],
        }
    }
}

/// `None` if a name outside `[ ]` has no value, or one that would be taken for an option.
pub fn fill(template: &str, bindings: &Bindings) -> Option<Vec<String>> {
    let mut arguments = Vec::new();
    let mut words = template.split_whitespace();
    while let Some(word) = words.next() {
        if word != "[" {
            arguments.extend(fill_word(word, bindings)?);
            continue;
        }
        let optional: Vec<&str> = words.by_ref().take_while(|word| *word != "]").collect();
        let filled = fill(&optional.join(" "), bindings).unwrap_or_default();
        // An option whose value is the current folder is redundant.
        if filled.last().is_some_and(|last| last != ".") {
            arguments.extend(filled);
        }
    }
    Some(arguments)
}

fn fill_word(word: &str, bindings: &Bindings) -> Option<Vec<String>> {
    if !word.contains('$') {
        return Some(vec![word.to_owned()]);
    }
    let mut argument = String::new();
    let mut literal_start = 0;
    for placeholder in pattern!(r"\$(?:(\w+)|\{(\w+):([\w-]+)\})").captures_iter(word) {
        let whole = placeholder.get(0)?;
        let name = placeholder.get(1).or(placeholder.get(2))?.as_str();
        let format = placeholder.get(3).map_or("", |format| format.as_str());
        let is_alone = whole.len() == word.len();
        let text = match (bindings.lookup)(name)? {
            Value::Words(words) if is_alone => return Some(words),
            Value::Words(words) => words.join(" "),
            Value::Text(text) if has_unprintable(&text) => return None,
            Value::Text(text) if format == "words" && is_alone => {
                return Some(text.split_whitespace().map(str::to_owned).collect());
            }
            Value::Text(text) => apply_format(&text, format, bindings)?,
        };
        argument.push_str(&word[literal_start..whole.start()]);
        if argument.is_empty() && could_be_option(&text) {
            return None;
        }
        argument.push_str(&text);
        literal_start = whole.end();
    }
    argument.push_str(&word[literal_start..]);
    Some(vec![argument])
}

fn has_unprintable(text: &str) -> bool {
    text.contains(|character: char| character.is_control() || is_hidden(character))
}

fn apply_format(text: &str, format: &str, bindings: &Bindings) -> Option<String> {
    let spelling = bindings.spelling;
    Some(match format {
        "" => text.to_owned(),
        "path" => (bindings.path)(text),
        "whole-path" => (bindings.path)(whole_path(text, bindings.lines)?),
        "escaped" => escaped(text, &spelling.special),
        "regex" => {
            let special = format!("{REGEX_MARKS}{}", spelling.special);
            let Some(separator) = &spelling.separator else {
                return Some(escaped(text, &special));
            };
            let parts = text.split(separator).map(|part| escaped(part, &special));
            Vec::from_iter(parts).join(spelling.joiner.as_deref().unwrap_or(" "))
        }
        "regex-parts" => {
            let anchored = |part: &str| format!("^{}$", escaped(part, REGEX_MARKS));
            text.split('/').map(anchored).collect::<Vec<_>>().join("/")
        }
        _ => return None,
    })
}

fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The first path in `lines` that ends with `/` and `end`.
fn whole_path<'a>(end: &str, lines: &'a [String]) -> Option<&'a str> {
    let end = format!("/{end}");
    let mut words = lines
        .iter()
        .flat_map(|line| line.split([' ', '\'', '"', ':', '<']));
    words.find(|word| word.ends_with(&end))
}
