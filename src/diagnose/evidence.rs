//! Gathers what one job's lines say: the fast scan's hits, and a close reading of where the job went wrong.

use rustc_hash::FxHashMap;

use super::extent::{self, Found};
use super::hits::Hit;
use super::job_text::{Logs, Text};
use super::merger::Merger;
use super::rule::Meaning;
use super::rules::{RuleId, Rules, Scratch};
use super::{folds, guess, verdict};
use crate::model::{Finding, Job, LogId, Role, Span, Status, Step};

/// How many ordinary lines, counted from the end, are given to every rule: of a failure, and of any other long job.
const CLOSE: u64 = 20_000;
const GLANCE: u64 = 300;
/// A job up to this long is always read closely.
const SHORT: u64 = 6000;
/// The fast scan has seen the rest of a longer line.
const CLOSE_WIDTH: usize = 2000;
const ORDINARY_LINE: u64 = 120;
const MOST_FAILED_STEPS: usize = 8;

/// How many hits are read in full. The others are only counted.
#[derive(Clone, Copy)]
struct Budget {
    /// In the failing steps, at each end.
    focus: usize,
    /// For each rule, so that a flood from one hides no other.
    each_rule: usize,
    others: usize,
    warnings: usize,
}

const FAILED: Budget = Budget {
    focus: 600,
    each_rule: 10,
    others: 200,
    warnings: 100,
};
const NOT_FAILED: Budget = Budget {
    focus: 0,
    each_rule: 2,
    others: 30,
    warnings: 30,
};

impl Budget {
    fn divided_by(self, thrift: usize) -> Self {
        let share = |all: usize| all.div_ceil(thrift).max(all.min(3));
        Self {
            focus: share(self.focus),
            each_rule: share(self.each_rule),
            others: share(self.others),
            warnings: share(self.warnings),
        }
    }
}

fn is_short(logs: &Logs, job: &Job) -> bool {
    job.spans.iter().map(Span::lines).sum::<u64>() * bulk(logs, job) <= SHORT
}

/// How many ordinary lines the job's average line is as long as.
fn bulk(logs: &Logs, job: &Job) -> u64 {
    let extent = logs(job.log).buffer.extent();
    (extent.end / extent.lines().max(1) / ORDINARY_LINE).max(1)
}

/// A line on which a rule matched, whether or not it became a finding.
#[derive(Clone, Copy, Debug)]
pub struct Sign {
    pub log: LogId,
    pub line: u64,
    pub rule: RuleId,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// In log order, with repeats merged.
    pub(super) found: Vec<Found>,
    /// Lines that say that a tool stopped the build, or that one ended well. In log order.
    pub(super) signs: Vec<Sign>,
    /// Where each tool ended well.
    passes: FxHashMap<String, Vec<(LogId, u64)>>,
    /// The output of the failed steps, or else of the whole job.
    pub(super) focus: Vec<Span>,
    /// The last meaningful output before the failure, for when no rule matches.
    pub(super) last_words: Option<Finding>,
    pub(super) omitted: u64,
    /// The tools show that something stopped the build.
    pub stopped: bool,
    /// The headline of every error and warning that is no guess, repeats included, in log order.
    pub marks: Vec<(LogId, u64, Role)>,
}

impl Evidence {
    /// By how much the close reading of each long job is cut, so that hundreds cost no more than a few dozen.
    pub fn thrift(logs: &Logs, jobs: &[&Job]) -> usize {
        let costly = jobs.iter().filter(|job| {
            !matches!(job.status, Status::Passed | Status::Skipped) && !is_short(logs, job)
        });
        (costly.count() / 8).clamp(1, 32)
    }

