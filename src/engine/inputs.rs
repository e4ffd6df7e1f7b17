//! Gives each input to the source that can read it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::remote;
use crate::source::{self, Catalog, FetchPassing, SourceOptions};

#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    Url(String),
    /// What follows an `@`: a branch, a commit or a number on the checkout's forge.
    Here(String),
    Stdin,
}

/// Starts reading `inputs` into `catalog`. What is plainly unreadable is an error at once; the rest comes later.
/// The first of them has the position `first_order` among all inputs.
pub fn open(
    catalog: &Arc<Catalog>,
    inputs: &[Input],
    first_order: usize,
    options: SourceOptions,
) -> Result<()> {
    // The explorer follows a running build unasked.
    let follow = options.follow || options.passing == FetchPassing::OnDemand;
    let remote_options = SourceOptions { follow, ..options };
    let mut files = Vec::new();
    for (order, input) in (first_order..).zip(inputs.iter().cloned()) {
        match input {
            Input::Stdin => source::read_stdin(catalog, order, options),
            Input::Url(url) => remote::open_url(catalog, order, &url, remote_options)?,
            Input::Here(name) => remote::open_here(catalog, order, name, remote_options),
            Input::Path(path) if options.follow && source::can_be_followed(&path)? => {
                source::follow_path(catalog, order, path, options.limits);
            }
            Input::Path(path) if source::is_stream(&path)? => {
                source::read_stream(catalog, order, path, options);
            }
            Input::Path(path) => files.push((order, path)),
        }
    }
    source::read_files(catalog, files, options.limits);
    Ok(())
}
