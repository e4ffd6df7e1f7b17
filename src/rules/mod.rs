//! The rule file format, the set of rules in force, and the scan that finds which of them a line matches.

mod digest;
mod file;
mod garbled;
mod matcher;
mod pattern;
mod pattern_source;
mod phrase;
mod prefilter;
pub mod recipes;
mod rule;
mod rule_table;
pub mod scan;
mod set;
mod wording;

pub use digest::RuleClass;
pub use file::{Definitions, KnownFailure};
pub use garbled::Garbled;
pub use matcher::WindowReach;
pub use pattern::{Groups, Pattern, fill_template, has_match};
pub use phrase::{Phrase, PhraseRole};
pub use rule::{
    EventKind, EventSpec, ExtentSpec, Grammar, Once, Rule, RuleId, RuleRole, Scope, Severity,
    Specificity, ToolId, Wraps,
};
pub use rule_table::WrittenRule;
pub use scan::{BlockScanner, Hit, Hits, JobText, SampleLog, ScannedLog, ScannedLogs};
pub use set::{CheckoutFile, Match, Rules};
pub use wording::{FoundPhrase, Wording};
