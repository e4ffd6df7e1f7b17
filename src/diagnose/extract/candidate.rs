//! A candidate is one occurrence of a finding. This builds one from a rule's match and the lines around it.

use super::details::{shown_headline, with_details};
use super::extent::{self, TestSetting};
use super::frames::{self, Trace};
use super::lines::{Neighbours, Row, Rows};
use super::message::{self, Source};
use super::signature::{self, Reason, Signed};
use super::{fingerprint, places, symbols, values};
use crate::line::LinePart;
use crate::model::{Finding, Kind, Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{Groups, Meaning, Rule, RuleId, Rules, Severity, Wording, template};
use crate::text::width::clip;

const LONGEST_NAME: usize = 1000;
pub const MOST_ITEMS: usize = 500;

/// One occurrence of a finding, before it is ranked and merged with its repeats.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub finding: Finding,
    /// The rule that gives it its standing.
    pub rule: RuleId,
    /// What it was read from, with the rule that made it.
    pub hit: JobHit,

    pub end: LinePart,
    /// Equal for the candidates of one job that are one finding, if they also have one `source_line`.
    pub sameness: u64,
    pub source_line: Option<u32>,
    /// The test that it names.
    pub test: Option<String>,
    /// It gives no telling reason, so its signature is that of its test.
    pub is_known_by_test: bool,
    /// The file that was being compiled.
    pub unit: Option<String>,
    pub is_instantiation: bool,
    /// It is in a library's header, and none of the project's own code is said to have led there.
    pub is_in_library: bool,
    /// The log says that it was ignored, or will be tried again.
    pub is_excused: bool,
    /// Its message says that something failed, and not what is wrong.
    pub is_hollow: bool,
    /// For a wrapper: its own words, where its message is a statement that it quotes.
    pub heading: Option<String>,
    /// It is the error that a wrapper reports.
    pub is_inner: bool,
    /// It is a wrapper whose inner error was found.
    pub has_inner: bool,
    /// A runner says that the test which printed it failed.
    pub fails_test: bool,
}

impl Candidate {
    /// Makes it a wrapper whose inner error is a finding of its own, and so must not be its message too.
    pub fn yield_to_inner(&mut self) {
        self.has_inner = true;
        if let Some(heading) = self.heading.take() {
            self.sameness = signature::of_message(self.finding.kind, &heading, None);
            self.finding.signature = self.sameness;
            self.finding.message = heading;
        }
    }

    /// Keeps it apart from like failures of other packages, which have files and commands of their own.
    pub fn keep_within(&mut self, package: &str) {
        self.sameness = signature::within(self.sameness, package);
    }

    /// Makes a failure with no reason of its own that of the test `id` alone.
    pub fn sign_by_test(&mut self, id: &str) {
        self.finding.signature = signature::of_test(id);
        self.sameness = self.finding.signature;
    }
}

/// What becomes of a match once the lines around it have been read.
pub enum Outcome {
    Found(Box<Candidate>),
    /// The rule applies, and says that the line is no finding.
    Nothing,
    /// The lines around it show that the rule does not apply.
    Declined,
}

