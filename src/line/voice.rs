//! Who printed a line, where the lines of several producers are interleaved.

use super::envelope::StreamId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Voice {
    /// What the envelope says.
    pub stream: StreamId,
    /// What a build tool's prefix says.
    pub speaker: StreamId,
}

impl Voice {
    pub fn is_named(self) -> bool {
        self != Self::default()
    }

    /// Whether a line in the `other` voice can go on from one in this. A logger names a stream on the first line of
    /// a message alone, so a line with no stream may be anybody's.
    pub fn joins(self, other: Self) -> bool {
        let is_anybody_s = self.stream.is_none() || other.stream.is_none();
        self.speaker == other.speaker && (is_anybody_s || self.stream == other.stream)
    }

    /// Whether both are named, and differently.
    pub fn is_apart_from(self, other: Self) -> bool {
        self.is_named() && other.is_named() && !self.joins(other)
    }
}
