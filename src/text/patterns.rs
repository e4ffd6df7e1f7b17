//! Regular expressions that cost nothing at start-up.
//!
//! These use `regex-lite`, which compiles a pattern in microseconds where `regex` takes tenths of a millisecond. There
//! are dozens, and most meet only a few short texts, so with `regex` a short log would mostly wait for them to compile.
//! The price is slower matching, and `\w`, `\d` and `\b` know only ASCII. Use `regex` to search much text, or bytes.

/// A regular expression of the source code, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($pattern).expect("tests cover each pattern")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;
