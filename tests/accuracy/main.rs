//! `cargo bench --bench accuracy -- --labels FOLDER [--misses]`: how often the cause has the marked line, words
//! and place. It prints figures and judges none.

mod answer;
mod labels;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use whyred::Analyzer;
use whyred::model::{Finding, Role};

use answer::{Answer, is_at_any, is_sure_cause, says_any};
use labels::{Extent, Label, Passing, Range};

#[derive(Parser)]
struct Arguments {
    /// The folder of the logs and labels.jsonl
    #[arg(long, value_name = "FOLDER")]
    labels: Option<PathBuf>,
    /// List each log whose answer is not the marked one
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
    /// The line that was named, if the answer is not the marked one. It is 0 if none was.
    miss: Option<u64>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let Some(folder) = &arguments.labels else {
        println!("accuracy: left out; --labels FOLDER names the logs to measure it on");
        return Ok(());
    };
    let analyzer = Analyzer::new()?;
    let labels = labels::read::<Label>(&folder.join("labels.jsonl"))?;
    let judged = labels.iter().map(|label| judge(folder, label, &analyzer));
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
    let passing = folder.join("passing.jsonl");
    if passing.exists() {
        for row in labels::read::<Passing>(&passing)? {
            let mark = alarm(&folder.join(row.log), &analyzer)?;
            figures.entry(mark.figure).or_default().push(mark.value);
        }
    }
    for (figure, values) in figures {
        let percent = 100.0 * values.iter().sum::<f64>() / values.len() as f64;
        println!("{figure:48} {percent:5.1}% of {}", values.len());
    }
    Ok(())
}

fn judge(folder: &Path, label: &Label, analyzer: &Analyzer) -> Result<Judged> {
    let path = folder.join(&label.log);
    let Answer {
        has_failed,
        findings,
    } = Answer::on(&path, analyzer)?;
    let exit_lines = exit_lines(&path, label)?;
    let is_marked =
        |finding: &Finding| label.marks(finding.line) && !exit_lines.contains(&finding.line);
    let cause = findings.first().filter(|first| first.role != Role::Warning);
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
        let is_sure = cause.is_some_and(is_sure_cause);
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
        marks.push(alarm(&folder.join(green), analyzer)?);
    }
    marks.push(Mark::of("Failed logs called failed".into(), has_failed));
    let mut is_whole = is_right;
    if let Some(pieces) = &label.says {
        let says = cause.is_some_and(|cause| says_any(cause, pieces));
        let is_placed = cause.is_some_and(|cause| is_at_any(cause, &label.place));
        is_whole &= says && is_placed;
        marks.extend([
            Mark::of("Answer: whole".into(), is_whole),
            Mark::of("Answer: the line".into(), is_right),
            Mark::of("Answer: the message".into(), says),
            Mark::of("Answer: the place".into(), is_placed),
        ]);
        if let Some(sure) = cause.filter(|cause| is_sure_cause(cause)) {
            marks.extend(marks_of_sure(sure, label, says));
        }
    }
    let mut miss = None;
    if !is_whole {
        miss = Some(cause.map_or(0, |cause| cause.line));
    }
    Ok(Judged { marks, miss })
}

/// `says` is whether its message tells what is wrong.
fn marks_of_sure(cause: &Finding, label: &Label, says: bool) -> Vec<Mark> {
    let is_wrong = !label.has_error_on(cause.line);
    let mut marks = vec![Mark::of("Sure causes on no error's line".into(), is_wrong)];
    if label.marks(cause.line) {
        marks.push(Mark::of(
            "Sure and marked causes that are hollow".into(),
            !says,
        ));
    }
    marks
}

fn alarm(passing_log: &Path, analyzer: &Analyzer) -> Result<Mark> {
    let has_failed = Answer::on(passing_log, analyzer)?.has_failed;
    Ok(Mark::of("Passing logs called failed".into(), has_failed))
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
        first: cause.extent.first,
        last: cause.extent.last,
    };
    let scores = label.ranges.iter().map(|&range| extent.f1_against(range));
    scores.fold(0.0, f64::max)
}
