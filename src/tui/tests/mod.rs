//! The explorer without a terminal: logs and keys in, a screen and effects out.

mod detail;
mod driver;
mod filters;
mod folds;
mod keys;
mod panes;
mod random;
