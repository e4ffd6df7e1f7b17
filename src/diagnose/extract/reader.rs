//! Reads the finding at one hit. The result depends on no other hit, so any thread can read it ahead of time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::candidate::{self, Candidate, ExtentEnd, ReadOutcome};
use super::fatal_warnings;
use super::lines::{LineForm, ListItem, LogLine, Neighbours, quotation_length, without_margin};
use crate::diagnose::runners::TestContext;
use crate::line::{JobLines, LinePart, Position, StepMap};
use crate::model::Span;
use crate::rules::scan::{JobHit, Quoted};
use crate::rules::{JobText, Match, RuleId, RuleRole, Rules, WindowReach};

pub struct FindingReader<'a> {
    pub text: JobText<'a>,
    pub rules: &'a Rules,
    lines: JobLines<'a>,
    steps: StepMap,
    /// The latest error that was read under a list's heading.
    latest_item: Option<ListItem>,
    readings: Readings,
}

/// All that a reader has read since its readings were last taken.
#[derive(Default)]
pub struct Readings {
    candidates: FxHashMap<JobHit, Option<Arc<Candidate>>>,
    extent_ends: FxHashMap<JobHit, Option<ExtentEnd>>,
    may_become_errors: FxHashMap<JobHit, bool>,
    quotations: FxHashMap<JobHit, Vec<JobHit>>,
    fatal_warnings: FxHashMap<JobHit, Vec<Arc<Candidate>>>,
    dependencies: Dependencies,
}

/// What some readings depend on, besides the lines above them.
#[derive(Default)]
pub struct Dependencies {
    /// The hits on which later rules were tried. Which of those apply depends on the hit's window.
    pub declined: Vec<JobHit>,
    pub last_line: Option<Position>,
}

impl<'a> FindingReader<'a> {
    pub fn new(text: JobText<'a>, rules: &'a Rules) -> Self {
        Self {
            text,
            rules,
            lines: text.lines(rules),
            steps: StepMap::new(text.job),
            latest_item: None,
            readings: Readings::default(),
        }
    }

    /// Gives the reader what another has read, and returns its own readings.
    pub fn replace_readings(&mut self, readings: Readings) -> Readings {
        let mut own = std::mem::replace(&mut self.readings, readings);
        let last_line = &mut own.dependencies.last_line;
        *last_line = self.lines.take_furthest().max(*last_line);
        own
    }

    pub fn forget_readings(&mut self) -> Dependencies {
        self.replace_readings(Readings::default()).dependencies
    }

    /// The answer for `hit` in one table of the readings, which `read` gives if it is not there yet.
    fn remembered<T: Clone>(
        &mut self,
        table: fn(&mut Readings) -> &mut FxHashMap<JobHit, T>,
        hit: JobHit,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if let Some(known) = table(&mut self.readings).get(&hit) {
            return known.clone();
        }
        let answer = read(self);
        table(&mut self.readings).insert(hit, answer.clone());
        answer
    }

    /// Like `read`, but remembered.
    pub fn candidate(&mut self, hit: JobHit, test_context: TestContext) -> Option<Arc<Candidate>> {
        let read = |reader: &mut Self| reader.read(hit, test_context).map(Arc::new);
        self.remembered(|readings| &mut readings.candidates, hit, read)
    }

    /// Reads the finding that starts on a hit. If the hit's rule declines the line, later rules are tried.
    pub fn read(&mut self, hit: JobHit, test_context: TestContext) -> Option<Candidate> {
        let rules = self.rules;
        let mut candidate = self.by_first_rule(hit, |hit, headline, neighbours| {
            candidate::read(rules, hit, headline, test_context, neighbours)
        })?;
        // A consequence shows its own stop, even where it is no finding.
        candidate.stops &= rules.get(hit.rule).role != RuleRole::Consequence;
        Some(candidate)
    }

    /// Where the finding on a hit ends. This costs far less than `read`.
    pub fn extent_end(&mut self, hit: JobHit) -> Option<ExtentEnd> {
        let rules = self.rules;
        let read = |reader: &mut Self| {
            reader.by_first_rule(hit, |hit, headline, neighbours| {
                candidate::read_end(rules, hit, headline, neighbours)
            })
        };
        self.remembered(|readings| &mut readings.extent_ends, hit, read)
    }

    /// Gives `read` the hit's rule and then each later one that matches, until one does not decline the line.
    fn by_first_rule<T>(
        &mut self,
        hit: JobHit,
        read: impl Fn(JobHit, LogLine, &mut Neighbours) -> ReadOutcome<T>,
    ) -> Option<T> {
        let rules = self.rules;
        let (text, own) = self.text_and_match(hit)?;
        let later = std::iter::once_with(|| rules.matches(&text, hit.window_reach)).flatten();
        let is_marked = hit.quoted.is_marked;
        let later = later.filter(|other| other.rule > hit.rule && (!is_marked || other.is_bare()));
        for matched in [own].into_iter().chain(later) {
            let headline = LogLine {
                at: hit.line_part(),
                text: text[matched.start..].to_owned(),
            };
            let mut neighbours = Neighbours {
                within: self.steps.output_around(hit.at),
                lines: &mut self.lines,
                latest_item: &mut self.latest_item,
                prefixes: &rules.wording().prefixes,
                form: LineForm {
                    stream: hit.stream,
                    is_wrapped: hit.is_wrapped,
                    keeps_level: !matched.is_bare(),
                    margin: hit.quoted.margin,
                },
            };
            let rule = matched.rule;
            match read(JobHit { rule, ..hit }, headline, &mut neighbours) {
                ReadOutcome::Found(found) => return Some(found),
                ReadOutcome::Nothing => return None,
                ReadOutcome::Declined => self.readings.dependencies.declined.push(hit),
            }
        }
        None
    }

