//! The `[[rule]]` table as it is written, and the defaults that turn it into a `Rule`.

use serde::Deserialize;

use super::digest::DEFAULT_WEIGHT;
use super::pattern::Pattern;
use super::rule::{
    EventKind, EventSpec, ExtentSpec, Grammar, Once, Rule, RuleRole, Samples, Scope, Severity,
    Specificity, ToolId, Wraps,
};
use crate::model::Kind;

const DEFAULT_LIMIT: usize = 400;

/// A `[[rule]]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenRule {
    #[serde(default)]
    pub tool: String,
    #[serde(skip)]
    pub checkout_file: Option<String>,
    pub name: String,
    pub pattern: Pattern,
    window: Option<u64>,
    #[serde(default)]
    role: RuleRole,
    #[serde(default)]
    kind: Kind,

    /// Shorthand that sets each of the next five fields that is not given.
    pub(super) weight: Option<u8>,
    pub(super) precedence: Option<u8>,
    specificity: Option<Specificity>,
    severity: Option<Severity>,
    scope: Option<Scope>,
    pub(super) prior: Option<u8>,
    #[serde(default)]
    stops: bool,
    #[serde(default)]
    diagnosed: bool,
    #[serde(default)]
    summary: bool,
    wraps: Option<Wraps>,
    once: Option<Once>,
    series: Option<String>,
    #[serde(default)]
    leads: bool,

    event: Option<EventKind>,
    #[serde(default)]
    output_follows: bool,
    #[serde(default)]
    may_retry: bool,
    #[serde(default)]
    recaps: bool,

    pub(super) under: Option<Pattern>,
    pub(super) from: Option<Pattern>,
    pub(super) before: Option<Pattern>,
    pub(super) body: Option<Pattern>,
    #[serde(default)]
    indented: bool,
    #[serde(default)]
    snippet: bool,
    #[serde(default)]
    to_stack: bool,
    #[serde(default)]
    gap: usize,
    pub(super) until: Option<Pattern>,
    pub(super) through: Option<Pattern>,
    pub(super) each_command: Option<Pattern>,
    limit: Option<usize>,
    grammar: Option<Grammar>,
    #[serde(default)]
    test_output: bool,

    pub(super) needs: Option<Pattern>,
    pub(super) unless: Option<Pattern>,
    pub(super) headline: Option<Pattern>,
    #[serde(default)]
    pub(super) details: Vec<Pattern>,
    message: Option<String>,
    pub(super) after_line: Option<Pattern>,
    #[serde(default)]
    shared: bool,
    id: Option<String>,
    pub(super) items: Option<Pattern>,
    gathers: Option<String>,

    #[serde(default)]
    samples: Vec<String>,
    #[serde(default)]
    gives: Vec<String>,
    #[serde(default)]
    ignores: Vec<String>,
}

impl From<WrittenRule> for Rule {
    fn from(written: WrittenRule) -> Self {
        let weight = written.weight.unwrap_or(DEFAULT_WEIGHT);

        let event = written.event.map(|kind| EventSpec {
            kind,
            output_follows: written.output_follows,
            may_retry: written.may_retry,
            recaps: written.recaps,
        });
        let role = match event {
            Some(_) => RuleRole::Event,
            None => written.role,
        };
        let specificity = written.specificity.unwrap_or(specificity_of(weight));
        let severity = written.severity.unwrap_or(severity_of(weight));
        let prior = written.prior.or(written.weight);
        Self {
            tool_id: ToolId::of(&written.tool),
            tool: written.tool,
            name: written.name,
            is_users: false,
            is_custom: false,
            checkout_file: written.checkout_file,
            pattern: written.pattern,
            event,
            window: written.window,
            role,
            kind: written.kind,
            precedence: written.precedence.unwrap_or(weight),
            specificity,
            severity,
            scope: written.scope.unwrap_or(scope_of(weight)),
            prior: prior.unwrap_or(prior_of(specificity, severity)),
            stops: written.stops,
            diagnosed: written.diagnosed,
            summary: written.summary,
            wraps: written.wraps,
            once: written.once,
            series: written.series,
            leads: written.leads,
            extent: ExtentSpec {
                under: written.under,
                from: written.from,
                before: written.before,
                body: written.body,
                indented: written.indented,
                snippet: written.snippet,
                to_stack: written.to_stack,
                gap: written.gap,
                until: written.until,
                through: written.through,
                each_command: written.each_command,
                limit: written.limit.unwrap_or(DEFAULT_LIMIT),
                grammar: written.grammar,
                test_output: written.test_output,
            },
            needs: written.needs,
            unless: written.unless,
            headline: written.headline,
            details: written.details,
            message: written.message,
            after_line: written.after_line,
            shared: written.shared,
            id: written.id,
            items: written.items,
            gathers: written.gathers,
            samples: Samples {
                texts: written.samples,
                gives: written.gives,
                ignores: written.ignores,
            },
        }
    }
}

impl WrittenRule {
    /// Converts a rule that replaces a built-in one. Compilers, linkers and linters must rank as equals so that the
    /// first error wins, so a `weight` cannot raise the prior above theirs.
    pub(super) fn into_replacement(mut self) -> Rule {
        const PRIOR_OF_A_DIAGNOSTIC: u8 = 90;
        let is_diagnostic = matches!(self.kind, Kind::Compile | Kind::Link | Kind::Lint);
        if is_diagnostic && self.prior.is_none() {
            self.prior = self.weight.map(|weight| weight.min(PRIOR_OF_A_DIAGNOSTIC));
        }
        Rule {
            is_custom: true,
            ..self.into()
        }
    }

    pub fn with_weight(weight: u8) -> Self {
        Self {
            weight: Some(weight),
            ..Self::default()
        }
    }

    /// The rule for one entry of `mute`.
    pub(super) fn muting(pattern: String) -> Self {
        Self {
            name: format!("mute {pattern}"),
            pattern: pattern.into(),
            role: RuleRole::Noise,
            ..Self::default()
        }
    }
}

fn prior_of(specificity: Specificity, severity: Severity) -> u8 {
    match (specificity, severity) {
        (_, Severity::Hint) => 32,
        (Specificity::General, _) => 46,
        (_, Severity::Minor) => 56,
        (_, Severity::Serious) => 80,
        (_, Severity::Fatal) => 90,
    }
}

fn specificity_of(weight: u8) -> Specificity {
    match weight {
        50.. => Specificity::Specific,
        _ => Specificity::General,
    }
}

fn severity_of(weight: u8) -> Severity {
    match weight {
        84.. => Severity::Fatal,
        66.. => Severity::Serious,
        44.. => Severity::Minor,
        _ => Severity::Hint,
    }
}

fn scope_of(weight: u8) -> Scope {
    match weight {
        95.. => Scope::Job,
        _ => Scope::Step,
    }
}
