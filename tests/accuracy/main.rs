//! `cargo bench --bench accuracy -- --labels FOLDER [--misses]`: how often the cause is the one that was marked.
//! It prints figures and judges none.

mod answer;
mod labels;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;

use answer::{Answer, Finding};
use labels::{Extent, Label, Range};

#[derive(Parser)]
struct Arguments {
    /// The folder of the logs and labels.jsonl
    #[arg(long, value_name = "FOLDER")]
    labels: Option<PathBuf>,
    /// List each log whose cause is not the marked one
    #[arg(long)]
    misses: bool,
    // `cargo bench` gives these two to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
    #[arg(hide = true)]
    sections: Vec<String>,
}

/// What one log adds to one figure.
struct Mark {
    figure: String,
    /// From 0 to 1.
    value: f64,
}

struct Judged {
    marks: Vec<Mark>,
    /// The line that was named, if it is not the marked one. It is 0 if none was.
    miss: Option<u64>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let Some(folder) = &arguments.labels else {
        println!("accuracy: left out; --labels FOLDER names the logs to measure it on");
        return Ok(());
    };
    let labels = labels::read(folder)?;
    let judged = labels.par_iter().map(|label| judge(folder, label));
    let judged: Vec<Judged> = judged.collect::<Result<_>>()?;

    let mut figures: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (label, judged) in labels.iter().zip(judged) {
        if arguments.misses
            && let Some(line) = judged.miss
        {
            println!("miss  {}:{line}", folder.join(&label.log).display());
        }
        for mark in judged.marks {
            figures.entry(mark.figure).or_default().push(mark.value);
        }
    }
    for (figure, values) in figures {
        let percent = 100.0 * values.iter().sum::<f64>() / values.len() as f64;
        println!("{figure:48} {percent:5.1}% of {}", values.len());
    }
    Ok(())
}

fn judge(folder: &Path, label: &Label) -> Result<Judged> {
    let path = folder.join(&label.log);
    let findings = Answer::on(&path)?.findings;
    let exit_lines = exit_lines(&path, label)?;
    let is_marked =
        |finding: &Finding| label.marks(finding.line) && !exit_lines.contains(&finding.line);
    let cause = findings.first().filter(|first| !first.is_warning());
    let is_right = cause.is_some_and(is_marked);

    let set = &label.set;
    let mut marks = vec![
        Mark::of(format!("{set}, first"), is_right),
        Mark::of(
            format!("{set}, top 3"),
            findings.iter().take(3).any(is_marked),
        ),
    ];
    if label.extent == Extent::Lines {
        let is_sure = cause.is_some_and(Finding::is_sure_cause);
        let kind = if is_sure {
            "sure"
        } else {
            "a guess or missing"
        };
        marks.push(Mark {
            figure: format!("{set}, F1"),
            value: cause.map_or(0.0, |cause| f1(cause, label)),
        });
        marks.push(Mark::of(
            "The marked line is in any finding".into(),
            findings.iter().any(is_marked),
        ));
        marks.push(Mark::of("The cause is shown as sure".into(), is_sure));
        marks.push(Mark::of(
            format!("The cause is {kind}, and marked"),
            is_right,
        ));
    }
    if let Some(green) = &label.green {
        let has_failed = Answer::on(&folder.join(green))?.has_failed;
        marks.push(Mark::of("Passing logs called failed".into(), has_failed));
    }
    let mut miss = None;
    if !is_right {
        miss = Some(cause.map_or(0, |cause| cause.line));
    }
    Ok(Judged { marks, miss })
}

impl Mark {
    fn of(figure: String, holds: bool) -> Self {
        Self {
            figure,
            value: f64::from(u8::from(holds)),
        }
    }
}

/// In a marked step, naming the CI's line about its exit code is no answer.
fn exit_lines(log: &Path, label: &Label) -> Result<Vec<u64>> {
    let mut lines = Vec::new();
    if label.extent == Extent::Step {
        let text = std::fs::read(log)?;
        for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n')) {
            if memchr::memmem::find(line, b"##[error]Process completed").is_some() {
                lines.push(number);
            }
        }
    }
    Ok(lines)
}

/// Against the marked range that the cause's extent fits best.
fn f1(cause: &Finding, label: &Label) -> f64 {
    let extent = Range {
        first: cause.first_line,
        last: cause.last_line,
    };
    let scores = label.ranges.iter().map(|&range| extent.f1_against(range));
    scores.fold(0.0, f64::max)
}
