//! How far a pass over logs has got.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done_bytes: u64,
    pub all_bytes: u64,
}

impl Progress {
    pub fn is_done(self) -> bool {
        self.done_bytes >= self.all_bytes
    }

    pub fn percent(self) -> u64 {
        self.done_bytes * 100 / self.all_bytes.max(1)
    }
}
