//! Builds a candidate, which is one occurrence of a finding, from a rule's match and the lines around it.

use super::details::{shown_headline, with_details};
use super::extent;
use super::frames::{self, Trace};
use super::lines::{FindingLines, LogLine, Neighbours};
use super::message::{self, RuleMatch};
use super::signature::{self, GroupingKeys, TestReason};
use super::{fingerprint, places, retry, symbols, values};
use crate::diagnose::runners::{TestContext, TestOwners};
use crate::line::LinePart;
use crate::model::{Finding, Kind, Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{Groups, Rule, RuleId, RuleRole, Rules, Severity, Wording};
use crate::text::width::clip;

const LONGEST_NAME: usize = 1000;
pub const MOST_ITEMS: usize = 500;

/// One occurrence of a finding, before it is ranked and merged with its repeats.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub finding: Finding,
    /// The rule used for scoring. Not `hit.rule` when a warning is made an error.
    pub rule: RuleId,
    /// The hit that the finding was read from, with the rule that accepted the line.
    pub hit: JobHit,

    /// The last of the finding's lines.
    pub end: LinePart,
    /// Candidates of one job with the same key, role and `source_line` are merged into one finding.
    pub dedup_key: u64,
    pub source_line: Option<u32>,
    /// The test that the rule's groups name.
    pub test: Option<String>,
    /// The message is too generic to group by, so the test id is hashed.
    pub is_signed_by_test: bool,
    /// The translation unit: the file that was being compiled.
    pub unit: Option<String>,
    /// The error came from instantiating a template.
    pub is_instantiation: bool,
    /// The error is in a library's header, and the log shows no project code that led there.
    pub is_in_library: bool,
    /// The log says that the error was ignored, or will be retried.
    pub is_excused: bool,
    /// Set if the finding ends a command that is tried again: the most lines that the failed attempt can have, down to
    /// the line that tells of the retry.
    pub retried_lines: Option<Span>,
    /// The message says that something failed, but not what is wrong.
    pub is_hollow: bool,
    /// For a wrapper: its own message, since `finding.message` may be a line that it quotes.
    pub heading: Option<String>,
    /// A wrapper reports this error as the reason for its own failure.
    pub is_inner: bool,
    /// This is a wrapper whose inner error was found.
    pub has_inner: bool,
    /// A runner says that the test which printed the error failed.
    pub fails_test: bool,
    /// The line shows that a tool stopped the build.
    pub stops: bool,
    /// The finding has given up its values and most of its frames.
    pub is_abridged: bool,
}

impl Candidate {
    /// Whether the candidate names a test, or was printed by one. No other can be a test's reason.
    pub fn may_fail_test(&self, owners: &TestOwners) -> bool {
        let is_near_test = || self.test.is_some() || owners.of(self.hit).next().is_some();
        self.finding.role == Role::Error && is_near_test()
    }

    pub fn is_bulky(&self) -> bool {
        self.finding.frames.len() > 1 || self.finding.values.is_some()
    }

    /// Drops the values, and all frames but the one that the ranking reads.
    pub fn drop_bulk(&mut self) {
        let frames = std::mem::take(&mut self.finding.frames);
        self.finding
            .frames
            .extend(frames.into_iter().find(|frame| frame.is_own));
        self.finding.values = None;
        self.is_abridged = true;
    }

    /// Restores a wrapper's own message once its inner error is a separate finding, so that the error is not shown
    /// twice.
    pub fn yield_to_inner(&mut self) {
        self.has_inner = true;
        if let Some(heading) = self.heading.take() {
            self.dedup_key = signature::of_message(self.finding.kind, &heading, None);
            self.finding.signature = self.dedup_key;
            self.finding.message = heading;
        }
    }

    /// Prevents merging with similar failures of other packages, which have their own files and commands.
    pub fn keep_within(&mut self, package: &str) {
        self.dedup_key = signature::within(self.dedup_key, package);
    }

    /// Signs a failure that gives no reason with its test's `id`, so that it groups with no other test's.
    pub fn sign_by_test(&mut self, id: &str) {
        self.finding.signature = signature::of_test(id);
        self.dedup_key = self.finding.signature;
    }
}

/// The result of reading a match together with the lines around it.
pub enum ReadOutcome<T> {
    Found(T),
    /// The rule applies, and says that the line is no finding.
    Nothing,
    /// The lines around the match show that the rule does not apply. A later rule may.
    Declined,
}

