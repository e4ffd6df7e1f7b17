//! Streams: the lines of one producer, where several producers' lines are interleaved.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream {
    /// The stream that the envelope names.
    envelope: StreamId,
    /// The stream that build tools' prefixes name.
    prefix: StreamId,
}

impl Stream {
    pub fn of_envelope(envelope: StreamId) -> Self {
        Self::default().with_envelope(envelope)
    }

    pub fn with_envelope(self, envelope: StreamId) -> Self {
        Self { envelope, ..self }
    }

    /// The stream that the prefix `name` names inside this one. The order of nesting changes the id.
    pub fn with_prefix(self, name: &str) -> Self {
        let StreamId(inner) = StreamId::of(name.as_bytes());
        let prefix = StreamId(self.prefix.0.rotate_left(7) ^ inner);
        Self { prefix, ..self }
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.envelope.0) << 32 | u64::from(self.prefix.0)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self {
            envelope: StreamId((bits >> 32) as u32),
            prefix: StreamId(bits as u32),
        }
    }

    pub fn is_named(self) -> bool {
        self != Self::default()
    }

    /// Whether a line in `other` can continue a line in this stream. A logger names the stream only on a message's
    /// first line, so a line whose envelope names none can continue any.
    pub fn joins(self, other: Self) -> bool {
        let is_unnamed = self.envelope.is_none() || other.envelope.is_none();
        self.prefix == other.prefix && (is_unnamed || self.envelope == other.envelope)
    }

    /// Whether both streams are named, and neither can continue the other.
    pub fn is_apart_from(self, other: Self) -> bool {
        self.is_named() && other.is_named() && !self.joins(other)
    }

    /// The sets that hold this stream.
    pub fn sets(self) -> [StreamSet; 3] {
        [
            StreamSet::All,
            StreamSet::WithPrefix(self.prefix),
            StreamSet::Only(self),
        ]
    }

    /// Sets that together hold exactly the streams that this one is not apart from.
    pub fn sets_not_apart(self) -> Vec<StreamSet> {
        let unnamed = StreamSet::Only(Self::default());
        if !self.is_named() {
            vec![StreamSet::All]
        } else if self.envelope.is_none() {
            vec![unnamed, StreamSet::WithPrefix(self.prefix)]
        } else {
            let without_envelope = self.with_envelope(StreamId::default());
            vec![
                unnamed,
                StreamSet::Only(self),
                StreamSet::Only(without_envelope),
            ]
        }
    }
}

/// A key for looking up lines by their streams, without trying each stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StreamSet {
    All,
    WithPrefix(StreamId),
    Only(Stream),
}

/// A hash of a stream's name. The default stands for no stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamId(u32);

impl StreamId {
    pub fn of(name: &[u8]) -> Self {
        // Setting the lowest bit keeps the id apart from the default.
        Self(FxBuildHasher.hash_one(name) as u32 | 1)
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_streams_share_a_set_unless_they_are_apart() {
        let envelopes = [
            StreamId::default(),
            StreamId::of(b"web"),
            StreamId::of(b"db"),
        ];
        let bare = envelopes.map(Stream::of_envelope);
        let with_prefixes =
            |stream: Stream| [stream, stream.with_prefix("1"), stream.with_prefix("2")];
        let streams = bare.map(with_prefixes).concat();
        for one in &streams {
            for &other in &streams {
                let shares = one
                    .sets_not_apart()
                    .iter()
                    .any(|set| other.sets().contains(set));
                assert_eq!(shares, !one.is_apart_from(other), "{one:?} {other:?}");
            }
        }
    }
}
