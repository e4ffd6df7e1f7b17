//! CI builds by URL.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Catalog, Options};

pub fn open(_: &Arc<Catalog>, _: usize, _: &str, _: Options) -> Result<()> {
    bail!("URLs cannot be opened yet")
}