impl<T> ReadOutcome<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> ReadOutcome<U> {
        match self {
            Self::Found(found) => ReadOutcome::Found(convert(found)),
            Self::Nothing => ReadOutcome::Nothing,
            Self::Declined => ReadOutcome::Declined,
        }
    }
}

/// The last of a finding's lines, and the rule that took them.
#[derive(Clone, Copy)]
pub struct ExtentEnd {
    pub rule: RuleId,
    pub at: LinePart,
}

/// Reads only where the finding at `headline` ends.
pub fn read_end(
    rules: &Rules,
    hit: JobHit,
    headline: LogLine,
    neighbours: &mut Neighbours,
) -> ReadOutcome<ExtentEnd> {
    let found = read_lines(rules, hit, headline, TestContext::default(), neighbours);
    found.map(|(lines, _)| ExtentEnd {
        rule: hit.rule,
        at: lines.last().at,
    })
}

/// Reads the finding at `headline` by the rule of `hit`.
pub fn read(
    rules: &Rules,
    hit: JobHit,
    headline: LogLine,
    test_context: TestContext,
    neighbours: &mut Neighbours,
) -> ReadOutcome<Candidate> {
    let found = read_lines(rules, hit, headline, test_context, neighbours);
    found.map(|(lines, groups)| from_lines(rules, hit, &lines, &groups, neighbours))
}

/// A finding's lines, and the groups of the rule's patterns in them.
fn read_lines<'a>(
    rules: &'a Rules,
    hit: JobHit,
    headline: LogLine,
    test_context: TestContext,
    neighbours: &mut Neighbours,
) -> ReadOutcome<(FindingLines, Groups<'a>)> {
    let rule = rules.get(hit.rule);
    let wording = rules.wording();
    let Some(own_groups) = rule.pattern.groups(&headline.text) else {
        return ReadOutcome::Declined;
    };
    let Some(mut lines) = extent::read(neighbours, headline, test_context, rule, rules) else {
        return ReadOutcome::Declined;
    };
    let is_hint = rule.is_guess() && rule.severity == Severity::Hint;
    if rule.role.finding_role().is_none()
        || (is_hint && is_harmless(&lines.headline().text, wording))
    {
        return ReadOutcome::Nothing;
    }

    let mut groups = with_details(own_groups, rule, &lines, wording);
    groups.push("scope", test_context.scope.unwrap_or_default());
    if rule.role == RuleRole::Error {
        add_omitted_lines(rules, rule, &groups, &mut lines, neighbours);
    }
    ReadOutcome::Found((lines, groups))
}

fn from_lines(
    rules: &Rules,
    hit: JobHit,
    lines: &FindingLines,
    groups: &Groups,
    neighbours: &mut Neighbours,
) -> Candidate {
    let rule = rules.get(hit.rule);
    let wording = rules.wording();
    let test = test_name(rule, groups);
    let mut values = None;
    if matches!(rule.kind, Kind::Test | Kind::Crash | Kind::Other) && rule.role == RuleRole::Error {
        values = values::read(&lines.all, wording);
    }
    let matched = RuleMatch {
        values: values.as_ref(),
        rules,
        rule,
        groups,
        lines,
    };
    let message = match test {
        Some(_) => matched.message_of_test(),
        None => matched.message(),
    };
    let mut trace = trace_of(&matched, test.as_deref());
    let mut finding = new_finding(&matched, message.text, neighbours);
    finding.role = rule.role.finding_role().unwrap_or(Role::Error);
    finding.location = trace.location(wording);
    finding.reason = message.reason;
    let is_hollow = message.is_hollow && finding.values.is_none();
    let keys = keys_of(rule, groups, &finding, &trace, test.as_deref(), wording);
    let by_test = || GroupingKeys::both(signature::of_test(test.as_deref().unwrap_or_default()));
    let is_signed_by_test = keys.is_none();
    let keys = keys.unwrap_or_else(by_test);
    finding.signature = keys.signature;
    let source_line = finding.source_line();
    // The place is added after the keys are made, so that tests which fail for one reason merge into one finding.
    if test.is_some() {
        add_mentioned_place(&mut trace, &matched, test.as_deref());
        finding.location = trace.location(wording);
    }
    finding.frames = trace.frames;
    finding.fingerprint = fingerprint::of_finding(&finding, lines, wording);
    finding.message = clip(&finding.message, message::LONGEST);
    finding.reason = finding.reason.map(|reason| clip(&reason, message::LONGEST));
    let mut may_end_command = rule.role == RuleRole::Consequence;
    let mut is_excused = false;
    if rule.role == RuleRole::Error {
        let next = next_line_of_text(lines, neighbours);
        is_excused = has_excuse(lines, next.as_ref(), wording);
        let is_above_loop = next.is_some_and(|next| wording.is_echo_of_loop(&next.text));
        may_end_command = rule.stops || is_hollow || is_excused || is_above_loop;
    }
    let mut retried_lines = None;
    if may_end_command {
        retried_lines = retry::retried_lines(lines, neighbours, rules);
    }
    Candidate {
        finding,
        rule: hit.rule,
        hit,

        end: lines.last().at,
        dedup_key: keys.dedup_key,
        source_line,
        test,
        is_signed_by_test,
        unit: trace.unit,
        is_instantiation: trace.is_instantiation && rule.kind == Kind::Compile,
        is_in_library: trace.is_in_library,
        is_excused,
        retried_lines,
        is_hollow,
        heading: rule
            .wraps
            .map(|_| clip(&matched.rule_message(), message::LONGEST)),
        is_inner: false,
        has_inner: false,
        fails_test: false,
        stops: rule.stops && rule.role != RuleRole::Warning,
        is_abridged: false,
    }
}

