//! Decodes lines whose text is escaped: HTML, and Python's bytes literals.

use std::sync::LazyLock;

use regex::bytes::{NoExpand, Regex};

use crate::text::pattern;

/// A script or style on one line, a comment, or a tag. Only HTML's own tag names count, so that an unescaped
/// `vector<int>` stays.
static HTML_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let names = "a|article|aside|b|body|button|code|dd|details|div|dl|dt|em|font|footer|form|g|h[1-6]|head|header|\
        hr|html|i|img|input|label|li|link|main|meta|nav|ol|p|path|pre|samp|script|section|small|span|strong|style|\
        summary|svg|table|tbody|td|th|thead|time|title|tr|tt|u|ul|use";
    let hidden = r"<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|<!doctype[^>]*>";
    let source = format!(r"(?i-u){hidden}|</?(?:{names})(?:\s[^<>]*)?/?>");
    Regex::new(&source).expect("tests cover the pattern")
});

static HTML_LINE_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:<br ?/?>|</(?:div|p|tr|li)>)(?:</\w+>)*")
        .expect("tests cover the pattern")
});

/// Whether the line starts an HTML page, or a fragment of one that holds a log.
pub fn starts_html(first_line: &str) -> bool {
    let start = first_line.trim_start();
    if !start.starts_with('<') {
        return false;
    }
    let first_tag = pattern!(
        r"(?i)^<(?:!doctype html|!-- saved from|html|head|meta|body|pre|code|div|span|table)[\s>]"
    );
    first_tag.is_match(start)
}

/// The text of a line of HTML. `None` if the line has no `<` or `&`.
pub fn html(line: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr2(b'<', b'&', line)?;
    let broken = HTML_LINE_BREAK.replace_all(line.trim_ascii_end(), NoExpand(b"\n"));
    let bare = HTML_MARKUP.replace_all(&broken, NoExpand(b""));
    let text = crate::text::encoding::decode(&bare);
    let decoded = html_escape::decode_html_entities(&text);
    Some(decoded.as_bytes().to_vec())
}

/// Decodes a line that is one whole Python bytes literal, such as `b'error: no such file\n'`.
pub fn bytes_literal(line: &[u8]) -> Option<Vec<u8>> {
    let [b'b', quote @ (b'\'' | b'"'), inside @ .., end] = line.trim_ascii_end() else {
        return None;
    };
    if end != quote {
        return None;
    }
    let mut bytes = Vec::with_capacity(inside.len());
    let mut rest = inside.iter().copied();
    while let Some(byte) = rest.next() {
        if byte == *quote {
            return None;
        }
        if byte == b'\\' {
            bytes.push(escaped_byte(&mut rest)?);
        } else {
            bytes.push(byte);
        }
    }
    Some(bytes)
}

/// Reads what follows a backslash. These are all the escapes that `repr` writes.
fn escaped_byte(rest: &mut impl Iterator<Item = u8>) -> Option<u8> {
    match rest.next()? {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'x' => {
            let digits = [rest.next()?, rest.next()?];
            u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()
        }
        byte @ (b'\\' | b'\'' | b'"') => Some(byte),
        _ => None,
    }
}
