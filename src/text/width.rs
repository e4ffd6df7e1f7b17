//! Text measured in terminal columns.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB_STOP: usize = 8;
/// What each row after the first of a wrapped text starts with.
pub const CONTINUATION: &str = "  ";

/// One thing that a terminal draws: a character with its combining marks, or a tab.
#[derive(Clone, Copy)]
pub struct Glyph<'a> {
    pub at: usize,
    pub text: &'a str,
    pub width: usize,
}

pub fn glyphs(text: &str) -> impl Iterator<Item = Glyph<'_>> {
    let mut column = 0;
    text.grapheme_indices(true).map(move |(at, text)| {
        let width = if text == "\t" {
            TAB_STOP - column % TAB_STOP
        } else {
            text.width()
        };
        column += width;
        Glyph { at, text, width }
    })
}

pub fn width(text: &str) -> usize {
    glyphs(text).map(|glyph| glyph.width).sum()
}

/// `text` in at most `columns`, with an ellipsis in place of its end.
pub fn clip(text: &str, columns: usize) -> String {
    let (mut used, mut keep) = (0, 0);
    for glyph in glyphs(text) {
        if used < columns {
            keep = glyph.at;
        }
        used += glyph.width;
        if used > columns {
            return if columns == 0 {
                String::new()
            } else {
                format!("{}…", &text[..keep])
            };
        }
    }
    text.to_owned()
}

/// `text` in at most `columns`, with an ellipsis in place of its middle: names often differ at either end.
pub fn clip_middle(text: &str, columns: usize) -> String {
    let total = width(text);
    if total <= columns || columns < 8 {
        return clip(text, columns);
    }
    let (tail, mut passed) = (columns / 2, 0);
    let start = glyphs(text).find(|glyph| {
        passed += glyph.width;
        total - (passed - glyph.width) <= tail
    });
    clip(text, columns - tail) + &text[start.map_or(text.len(), |glyph| glyph.at)..]
}

/// Where each of at most `most` rows starts. A row ends after a space or a separator if one is near its end.
pub fn breaks(text: &str, columns: usize, most: usize) -> Vec<usize> {
    let (mut starts, mut used, mut pause) = (vec![0], 0, None);
    for glyph in glyphs(text.trim_end()) {
        let room = if starts.len() == 1 {
            columns
        } else {
            columns.saturating_sub(CONTINUATION.len())
        }
        .max(2);
        if used + glyph.width > room && used > 0 {
            if starts.len() == most {
                break;
            }
            let (at, before) = pause
                .take()
                .filter(|&(_, before)| before * 3 >= room * 2)
                .unwrap_or((glyph.at, used));
            starts.push(at);
            used -= before;
        }
        used += glyph.width;
        if matches!(glyph.text, " " | "(") || text[..glyph.at + glyph.text.len()].ends_with("::") {
            pause = Some((glyph.at + 1, used));
        }
    }
    starts
}

/// `text` in at most `most` rows, the last of them cut if need be.
pub fn wrap(text: &str, columns: usize, most: usize) -> Vec<String> {
    let starts = breaks(text, columns, most);
    let row = |(at, &start): (usize, &usize)| {
        let part = text[start..starts.get(at + 1).copied().unwrap_or(text.len())].trim_end();
        clip(
            &format!("{}{part}", if at > 0 { CONTINUATION } else { "" }),
            columns,
        )
    };
    starts.iter().enumerate().map(row).collect()
}

/// `text` followed by enough spaces to fill `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tabs_wide_and_combining_characters_are_measured() {
        assert_eq!([width("a\tb"), width("漢字"), width("e\u{301}")], [9, 4, 1]);
        assert_eq!(
            [clip("漢字漢字", 6), clip("abc", 3), clip("abcd", 3)],
            ["漢字…", "abc", "ab…"]
        );
        assert_eq!(clip_middle("build-linux-x86-release", 12), "build…elease");
    }
}
