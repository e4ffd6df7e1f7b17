//! Who printed a line, where the lines of several producers are interleaved.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream {
    /// What the envelope says.
    pub envelope: StreamId,
    /// What a build tool's prefix says.
    pub prefix: StreamId,
}

impl Stream {
    pub fn is_named(self) -> bool {
        self != Self::default()
    }

    /// Whether a line in the `other` stream can go on from one in this. A logger names a stream on the first line of
    /// a message alone, so a line with no stream may be anybody's.
    pub fn joins(self, other: Self) -> bool {
        let is_unnamed = self.envelope.is_none() || other.envelope.is_none();
        self.prefix == other.prefix && (is_unnamed || self.envelope == other.envelope)
    }

    /// Whether both are named, and differently.
    pub fn is_apart_from(self, other: Self) -> bool {
        self.is_named() && other.is_named() && !self.joins(other)
    }
}

/// The same for all lines of one stream. The default is that of a line with none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamId(pub u32);

impl StreamId {
    pub fn of(name: &[u8]) -> Self {
        // The lowest bit keeps it from being the default.
        Self(FxBuildHasher.hash_one(name) as u32 | 1)
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}
