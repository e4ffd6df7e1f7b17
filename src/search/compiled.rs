//! Reads which source files a job compiled, to tell a build that was incremental or cut short.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::diff::each_line;
use crate::buffer::blocks::Block;
use crate::engine::Report;
use crate::history::Cell;
use crate::text::path::file_name;

/// A whole build may lack one in this many of a later one's files: those were added since.
const FILES_PER_ADDED_FILE: usize = 10;
/// Of sources that are compiled one at a time, and of their objects.
const ENDINGS: [&str; 11] = [
    "c", "cc", "cpp", "cxx", "cu", "m", "mm", "f90", "o", "lo", "obj",
];

/// File names without their endings, since one tool prints `ring.c` and another `ring.o`.
pub struct CompiledFiles(FxHashSet<String>);

impl CompiledFiles {
    pub fn of(report: &Report, cell: Cell) -> Self {
        let mut stems = FxHashSet::default();
        for &span in &report.runs.at(cell).spans {
            let log = &report.logs[span.log];
            let in_block = |block: &Block| {
                let mut found = Vec::new();
                each_line(log, block, |_, _, text| {
                    found.extend(only_stem_in(text).map(str::to_owned));
                });
                found
            };
            log.scan(span, in_block, |_, found| {
                stems.extend(found);
                ControlFlow::Continue(())
            });
        }
        Self(stems)
    }

    /// Whether this build compiled all that a `later` one did, but for a few files that were added since.
    pub fn is_whole_beside(&self, later: &Self) -> bool {
        let lacked = later.0.difference(&self.0).count();
        lacked * FILES_PER_ADDED_FILE <= later.0.len()
    }

    pub fn has(&self, file: &str) -> bool {
        only_stem_in(file).is_some_and(|stem| self.0.contains(stem))
    }
}

/// A line that names several files may be a link of objects from an earlier build.
fn only_stem_in(text: &str) -> Option<&str> {
    let mut stems = text.split_ascii_whitespace().filter_map(stem_of);
    let first = stems.next()?;
    stems.all(|stem| stem == first).then_some(first)
}

/// `ring` for `src/ring.c` and `ring.cpp.o`, but not for a diagnostic's `ring.c:12:`.
fn stem_of(word: &str) -> Option<&str> {
    let name = file_name(word.trim_matches(['"', '\'']));
    let (stem, _) = name.split_once('.')?;
    let (_, ending) = name.rsplit_once('.')?;
    ENDINGS.contains(&ending).then_some(stem)
}