/// Whether a line with a word such as "failed" reports no failure, as in `12 examples, 0 failures`. A progress line may
/// still report one after a colon.
fn is_harmless(text: &str, wording: &Wording) -> bool {
    let is_only_progress =
        wording.is_progress(text) && !text.contains(": ") && !wording.is_hollow(Kind::Other, text);
    is_only_progress || wording.is_good_news(text) || wording.is_advice(text)
}

/// Adds nearby lines that the rule left out, but that give the error's reason or place.
fn add_omitted_lines(
    rules: &Rules,
    rule: &Rule,
    groups: &Groups,
    lines: &mut FindingLines,
    neighbours: &mut Neighbours,
) {
    if lines.is_headline_apart || rule.is_custom {
        return;
    }
    if lines.last().text.ends_with(':') && rule.wraps.is_none() {
        extent::add_introduced(neighbours, lines, rule, rules);
    }
    if lines.headline == 0 && groups.get("file").is_none() {
        extent::add_place_above(neighbours, lines, rules.wording());
    }
}

/// A finding whose role, places and signature are still to be set.
fn new_finding(matched: &RuleMatch, message: String, neighbours: &mut Neighbours) -> Finding {
    let RuleMatch {
        rule,
        groups,
        lines,
        ..
    } = *matched;
    let wording = matched.rules.wording();
    let log = neighbours.within.log;
    let shown = lines.shown();
    let last_line = shown[shown.len() - 1].at.line;
    let extent = Span {
        log,
        first: shown[0].at.line,
        last: neighbours.lines.last_row(log, last_line),
    };
    let mut finding = Finding::new(message, 0, extent);
    finding.kind = rule.kind;
    finding.tool.clone_from(&rule.tool);
    finding.rule = rule.id();
    finding.guess = rule.is_guess();
    finding.line = shown_headline(rule, lines, wording).at.line;
    finding.items = items(rule, groups, lines);
    if let Some(target) = groups.get("target") {
        finding.targets.push(clip(target, LONGEST_NAME).into());
    }
    finding.values = matched.values.cloned().map(Box::new);
    if neighbours.form.stream.is_named() {
        let headline = lines.headline().at;
        let name = neighbours.lines.stream_name(log, headline);
        finding.stream = name.map(|name| clip(&name, LONGEST_NAME));
    }
    finding
}

fn trace_of(matched: &RuleMatch, test: Option<&str>) -> Trace {
    let RuleMatch {
        rule,
        groups,
        lines,
        ..
    } = *matched;
    let wording = matched.rules.wording();
    let named = places::location_in(groups).filter(|place| !wording.is_nowhere(&place.file));
    // A stack trace does not explain a failure of the machine.
    if rule.kind == Kind::Infrastructure {
        let headline_alone = &lines.all[lines.headline..=lines.headline];
        return frames::read(headline_alone, 0, named, wording);
    }
    let named = named.or_else(|| places::above_snippet(lines, wording));
    let mut trace = frames::read(&lines.all, lines.headline, named, wording);
    match test {
        Some(test) => trace.disown_other_domains(test),
        None => add_mentioned_place(&mut trace, matched, None),
    }
    trace
}

