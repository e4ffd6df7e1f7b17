//! Lines up two jobs for showing side by side: step with step, and in each step line with line.

use std::hash::BuildHasher;
use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::commands::CommandLine;
use super::diff::{DiffSide, each_line, fingerprint};
use crate::buffer::blocks::Block;
use crate::engine::stop_if;
use crate::line::Position;
use crate::model::{Span, Step};

/// After this long, the lines that are left are paired in order.
const LONGEST_SEARCH: Duration = Duration::from_secs(3);

/// Each pair holds the earlier job's part and then the later job's.
pub struct Alignment {
    /// The jobs' lines, which are numbered from 0 through all of their spans.
    spans: [Vec<Span>; 2],
    stretches: Vec<Stretch>,
    rows: usize,
}

/// Consecutive rows of one kind.
struct Stretch {
    first_row: usize,
    kind: StretchKind,
}

enum StretchKind {
    Heading(Box<[Option<Step>; 2]>),
    Lines {
        numbers: [Range<usize>; 2],
        differ: bool,
    },
}

pub enum AlignedRow<'a> {
    /// The steps that begin here. A job that lacks the step has none.
    Heading(&'a [Option<Step>; 2]),
    Lines {
        positions: [Option<Position>; 2],
        /// The lines differ in more than what always varies.
        differ: bool,
    },
}

/// One job, as it is compared.
struct Keys {
    lines: Hashes,
    sections: Vec<Section>,
}

/// Two hashes of each line, or of each step's name.
#[derive(Default)]
struct Hashes {
    /// Leaves out only what always varies.
    exact: Vec<u64>,
    /// Stays the same when the text is changed a little.
    loose: Vec<u64>,
}

/// An outermost step, with the lines up to the next. The lines before the first step have none.
struct Section {
    step: Option<Step>,
    numbers: Range<usize>,
}

impl Alignment {
    pub fn new(sides: [DiffSide; 2], cancelled: &dyn Fn() -> bool) -> Self {
        let mut alignment = Self {
            spans: sides.map(|side| side.job().spans.clone()),
            stretches: Vec::new(),
            rows: 0,
        };
        let keys = sides.map(|side| Keys::read(side, cancelled));
        let deadline = Instant::now() + LONGEST_SEARCH;
        let names = keys.each_ref().map(Keys::name_keys);
        let all = names.each_ref().map(|names| 0..names.exact.len());
        // Steps that are left are taken in order, since a name may hold a job's axes.
        for (indices, _) in aligned(names.each_ref(), &all, deadline) {
            for offset in 0..indices[0].len().max(indices[1].len()) {
                let section =
                    |side: usize| Some(&keys[side].sections[indices[side].clone().nth(offset)?]);
                alignment.add_sections([section(0), section(1)], &keys, deadline);
            }
        }
        alignment
    }

    fn add_sections(
        &mut self,
        sections: [Option<&Section>; 2],
        keys: &[Keys; 2],
        deadline: Instant,
    ) {
        let steps = sections.map(|section| section?.step.clone());
        if steps.iter().any(Option::is_some) {
            self.push(StretchKind::Heading(steps.into()), 1);
        }
        let numbers =
            sections.map(|section| section.map_or(0..0, |section| section.numbers.clone()));
        let lines = keys.each_ref().map(|keys| &keys.lines);
        for (numbers, are_equal) in aligned(lines, &numbers, deadline) {
            self.add_lines(numbers, !are_equal);
        }
    }

    fn add_lines(&mut self, numbers: [Range<usize>; 2], differ: bool) {
        let rows = numbers[0].len().max(numbers[1].len());
        if rows > 0 {
            self.push(StretchKind::Lines { numbers, differ }, rows);
        }
    }

    fn push(&mut self, kind: StretchKind, rows: usize) {
        let first_row = self.rows;
        self.stretches.push(Stretch { first_row, kind });
        self.rows += rows;
    }

    pub fn row_count(&self) -> usize {
        self.rows
    }

    pub fn row(&self, row: usize) -> Option<AlignedRow<'_>> {
        let started = self
            .stretches
            .partition_point(|stretch| stretch.first_row <= row);
        let stretch = self.stretches[..started]
            .last()
            .filter(|_| row < self.rows)?;
        Some(match &stretch.kind {
            StretchKind::Heading(steps) => AlignedRow::Heading(steps),
            StretchKind::Lines { numbers, differ } => {
                let position = |side: usize| {
                    let number = numbers[side].clone().nth(row - stretch.first_row)?;
                    position_of(&self.spans[side], number)
                };
                AlignedRow::Lines {
                    positions: [position(0), position(1)],
                    differ: *differ,
                }
            }
        })
    }

    /// The row of a line of the later job.
    pub fn row_of(&self, position: Position) -> Option<usize> {
        let number = number_of(&self.spans[1], position)?;
        self.stretches
            .iter()
            .find_map(|stretch| match &stretch.kind {
                StretchKind::Lines {
                    numbers: [_, later],
                    ..
                } if later.contains(&number) => Some(stretch.first_row + number - later.start),
                _ => None,
            })
    }

    /// The first row of each run of rows that differ.
    pub fn differences(&self) -> impl DoubleEndedIterator<Item = usize> {
        let differs =
            |stretch: &Stretch| matches!(stretch.kind, StretchKind::Lines { differ: true, .. });
        let runs = self
            .stretches
            .chunk_by(move |a, b| differs(a) == differs(b));
        runs.filter(move |run| differs(&run[0]))
            .map(|run| run[0].first_row)
    }
}

