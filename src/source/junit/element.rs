//! An element of a JUnit file, and what its tag and its attributes mean.

/// The attributes are as they are written, and empty where they are missing.
#[derive(Default)]
pub struct Element {
    pub tag: String,
    pub name: String,
    pub class: String,
    pub seconds: String,
    pub message: String,
    pub kind: String,
    pub status: String,
    pub failures: String,
    pub errors: String,
}

impl Element {
    /// How many of a suite's tests it says have failed.
    pub fn failed_count(&self) -> u64 {
        let count = |text: &str| text.trim().parse::<u64>().unwrap_or(0);
        count(&self.failures).saturating_add(count(&self.errors))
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