    pub fn gather<'a>(rules: &Rules, logs: &'a Logs<'a>, job: &'a Job, thrift: usize) -> Self {
        let mut text = Text::new(logs, &job.spans);
        let mut focus: Vec<_> = job
            .failed_steps()
            .filter_map(Step::output)
            .take(MOST_FAILED_STEPS)
            .collect();
        if focus.is_empty() || job.status != Status::Failed {
            let ends = job.spans.chunk_by(|a, b| a.log == b.log);
            focus = ends
                .map(|spans| Span {
                    last: spans[spans.len() - 1].last,
                    ..spans[0]
                })
                .collect();
        }
        let may_have_failed = matches!(job.status, Status::Unknown | Status::Running);
        let is_short = is_short(logs, job);
        let thrift = if is_short { 1 } else { thrift };
        let (close, glance) = (
            (CLOSE / thrift as u64).div_ceil(bulk(logs, job)),
            (GLANCE / thrift.min(4) as u64).div_ceil(bulk(logs, job)),
        );

        let mut hits = collect(
            rules,
            &mut text,
            job,
            &focus,
            if job.status == Status::Failed || is_short {
                close
            } else {
                glance
            },
        );
        let suspect = may_have_failed
            && (is_short || verdict::has_unanswered_stop(rules, &signs_in(rules, &hits)));
        if suspect && !is_short {
            hits = collect(rules, &mut text, job, &focus, close);
        }

        let mut evidence = Self {
            focus,
            ..Self::default()
        };
        let budget = if job.status == Status::Failed || suspect {
            FAILED
        } else {
            NOT_FAILED
        };
        evidence.read(rules, &mut text, job, &hits, budget.divided_by(thrift));
        evidence.omitted += job
            .spans
            .iter()
            .map(|&span| logs(span.log).hits.dropped_within(span))
            .sum::<u64>();
        evidence.stopped = may_have_failed && verdict::was_stopped(rules, &evidence, &mut text);
        if job.status == Status::Failed || evidence.stopped {
            evidence.last_words = guess::last_words(rules, &evidence, &mut text);
        }
        evidence
    }

    /// The signatures of the errors, guesses included: what a passing run shows to be harmless.
    pub fn errors(&self) -> impl Iterator<Item = u64> {
        self.found
            .iter()
            .filter(|found| found.finding.role == Role::Error)
            .map(|found| found.finding.signature)
    }

    pub(super) fn focus_of(&self, log: LogId, line: u64) -> Option<usize> {
        self.focus.iter().position(|span| span.holds(log, line))
    }

    pub(super) fn signs_within(&self, span: Span) -> &[Sign] {
        let before = |line| {
            self.signs
                .partition_point(|sign| (sign.log, sign.line) < (span.log, line))
        };
        self.signs
            .get(before(span.first)..before(span.last.saturating_add(1)))
            .unwrap_or_default()
    }

    /// Whether `tool` ended well somewhere in `span`.
    pub(super) fn has_passed(&self, tool: &str, span: Span) -> bool {
        let lines = self.passes.get(tool).map_or(&[][..], Vec::as_slice);
        let next = lines.get(lines.partition_point(|&place| place < (span.log, span.first)));
        next.is_some_and(|&(log, line)| span.holds(log, line))
    }

    fn read(
        &mut self,
        rules: &Rules,
        text: &mut Text,
        job: &Job,
        hits: &[(LogId, Hit)],
        mut budget: Budget,
    ) {
        let in_focus = |&(log, hit): &(LogId, Hit)| {
            hit.meaning != Meaning::Warning
                && self.focus.iter().any(|span| span.holds(log, hit.line))
        };
        let (mut ahead, mut behind) = (hits.iter().filter(|hit| in_focus(hit)).count(), 0);
        let mut merger = Merger::default();
        let mut by_rule: FxHashMap<(RuleId, bool), usize> = FxHashMap::default();
        let mut by_text: FxHashMap<(RuleId, u32), usize> = FxHashMap::default();
        let (mut scratch, mut line_text) = (Scratch::default(), String::new());

        for entry @ &(log, hit) in hits {
            let (rule, focused) = (rules.get(hit.rule), in_focus(entry));
            (ahead, behind) = (ahead - usize::from(focused), behind + usize::from(focused));
            let is_covered = merger.covers(rules, log, hit.line, hit.rule);
            if hit.meaning == Meaning::Passed && !is_covered {
                self.passes
                    .entry(rule.tool.clone())
                    .or_default()
                    .push((log, hit.line));
                self.signs.push(Sign {
                    log,
                    line: hit.line,
                    rule: hit.rule,
                });
            } else if hit.meaning == Meaning::Consequence && rule.stops {
                self.signs.push(Sign {
                    log,
                    line: hit.line,
                    rule: hit.rule,
                });
            }
            let Some(role) = hit.meaning.role().filter(|_| !is_covered) else {
                continue;
            };
            let known = by_text.get(&(hit.rule, hit.key)).copied();
            let spend = |left: &mut usize| left.checked_sub(1).map(|rest| *left = rest).is_some();
            let wanted = if role == Role::Warning {
                known.is_none() && spend(&mut budget.warnings)
            } else {
                (focused && behind.min(ahead + 1) <= budget.focus)
                    || spend(
                        by_rule
                            .entry((hit.rule, focused))
                            .or_insert(budget.each_rule),
                    )
                    || spend(&mut budget.others)
            };
            if !wanted {
                match known {
                    Some(at) => merger.found[at].finding.count += 1,
                    None => self.omitted += 1,
                }
                if rule.weight >= super::rule::SURE || role == Role::Warning {
                    self.marks.push((log, hit.line, role));
                }
                continue;
            }

            // A finding ends with its step.
            let step = job
                .steps_at(log, hit.line)
                .last()
                .and_then(|step| step.output());
            let within = step.unwrap_or(Span {
                log,
                first: 1,
                last: u64::MAX,
            });
            text.get(log, hit.line).clone_into(&mut line_text);
            let mut matches = rules.matches(&line_text, &mut scratch);
            let found = matches.find_map(|found| {
                extent::read(text, within, hit.line, rules.get(found.rule), found)
            });
            // The lines around it may have passed the line on to a lighter rule.
            let stands = |found: &Found| {
                rules.get(found.rule).role.role().is_some()
                    && !merger.covers(rules, log, hit.line, found.rule)
            };
            if let Some(found) = found.filter(stands) {
                if found.finding.role == Role::Error && rules.get(found.rule).stops {
                    self.signs.push(Sign {
                        log,
                        line: hit.line,
                        rule: found.rule,
                    });
                }
                let line = found.finding.line;
                let (at, is_new_place) = merger.add(rules, found);
                by_text.insert((hit.rule, hit.key), at);
                let finding = &merger.found[at].finding;
                if is_new_place && !finding.guess {
                    self.marks.push((log, line, finding.role));
                }
            }
        }
        self.found = merger.found;
        self.marks.sort_unstable();
    }
}

