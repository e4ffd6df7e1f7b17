//! The steps that Azure Pipelines adds to every job.

pub const FIRST_STEP: &str = "Initialize job";
pub const LAST_STEP: &str = "Finalize Job";
