//! A finding's identity, with what varies between jobs and runs removed.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{symbols, volatile};
use crate::model::{Kind, Location};

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// The file counts, but not its folder or the line: both move while the error stays.
pub fn of_message(kind: Kind, message: &str, location: Option<&Location>) -> u64 {
    hash((kind, essence(message), location.map(Location::file_name)))
}

pub fn of_symbol(kind: Kind, symbol: &str) -> u64 {
    hash((kind, symbols::bare_name(symbol)))
}

/// A test is the same failure whatever values its assertion saw. Numbers in its name tell its cases apart.
pub fn of_test(name: &str) -> u64 {
    let mut masked = Vec::new();
    volatile::mask(&name.replace('\\', "/"), &mut masked);
    hash((Kind::Test, masked))
}

/// The words of a message, without folders, numbers, ids, quotes and the flag that a compiler adds.
fn essence(message: &str) -> Vec<String> {
    let message = message
        .rsplit_once(" [-W")
        .map_or(message, |(message, _)| message);
    let names = message
        .split_whitespace()
        .filter_map(|word| word.rsplit(['/', '\\']).find(|part| !part.is_empty()));
    let words = names.flat_map(|name| {
        name.split(|character: char| {
            character.is_whitespace() || "'\"`‘’“”:,.()[]=-".contains(character)
        })
    });
    let stays = |word: &&str| {
        !word.starts_with(|first: char| first.is_ascii_digit())
            && !word.is_empty()
            && !volatile::is_id(word.as_bytes())
    };
    words.filter(stays).map(str::to_owned).collect()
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
