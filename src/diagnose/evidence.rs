//! Gathers what one job's lines say: the fast scan's hits, and a close reading of where the job went wrong.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::extent::{self, Found};
use super::hits::{Hit, Hits};
use super::rule::{Meaning, Once};
use super::rules::{RuleId, Rules, Scratch};
use super::{guess, verdict};
use crate::buffer::{Buffer, Lines};
use crate::model::{Finding, Job, LogId, Role, Span, Status, Step};
use crate::provider::Envelope;

/// How many lines, counted from the end, are given to every rule: of a failure, and of any other long job.
const CLOSE: u64 = 20_000;
const GLANCE: u64 = 300;
/// A job up to this long is always read closely.
const SHORT: u64 = 6000;
/// The fast scan has seen the rest of a longer line.
const CLOSE_WIDTH: usize = 2000;
const MOST_FAILED_STEPS: usize = 8;
const MOST_REPEATS: usize = 100;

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

const FAILED: Budget = Budget { focus: 600, each_rule: 10, others: 200, warnings: 100 };
const NOT_FAILED: Budget = Budget { focus: 0, each_rule: 2, others: 30, warnings: 30 };

#[derive(Clone, Copy)]
pub struct Scanned<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub envelope: Envelope,
    pub hits: &'a Hits,
}

pub type Logs<'a> = dyn Fn(LogId) -> Scanned<'a> + Sync + 'a;

/// The tagged text of one job's lines.
pub struct Text<'a> {
    logs: &'a Logs<'a>,
    spans: &'a [Span],
    open: Option<(LogId, Envelope, Lines)>,
    text: String,
}

impl Text<'_> {
    fn get_start(&mut self, log: LogId, line: u64, most: usize) -> &str {
        self.open.take_if(|(open, ..)| *open != log);
        let (_, envelope, lines) = self.open.get_or_insert_with(|| {
            let scanned = (self.logs)(log);
            (log, scanned.envelope, Lines::new(scanned.buffer.clone()))
        });
        let raw = lines.get(line);
        // After a long run of overwrites, the text is at the end.
        let whole = raw.len() <= most || memchr::memchr(b'\r', &raw[..most]).is_some();
        envelope.tagged_text(if whole { raw } else { &raw[..most] }, &mut self.text);
        &self.text
    }

    pub fn get(&mut self, log: LogId, line: u64) -> &str {
        self.get_start(log, line, usize::MAX)
    }

    /// The job's next or previous line, if it is `within`.
    pub fn beside(&self, within: Span, line: u64, by: i64) -> Option<u64> {
        let next = line.checked_add_signed(by)?;
        let after = self.spans.partition_point(|span| (span.log, span.first) <= (within.log, next));
        let span = self.spans[..after].last().filter(|span| span.log == within.log);
        let next = match span {
            Some(span) if next <= span.last => next,
            _ if by < 0 => span?.last,
            _ => self.spans.get(after).filter(|span| span.log == within.log)?.first,
        };
        within.holds(within.log, next).then_some(next)
    }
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
    /// The output of the failed steps, or else of the whole job.
    pub(super) focus: Vec<Span>,
    /// The last meaningful output before the failure, for when no rule matches.
    pub(super) last_words: Option<Finding>,
    pub(super) omitted: u64,
    /// The tools show that something stopped the build.
    pub stopped: bool,
    /// The headline of every error and warning, repeats included, in log order.
    pub marks: Vec<(LogId, u64, Role)>,
}

