//! Properties of the rules and the scan that must hold at any size of log.

use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::line::{Envelope, is_command};
use crate::rules::scan::{JobHits, WHOLE_JOB, windows_before_stops};
use crate::rules::{Definitions, Pattern, Rule, RuleClass, RuleId, RuleRole, SampleLog};
use crate::testing::{RULE_FILES, RULES};

fn rules_with_samples() -> impl Iterator<Item = Rule> {
    RULE_FILES.rules.iter().cloned().map(Rule::from)
}

#[test]
fn every_built_in_table_agrees_with_its_samples() {
    assert_eq!(RULE_FILES.rules.len(), RULES.all().len());
    for rule in rules_with_samples() {
        assert!(!rule.samples.texts.is_empty(), "{}", rule.id());
    }
    for phrase in &RULE_FILES.phrases {
        assert!(!phrase.samples.is_empty(), "{}", phrase.pattern.source);
    }
    let faults = samples::check(&RULES, &RULE_FILES);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn only_vague_guesses_have_a_window() {
    for rule in RULES.all().filter(|rule| rule.window.is_some()) {
        assert!(rule.tool == "general" && rule.is_guess(), "{}", rule.id());
        assert!(rule.window >= Some(20_000), "{}", rule.id());
    }
}

#[test]
fn every_sample_is_found_with_filler_after_it() {
    let past_every_window = RULES.windows().last().unwrap() + 10;
    for rule in rules_with_samples().filter(|rule| rule.role.finding_role().is_some()) {
        let count = rule.window.map_or(past_every_window, |window| window - 10);
        let filler = "\n".repeat(count as usize) + "staged a file\n";
        for sample in &rule.samples.texts {
            let findings = samples::findings_in(&RULES, &format!("{sample}{filler}")).unwrap();
            let is_found = findings.iter().any(|finding| finding.rule == rule.id());
            assert!(is_found, "{}: {sample}", rule.id());
        }
    }
}

/// Rules that the prefilter has to treat in each of its ways, and small windows.
const USERS_RULES: &str = r#"
mute = ['^muted\b']
[[rule]]
name = "any-case"
pattern = '(?i)oops|went sideways'
[[rule]]
name = "no-literal"
pattern = '^\d{3}\s\D{3}$'
[[rule]]
name = "stop"
role = "consequence"
stops = true
pattern = 'halt$'
[[rule]]
name = "near"
window = 2
pattern = 'wobble'
[[rule]]
name = "nearish"
window = 7
pattern = 'wob'
"#;

/// The rules, and a copy of each one's pattern that no literal guards.
struct Oracle {
    rules: Rules,
    plain: Vec<Pattern>,
}

static ORACLE: LazyLock<Oracle> = LazyLock::new(|| {
    let mut users = Definitions::default();
    users.read("rules.toml", "user", USERS_RULES).unwrap();
    let rules = Rules::new(users);
    let plain = |rule: &Rule| Pattern::from(rule.pattern.source.clone());
    let plain = rules.all().map(plain).collect();
    Oracle { rules, plain }
});

impl Oracle {
    /// Tries every rule in turn, on a line that has `to_stop` lines between it and the next stop.
    fn best_rule(&self, text: &str, to_stop: u64) -> Option<RuleId> {
        self.best_among(text, to_stop, |id| {
            self.rules.class(id) == RuleClass::Findings
        })
    }

    fn best_among(
        &self,
        text: &str,
        to_stop: u64,
        is_wanted: impl Fn(RuleId) -> bool,
    ) -> Option<RuleId> {
        let layers = self.rules.wording().prefixes.line(text).layers;
        for (id, pattern) in (0..).zip(&self.plain) {
            let sees = match self.rules.get(id).window {
                Some(window) => to_stop <= window && !is_command(text),
                None => true,
            };
            let matches_from = |start: usize| pattern.matches(&text[start..]);
            if sees && is_wanted(id) && layers.starts().any(matches_from) {
                return Some(id);
            }
        }
        None
    }

    /// The line and the rule of each hit.
    fn hits(&self, lines: &[String]) -> Vec<(u64, RuleId)> {
        let mut hits = Vec::new();
        let mut text = String::new();
        let mut stop = lines.len() as u64;
        for (index, raw) in lines.iter().enumerate().rev() {
            let line = index as u64 + 1;
            Envelope::default().tagged_text(raw.as_bytes(), &mut text);
            let far = self.best_rule(&text, u64::MAX);
            if far.is_some_and(|id| self.rules.get(id).stops) {
                stop = line;
            }
            if let Some(id) = self.best_rule(&text, stop - line)
                && self.rules.get(id).role != RuleRole::Noise
            {
                hits.insert(0, (line, id));
            }
            for class in [RuleClass::CommandHints, RuleClass::Events] {
                if let Some(id) = self.best_among(&text, 0, |id| self.rules.class(id) == class) {
                    hits.insert(0, (line, id));
                }
            }
        }
        hits
    }
}

/// A line of some sample, behind some prefix, and perhaps broken by an escape or a stray character.
fn any_line() -> impl Strategy<Value = String> {
    let mut lines = Vec::new();
    for rule in rules_with_samples() {
        for sample in rule.samples.texts.iter().chain(&rule.samples.ignores) {
            lines.extend(sample.lines().map(str::to_owned));
        }
    }
    let users = vec![
        "OoPs",
        "it WENT sideways",
        "123 abc",
        "muted error: x",
        "halt",
        "wobble",
        "wobble",
        "staged",
    ];
    let line = prop_oneof![
        3 => prop::sample::select(lines),
        1 => prop::sample::select(users).prop_map(str::to_owned),
    ];
    let prefix = prop::sample::select(vec![
        "",
        "",
        " ",
        "##[error]",
        "#7 0.412 ",
        "[ERROR] ",
        "web-1  | ",
        "2026-03-01T10:00:00.0000000Z ",
        "50%\r\x1b[K",
    ]);
    let insertion = prop::sample::select(vec!["", "", "\x1b[31m", "x\x08", "\u{a0}", "\0", "é"]);
    let place = any::<prop::sample::Index>();
    (prefix, line, insertion, place).prop_map(|(prefix, mut line, insertion, place)| {
        let offset = line.floor_char_boundary(place.index(line.len() + 1));
        line.insert_str(offset, insertion);
        format!("{prefix}{line}")
    })
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn the_scan_equals_every_rule_on_every_line(lines in prop::collection::vec(any_line(), 50..100)) {
        let rules = &ORACLE.rules;
        let log = SampleLog::scan((lines.join("\n") + "\n").as_bytes(), rules).unwrap();
        let job = log.job(Status::Failed);
        let text = JobText { job: &job, logs: &log };
        let windows = windows_before_stops(text, rules, &job.spans);
        let mut found = Vec::new();
        JobHits::new(text, rules, windows).visit(WHOLE_JOB, |_| true, |hit| found.push((hit.at.line, hit.rule)));
        prop_assert_eq!(found, ORACLE.hits(&lines));
    }
}
