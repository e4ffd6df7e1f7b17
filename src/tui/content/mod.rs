//! What each pane has to say, as rows. The layout measures them, keys move through them and `draw` shows them.

pub mod banner;
pub mod choice;
pub mod detail;
pub mod failures;
mod grid;
mod help;
pub mod hints;
pub mod matrix;
pub mod names;
mod notes;
pub mod overlay;
mod paragraphs;
pub mod results;
pub mod tests;
pub mod times;
mod whose;
