//! Puts runs in order: by their numbers, else by their dates, else by the numbers in their names.

use crate::model::Run;
use crate::provider::names;

const SECONDS_IN_DAY: f64 = 86_400.0;

pub fn put_oldest_first(runs: &mut Vec<Run>) {
    // A time of day alone orders nothing.
    let is_dated = |run: &Run| run.started.is_some_and(|time| time > SECONDS_IN_DAY);
    if runs.iter().all(|run| !run.numbers.is_empty()) {
        runs.sort_by(|a, b| a.numbers.cmp(&b.numbers));
    } else if runs.iter().all(is_dated) {
        let started = |run: &Run| run.started.unwrap_or(0.0);
        runs.sort_by(|a, b| started(a).total_cmp(&started(b)));
    } else {
        sort_if_in_series(runs);
    }
}

fn sort_if_in_series(runs: &mut Vec<Run>) {
    let run_names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
    let Some(numbers) = names::series(&run_names) else {
        return;
    };
    let mut numbered: Vec<_> = numbers.into_iter().zip(runs.drain(..)).collect();
    numbered.sort_by(|(a, _), (b, _)| a.cmp(b));
    runs.extend(numbered.into_iter().map(|(_, run)| run));
}

/// Gives the runs `build-41` and `build-42` the numbers in their names.
pub fn number_by_names(runs: &mut [Run]) {
    /// A larger number is a date or an id.
    const LARGEST: u64 = 9_999_999;
    let run_names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
    let Some(numbers) = names::series(&run_names) else {
        return;
    };
    for (run, numbers) in runs.iter_mut().zip(numbers) {
        if let [number @ ..=LARGEST] = numbers[..] {
            run.shown_number.get_or_insert(number.to_string());
        }
    }
}
