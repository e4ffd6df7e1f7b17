//! A pull request, a branch or a commit, whose runs are yet to be looked up.

pub mod client;
pub mod job;
pub mod logs;

/// The length of a commit's id. A shorter one is an abbreviation, which the APIs do not filter by.
pub const WHOLE_COMMIT: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A pull request or a merge request, by its number.
    Request(u64),
    Branch(Branch),
    Commit(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// As the server knows it.
    pub name: String,
    /// The checkout's other projects on that server, such as the one that its own is a fork of.
    pub related: Vec<String>,
}
