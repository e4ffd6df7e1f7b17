//! One raw line to visible text and styles. Nothing here knows a CI system or a tool.

pub mod amounts;
pub mod apart;
pub mod ascii;
pub mod encoding;
mod hidden;
pub mod literals;
mod name;
pub mod padding;
pub mod path;
mod patterns;
mod plain;
pub mod redraw;
pub mod rows;
pub mod secrets;
mod sequence;
pub mod shell;
mod style;
mod terminal;
mod visible;
pub mod width;

pub use amounts::count;
pub use hidden::{escaped, inert, is_hidden};
pub use name::is_in_name;
pub(crate) use patterns::pattern;
pub use plain::PlainLines;
pub use style::{Colour, Style};
pub use terminal::{Styled, styled};
pub use visible::{find_special, push_visible, visible};
