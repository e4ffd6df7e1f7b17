//! Hashes that group findings: the signature across jobs and runs, and the dedup key within one job.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{symbols, volatile};
use crate::model::{Frame, Kind, Location, Values};

const PUNCTUATION: [char; 16] = [
    '\'', '"', '`', '‘', '’', '“', '”', ':', ',', '.', '(', ')', '[', ']', '=', '-',
];

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// The signature of a message. The file's name counts, but not its folder or line: those move while the error stays.
pub fn of_message(kind: Kind, message: &str, location: Option<&Location>) -> u64 {
    hash((
        kind,
        stable_words(message),
        location.map(Location::file_name),
    ))
}

pub fn of_symbol(kind: Kind, symbol: &str) -> u64 {
    hash((kind, symbols::bare_name(symbol)))
}

/// Why a test failed.
pub struct TestReason<'a> {
    pub text: &'a str,
    pub values: Option<&'a Values>,
    pub own_frame: Option<&'a Frame>,
    /// The text says that something failed, but not what is wrong.
    pub is_hollow: bool,
}

/// A finding's two hashes.
#[derive(Clone, Copy, Debug)]
pub struct GroupingKeys {
    /// Identifies the failure in any job and run.
    pub signature: u64,
    /// Identifies the finding within one job, together with its role and source line.
    pub dedup_key: u64,
}

impl GroupingKeys {
    pub fn both(signature: u64) -> Self {
        Self {
            signature,
            dedup_key: signature,
        }
    }
}

/// The keys of a test's failure. `None` if the reason is too generic to group by. `test` stands in for the function of
/// a frame that names none.
pub fn of_reason(kind: Kind, reason: &TestReason, test: &str) -> Option<GroupingKeys> {
    const FEWEST_WORDS: usize = 4;
    let text = without_values(reason.text, reason.values);
    let words = stable_words(&text);
    let Some(frame) = reason.own_frame else {
        if reason.values.is_some() || reason.is_hollow || words.len() < FEWEST_WORDS {
            return None;
        }
        return Some(GroupingKeys::both(hash((kind, words))));
    };
    let without_case = test.split(['[', '(']).next().unwrap_or(test);
    let function = match &frame.function {
        Some(function) => stable_words(function),
        None => stable_words(without_case),
    };
    Some(GroupingKeys {
        signature: hash((kind, &words, frame.location.file_name(), function)),
        dedup_key: hash((kind, &words, &frame.location.file)),
    })
}

fn without_values(text: &str, values: Option<&Values>) -> String {
    let Some(values) = values else {
        return text.to_owned();
    };
    let mut sides = [&values.expected, &values.actual];
    sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
    let mut text = text.to_owned();
    for side in sides {
        if let Some(start) = text.rfind(side.as_str()) {
            text.replace_range(start..start + side.len(), " ");
        }
    }
    text
}

/// The dedup key of a template error. Errors that one line of the project's code causes merge, whatever their messages.
pub fn of_instantiation(location: &Location) -> u64 {
    hash(("instantiation", &location.file))
}

/// Narrows a dedup key to one path, or to one stream or package, each of which has its own folder.
pub fn within(dedup_key: u64, path_or_stream: &str) -> u64 {
    hash((dedup_key, path_or_stream))
}

/// The signature of a test with no usable reason. Small numbers in its name stay, since they tell its cases apart.
pub fn of_test(name: &str) -> u64 {
    let mut masked = Vec::new();
    volatile::mask(&name.replace('\\', "/"), &mut masked);
    hash((Kind::Test, masked))
}

/// The words of a message, without folders, numbers, ids, quotes or a compiler's `[-Wflag]`.
fn stable_words(message: &str) -> Vec<&str> {
    let (message, _flag) = message.rsplit_once(" [-W").unwrap_or((message, ""));
    let mut words = Vec::new();
    for path in message.split_whitespace() {
        let name = path.rsplit(['/', '\\']).find(|part| !part.is_empty());
        let parts = name.unwrap_or_default().split(PUNCTUATION);
        words.extend(parts.filter(|word| !word.is_empty() && !varies(word)));
    }
    words
}

fn varies(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit()) || volatile::is_id(word.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_varies_is_ignored() {
        let of = |message| of_message(Kind::Other, message, None);
        assert_eq!(
            of("cannot open ‘/home/a/w/icon.png’ after 3 tries"),
            of(r"cannot open 'D:\a\icon.png' after 12 tries")
        );
        assert_eq!(
            of("object 0x7ffd12 at 12:00:01 in a81f03c9e2"),
            of("object 0x55aa at 13:10:59 in ffe1209bd3")
        );
        assert_ne!(
            of("'total' was not declared"),
            of("'count' was not declared")
        );
        assert_ne!(of("expected ';'"), of("expected '}'"));
        assert_ne!(of("case_1 failed"), of("case_2 failed"));
    }
}
