//! One log on screen. Rows are never numbered globally: the view is a line and a row in it, and walks outward.

mod folds;
mod highlight;
mod lens;
mod long_line;
mod reader;
mod rows;
mod summary;
mod view;

pub use folds::Item;
pub use highlight::place_in;
pub use lens::{Display, Lens, Narrowing, TextSize};
pub use reader::Reader;
pub use view::{Row, View};
