//! Groups the warnings of some jobs by flag or rule and by file, and finds those that the base or the run before lacks.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compiled::CompiledFiles;
use crate::buffer::pool;
use crate::diagnose::{Warning, volatile};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{DiagnosedJob, Finding, Kind, Status};
use crate::source::LogActivity;
use crate::text::path::{file_name, is_absolute};

#[derive(Default)]
pub struct Warnings {
    /// Those with new warnings come first, and then the largest.
    pub groups: Vec<WarningGroup>,
    /// The newest run that a job was compared with. `None` if there was none.
    pub against: Option<usize>,
    /// Some warning is new only against a job that ended before its build did.
    pub may_not_have_got_there: bool,
}

/// The warnings of one flag or rule.
pub struct WarningGroup {
    pub name: String,
    /// The files with new warnings come first, and in each file the new ones.
    pub places: Vec<WarningPlace>,
}

/// One warning, in all the jobs that print it.
pub struct WarningPlace {
    /// As the first of those jobs prints it, but with the `times` of all.
    pub warning: Warning,
    /// `None` if no earlier run of its jobs would have printed it.
    pub is_new: Option<bool>,
}

impl WarningPlace {
    /// Empty for a warning that names no file.
    pub fn file(&self) -> &str {
        file_of(&self.warning)
    }
}

impl WarningGroup {
    pub fn by_file(&self) -> impl Iterator<Item = &[WarningPlace]> {
        self.places.chunk_by(|a, b| a.file() == b.file())
    }
}

pub fn count_new(places: &[WarningPlace]) -> usize {
    let new = places.iter().filter(|place| place.is_new == Some(true));
    new.count()
}

impl Warnings {
    /// How many warnings the runs that were compared with might not have printed.
    pub fn count_unknown(&self) -> usize {
        if self.against.is_none() {
            return 0;
        }
        let places = self.groups.iter().flat_map(|group| &group.places);
        places.filter(|place| place.is_new.is_none()).count()
    }

    pub fn of(report: &Report, cells: Vec<Cell>) -> Self {
        let mut by_name: BTreeMap<String, Vec<WarningPlace>> = BTreeMap::new();
        let mut against = None;
        let mut may_not_have_got_there = false;
        for (places, compared) in pool::map(cells, |cell| places_in(report, cell)) {
            against = against.max(compared.iter().map(|other| other.run).max());
            let has_stopped = |&other: &Cell| has_stopped_early(report.runs.at(other));
            may_not_have_got_there |= count_new(&places) > 0 && compared.iter().all(has_stopped);
            for place in places {
                let of_name = by_name.entry(place.warning.name.clone()).or_default();
                of_name.push(place);
            }
        }
        let mut groups = Vec::new();
        for (name, places) in by_name {
            let places = in_order(merged(places));
            groups.push(WarningGroup { name, places });
        }
        groups.sort_by_cached_key(|group| Reverse((count_new(&group.places), group.places.len())));
        Self {
            groups,
            against,
            may_not_have_got_there,
        }
    }
}

/// The runs of a job that its warnings are compared with: the base's, or else the one before. If that did not pass, it
/// may have stopped before a warning, so the last pass counts too.
pub fn earlier_runs(report: &Report, cell: Cell) -> Vec<Cell> {
    let runs = &report.runs;
    let has_run = |&other: &Cell| {
        let job = runs.at(other);
        other < cell && job.partial().is_none() && job.status != Status::Skipped
    };
    if let Some(in_base) = runs.in_base(cell).filter(has_run) {
        return vec![in_base];
    }
    let before = runs.own_runs_of(cell).iter().copied().rfind(has_run);
    let mut earlier = Vec::from_iter(before.into_iter().chain(runs.passed_before(cell)));
    earlier.dedup();
    earlier
}

/// The warnings of the `earlier_runs` that can be compared with: their lines are at hand, and they did not stop before
/// their first warning.
fn earlier_warnings(report: &Report, cell: Cell) -> Vec<(Cell, Vec<Warning>)> {
    let mut compared = Vec::new();
    for other in earlier_runs(report, cell) {
        let job = report.runs.at(other);
        let log = &report.logs[job.log];
        let is_fetched = log.activity != LogActivity::Deferred || log.is_only_cached();
        if is_fetched && !job.excerpt && job.spans.iter().any(|span| span.lines() > 0) {
            let warnings = report.warnings_in(other);
            if !warnings.is_empty() || !has_stopped_early(job) {
                compared.push((other, warnings));
            }
        }
    }
    compared
}

/// Whether a job ended before its build did.
fn has_stopped_early(job: &DiagnosedJob) -> bool {
    let is_after_build = |cause: &Finding| matches!(cause.kind, Kind::Test | Kind::Lint);
    match job.status {
        Status::Failed => job.tests().is_none() && !job.cause().is_some_and(is_after_build),
        status => status == Status::Cancelled,
    }
}

