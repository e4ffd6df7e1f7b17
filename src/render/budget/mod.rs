//! What the Markdown report and the brief text report share: a page that is cut to a budget, and its quotes of the log.

mod page;
mod quote;
pub mod rank;

pub use page::{BlockStyle, ItemKind, Layout, RankedPage};
pub use quote::Quoter;
