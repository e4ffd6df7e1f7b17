//! Collects command hints: the lines that show how a job was run, such as echoed commands, scripts and folders.
//!
//! The rule format calls them clues (`role = "clue"`).

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::line::{JobLines, Position, Stream};
use crate::model::{Finding, Span, Tests};
use crate::rules::scan::JobHit;
use crate::rules::{Groups, JobText, Rule, RuleId, RuleRole, Rules, has_match};
use crate::text::shell;

/// Between two findings, this many of a rule's first hints are kept, and as many of its last.
const KEPT_AT_EACH_END: usize = 50;
/// A longer script is of no use as a command.
const LONGEST_SCRIPT: usize = 16 * 1024;

/// The words of a simple command.
pub type Words = Arc<[String]>;

pub struct CommandHint<'a> {
    pub at: Position,
    pub stream: Stream,
    pub rule: &'a Rule,
    /// The line echoes a command, so the hints above it are about another command.
    pub starts_command: bool,
    /// The simple commands that the line echoes, split once here because every finding below searches them.
    pub commands: Vec<Words>,
    groups: Groups<'a>,
    gathered: Option<Arc<str>>,
}

impl CommandHint<'_> {
    pub fn group(&self, name: &str) -> Option<Arc<str>> {
        if self.rule.gathers.as_deref() == Some(name) {
            return self.gathered.clone();
        }
        self.groups.get(name).map(Arc::from)
    }
}

/// The job's hints that are near enough to a finding to matter, in order.
pub fn collect<'a>(
    text: JobText,
    rules: &'a Rules,
    findings: &[Finding],
    tests: Option<&Tests>,
) -> Vec<CommandHint<'a>> {
    let in_tests = tests.map_or(&[][..], |tests| &tests.quoted_hints);
    let mut lines = text.lines(rules);
    let mut all = Vec::new();
    for hit in nearest_hits(text, rules, findings) {
        if in_tests.iter().any(|&output| hit.at.is_in(output)) {
            continue;
        }
        let Some(hint) = read(hit, rules, &mut lines) else {
            continue;
        };
        // A diff's `+ line` inside a finding looks like a shell trace, but is no command.
        let is_quoted = |finding: &Finding| hit.at.is_in(finding.extent);
        if !hint.starts_command || !findings.iter().any(is_quoted) {
            all.push(hint);
        }
    }
    all
}

/// Identifies one rule's hints between two findings.
#[derive(PartialEq, Eq, Hash)]
struct HintBucket {
    findings_above: usize,
    rule: RuleId,
}

fn nearest_hits(text: JobText, rules: &Rules, findings: &[Finding]) -> Vec<JobHit> {
    let mut headlines: Vec<Position> = findings.iter().map(Position::of_headline).collect();
    headlines.sort_unstable();
    let mut kept: FxHashMap<HintBucket, VecDeque<JobHit>> = FxHashMap::default();
    let is_hint = |rule: &Rule| rule.role == RuleRole::CommandHint;
    for &span in &text.job.spans {
        text.visit_scanned(rules, span, is_hint, |hit| {
            let bucket = HintBucket {
                findings_above: headlines.partition_point(|&headline| headline < hit.at),
                rule: hit.rule,
            };
            let hits = kept.entry(bucket).or_default();
            if hits.len() == 2 * KEPT_AT_EACH_END {
                hits.remove(KEPT_AT_EACH_END);
            }
            hits.push_back(hit);
        });
    }
    let mut hits: Vec<JobHit> = kept.into_values().flatten().collect();
    hits.sort_by_key(|hit| (hit.at, hit.part));
    hits
}

fn read<'a>(hit: JobHit, rules: &'a Rules, lines: &mut JobLines) -> Option<CommandHint<'a>> {
    let rule = rules.get(hit.rule);
    let line = lines.get(hit.at.log, hit.line_part());
    let matched = rules.try_one(hit.rule, line)?;
    let groups = rule.pattern.groups(&line.text[matched.start..])?;
    let mut gathered = None;
    if rule.gathers.is_some() {
        gathered = gather(hit, rule, lines);
    }
    let mut hint = CommandHint {
        at: hit.at,
        stream: hit.stream,
        rule,
        starts_command: rule.pattern.has_group("command"),
        commands: Vec::new(),
        groups,
        gathered,
    };
    if let Some(echo) = hint.group("command").or_else(|| hint.group("inner")) {
        hint.commands = commands_in(&echo);
    }
    Some(hint)
}

pub fn commands_in(script: &str) -> Vec<Words> {
    let commands = shell::simple_commands(script);
    commands.into_iter().map(Words::from).collect()
}

/// The text for a rule's `gathers`: the line above the hint if the rule has `before`, or else the lines below.
fn gather(hit: JobHit, rule: &Rule, lines: &mut JobLines) -> Option<Arc<str>> {
    let log = hit.at.log;
    let within = Span::all_of(log);
    let mut at = hit.line_part();
    if let Some(before) = &rule.extent.before {
        let above = lines.above(within, at)?;
        let text = lines.get(log, above).text;
        if !before.matches(text) {
            return None;
        }
        return Some(text.trim().into());
    }

    let mut taken = Vec::new();
    let mut looked_at = 0;
    while let Some(below) = lines.below(within, at) {
        at = below;
        looked_at += 1;
        let text = lines.get(log, at).text;
        if has_match(&rule.extent.until, text) {
            break;
        }
        if looked_at > rule.extent.limit || has_match(&rule.unless, text) {
            return None;
        }
        if rule.extent.body.is_none() {
            taken.push(text.to_owned());
        } else if has_match(&rule.extent.body, text) {
            taken.push(text.trim_start().to_owned());
        }
    }
    let script = taken.join("\n");
    let script = script.trim();
    if script.is_empty() || script.len() > LONGEST_SCRIPT {
        return None;
    }
    Some(script.into())
}
