//! Groups the warnings of some jobs by flag or rule and by file, and finds those that the base or the run before lacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::buffer::pool;
use crate::diagnose::{Warning, volatile};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Location, Status};
use crate::source::LogActivity;

#[derive(Default)]
pub struct Warnings {
    /// Those with new warnings come first, and then the largest.
    pub groups: Vec<WarningGroup>,
    /// The newest run that a job was compared with. `None` if there was none.
    pub against: Option<usize>,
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
    /// `None` if none of its jobs has a run to be compared with.
    pub is_new: Option<bool>,
}

impl WarningPlace {
    /// Empty for a warning that names no file.
    pub fn file(&self) -> &str {
        let location = self.warning.location.as_ref();
        location.map_or("", |place| place.path.as_ref().unwrap_or(&place.file))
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
    pub fn of(report: &Report, cells: Vec<Cell>) -> Self {
        let compared = cells.iter().flat_map(|&cell| compared_with(report, cell));
        let against = compared.map(|other| other.run).max();
        let mut by_name: BTreeMap<String, Vec<WarningPlace>> = BTreeMap::new();
        let of_jobs = pool::map(cells, |cell| places_in(report, cell));
        for place in of_jobs.into_iter().flatten() {
            let places = by_name.entry(place.warning.name.clone()).or_default();
            places.push(place);
        }
        let mut groups = Vec::new();
        for (name, places) in by_name {
            let places = in_order(merged(places));
            groups.push(WarningGroup { name, places });
        }
        groups.sort_by_cached_key(|group| Reverse((count_new(&group.places), group.places.len())));
        Self { groups, against }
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

/// The `earlier_runs` whose lines are at hand.
fn compared_with(report: &Report, cell: Cell) -> Vec<Cell> {
    let mut earlier = earlier_runs(report, cell);
    earlier.retain(|&other| {
        let job = report.runs.at(other);
        let log = &report.logs[job.log];
        let is_fetched = log.activity != LogActivity::Deferred || log.is_only_cached();
        is_fetched && !job.excerpt && job.spans.iter().any(|span| span.lines() > 0)
    });
    earlier
}

fn places_in(report: &Report, cell: Cell) -> Vec<WarningPlace> {
    let warnings = report.warnings_in(cell);
    let mut are_new = vec![None; warnings.len()];
    if !warnings.is_empty() {
        for other in compared_with(report, cell) {
            let lacked = lacked_by(&report.warnings_in(other), &warnings);
            for (is_new, is_lacked) in are_new.iter_mut().zip(lacked) {
                *is_new = Some(is_lacked && is_new.unwrap_or(true));
            }
        }
    }
    let place = |(warning, is_new)| WarningPlace { warning, is_new };
    warnings.into_iter().zip(are_new).map(place).collect()
}

/// A warning's file and message. Lines move, and a checkout's folder differs from one machine to the next.
fn likeness(warning: &Warning) -> (&str, Vec<u8>) {
    let mut message = Vec::new();
    volatile::mask(&warning.message, &mut message);
    let file = warning.location.as_ref().map_or("", Location::file_name);
    (file, message)
}

/// For each warning, whether `earlier` lacks it. An earlier warning stands for one like it: the one on the same line, or
/// else the first.
fn lacked_by(earlier: &[Warning], warnings: &[Warning]) -> Vec<bool> {
    let line_of = |warning: &Warning| warning.location.as_ref()?.line;
    let mut unmatched: FxHashMap<_, Vec<Option<u32>>> = FxHashMap::default();
    for warning in earlier {
        let lines = unmatched.entry(likeness(warning)).or_default();
        lines.push(line_of(warning));
    }
    let mut lacked = vec![true; warnings.len()];
    for needs_same_line in [true, false] {
        for (warning, is_lacked) in warnings.iter().zip(&mut lacked) {
            let fits = |line: &Option<u32>| !needs_same_line || *line == line_of(warning);
            if *is_lacked
                && let Some(lines) = unmatched.get_mut(&likeness(warning))
                && let Some(position) = lines.iter().position(fits)
            {
                lines.swap_remove(position);
                *is_lacked = false;
            }
        }
    }
    lacked
}

/// Makes one of the places that several jobs print. It is new only if no job's earlier run has it.
fn merged(mut places: Vec<WarningPlace>) -> Vec<WarningPlace> {
    fn key(place: &WarningPlace) -> impl Ord {
        let location = place.warning.location.as_ref();
        let position = location.map(|location| (location.line, location.column));
        (place.file(), position, &place.warning.message)
    }
    places.sort_by(|a, b| key(a).cmp(&key(b)));
    places.dedup_by(|later, first| {
        let is_same = key(later) == key(first);
        if is_same {
            first.warning.times += later.warning.times;
            first.is_new = [first.is_new, later.is_new].into_iter().flatten().min();
        }
        is_same
    });
    places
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
