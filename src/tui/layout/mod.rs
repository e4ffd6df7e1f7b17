//! Where each pane goes, and what is under the mouse. It follows from the state alone.

mod arrange;
pub mod columns;
mod lists;
pub mod parts;
pub mod pointing;

pub use arrange::{Layout, layout};
pub use lists::has_content;