/// Like `paired`, by the exact hashes and then, where those differ, by the loose ones.
fn aligned(
    hashes: [&Hashes; 2],
    ranges: &[Range<usize>; 2],
    deadline: Instant,
) -> Vec<([Range<usize>; 2], bool)> {
    let mut pairs = Vec::new();
    for (stretches, are_equal) in paired(hashes.map(|of_job| &of_job.exact[..]), ranges, deadline) {
        if are_equal {
            pairs.push((stretches, true));
            continue;
        }
        let alike = paired(hashes.map(|of_job| &of_job.loose[..]), &stretches, deadline);
        pairs.extend(alike.into_iter().map(|(stretches, _)| (stretches, false)));
    }
    pairs
}

/// Splits the `ranges` of two lists into pairs of stretches, each with whether the two are equal.
fn paired(
    lists: [&[u64]; 2],
    ranges: &[Range<usize>; 2],
    deadline: Instant,
) -> Vec<([Range<usize>; 2], bool)> {
    let [earlier, later] = [0, 1].map(|side| &lists[side][ranges[side].clone()]);
    let changes = capture_diff_slices_deadline(Algorithm::Patience, earlier, later, Some(deadline));
    let shifted = |side: usize, range: Range<usize>| {
        let start = ranges[side].start;
        start + range.start..start + range.end
    };
    let mut pairs = Vec::new();
    for change in changes {
        let stretches = [
            shifted(0, change.old_range()),
            shifted(1, change.new_range()),
        ];
        pairs.push((stretches, change.tag() == DiffTag::Equal));
    }
    pairs
}

impl Keys {
    fn read(side: DiffSide, cancelled: &dyn Fn() -> bool) -> Self {
        let job = side.job();
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for &span in &job.spans {
            let log = &side.report.logs[span.log];
            let in_block = |block: &Block| {
                let mut keys = Vec::new();
                let mut masked = Vec::new();
                each_line(log, block, |_, _, text| {
                    let exact = fingerprint(log, text, &mut masked).unwrap_or(0);
                    let command = CommandLine::parse(text, log.wording());
                    keys.push((
                        exact,
                        command.map_or_else(|| hash_of_start(&masked), |command| command.key),
                    ));
                });
                keys
            };
            let end = exact.len() + span.lines() as usize;
            log.scan(span, in_block, |_, keys| {
                exact.extend(keys.iter().map(|keys| keys.0));
                loose.extend(keys.iter().map(|keys| keys.1));
                stop_if(cancelled())
            });
            // The numbers must hold even if the log could not be read to its end.
            exact.resize(end, 0);
            loose.resize(end, 0);
        }
        let sections = sections_of(&job.steps, &job.spans, exact.len());
        let lines = Hashes { exact, loose };
        Self { lines, sections }
    }

    fn name_keys(&self) -> Hashes {
        let mut hashes = Hashes::default();
        for section in &self.sections {
            let name = section.step.as_ref().map_or("", |step| &step.name);
            hashes.exact.push(FxBuildHasher.hash_one(name));
            hashes.loose.push(hash_of_start(name.as_bytes()));
        }
        hashes
    }
}

/// A hash of the first two words, or of the first of only two. They often name a test or a setting before its result.
fn hash_of_start(masked: &[u8]) -> u64 {
    let words = masked
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    let mut first = Vec::from_iter(words.take(3));
    first.truncate(first.len().max(2) - 1);
    FxBuildHasher.hash_one(first)
}

fn sections_of(steps: &[Step], spans: &[Span], lines: usize) -> Vec<Section> {
    let mut sections = vec![Section {
        step: None,
        numbers: 0..lines,
    }];
    for step in steps {
        let start = step
            .span
            .and_then(|span| number_of(spans, Position::start_of(span)));
        if let (Some(start), Some(last)) = (start, sections.last_mut())
            && start >= last.numbers.start
        {
            last.numbers.end = start;
            let steps = Vec::new();
            sections.push(Section {
                step: Some(Step {
                    steps,
                    name: step.name.clone(),
                    ..*step
                }),
                numbers: start..lines,
            });
        }
    }
    sections
}

fn number_of(spans: &[Span], position: Position) -> Option<usize> {
    let holding = spans.iter().position(|&span| position.is_in(span))?;
    let before: u64 = spans[..holding].iter().map(Span::lines).sum();
    Some((before + position.line - spans[holding].first) as usize)
}

fn position_of(spans: &[Span], number: usize) -> Option<Position> {
    let mut left = number as u64;
    for span in spans {
        if left < span.lines() {
            let (log, line) = (span.log, span.first + left);
            return Some(Position { log, line });
        }
        left -= span.lines();
    }
    None
}
