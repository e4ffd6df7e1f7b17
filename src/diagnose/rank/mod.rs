//! Which error is the cause. Each step is a pure function: a candidate's `features`, their `score`, and the `rank`
//! of all that were scored.

mod confidence;
mod context;
mod features;
mod last_output;
mod nesting;
mod ranking;
mod score;
mod scored;
mod verdict;
mod widen;

pub use confidence::Pass;
pub use context::{Aftermath, Context, Setting, Sign, Stop};
pub use features::{FAR, Features, features};
pub use last_output::{OutputEnd, last_output};
pub use ranking::{Cause, Circumstances, Sought, rank};
pub use score::score;
pub use scored::Scored;
pub use verdict::Ending;
