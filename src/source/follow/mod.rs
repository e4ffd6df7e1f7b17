//! A growing file, or a folder of them, copied as it grows so that nothing read is lost when it is rewritten.

mod checksum;
mod copy;
mod follower;
mod waiter;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::catalog::Catalog;
use super::files;
use super::naming::label;
use super::unpack::{self, Limits};
use follower::{Follower, head};
use waiter::{POLL, Waiter};

pub fn follow(catalog: &Catalog, order: usize, path: &Path, limits: Limits) -> Result<()> {
    let mut waiter = Waiter::new();
    let mut follower = Follower::new(catalog, order, path);
    let mut last_listed: Option<Instant> = None;
    catalog.change(|contents| contents.doing = Some(format!("waiting for {}", label(path))));

    loop {
        let is_stopping = catalog.is_stopped();
        let is_folder = path.is_dir();
        waiter.watch(path, is_folder);
        if is_folder {
            let is_listing_due = last_listed.is_none_or(|listed| listed.elapsed() >= POLL);
            if is_stopping || is_listing_due {
                last_listed = Some(Instant::now());
                follower.add_folder(limits)?;
            }
        } else if follower.is_empty() && path.is_file() {
            if unpack::is_packed(&head(path)) {
                return files::load(catalog, order, path, limits);
            }
            follower.add_file(path.to_owned());
        }

        let has_more = follower.look()?;
        if !has_more {
            if is_stopping {
                follower.finish();
                return Ok(());
            }
            waiter.wait_for_change();
        }
        waiter.let_writes_gather();
    }
}
