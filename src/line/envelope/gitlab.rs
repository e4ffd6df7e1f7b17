//! What GitLab's runner puts around a line: a stream's id after the stamp, and section marks.

pub const HIDDEN_MARK: &str = r"section_(?:start|end):[^\r]*\r(?:\x1b\[0K)?";

/// The runner's stamps have six digits of fraction.
const STAMP_LENGTH: usize = "2026-03-01T10:00:00.123456Z".len();

/// The text after the ` 01O ` that follows the runner's stamp. A `+` ends it on a continued line.
pub fn after_stream_id<'a>(stamp: &[u8], rest: &'a [u8]) -> Option<&'a [u8]> {
    if stamp.len() != STAMP_LENGTH {
        return None;
    }
    match rest {
        [b' ', high, low, b'O' | b'E', b' ' | b'+', text @ ..]
            if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
        {
            Some(text)
        }
        _ => None,
    }
}
