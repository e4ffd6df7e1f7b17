//! What can be fuzzed.

mod ci;
mod envelopes;
mod junit;
mod rules;
mod tests;
mod text;

pub struct Target {
    pub seeds: fn() -> Vec<String>,
    /// Called once, while the process has one thread.
    pub prepare: fn(),
    /// Panics if the input shows a fault.
    pub run: fn(&[u8]),
}

impl Target {
    pub fn named(name: &str) -> Option<Self> {
        let target = match name {
            "text" => Self::new(text::seeds, text::run),
            "rules" => Self::new(rules::seeds, rules::run),
            "envelopes" => Self::new(envelopes::seeds, envelopes::run),
            "tests" => Self::new(tests::seeds, tests::run),
            "junit" => Self::new(junit::seeds, junit::run),
            "ci" => Self {
                seeds: ci::seeds,
                prepare: ci::prepare,
                run: ci::run,
            },
            _ => return None,
        };
        Some(target)
    }

    fn new(seeds: fn() -> Vec<String>, run: fn(&[u8])) -> Self {
        Self {
            seeds,
            prepare: || (),
            run,
        }
    }
}