    /// Whether the hit's rule may decline the line, and a later rule then make it an error.
    pub fn may_become_error(&mut self, hit: JobHit) -> bool {
        let rules = self.rules;
        let read = |reader: &mut Self| {
            reader.readings.dependencies.declined.push(hit);
            let (text, _) = reader.text_and_match(hit)?;
            let matches = rules.matches(&text, hit.window_reach);
            let later = matches.filter(|other| other.rule > hit.rule);
            let mut later = later.map(|other| rules.get(other.rule));
            let deciding =
                later.find(|rule| rule.role == RuleRole::Error || !rule.may_decline())?;
            Some(deciding.role)
        };
        let is_error = |reader: &mut Self| read(reader) == Some(RuleRole::Error);
        rules.get(hit.rule).may_decline()
            && self.remembered(|readings| &mut readings.may_become_errors, hit, is_error)
    }

    /// A group of the pattern that matched a hit.
    pub fn group(&mut self, hit: JobHit, name: &str) -> Option<String> {
        let (text, matched) = self.text_and_match(hit)?;
        let pattern = &self.rules.get(hit.rule).pattern;
        let groups = pattern.groups(&text[matched.start..])?;
        groups.get(name).map(str::to_owned)
    }

    /// The warnings in `step` that a tool failed on at `failure`, as errors that are scored by `strict_rule`.
    pub fn fatal_warnings(
        &mut self,
        step: Span,
        failure: JobHit,
        strict_rule: RuleId,
    ) -> Vec<Arc<Candidate>> {
        let read =
            |reader: &mut Self| fatal_warnings::as_errors(reader, step, failure, strict_rule);
        self.remembered(|readings| &mut readings.fatal_warnings, failure, read)
    }

    /// The hits in a wrapper's quotation, which ends at `end`. The scan may have missed them for their indentation.
    pub fn quoted_hits(&mut self, wrapper: JobHit, end: LinePart) -> Vec<JobHit> {
        let read = |reader: &mut Self| reader.read_quotation(wrapper, end);
        self.remembered(|readings| &mut readings.quotations, wrapper, read)
    }

    fn read_quotation(&mut self, wrapper: JobHit, end: LinePart) -> Vec<JobHit> {
        let within = self.steps.output_around(wrapper.at);
        let wrapper_match = self.text_and_match(wrapper);
        let is_marked = wrapper_match.is_some_and(|(_, matched)| !matched.is_bare());
        self.lines.keep_wrappings(false);
        let mut hits = Vec::new();
        let mut at = wrapper.line_part();
        while let Some(next) = self.lines.below(within, at)
            && next <= end
        {
            at = next;
            hits.extend(self.quoted_hit(wrapper, at, is_marked));
        }
        hits
    }

    /// The best hit on one line of a quotation, with or without the line's margin.
    fn quoted_hit(&mut self, wrapper: JobHit, at: LinePart, is_marked: bool) -> Option<JobHit> {
        let rules = self.rules;
        let log = wrapper.at.log;
        let line = self.lines.get(log, at);
        if !wrapper.stream.joins(line.stream) {
            return None;
        }
        let rest = line.after_prefixes();
        let blanks = rest.len() - rest.trim_ascii_start().len();
        let mut margins = vec![0, blanks, quotation_length(rest)];
        margins.dedup();
        let best_at = |margin| {
            let bare = without_margin(line, &rules.wording().prefixes, margin).text;
            let mut matches = rules.matches(bare, WindowReach::EVERY_RULE);
            let best = matches.find(|matched| !is_marked || matched.is_bare())?;
            Some((best.rule, margin))
        };
        let (rule, margin) = margins.into_iter().filter_map(best_at).min()?;
        Some(JobHit {
            at: Position { log, line: at.line },
            part: at.part,
            quoted: Quoted { margin, is_marked },
            rule,
            window_reach: WindowReach::EVERY_RULE,
            is_wrapped: false,
            ..wrapper
        })
    }

    /// The text that the hit's rule matched, and where. The lines around it are read in the same way from now on.
    fn text_and_match(&mut self, hit: JobHit) -> Option<(String, Match)> {
        self.lines.keep_wrappings(hit.is_wrapped);
        let line = self.lines.get(hit.at.log, hit.line_part());
        let line = without_margin(line, &self.rules.wording().prefixes, hit.quoted.margin);
        let matched = self.rules.try_one(hit.rule, line)?;
        Some((line.text.to_owned(), matched))
    }
}
