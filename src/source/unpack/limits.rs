//! Limits on what one input may unpack to, as a guard against archive bombs.

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most bytes that one input may expand to.
    pub expanded: u64,
    pub members: usize,
    /// The most layers of compression and archive.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            expanded: 16 << 30,
            members: 50_000,
            nesting: 6,
        }
    }
}

impl Limits {
    pub(in crate::source) fn check_members(&self, name: &str, count: usize) -> Result<()> {
        let most = self.members;
        if count > most {
            bail!("{name}: more than {most} files; --max-members raises the limit");
        }
        Ok(())
    }
}

/// How much of the limits one input has used. Each error starts with the `name` of the file that exceeded one.
pub struct UnpackBudget {
    limits: Limits,
    bytes: u64,
    members: usize,
}

impl UnpackBudget {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            bytes: 0,
            members: 0,
        }
    }

    pub fn spend_members(&mut self, name: &str, count: usize) -> Result<()> {
        self.members += count;
        self.limits.check_members(name, self.members)
    }

    pub fn spend_bytes(&mut self, name: &str, count: u64) -> Result<()> {
        self.check_room_for(name, count)?;
        self.bytes += count;
        Ok(())
    }

    pub fn check_room_for(&self, name: &str, bytes: u64) -> Result<()> {
        let most = self.limits.expanded;
        if self.bytes.saturating_add(bytes) > most {
            bail!("{name}: expands to more than {most} bytes; --max-expanded raises the limit");
        }
        Ok(())
    }

    pub fn check_depth(&self, name: &str, depth: usize) -> Result<()> {
        let most = self.limits.nesting;
        if depth > most {
            bail!(
                "{name}: more than {most} layers of archive and compression; \
                 --max-nesting raises the limit"
            );
        }
        Ok(())
    }
}
