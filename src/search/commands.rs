//! Recognises command lines, pairs those of two jobs by what they work on, and finds the words in which they differ.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::diagnose::volatile;
use crate::rules::{PhraseRole, Wording};
use crate::text::path::file_name;

/// A line with fewer options is not taken for a command.
const FEWEST_OPTIONS: usize = 2;
/// One file may be compiled in this many ways.
const MOST_VARIANTS: usize = 8;
/// A job's commands are kept up to this size. Later ones count as changed lines like any other.
const MOST_BYTES: usize = 64 << 20;

/// A line that looks like a command.
pub struct CommandLine<'a> {
    pub text: &'a str,
    /// A hash of what the command works on. It stays the same when options or folders change.
    pub key: u64,
    pub is_compiler: bool,
}

impl<'a> CommandLine<'a> {
    /// Only a compiler's command may differ in its program or in its options' values. In any other line such a word
    /// may be a verdict, as in `FAIL: a.sh --posix --verbose`.
    pub fn parse(text: &'a str, wording: &Wording) -> Option<Self> {
        let words = text.split_ascii_whitespace();
        if words.filter(|word| word.starts_with(['-', '/'])).count() < FEWEST_OPTIONS {
            return None;
        }
        let is_compiler = wording.has(PhraseRole::Flags, text);
        let mut hasher = FxHasher::default();
        let mut options = 0;
        let mut operands = 0;
        let mut may_be_value = false;
        let mut words = words_of(text);
        let program = words.next()?;
        if !is_compiler {
            file_name(program).hash(&mut hasher);
        }
        for word in words {
            let is_value = word.contains('=') || (may_be_value && !word.contains('.'));
            let is_option = is_option(word, is_compiler);
            if is_option {
                options += 1;
            } else if !(is_compiler && is_value) {
                operands += 1;
                file_name(word).hash(&mut hasher);
            }
            may_be_value = is_option && word.len() == 2;
        }
        let key = hasher.finish();
        (options >= FEWEST_OPTIONS && operands > 0).then_some(Self {
            text,
            key,
            is_compiler,
        })
    }
}

/// MSVC's options start with a slash.
fn is_option(word: &str, is_compiler: bool) -> bool {
    let name = match word.strip_prefix('/') {
        Some(name) if is_compiler && !name.contains('/') => name,
        _ => word.trim_start_matches('-'),
    };
    name.len() < word.len() && name.starts_with(char::is_alphabetic)
}

/// A line's words, from its program on. A build tool may put its progress before that.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_ascii_whitespace();
    words.skip_while(|word| !word.contains(char::is_alphabetic))
}

/// The words that one command has in place of another's. Of a path, only the parts that differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandChange {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl CommandChange {
    pub fn size(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

/// The commands of one job.
#[derive(Default)]
pub struct Commands {
    by_key: FxHashMap<u64, Vec<String>>,
    bytes: usize,
}

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn add(&mut self, key: u64, text: String) {
        if self.bytes > MOST_BYTES {
            return;
        }
        let variants = self.by_key.entry(key).or_default();
        if variants.len() < MOST_VARIANTS && !variants.contains(&text) {
            self.bytes += text.len();
            variants.push(text);
        }
    }

    /// The least change that makes `command` of one of these. `None` if none has its key.
    pub fn change_to(&self, command: &CommandLine) -> Option<CommandChange> {
        let variants = self.by_key.get(&command.key)?;
        if variants
            .iter()
            .any(|earlier| words_of(earlier).eq(words_of(command.text)))
        {
            return Some(CommandChange::default());
        }
        let later = pieces_of(command.text);
        let changes = variants.iter().map(|earlier| {
            let earlier = pieces_of(earlier);
            CommandChange {
                before: only_in(&earlier, &later),
                after: only_in(&later, &earlier),
            }
        });
        changes.min_by_key(CommandChange::size)
    }
}

/// A word, or one part of a path, with the hash by which it is compared.
type Piece<'a> = (&'a str, u64);

fn pieces_of(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut masked = Vec::new();
    for word in words_of(text) {
        let mut parts = word.split(|next: char| !next.is_ascii_alphanumeric());
        // Only a path or an id varies by itself. The digit of `-O2` does not.
        let is_path = word.rfind('/').is_some_and(|slash| slash > 0);
        if !is_path && !parts.any(|part| volatile::is_id(part.as_bytes())) {
            pieces.push((word, FxBuildHasher.hash_one(word)));
            continue;
        }
        volatile::mask(word, &mut masked);
        let masked_parts = masked.split(|&byte| byte == b'/');
        let parts = word.split('/').zip(masked_parts);
        pieces.extend(parts.map(|(part, masked)| (part, FxBuildHasher.hash_one(masked))));
    }
    pieces
}

/// In the order of `pieces`, each once.
fn only_in(pieces: &[Piece], others: &[Piece]) -> Vec<String> {
    let mut seen = FxHashSet::from_iter(others.iter().map(|&(_, hash)| hash));
    let missing = pieces
        .iter()
        .filter(|&&(text, hash)| !text.is_empty() && seen.insert(hash));
    missing.map(|&(text, _)| text.to_owned()).collect()
}
