//! Wrappings of a known shape, which can be recognised from a single line.

use std::sync::LazyLock;

use super::unwrapped::UnwrappedLine;
use crate::line::shape::{Shape, ShapeMatch, ShapeOpening};
use crate::line::token::Opening;

struct KnownWrapping {
    shapes: &'static [&'static str],
    /// The text that must follow the prefix on some line, if tools' own lines have the shape too.
    shown_by: &'static str,
    /// The stream's name is shown in another form than the raw line has.
    adds_text: bool,
}

const KNOWN: [KnownWrapping; 3] = [
    // Cloud Build's steps
    KnownWrapping {
        shapes: &[r#"Step #{number} - "({quoted})": "#, "(Step #{number}): "],
        shown_by: "",
        adds_text: true,
    },
    // A container runtime's channel, after its stamp
    KnownWrapping {
        shapes: &["stdout F ", "stderr F ", "stdout P ", "stderr P "],
        shown_by: "",
        adds_text: false,
    },
    // The number that `ctest -V` puts before a test's output
    KnownWrapping {
        shapes: &["({number}): "],
        shown_by: "Test command: ",
        adds_text: false,
    },
];

struct ParsedWrappings {
    /// The shapes of each of `KNOWN`.
    shapes: [Vec<Shape>; KNOWN.len()],
    by_first_byte: [Option<FixedPrefix>; 256],
}

static PARSED: LazyLock<ParsedWrappings> = LazyLock::new(|| {
    let parse =
        |&source: &&str| Shape::try_from(source.to_owned()).expect("tests cover each shape");
    let shapes = KNOWN.map(|known| Vec::from_iter(known.shapes.iter().map(parse)));
    let by_first_byte = std::array::from_fn(|byte| {
        let starts_so = |shapes: &Vec<Shape>| {
            let shape = &shapes[0];
            ShapeOpening {
                shape,
                scripts: &[],
            }
            .may_start_with(byte as u8)
        };
        shapes.iter().position(starts_so).map(FixedPrefix)
    });
    ParsedWrappings {
        shapes,
        by_first_byte,
    }
});

/// An index into `KNOWN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedPrefix(usize);

impl FixedPrefix {
    #[inline]
    pub fn shown_by(line: &[u8]) -> Option<Self> {
        let prefix = Self::starting_with(*line.first()?)?;
        let text = &line[prefix.find(line)?.length..];
        let evidence = KNOWN[prefix.0].shown_by.as_bytes();
        text.starts_with(evidence).then_some(prefix)
    }

    #[inline]
    pub fn starting_with(byte: u8) -> Option<Self> {
        PARSED.by_first_byte[usize::from(byte)]
    }

    pub fn adds_text(self) -> bool {
        KNOWN[self.0].adds_text
    }

    /// Removes the prefix, and returns whether the line had it.
    pub fn take_off(self, line: &mut UnwrappedLine) -> bool {
        let Some(found) = self.find(line.body()) else {
            return false;
        };
        if !found.name.is_empty() {
            line.name_stream_at(found.name);
        }
        line.skip(found.length);
        true
    }

    fn find(self, line: &[u8]) -> Option<ShapeMatch> {
        let mut shapes = PARSED.shapes[self.0].iter();
        shapes.find_map(|shape| shape.find(line, &[]))
    }
}
