//! Tracks which workspace package printed a line, so that tests with the same name in two packages stay distinct.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::event::EventText;
use crate::line::{Position, Stream};
use crate::rules::scan::JobHit;

/// The limit on streams, and on the headings in one stream.
const MOST_HELD: usize = 10_000;

#[derive(Clone, PartialEq, Eq)]
pub struct Package {
    pub name: Arc<str>,
    /// The name is in each line's prefix, as in `@shop/web:test: `, so the log is certainly from a workspace.
    pub is_prefix: bool,
}

impl Package {
    /// A test's or a scope's name with the package before it.
    pub fn qualify(&self, name: &str) -> String {
        format!("{} {name}", self.name)
    }
}

#[derive(Clone, Default)]
pub struct Packages {
    of_streams: FxHashMap<Stream, Option<Package>>,
    /// Per stream, the lines that name the package of the output below them, in order.
    headings: FxHashMap<Stream, Vec<(Position, Package)>>,
}

impl Packages {
    /// Notes the package that a line's prefix names, if its stream is new.
    pub fn note_stream(&mut self, hit: JobHit, text: &mut EventText) {
        if !hit.stream.is_named() || self.of_streams.len() == MOST_HELD {
            return;
        }
        self.of_streams.entry(hit.stream).or_insert_with(|| {
            let wording = text.rules.wording();
            let stream = text.lines.stream_name(hit.at.log, hit.line_part())?;
            Some(Package {
                name: wording.package_in(&stream)?.into(),
                is_prefix: true,
            })
        });
    }

    /// Notes a command hint that has the group `package`.
    pub fn note_heading(&mut self, hit: JobHit, text: &mut EventText) {
        if !text.rules.get(hit.rule).pattern.has_group("package") {
            return;
        }
        let headings = self.headings.entry(hit.stream).or_default();
        if headings.len() < MOST_HELD
            && let Some(name) = text.groups_of(hit).get("package")
        {
            let package = Package {
                name: name.into(),
                is_prefix: false,
            };
            headings.push((hit.at, package));
        }
    }

    /// A hash of the streams' packages. Unlike a heading, a prefix that is noted late holds for the lines above too.
    pub fn digest(&self) -> u64 {
        let hash = |(stream, package): (&Stream, &Option<Package>)| {
            Some(FxBuildHasher.hash_one((stream, &package.as_ref()?.name)))
        };
        self.of_streams
            .iter()
            .filter_map(hash)
            .fold(0, u64::wrapping_add)
    }

    pub fn at(&self, at: Position, stream: Stream) -> Option<&Package> {
        if let Some(Some(package)) = self.of_streams.get(&stream) {
            return Some(package);
        }
        let headings = self.headings.get(&stream)?;
        let is_above = |(heading, _): &(Position, Package)| *heading <= at;
        // While events are read, it is always the latest heading.
        let latest = headings.last().filter(|latest| is_above(latest));
        let (_, package) =
            latest.or_else(|| headings[..headings.partition_point(is_above)].last())?;
        Some(package)
    }
}
