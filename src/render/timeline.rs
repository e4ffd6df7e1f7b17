//! Many runs in a few columns: the sparkline of what happened in them, and the axis that numbers them.

use std::ops::Range;

use super::words;
use crate::engine::Report;
use crate::text::width::{pad, width};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NOTHING: char = '·';
/// The axis has a number at every so many runs, where there is room.
const AXIS_STEP: usize = 10;

/// How often something happened in each of a few equal stretches of runs, oldest first.
pub struct Sparkline {
    /// The mean for one run of each stretch.
    means: Vec<f64>,
}

impl Sparkline {
    /// `counts` has a run and a count. The line has at most `columns` columns, and at most one for each of `runs`.
    pub fn new(
        counts: impl IntoIterator<Item = (usize, u64)>,
        runs: Range<usize>,
        columns: usize,
    ) -> Self {
        let columns = columns.min(runs.len());
        let first_of = |column: usize| (column * runs.len()).div_ceil(columns);
        let mut means = vec![0.0; columns];
        for (run, count) in counts {
            if runs.contains(&run) && columns > 0 {
                let column = (run - runs.start) * columns / runs.len();
                means[column] += count as f64 / (first_of(column + 1) - first_of(column)) as f64;
            }
        }
        Self { means }
    }

    pub fn peak(&self) -> f64 {
        self.means.iter().copied().fold(0.0, f64::max)
    }

    /// The highest bar stands for `peak`.
    pub fn drawn(&self, peak: f64) -> String {
        let bar = |&mean: &f64| {
            let height = (mean / peak * BARS.len() as f64).round() as usize;
            match mean > 0.0 {
                true => BARS[height.clamp(1, BARS.len()) - 1],
                false => NOTHING,
            }
        };
        self.means.iter().map(bar).collect()
    }
}

/// A heading for `runs` at one column each. Each number starts at its run's column, but the last one ends there.
pub fn axis(report: &Report, runs: Range<usize>) -> String {
    let Some(last) = runs.clone().last() else {
        return String::new();
    };
    let ending = words::run_heading(report, last);
    let room = runs.len().saturating_sub(width(&ending));
    let mut axis = String::new();
    for (column, run) in runs.clone().enumerate() {
        let is_due = column == 0 || (run + 1 - report.runs.base_runs().min(run)) % AXIS_STEP == 0;
        if is_due && (column == 0 || width(&axis) < column) {
            let heading = words::run_heading(report, run);
            if column + width(&heading) < room {
                axis = pad(&axis, column) + &heading;
            }
        }
    }
    pad(&axis, room) + &ending
}

/// The history of a search, such as `▁·▃█ 5 of 12 runs: first 3, last 12`.
pub struct MatchHistory {
    pub sparkline: String,
    pub summary: String,
}

impl MatchHistory {
    /// `counts` has a run and a number of matches. `None` unless there are several runs, and one has a match.
    pub fn new(
        report: &Report,
        counts: impl IntoIterator<Item = (usize, u64)>,
        columns: usize,
    ) -> Option<Self> {
        let mut by_run = vec![0; report.runs.len()];
        for (run, count) in counts {
            by_run[run] += count;
        }
        let first = by_run.iter().position(|&count| count > 0)?;
        let last = by_run.iter().rposition(|&count| count > 0)?;
        let matching = by_run.iter().filter(|&&count| count > 0).count();
        let all = by_run.len();
        let line = Sparkline::new(by_run.into_iter().enumerate(), 0..all, columns);
        let [first, last] = [first, last].map(|run| words::run_heading(report, run));
        let summary = format!("{matching} of {all} runs: first {first}, last {last}");
        (all > 1).then(|| Self {
            sparkline: line.drawn(line.peak()),
            summary,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_count_is_level_however_the_runs_divide() {
        let line = Sparkline::new((0..10).map(|run| (run, 2)), 0..10, 4);
        assert_eq!(line.drawn(line.peak()), "████");
    }

    #[test]
    fn the_least_count_still_shows() {
        let line = Sparkline::new([(1, 1), (3, 500), (4, 1000)], 0..5, 20);
        assert_eq!(line.drawn(line.peak()), "·▁·▄█");
    }
}