/// The job's hits in order: the fast scan's, and those of every rule on the last `close` lines of the focus.
fn collect(
    rules: &Rules,
    text: &mut Text,
    job: &Job,
    focus: &[Span],
    close: u64,
) -> Vec<(LogId, Hit)> {
    let logs = text.logs;
    let mut hits: Vec<_> = job
        .spans
        .iter()
        .flat_map(|&span| {
            logs(span.log)
                .hits
                .within(span)
                .iter()
                .map(move |&hit| (span.log, hit))
        })
        .collect();
    let mut scratch = Scratch::default();
    for &span in focus {
        let mut line = span
            .first
            .max(span.last.saturating_sub(close))
            .saturating_sub(1);
        while let Some(next) = text.beside(span, line, 1) {
            line = next;
            let start = text.get_start(span.log, line, CLOSE_WIDTH);
            // Commands are most of the bytes of a verbose build, and say nothing.
            if !folds::is_command(start) {
                hits.extend(Hit::of(rules, line, start, &mut scratch).map(|hit| (span.log, hit)));
            }
        }
    }
    hits.sort_by_key(|(log, hit)| (*log, hit.line));
    hits.dedup_by_key(|(log, hit)| (*log, hit.line));

    let mut headers: Vec<_> = Step::walk(&job.steps)
        .filter_map(|(_, step)| {
            step.span.filter(|_| step.header > 0).map(|span| Span {
                last: span.first + step.header - 1,
                ..span
            })
        })
        .collect();
    headers.sort();
    let mut headers = headers.into_iter().peekable();
    hits.retain(|&(log, hit)| {
        while headers
            .next_if(|header| (header.log, header.last) < (log, hit.line))
            .is_some()
        {}
        !headers
            .peek()
            .is_some_and(|header| header.holds(log, hit.line))
    });
    hits
}

fn signs_in(rules: &Rules, hits: &[(LogId, Hit)]) -> Vec<Sign> {
    let signs = hits
        .iter()
        .filter(|(_, hit)| hit.meaning == Meaning::Passed || rules.get(hit.rule).stops);
    signs
        .map(|&(log, hit)| Sign {
            log,
            line: hit.line,
            rule: hit.rule,
        })
        .collect()
}
