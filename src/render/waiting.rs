//! The words for what a job is waiting for, or was when it was stopped.

use crate::buffer::arrivals;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::Work;
use crate::search::times::waiting::{Awaited, Waiting};
use crate::text::path::file_name;
use crate::text::width::{clip, clip_middle, width, wrap_words};
use crate::text::{duration, sanitized};

const MOST_NAMED: usize = 3;
const WIDEST_NAME: usize = 100;

/// What a job waits for now. This reads the end of a running job's log.
pub fn of_job(report: &Report, cell: Cell) -> Waiting {
    of_unfinished(report, cell, &report.unfinished_in(cell), arrivals::now())
}

pub fn of_unfinished(report: &Report, cell: Cell, unfinished: &[Work], now: f64) -> Waiting {
    Waiting::of(report, cell, unfinished, now, MOST_NAMED)
}

/// For the jobs of a run together. Only a lone job's silence and processes are told.
pub fn of_run(report: &Report, run: usize) -> Waiting {
    let cells = (0..report.runs[run].jobs.len()).map(|job| Cell { run, job });
    let add = |sum: Waiting, next: Waiting| Waiting {
        may_go_on: [&sum, &next]
            .iter()
            .any(|job| job.may_go_on && !job.work.is_empty()),
        work: sum.work.into_iter().chain(next.work).collect(),
        ..Waiting::default()
    };
    cells
        .map(|cell| of_job(report, cell))
        .reduce(add)
        .unwrap_or_default()
}

/// All of it in at most `most` rows of `columns`.
pub fn rows(waiting: &Waiting, most: usize, columns: usize) -> Vec<String> {
    let sentences = Vec::from_iter(silence(waiting).into_iter().chain(unfinished(waiting)));
    let mut rows = Vec::new();
    if !sentences.is_empty() {
        let for_processes = waiting.processes.len().min(most / 2);
        rows = wrap_words(
            &sanitized(&sentences.join(" · ")),
            columns,
            most - for_processes,
        );
    }
    rows.extend(processes(waiting, most.saturating_sub(rows.len()), columns));
    rows
}

/// Such as `never ended: unit.pool (42s), cart.o and 2 more`.
pub fn unfinished(waiting: &Waiting) -> Option<String> {
    let (named, rest) = waiting.work.split_at(waiting.work.len().min(MOST_NAMED));
    if named.is_empty() {
        return Some(format!("began last: {}", waiting.last_begun.as_ref()?));
    }
    let with_time = |work: &Awaited| {
        let name = clip_middle(&work.name, WIDEST_NAME);
        match work.seconds {
            Some(seconds) if seconds >= 1.0 => format!("{name} ({})", whole_duration(seconds)),
            _ => name,
        }
    };
    let label = if waiting.may_go_on {
        "still out"
    } else {
        "never ended"
    };
    let mut sentence = format!(
        "{label}: {}",
        Vec::from_iter(named.iter().map(with_time)).join(", ")
    );
    if !rest.is_empty() {
        sentence += &format!(" and {} more", rest.len());
    }
    Some(sentence)
}

/// Such as `silent for 12s`.
pub fn silence(waiting: &Waiting) -> Option<String> {
    let time = whole_duration(waiting.silent_seconds?);
    Some(match waiting.may_go_on {
        true => format!("silent for {time}"),
        false => format!("silent for its last {time}"),
    })
}

/// At most `most` rows of `columns`, such as `running for 42s: cc1plus cart.cpp`.
pub fn processes(waiting: &Waiting, most: usize, columns: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let all = waiting.processes.len();
    for process in waiting.processes.iter().take(most) {
        let mut label = String::from(if waiting.may_go_on {
            "running"
        } else {
            "was running"
        });
        if let Some(seconds) = process.seconds {
            label += &format!(" for {}", whole_duration(seconds));
        }
        if let Some(under) = &process.under {
            label += &format!(" under {}", sanitized(under));
        }
        let is_last_row = rows.len() + 1 == most && all > most;
        let rest = if is_last_row {
            format!(", and {} more", all - most)
        } else {
            String::new()
        };
        let room = columns.saturating_sub(width(&label) + width(&rest) + ": ".len());
        rows.push(format!(
            "{label}: {}{rest}",
            command_within(&sanitized(&process.name), room)
        ));
    }
    rows
}

/// Of a command that is too long, only the program and the names of its files are kept.
fn command_within(command: &str, columns: usize) -> String {
    let Some((program, arguments)) = command.split_once(' ').filter(|_| width(command) > columns)
    else {
        return clip(command, columns);
    };
    let mut files = Vec::new();
    for word in arguments.split(' ') {
        let is_file = !word.starts_with('-') && word.contains(['.', '/']);
        if is_file && !files.contains(&file_name(word)) {
            files.push(file_name(word));
        }
    }
    match files[..] {
        [] => clip(command, columns),
        _ => clip(&format!("{program} … {}", files.join(" ")), columns),
    }
}

/// A clock that ticks has no use for tenths.
pub fn whole_duration(seconds: f64) -> String {
    match seconds.round() {
        whole if whole < 10.0 => format!("{whole}s"),
        whole => duration(whole),
    }
}
