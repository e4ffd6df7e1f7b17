//! The built-in rules and wording as the build script writes them. A table is parsed only when a log needs it.
//!
//! The build script includes this file, so it imports nothing from the crate.

use serde::{Deserialize, Serialize};

/// Rules compete for a line only within one class. Classes are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RuleClass {
    Events,
    CommandHints,
    Findings,
}

/// The precedence of a rule that gives neither that nor a weight.
pub const DEFAULT_WEIGHT: u8 = 80;

/// The fields that decide when a rule is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleOrder {
    pub class: RuleClass,
    pub is_noise: bool,
    pub precedence: u8,
    pub window: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct DigestedRule<'a> {
    pub tool: &'a str,
    pub name: &'a str,
    pub order: RuleOrder,
    #[serde(borrow)]
    pub triggers: Triggers<'a>,
    /// The JSON of the table, with the literals that its pattern requires.
    pub json: &'a str,
}

/// The literals that a prefilter looks for. A line can match only if it has one of them.
#[derive(Default, Serialize, Deserialize)]
pub struct Triggers<'a> {
    /// Each is spelled as `Literal::marked` gives it. Empty if the pattern must be tried on every line.
    #[serde(borrow)]
    pub literals: Vec<&'a str>,
    pub folds_case: bool,
}

#[derive(Serialize, Deserialize)]
pub struct DigestedWording<'a> {
    /// The name of each role, and the JSON of its phrases.
    #[serde(borrow)]
    pub phrases: Vec<(&'a str, &'a str)>,
    /// The JSON of the `[[prefix]]` tables.
    pub prefixes: &'a str,
    /// The JSON of the `[garbled]` tables.
    pub garbled: &'a str,
}
