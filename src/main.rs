//! whyred opens the log of a failed build on the line that explains why. `docs/architecture.md` maps the modules.

mod analysis;
mod buffer;
mod cli;
mod diagnose;
mod model;
mod provider;
mod source;
mod text;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}
