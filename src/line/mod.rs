//! Raw log lines to the text that rules read: envelopes, tools' prefixes and streams.

mod block_text;
mod command;
pub mod envelope;
mod gate;
mod job_lines;
mod layers;
pub mod powershell;
mod shape;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
pub mod timestamp;
mod token;

pub use block_text::{BlockLine, BlockText};
pub use command::is_command;
pub use envelope::ci::Tag;
pub use envelope::{Envelope, VOID_LINE, Wrapping};
pub use job_lines::{JobLines, LinePart, LogText, OwnLine, Position, own_lines};
pub use layers::{KnownPrefixes, Layers, Line, Prefixes, tag_length};
pub use shape::Shape;
pub use steps::{SpanCursor, StepHeaders, StepMap};
pub use stream::{Stream, StreamId, StreamSet};
pub use token::IndexSet;

/// The width of a line's indentation. A tab counts as 8 columns.
pub fn indent(text: &str) -> usize {
    let mut columns = 0;
    for byte in text.bytes().take_while(u8::is_ascii_whitespace) {
        columns += if byte == b'\t' { 8 } else { 1 };
    }
    columns
}
