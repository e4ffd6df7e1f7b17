//! The JSON reports. Their shapes are a contract, written out here and nowhere else: see `docs/json.md`.

mod report;
mod shapes;
mod tests_by_runs;
mod value;

pub use report::write;
pub use tests_by_runs::write_tests;
pub use value::write_value;