impl Evidence {
    pub fn gather<'a>(rules: &Rules, logs: &'a Logs<'a>, job: &'a Job) -> Self {
        let mut text = Text { logs, spans: &job.spans, open: None, text: String::new() };
        let mut focus: Vec<_> = job.failed_steps().filter_map(Step::output).take(MOST_FAILED_STEPS).collect();
        if focus.is_empty() || job.status != Status::Failed {
            let ends = job.spans.chunk_by(|a, b| a.log == b.log);
            focus = ends.map(|spans| Span { last: spans[spans.len() - 1].last, ..spans[0] }).collect();
        }
        let is_short = job.spans.iter().map(Span::lines).sum::<u64>() <= SHORT;
        let may_have_failed = matches!(job.status, Status::Unknown | Status::Running);

        let mut hits = collect(
            rules,
            &mut text,
            job,
            &focus,
            if job.status == Status::Failed || is_short { CLOSE } else { GLANCE },
        );
        let mut signs = signs_in(rules, &hits);
        let suspect = may_have_failed && verdict::has_unanswered_stop(rules, &signs);
        if suspect && !is_short {
            hits = collect(rules, &mut text, job, &focus, CLOSE);
            signs = signs_in(rules, &hits);
        }

        let mut evidence = Self { signs, focus, ..Self::default() };
        evidence.read(
            rules,
            &mut text,
            job,
            &hits,
            if job.status == Status::Failed || suspect { FAILED } else { NOT_FAILED },
        );
        evidence.omitted += job.spans.iter().map(|&span| logs(span.log).hits.dropped_within(span)).sum::<u64>();
        evidence.stopped = may_have_failed && verdict::was_stopped(rules, &evidence, &mut text);
        if job.status == Status::Failed || evidence.stopped {
            evidence.last_words = guess::last_words(rules, &evidence, &mut text);
        }
        evidence
    }

    /// The signatures of the errors, guesses included: what a passing run shows to be harmless.
    pub fn errors(&self) -> impl Iterator<Item = u64> {
        self.found.iter().filter(|found| found.finding.role == Role::Error).map(|found| found.finding.signature)
    }

    pub(super) fn focus_of(&self, log: LogId, line: u64) -> Option<usize> {
        self.focus.iter().position(|span| span.holds(log, line))
    }

    fn read(&mut self, rules: &Rules, text: &mut Text, job: &Job, hits: &[(LogId, Hit)], mut budget: Budget) {
        let in_focus = |&(log, hit): &(LogId, Hit)| {
            hit.meaning != Meaning::Warning && self.focus.iter().any(|span| span.holds(log, hit.line))
        };
        let (mut ahead, mut behind) = (hits.iter().filter(|hit| in_focus(hit)).count(), 0);
        let mut merger = Merger::default();
        let mut by_rule: FxHashMap<(RuleId, bool), usize> = FxHashMap::default();
        let mut by_text: FxHashMap<(RuleId, u32), usize> = FxHashMap::default();
        let (mut scratch, mut line_text) = (Scratch::default(), String::new());

        for entry @ &(log, hit) in hits {
            let (rule, focused) = (rules.get(hit.rule), in_focus(entry));
            (ahead, behind) = (ahead - usize::from(focused), behind + usize::from(focused));
            let Some(role) = hit.meaning.role().filter(|_| !merger.covers(rules, log, hit)) else { continue };
            let known = by_text.get(&(hit.rule, hit.key)).copied();
            let spend = |left: &mut usize| left.checked_sub(1).map(|rest| *left = rest).is_some();
            let wanted = if role == Role::Warning {
                known.is_none() && spend(&mut budget.warnings)
            } else {
                (focused && behind.min(ahead + 1) <= budget.focus)
                    || spend(by_rule.entry((hit.rule, focused)).or_insert(budget.each_rule))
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
            let step = job.steps_at(log, hit.line).last().and_then(|step| step.output());
            let within = step.unwrap_or(Span { log, first: 1, last: u64::MAX });
            text.get(log, hit.line).clone_into(&mut line_text);
            let mut matches = rules.matches(&line_text, &mut scratch);
            let found = matches.find_map(|found| extent::read(text, within, hit.line, rules.get(found.rule), found));
            if let Some(found) = found.filter(|found| rules.get(found.rule).role.role().is_some()) {
                let line = found.finding.line;
                let (at, is_new_place) = merger.add(rules, found);
                by_text.insert((hit.rule, hit.key), at);
                let finding = &merger.found[at].finding;
                if is_new_place && (!finding.guess || focused && job.status == Status::Failed) {
                    self.marks.push((log, line, finding.role));
                }
            }
        }
        self.found = merger.found;
        self.marks.sort_unstable();
    }
}

