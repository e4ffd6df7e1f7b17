//! One raw line to visible text and styles. Nothing here knows a CI system or a tool.

pub mod ascii;
pub mod encoding;
pub mod literals;
mod style;
mod terminal;
mod visible;
pub mod width;

pub use style::{Colour, Style};
pub use terminal::{Styled, styled};
pub use visible::{escaped, find_special, inert, is_hidden, push_visible, visible};
