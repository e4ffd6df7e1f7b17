//! Reads every warning of a job, with the flag or rule that asked for it. A diagnosis lists only the first hundred.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::extract::{Covering, FindingReader};
use super::runners::TestContext;
use crate::line::{JobLines, Position};
use crate::model::{Finding, Location, Role};
use crate::rules::scan::{JobHits, WHOLE_JOB};
use crate::rules::{JobText, Rule, Rules, Wording};
use crate::text::pattern;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warning {
    /// The flag or the rule, such as `-Wunused-variable`. Where the log names none, the tool.
    pub name: String,
    pub message: String,
    pub location: Option<Location>,
    /// Where the warning is first printed.
    pub at: Position,
    pub times: u64,
}

/// Each warning once, in the log's order.
pub fn read_warnings(text: JobText, rules: &Rules) -> Vec<Warning> {
    let mut reader = FindingReader::new(text, rules);
    let mut covering = Covering::default();
    let mut list = WarningList {
        wording: rules.wording(),
        lines: text.lines(rules),
        warnings: Vec::new(),
        positions: FxHashMap::default(),
        names_by_form: FxHashMap::default(),
    };
    // Errors are read too, since a line inside one is no warning.
    let makes_findings = |rule: &Rule| rule.role.finding_role().is_some();
    JobHits::new(text, rules, Vec::new()).visit(WHOLE_JOB, makes_findings, |hit| {
        reader.forget_readings();
        if !covering.covers(&mut reader, hit)
            && let Some(candidate) = reader.read(hit, TestContext::default())
            && covering.open(rules, hit, &candidate)
            && candidate.finding.role == Role::Warning
        {
            list.add(candidate.finding);
        }
    });
    list.warnings
}

struct WarningList<'a> {
    wording: &'a Wording,
    lines: JobLines<'a>,
    warnings: Vec<Warning>,
    positions: FxHashMap<(Option<Location>, String), usize>,
    /// By a message without the names that it quotes. A tool may name a lint only at its first warning.
    names_by_form: FxHashMap<String, String>,
}

impl WarningList<'_> {
    fn add(&mut self, mut finding: Finding) {
        // One compiler's quotes differ from another's, and from one locale to the next.
        finding.message = finding.message.replace(['‘', '’'], "'");
        let key = (finding.location.clone(), finding.message.clone());
        let position = *self.positions.entry(key).or_insert(self.warnings.len());
        if let Some(known) = self.warnings.get_mut(position) {
            known.times += 1;
            return;
        }
        let warning = Warning {
            name: self.name_of(&finding),
            at: Position::of_headline(&finding),
            location: finding.location.map(|location| self.rooted(location)),
            message: finding.message,
            times: 1,
        };
        self.warnings.push(warning);
    }

    fn name_of(&mut self, finding: &Finding) -> String {
        let form = pattern!("`[^`]*`").replace_all(&finding.message, "``");
        let lines = self.lines.own_lines(finding.extent, finding.line);
        let mut texts = lines.iter().map(|line| &line.text);
        if let Some(name) = texts.find_map(|text| self.wording.warning_name(text)) {
            self.names_by_form.insert(form.into_owned(), name.clone());
            return name;
        }
        let earlier = self.names_by_form.get(&*form);
        earlier.unwrap_or(&finding.tool).clone()
    }

    fn rooted(&self, mut location: Location) -> Location {
        if let Some(file) = location.file.strip_prefix("./") {
            location.path.get_or_insert_with(|| file.to_owned());
        }
        if location.path.is_none()
            && let Some(root) = self.wording.checkout_of(&location.file)
            && let Some(path) = location.file.strip_prefix(&root)
        {
            location.path = Some(path.trim_start_matches(['/', '\\']).replace('\\', "/"));
        }
        location
    }
}
