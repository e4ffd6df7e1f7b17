//! Files, pipes, archives, child processes, recorded runs and CI APIs, to buffers. Nothing here knows the rules.

pub mod build;
mod catalog;
pub mod checkout;
mod files;
mod follow;
pub mod git;
pub mod junit;
mod naming;
pub mod preview;
pub mod record;
mod remote;
mod unpack;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

pub use catalog::{Activity, Against, Catalog, Contents, Entry, reports_panic};
pub use naming::{label, reason};
pub use remote::has_remote;
pub use unpack::Limits;

pub const STANDARD_INPUT: &str = "standard input";

#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    Url(String),
    /// What follows an `@`: a branch, a commit or a number on the checkout's forge.
    Here(String),
    Stdin,
}

/// When the logs of a CI's passing jobs are fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Now,
    OnDemand,
}

/// Whether a CI's run is given its base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BaseWanted {
    #[default]
    No,
    /// Only that of a pull request, a branch or a commit, if it has one.
    OfChanges,
    Yes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub base: BaseWanted,
    pub follow: bool,
    /// How many earlier runs to add to a CI's URL.
    pub history: usize,
    pub limits: Limits,
    pub passing: Passing,
}

/// Starts reading `inputs` into `catalog`. What is plainly unreadable is an error at once; the rest comes later.
/// The first of them has the position `first_order` among all inputs.
pub fn open(
    catalog: &Arc<Catalog>,
    inputs: &[Input],
    first_order: usize,
    options: Options,
) -> Result<()> {
    // The explorer follows a running build unasked.
    let follow = options.follow || options.passing == Passing::OnDemand;
    let remote_options = Options { follow, ..options };
    let mut stored = Vec::new();
    for (order, input) in (first_order..).zip(inputs) {
        match input {
            Input::Stdin => {
                let open = || Ok(std::io::stdin());
                stream(catalog, order, STANDARD_INPUT.into(), options, open);
            }
            Input::Url(url) => remote::open_url(catalog, order, url, remote_options)?,
            Input::Here(name) => remote::open_here(catalog, order, name.clone(), remote_options),
            Input::Path(path) if options.follow && can_be_followed(path)? => {
                let path = path.clone();
                catalog.work(vec![order], move |catalog| {
                    follow::follow(catalog, order, &path, options.limits)
                });
            }
            Input::Path(path) if files::is_stream(path)? => {
                let name = naming::label(path);
                let path = path.clone();
                let open = move || files::open_stream(&path, options.follow);
                stream(catalog, order, name, options, open);
            }
            Input::Path(path) => stored.push((order, path.clone())),
        }
    }
    let orders = stored.iter().map(|(order, _)| *order).collect();
    catalog.work(orders, move |catalog| {
        for (order, path) in stored {
            files::load(catalog, order, &path, options.limits)?;
        }
        Ok(())
    });
    Ok(())
}

/// A path that does not exist yet is waited for.
fn can_be_followed(path: &Path) -> Result<bool> {
    if !path.exists() {
        return Ok(true);
    }
    Ok(!files::is_stream(path)?)
}

fn stream<R: Read>(
    catalog: &Arc<Catalog>,
    order: usize,
    name: String,
    options: Options,
    open: impl FnOnce() -> Result<R> + Send + 'static,
) {
    catalog.work(vec![order], move |catalog| {
        let entry = Entry {
            activity: Activity::Writing,
            ..Entry::new(order, name)
        };
        unpack::Unpacker::new(catalog, options.limits).stream(entry, &mut open()?)
    });
}
