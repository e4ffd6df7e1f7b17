//! Finds the files and lines that a finding names, in any of the spellings that tools use.

use super::lines::{FindingLines, LogLine, has_gutter};
use crate::model::{Frame, Location};
use crate::rules::{Groups, PhraseRole, Wording};
use crate::text::pattern;
use crate::text::width::clip;

const LONGEST_PATH: usize = 1000;
/// A place is searched for in this many lines on each side of a headline, and in this many bytes of each.
const MOST_LINES: usize = 40;
const LONGEST_LINE: usize = 1000;

/// The location in the groups `file`, `line` and `column`.
pub fn location_in(groups: &Groups) -> Option<Location> {
    let written = groups.get("file")?;
    let path = written.strip_prefix("file://").unwrap_or(written);
    // A URL or a Java tool puts a slash before a Windows drive: `/C:/src/Cart.java`.
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', b'/' | b'\\', ..]);
    Some(Location {
        path: None,
        file: clip(&path[usize::from(has_drive)..], LONGEST_PATH),
        line: groups.number("line"),
        column: groups.number("column"),
    })
}

/// The places that a text names, in the order of the `place` patterns.
pub fn in_text(text: &str, wording: &Wording) -> Vec<Location> {
    let text = &text[..text.floor_char_boundary(LONGEST_LINE)];
    let mut places = Vec::new();
    for spelling in wording.likely(PhraseRole::Place, text) {
        let matches = spelling.pattern.all_groups(text);
        places.extend(matches.iter().filter_map(location_in));
    }
    places
}

/// Like `in_text`, but stricter, for text outside a stack frame: `cart.total(3)` and `db.example:5432` are no files.
fn mentioned_in(text: &str, wording: &Wording) -> Vec<Location> {
    let mut places = in_text(text, wording);
    places.retain(|place| {
        let has_folder_and_line = place.line.is_some() && place.file.contains(['/', '\\']);
        has_folder_and_line || wording.has(PhraseRole::FileName, &place.file)
    });
    places
}

/// Whether a line holds a place and nothing else: `at src/cart.js:12:5`.
pub fn is_only_a_place(text: &str, wording: &Wording) -> bool {
    let Some(place) = mentioned_in(text, wording).into_iter().next() else {
        return false;
    };
    let rest = text.replacen(&place.file, "", 1);
    pattern!(r"^(?:\W|\d|\b(?:at|in|on|[Ff]ile|[Ll]ine|column|characters)\b)*$").is_match(&rest)
}

/// The place above the source that an error quotes before its stack. Such a stack is only the parser's.
pub fn above_snippet(lines: &FindingLines, wording: &Wording) -> Option<Location> {
    let below = lines.below_headline();
    let before_stack = below
        .windows(2)
        .take(MOST_LINES)
        .take_while(|pair| !wording.is_frame(&pair[0].text));
    let mut pointers =
        before_stack.filter(|pair| has_gutter(&pair[1].text) && !has_gutter(&pair[0].text));
    let pointer = pointers.find(|pair| is_only_a_place(&pair[0].text, wording))?;
    let place = mentioned_in(&pointer[0].text, wording).into_iter().next()?;
    place.line.and(Some(place))
}

/// The place in the project's own code that is nearest to the headline, outside any stack frame. A place with a line
/// number wins over one without.
pub fn own_place(lines: &FindingLines, wording: &Wording) -> Option<Frame> {
    let (above, from_headline) = lines.all.split_at(lines.headline);
    let below = from_headline.iter().take(MOST_LINES);
    let mut whole_file = None;
    for line in below.chain(above.iter().rev().take(MOST_LINES)) {
        for frame in own_places_in(line, wording) {
            if frame.location.line.is_some() {
                return Some(frame);
            }
            whole_file.get_or_insert(frame);
        }
    }
    whole_file
}

fn own_places_in(line: &LogLine, wording: &Wording) -> Vec<Frame> {
    let is_quoted_source =
        has_gutter(&line.text) && line.text.trim_start().starts_with(is_in_number);
    if is_quoted_source || wording.is_frame(&line.text) {
        return Vec::new();
    }
    let mut places = mentioned_in(&line.text, wording);
    places.retain(|place| wording.is_own(&place.file));
    let frame = |location| own_frame(location, line.at.line);
    places.into_iter().map(frame).collect()
}

/// The file that a test's id starts with, as in `tests/test_cart.py::test_add`. `line` is where the log names it.
pub fn file_of_test(id: &str, line: u64, wording: &Wording) -> Option<Frame> {
    let start = id.split("::").next()?.split(' ').next()?;
    let place = mentioned_in(start, wording).into_iter().next()?;
    wording.is_own(&place.file).then(|| own_frame(place, line))
}

fn own_frame(location: Location, line: u64) -> Frame {
    Frame {
        location,
        function: None,
        is_own: true,
        line,
        heading: None,
    }
}

fn is_in_number(character: char) -> bool {
    character.is_ascii_digit() || character == '>'
}