/// `hit` has the rule to read by.
pub fn read(
    rules: &Rules,
    hit: JobHit,
    headline: Row,
    setting: TestSetting,
    neighbours: &mut Neighbours,
) -> Outcome {
    let rule = rules.get(hit.rule);
    let wording = rules.wording();
    let Some(own_groups) = rule.pattern.groups(&headline.text) else {
        return Outcome::Declined;
    };
    let Some(mut rows) = extent::read(neighbours, headline, setting, rule, wording) else {
        return Outcome::Declined;
    };
    let Some(role) = rule.role.role() else {
        return Outcome::Nothing;
    };

    if rule.guesses()
        && rule.severity == Severity::Hint
        && tells_of_no_failure(&rows.headline().text, wording)
    {
        return Outcome::Nothing;
    }

    let mut groups = with_details(own_groups, rule, &rows, wording);
    groups.push("scope", setting.scope.unwrap_or_default());
    if rule.role == Meaning::Error {
        complete(rules, rule, &groups, &mut rows, neighbours);
    }
    let test = test_name(rule, &groups);
    let mut values = None;
    if matches!(rule.kind, Kind::Test | Kind::Crash | Kind::Other) && rule.role == Meaning::Error {
        values = values::read(&rows.all, wording);
    }
    let source = Source {
        values: values.as_ref(),
        rules,
        rule,
        groups: &groups,
        rows: &rows,
    };
    let message = match test {
        Some(_) => source.message_of_test(),
        None => source.message(),
    };
    let mut trace = trace_of(&source, test.as_deref());
    let mut finding = describe(&source, message.text, neighbours);
    finding.role = role;
    finding.location = trace.location(wording);
    finding.reason = message.reason;
    let is_hollow = message.is_hollow && finding.values.is_none();
    let signed = sign(rule, &groups, &finding, &trace, test.as_deref(), wording);
    let by_test = || Signed::by(signature::of_test(test.as_deref().unwrap_or_default()));
    let is_known_by_test = signed.is_none();
    let signed = signed.unwrap_or_else(by_test);
    finding.signature = signed.signature;
    let source_line = finding.source_line();
    // Tests with one reason are one finding, though each mentions a place of its own.
    if test.is_some() {
        add_mentioned_place(&mut trace, &source, test.as_deref());
        finding.location = trace.location(wording);
    }
    finding.frames = trace.frames;
    finding.fingerprint = fingerprint::of_finding(&finding, &rows, wording);
    finding.message = clip(&finding.message, message::LONGEST);
    finding.reason = finding.reason.map(|reason| clip(&reason, message::LONGEST));
    Outcome::Found(Box::new(Candidate {
        finding,
        rule: hit.rule,
        hit,

        end: rows.last().at,
        sameness: signed.sameness,
        source_line,
        test,
        is_known_by_test,
        unit: trace.unit,
        is_instantiation: trace.is_instantiation && rule.kind == Kind::Compile,
        is_in_library: trace.is_in_library,
        is_excused: rule.role == Meaning::Error && is_excused(&rows, neighbours, wording),
        is_hollow,
        heading: rule.wraps.map(|_| clip(&source.stated(), message::LONGEST)),
        is_inner: false,
        has_inner: false,
        fails_test: false,
    }))
}

/// Whether a word such as "failed" in a line is no complaint. After a colon, even a progress line may hold one.
fn tells_of_no_failure(text: &str, wording: &Wording) -> bool {
    let is_only_progress =
        wording.is_progress(text) && !text.contains(": ") && !wording.is_hollow(Kind::Other, text);
    is_only_progress || wording.is_good_news(text) || wording.is_advice(text)
}

/// Adds the lines beside an error that its rule has left out, though they give its reason or its place.
fn complete(
    rules: &Rules,
    rule: &Rule,
    groups: &Groups,
    rows: &mut Rows,
    neighbours: &mut Neighbours,
) {
    if rows.is_headline_apart || rule.is_custom {
        return;
    }
    if rows.last().text.ends_with(':') && rule.wraps.is_none() {
        extent::add_introduced(neighbours, rows, rule, rules);
    }
    if rows.headline == 0 && groups.get("file").is_none() {
        extent::add_place_above(neighbours, rows, rules.wording());
    }
}

/// The finding, but for its role, its places and its signature.
fn describe(source: &Source, message: String, neighbours: &mut Neighbours) -> Finding {
    let Source {
        rule, groups, rows, ..
    } = *source;
    let wording = source.rules.wording();
    let log = neighbours.within.log;
    let shown = rows.shown();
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
    finding.guess = rule.guesses();
    finding.line = shown_headline(rule, rows, wording).at.line;
    finding.items = items(rule, groups, rows);
    if let Some(target) = groups.get("target") {
        finding.targets.push(clip(target, LONGEST_NAME).into());
    }
    finding.values = source.values.cloned();
    if neighbours.stream.is_named() {
        let headline = rows.headline().at;
        let name = neighbours
            .lines
            .stream_name(log, headline, &wording.prefixes);
        finding.stream = name.map(|name| clip(&name, LONGEST_NAME));
    }
    finding
}

fn trace_of(source: &Source, test: Option<&str>) -> Trace {
    let Source {
        rule, groups, rows, ..
    } = *source;
    let wording = source.rules.wording();
    let named = places::location_in(groups).filter(|place| !wording.is_nowhere(&place.file));
    // Where the code was when the machine failed under it says nothing.
    if rule.kind == Kind::Infrastructure {
        let headline_alone = &rows.all[rows.headline..=rows.headline];
        return frames::read(headline_alone, 0, named, wording);
    }
    let named = named.or_else(|| places::pointed_at(rows, wording));
    let mut trace = frames::read(&rows.all, rows.headline, named, wording);
    match test {
        Some(test) => trace.tell_packages_apart(test),
        None => add_mentioned_place(&mut trace, source, None),
    }
    trace
}

