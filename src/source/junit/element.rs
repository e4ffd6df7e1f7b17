//! An element of a JUnit file, and what its tag and its attributes mean.

/// An element as the file has it, without namespaces.
pub struct Node {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
}

impl Node {
    /// Empty if it is missing.
    pub fn get(&self, name: &str) -> &str {
        let mut attributes = self.attributes.iter();
        attributes
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }

    pub fn first_of(&self, names: &[&str]) -> &str {
        let mut values = names.iter().map(|name| self.get(name));
        values.find(|value| !value.is_empty()).unwrap_or_default()
    }

    /// The sum of these attributes.
    pub fn count(&self, names: &[&str]) -> u64 {
        let numbers = names
            .iter()
            .filter_map(|name| self.get(name).trim().parse().ok());
        numbers.fold(0, u64::saturating_add)
    }
}

/// The texts are as they are written, and empty where they are missing.
#[derive(Default)]
pub struct Element {
    pub tag: String,
    pub name: String,
    pub class: String,
    pub seconds: String,
    pub message: String,
    pub kind: String,
    pub status: String,
    /// What a suite says of its tests.
    pub tests: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Element {
    pub fn new(tag: &str) -> Self {
        Self {
            tag: tag.into(),
            ..Self::default()
        }
    }

    /// Whether a test's `status` says that it failed.
    pub fn has_failed_status(&self) -> bool {
        let status = self.status.to_ascii_lowercase();
        status.starts_with("fail") || status.starts_with("error")
    }

    /// In seconds.
    pub fn duration(&self) -> Option<f64> {
        seconds_in(&self.seconds).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
    }

    /// The message, after the name of the exception unless it holds that.
    pub fn failure_message(self) -> String {
        let is_exception = self.kind.contains("Exception") || self.kind.contains("Error");
        let message = self.message.trim();
        if !is_exception || message.contains(&self.kind) {
            message.to_owned()
        } else if message.is_empty() {
            self.kind
        } else {
            format!("{}: {message}", self.kind)
        }
    }
}

pub fn shows_text(tag: &str) -> bool {
    let is_output = matches!(tag, "system-out" | "system-err" | "stackTrace" | "skipped");
    is_output || is_failure(tag) || is_retry(tag)
}

pub fn is_failure(tag: &str) -> bool {
    matches!(tag, "failure" | "error")
}

pub fn is_retry(tag: &str) -> bool {
    matches!(
        tag,
        "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError"
    )
}

/// Producers write numbers as their locales do: `0.25`, `0,25`, `1,200.5` or `1.200,5`.
fn seconds_in(text: &str) -> Option<f64> {
    let Some((whole, fraction)) = text.rsplit_once(['.', ',']) else {
        return text.parse().ok();
    };
    let whole = whole.replace(['.', ','], "");
    format!("{whole}.{fraction}").parse().ok()
}
