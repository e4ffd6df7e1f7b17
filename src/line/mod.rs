//! Raw log lines to the text that rules read: envelopes, tools' prefixes and streams.

mod block_text;
mod command;
pub mod envelope;
mod job_lines;
pub mod powershell;
mod prefix;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
pub mod timestamp;

pub use block_text::{BlockLine, BlockText};
pub use command::is_command;
pub use envelope::ci::Tag;
pub use envelope::{Envelope, VOID_LINE, Wrapping};
pub use job_lines::{JobLines, LinePart, LogText, OwnLine, Position, own_lines};
pub use prefix::{PrefixEnds, Prefixes, tag_length};
pub use steps::{StepHeaders, StepMap};
pub use stream::{Stream, StreamId};

/// The width of a line's indentation. A tab counts as 8 columns.
pub fn indent(text: &str) -> usize {
    let mut columns = 0;
    for byte in text.bytes().take_while(u8::is_ascii_whitespace) {
        columns += if byte == b'\t' { 8 } else { 1 };
    }
    columns
}