/// A job's warnings, and the runs of it that they were compared with.
fn places_in(report: &Report, cell: Cell) -> (Vec<WarningPlace>, Vec<Cell>) {
    let warnings = report.warnings_in(cell);
    let mut are_new = vec![None; warnings.len()];
    let mut compared = Vec::new();
    if !warnings.is_empty() {
        let compiled = LazyCell::new(|| CompiledFiles::of(report, cell));
        for (other, earlier) in earlier_warnings(report, cell) {
            let compiled_then = LazyCell::new(|| CompiledFiles::of(report, other));
            let was_whole = LazyCell::new(|| compiled_then.is_whole_beside(&compiled));
            let lacked = lacked_by(&earlier, &warnings);
            for ((warning, is_new), is_lacked) in warnings.iter().zip(&mut are_new).zip(lacked) {
                if !is_lacked {
                    *is_new = Some(false);
                } else if *was_whole || compiled_then.has(file_of(warning)) {
                    is_new.get_or_insert(true);
                }
            }
            compared.push(other);
        }
    }
    let place = |(warning, is_new)| WarningPlace { warning, is_new };
    (
        warnings.into_iter().zip(are_new).map(place).collect(),
        compared,
    )
}

fn file_of(warning: &Warning) -> &str {
    let location = warning.location.as_ref();
    location.map_or("", |place| place.path.as_ref().unwrap_or(&place.file))
}

/// Whether one path ends with the other. Compilers that run in different folders spell a header differently.
fn is_same_file(one: &str, other: &str) -> bool {
    fn upwards(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit(['/', '\\'])
            .take_while(|part| !matches!(*part, "" | "." | ".."))
    }
    upwards(one)
        .zip(upwards(other))
        .all(|(one, other)| one == other)
}

/// A warning's file name, and its message without what varies.
fn likeness(warning: &Warning) -> (&str, Vec<u8>) {
    let mut message = Vec::new();
    volatile::mask(&warning.message, &mut message);
    (file_name(file_of(warning)), message)
}

/// For each warning, whether `earlier` lacks it. An earlier warning stands for one like it: the one on the same line, or
/// else the first in its file, since lines move.
fn lacked_by(earlier: &[Warning], warnings: &[Warning]) -> Vec<bool> {
    let mut unmatched: FxHashMap<_, Vec<&Warning>> = FxHashMap::default();
    for warning in earlier {
        unmatched
            .entry(likeness(warning))
            .or_default()
            .push(warning);
    }
    // A checkout's folder may differ from one machine to the next, and then only the names can be compared.
    let earlier_files = FxHashSet::from_iter(earlier.iter().map(file_of));
    let mut files = warnings.iter().map(file_of);
    let has_same_root = files.any(|file| is_absolute(file) && earlier_files.contains(file));
    let is_in_same_file = |one: &Warning, other: &Warning| {
        let files = [file_of(one), file_of(other)];
        is_same_file(files[0], files[1]) || (!has_same_root && files.into_iter().all(is_absolute))
    };
    let line_of = |warning: &Warning| warning.location.as_ref()?.line;
    let mut lacked = vec![true; warnings.len()];
    for needs_same_line in [true, false] {
        for (warning, is_lacked) in warnings.iter().zip(&mut lacked) {
            let fits = |other: &&Warning| {
                (!needs_same_line || line_of(other) == line_of(warning))
                    && is_in_same_file(other, warning)
            };
            if *is_lacked
                && let Some(alike) = unmatched.get_mut(&likeness(warning))
                && let Some(position) = alike.iter().position(fits)
            {
                alike.swap_remove(position);
                *is_lacked = false;
            }
        }
    }
    lacked
}

/// Makes one of the places that are printed in several jobs or spellings. It is new only if no earlier run has it.
fn merged(mut places: Vec<WarningPlace>) -> Vec<WarningPlace> {
    fn key(place: &WarningPlace) -> impl Ord {
        let location = place.warning.location.as_ref();
        let position = location.map(|location| (location.line, location.column));
        (file_name(place.file()), position, &place.warning.message)
    }
    places.sort_by(|a, b| {
        key(a)
            .cmp(&key(b))
            .then(a.file().len().cmp(&b.file().len()))
    });
    let mut merged: Vec<WarningPlace> = Vec::new();
    for place in places {
        let mut alike = merged
            .iter_mut()
            .rev()
            .take_while(|other| key(other) == key(&place));
        let Some(first) = alike.find(|other| is_same_file(other.file(), place.file())) else {
            merged.push(place);
            continue;
        };
        first.warning.times += place.warning.times;
        first.is_new = [first.is_new, place.is_new].into_iter().flatten().min();
    }
    merged.sort_by(|a, b| a.file().cmp(b.file()));
    merged
}

/// `places` are sorted by file and line.
fn in_order(mut places: Vec<WarningPlace>) -> Vec<WarningPlace> {
    let mut ranks = FxHashMap::default();
    for in_file in places.chunk_by(|a, b| a.file() == b.file()) {
        let rank = (Reverse((count_new(in_file), in_file.len())), ranks.len());
        ranks.insert(in_file[0].file().to_owned(), rank);
    }
    places.sort_by_cached_key(|place| (ranks[place.file()], place.is_new != Some(true)));
    places
}