/// For an error with no frame in the project's code: adds a place that its lines mention, or else its test's file.
fn add_mentioned_place(trace: &mut Trace, matched: &RuleMatch, test: Option<&str>) {
    let RuleMatch { rule, lines, .. } = *matched;
    if rule.role != RuleRole::Error
        || rule.kind == Kind::Infrastructure
        || trace.own_frame().is_some()
    {
        return;
    }
    let wording = matched.rules.wording();
    let line = lines.headline().at.line;
    let of_test = || places::file_of_test(test?, line, wording);
    trace
        .frames
        .extend(places::own_place(lines, wording).or_else(of_test));
}

fn test_name(rule: &Rule, groups: &Groups) -> Option<String> {
    let name = match &rule.id {
        Some(id) => groups.fill(id),
        None => groups.get("test")?.to_owned(),
    };
    if name.is_empty() {
        return None;
    }
    Some(clip(&name, LONGEST_NAME))
}

/// The signature and dedup key. `None` if a test's reason is too generic to group by.
fn keys_of(
    rule: &Rule,
    groups: &Groups,
    finding: &Finding,
    trace: &Trace,
    test: Option<&str>,
    wording: &Wording,
) -> Option<GroupingKeys> {
    if let Some(symbol) = groups.get("symbol") {
        return Some(GroupingKeys::both(signature::of_symbol(rule.kind, symbol)));
    }
    if let Some(test) = test {
        if rule.is_custom {
            return Some(GroupingKeys::both(signature::of_test(test)));
        }
        let text = finding.reason.as_deref()?;
        let reason = TestReason {
            text,
            values: finding.values.as_deref(),
            own_frame: trace.own_frame(),
            is_hollow: wording.is_hollow(rule.kind, text),
        };
        return signature::of_reason(rule.kind, &reason, test);
    }

    let location = finding.location.as_ref();
    let mut keys = GroupingKeys::both(signature::of_message(rule.kind, &finding.message, location));
    if let Some(location) = location
        && matches!(rule.kind, Kind::Compile | Kind::Lint)
    {
        if trace.is_instantiation {
            keys.dedup_key = signature::of_instantiation(location);
        } else if !frames::is_header(&location.file) {
            // A header is reached by a different path from each folder that includes it.
            keys.dedup_key = signature::within(keys.dedup_key, &location.file);
        }
        if let Some(stream) = &finding.stream {
            keys.dedup_key = signature::within(keys.dedup_key, stream);
        }
    }
    Some(keys)
}

/// The things that an error lists, such as a link's undefined symbols.
fn items(rule: &Rule, groups: &Groups, lines: &FindingLines) -> Vec<String> {
    let tidy = |item: &str| clip(&symbols::tidy(item.trim_matches('"')), message::LONGEST);
    let Some(pattern) = &rule.items else {
        return Vec::from_iter(groups.get("symbol").map(tidy));
    };
    let listed = lines
        .all
        .iter()
        .filter_map(|line| pattern.groups(&line.text));
    let items = listed.filter_map(|groups| groups.get("item").map(tidy));
    items.take(MOST_ITEMS).collect()
}

/// The line under a finding, or the one after that if it is blank.
fn next_line_of_text(lines: &FindingLines, neighbours: &mut Neighbours) -> Option<LogLine> {
    let next = neighbours.below(lines.last().at)?;
    if next.text.is_empty() {
        return neighbours.below(next.at);
    }
    Some(next)
}

/// Whether the headline, the last line or the `next` line of text says that the error was ignored or will be retried.
fn has_excuse(lines: &FindingLines, next: Option<&LogLine>, wording: &Wording) -> bool {
    let last = lines.last();
    let headline = Some(lines.headline()).filter(|headline| headline.at != last.at);
    let mut lines = headline.into_iter().chain([last]).chain(next);
    lines.any(|line| wording.is_excuse(&line.text))
}

/// A guessed error, made from lines that no rule matched.
pub fn unmatched_error(
    text: &str,
    lines: &[LogLine],
    extent: Span,
    kind: Kind,
    wording: &Wording,
) -> Finding {
    let message = message::tidy(text);
    let lines = FindingLines::new(lines.to_vec(), lines.len().saturating_sub(1));
    let place = places::own_place(&lines, wording).filter(|place| place.location.line.is_some());
    let signature = signature::of_message(kind, &message, None);
    Finding {
        kind,
        tool: "unknown".into(),
        rule: Finding::LAST_OUTPUT_RULE.into(),
        guess: true,
        location: place.as_ref().map(|place| place.location.clone()),
        frames: Vec::from_iter(place),
        fingerprint: fingerprint::of_line(&message, wording),
        ..Finding::new(clip(&message, message::LONGEST), signature, extent)
    }
}
