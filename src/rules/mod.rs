//! The rules: their file format, the set in force, and which of them a line matches.

mod check;
mod event;
pub mod file;
mod fragments;
mod garbled;
mod matcher;
mod pattern;
mod phrase;
mod phrase_finder;
mod prefilter;
pub mod recipes;
mod rule;
pub mod scan;
mod set;
pub mod template;
mod trigger;
mod wording;
mod written;

pub use event::{EventForm, Says};
pub use file::Definitions;
pub use garbled::Garbled;
pub use matcher::{Matcher, Sight};
pub use pattern::{Groups, Pattern, has_match};
pub use phrase::{Phrase, PhraseRole};
pub use phrase_finder::{FoundPhrase, PhraseFinder};
pub use rule::{
    Grammar, Meaning, Once, Reach, Rule, RuleId, Scope, Severity, Specificity, Track, Wraps,
};
pub use scan::{BlockScanner, Hit, Hits, JobText, Logs, LoneLog, ScannedLog};
pub use set::{CheckoutFile, Match, Rules};
pub use wording::Wording;
pub use written::WrittenRule;
