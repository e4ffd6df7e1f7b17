//! Turns a raw line into visible text and styles, and measures, masks and quotes text. Nothing here knows a CI system.

mod amounts;
pub mod encoding;
pub mod literals;
pub mod names;
pub mod padding;
pub mod path;
pub mod printable;
pub mod redraw;
pub mod secrets;
pub mod shell;
mod terminal;
mod visible;
pub mod width;
pub mod wrapped;

pub use amounts::{count, duration};
pub use path::is_in_name;
pub use printable::{defused, escaped, is_hidden, sanitized};
pub use terminal::{Colour, Style, Styled, styled};
pub use visible::{push_visible, visible};

/// A static regular expression, compiled on first use.
///
/// This uses `regex-lite`, which compiles a pattern in microseconds where `regex` takes tenths of a millisecond. There
/// are dozens of patterns, so with `regex` a short log would mostly wait for them to compile. The price is slower
/// matching, and `\w`, `\d` and `\b` know only ASCII. Use `regex` to search much text, or bytes.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($pattern).expect("tests cover each pattern")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Whether `word` is in a list of words that are one space apart. ASCII case is ignored.
pub fn is_word_in(list: &str, word: &str) -> bool {
    !word.is_empty()
        && list
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
}
