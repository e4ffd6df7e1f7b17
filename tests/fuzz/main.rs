//! Coverage-guided fuzzing. `run` builds and starts it.
//!
//! The variable `TARGET` picks a file of `targets`. If `SEEDS` names a folder, the first inputs are written there.

#![no_main]

mod reports;
mod seeds;
mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use targets::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("TARGET").unwrap_or_default();
    Target::named(&name).expect("TARGET is text, rules, envelopes, tests, junit or ci")
});

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| (TARGET.run)(input));

fn start() {
    if let Some(folder) = env::var_os("SEEDS").map(PathBuf::from) {
        for (number, seed) in (TARGET.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).expect("SEEDS is a folder");
        }
    }
    (TARGET.prepare)();
}
