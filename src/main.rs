//! whyred opens the log of a failed build on the line that explains why. `docs/architecture.md` maps the modules.

mod buffer;
mod cli;
mod diagnose;
mod engine;
mod line;
mod model;
mod platform;
mod provider;
mod remote;
mod render;
mod rules;
mod search;
mod source;
mod text;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}

/// Property tests run the same cases every time, unless `PROPTEST_RNG_SEED` asks for others.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