/// Gives an error with no frame of the project's own a place that its lines mention, or else its test's file.
fn add_mentioned_place(trace: &mut Trace, source: &Source, test: Option<&str>) {
    let Source { rule, rows, .. } = *source;
    if rule.role != Meaning::Error
        || rule.kind == Kind::Infrastructure
        || trace.own_frame().is_some()
    {
        return;
    }
    let wording = source.rules.wording();
    let line = rows.headline().at.line;
    let of_test = || places::file_of_test(test?, line, wording);
    trace
        .frames
        .extend(places::own_place(rows, wording).or_else(of_test));
}

fn test_name(rule: &Rule, groups: &Groups) -> Option<String> {
    let name = match &rule.id {
        Some(id) => template::fill(id, groups),
        None => groups.get("test")?.to_owned(),
    };
    if name.is_empty() {
        return None;
    }
    Some(clip(&name, LONGEST_NAME))
}

/// `None` if it is known only by its test.
fn sign(
    rule: &Rule,
    groups: &Groups,
    finding: &Finding,
    trace: &Trace,
    test: Option<&str>,
    wording: &Wording,
) -> Option<Signed> {
    if let Some(symbol) = groups.get("symbol") {
        return Some(Signed::by(signature::of_symbol(rule.kind, symbol)));
    }
    if let Some(test) = test {
        if rule.is_custom {
            return Some(Signed::by(signature::of_test(test)));
        }
        let text = finding.reason.as_deref()?;
        let reason = Reason {
            text,
            values: finding.values.as_ref(),
            own_frame: trace.own_frame(),
            is_hollow: wording.is_hollow(rule.kind, text),
        };
        return signature::of_reason(rule.kind, &reason, test);
    }

    let location = finding.location.as_ref();
    let mut signed = Signed::by(signature::of_message(rule.kind, &finding.message, location));
    if let Some(location) = location
        && matches!(rule.kind, Kind::Compile | Kind::Lint)
    {
        if trace.is_instantiation {
            signed.sameness = signature::of_mistake(location);
        } else if !frames::is_header(&location.file) {
            // A header is reached by a different path from each folder that includes it.
            signed.sameness = signature::within(signed.sameness, &location.file);
        }
        if let Some(stream) = &finding.stream {
            signed.sameness = signature::within(signed.sameness, stream);
        }
    }
    Some(signed)
}

fn items(rule: &Rule, groups: &Groups, rows: &Rows) -> Vec<String> {
    let tidy = |item: &str| clip(&symbols::tidy(item.trim_matches('"')), message::LONGEST);
    let Some(pattern) = &rule.items else {
        return Vec::from_iter(groups.get("symbol").map(tidy));
    };
    let listed = rows.all.iter().filter_map(|row| pattern.groups(&row.text));
    let items = listed.filter_map(|groups| groups.get("item").map(tidy));
    items.take(MOST_ITEMS).collect()
}

/// Whether the headline, the finding's last line or the next line of text is an excuse.
fn is_excused(rows: &Rows, neighbours: &mut Neighbours, wording: &Wording) -> bool {
    let last = rows.last();
    let mut next = neighbours.below(last.at);
    if let Some(blank) = next.take_if(|row| row.text.is_empty()) {
        next = neighbours.below(blank.at);
    }
    let mut rows = [rows.headline(), last].into_iter().chain(&next);
    rows.any(|row| wording.is_excuse(&row.text))
}

/// A guess at lines that no rule matched.
pub fn unmatched_error(text: &str, rows: &[Row], extent: Span, wording: &Wording) -> Finding {
    let message = message::tidy(text);
    let rows = Rows::new(rows.to_vec(), rows.len().saturating_sub(1));
    let place = places::own_place(&rows, wording).filter(|place| place.location.line.is_some());
    let signature = signature::of_message(Kind::Other, &message, None);
    Finding {
        role: Role::Error,
        tool: "unknown".into(),
        rule: Finding::LAST_OUTPUT_RULE.into(),
        guess: true,
        location: place.as_ref().map(|place| place.location.clone()),
        frames: Vec::from_iter(place),
        fingerprint: fingerprint::of_line(&message, wording),
        ..Finding::new(clip(&message, message::LONGEST), signature, extent)
    }
}