/// The job's hits in order: the fast scan's, and those of every rule on the last `close` lines of the focus.
fn collect(rules: &Rules, text: &mut Text, job: &Job, focus: &[Span], close: u64) -> Vec<(LogId, Hit)> {
    let logs = text.logs;
    let mut hits: Vec<_> = job
        .spans
        .iter()
        .flat_map(|&span| logs(span.log).hits.within(span).iter().map(move |&hit| (span.log, hit)))
        .collect();
    let mut scratch = Scratch::default();
    for &span in focus {
        let mut line = span.first.max(span.last.saturating_sub(close)).saturating_sub(1);
        while let Some(next) = text.beside(span, line, 1) {
            line = next;
            hits.extend(
                Hit::of(rules, line, text.get_start(span.log, line, CLOSE_WIDTH), &mut scratch)
                    .map(|hit| (span.log, hit)),
            );
        }
    }
    hits.sort_by_key(|(log, hit)| (*log, hit.line));
    hits.dedup_by_key(|(log, hit)| (*log, hit.line));

    let mut headers: Vec<_> = Step::walk(&job.steps)
        .filter_map(|(_, step)| {
            step.span.filter(|_| step.header > 0).map(|span| Span { last: span.first + step.header - 1, ..span })
        })
        .collect();
    headers.sort();
    let mut headers = headers.into_iter().peekable();
    hits.retain(|&(log, hit)| {
        while headers.next_if(|header| (header.log, header.last) < (log, hit.line)).is_some() {}
        !headers.peek().is_some_and(|header| header.holds(log, hit.line))
    });
    hits
}

fn signs_in(rules: &Rules, hits: &[(LogId, Hit)]) -> Vec<Sign> {
    let signs = hits.iter().filter(|(_, hit)| hit.meaning == Meaning::Passed || rules.get(hit.rule).stops);
    signs.map(|&(log, hit)| Sign { log, line: hit.line, rule: hit.rule }).collect()
}

/// Makes one finding of repeats, of the lines within an extent, and of the matches of a `once` rule.
#[derive(Default)]
struct Merger {
    found: Vec<Found>,
    by_identity: FxHashMap<(u64, Role, Option<u32>), usize>,
    /// The open finding of each kind of `once` rule.
    once: FxHashMap<(crate::model::Kind, Once), usize>,
    /// The extents that later hits may lie in, each with its rule.
    open: Vec<(Span, RuleId, u64)>,
}

impl Merger {
    /// Whether a hit is part of a finding that is already made. A weightier rule's hit stands by itself.
    fn covers(&mut self, rules: &Rules, log: LogId, hit: Hit) -> bool {
        self.open.retain(|(span, ..)| span.holds(log, hit.line));
        let own = rules.get(hit.rule);
        self.open.iter().any(|&(_, rule, stream)| {
            let outer = rules.get(rule);
            let outranks = own.role == Meaning::Error
                && (own.weight > outer.weight || outer.role != Meaning::Error && own.weight >= super::rule::SURE);
            // Another speaker's lines can lie between those of the extent.
            let may_be_foreign =
                stream != 0 && own.role == Meaning::Error && own.weight >= outer.weight && hit.rule != rule;
            !outranks && !may_be_foreign
        })
    }

    /// Returns the position of the finding, and whether this occurrence is a place of its own to go to.
    fn add(&mut self, rules: &Rules, new: Found) -> (usize, bool) {
        let (rule, finding) = (rules.get(new.rule), &new.finding);
        self.open.push((finding.extent, new.rule, new.stream));
        if finding.role == Role::Consequence {
            self.once.retain(|(_, once), _| *once == Once::Job);
        }
        let same_command = rule.once.and_then(|once| self.once.get(&(rule.kind, once)).copied());
        let identity = (finding.signature, finding.role, finding.location.as_ref().and_then(|location| location.line));
        let at = same_command.unwrap_or_else(|| *self.by_identity.entry(identity).or_insert(self.found.len()));
        if let Some(once) = rule.once {
            self.once.insert((rule.kind, once), at);
        }
        let Some(first) = self.found.get_mut(at).map(|found| &mut found.finding) else {
            self.found.push(new);
            return (at, true);
        };
        first.count += 1;
        let adjoins = same_command.is_some()
            && first.extent.log == finding.extent.log
            && finding.extent.first <= first.extent.last + 3;
        if adjoins {
            first.extent.last = first.extent.last.max(finding.extent.last);
        }
        if first.repeats.len() < MOST_REPEATS {
            first.repeats.push((finding.line, finding.extent));
        }
        (at, !adjoins)
    }
}
