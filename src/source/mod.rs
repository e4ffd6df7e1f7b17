//! Files, pipes, archives, child processes, recorded runs and CI APIs, to buffers. Nothing here knows the rules.

pub mod build;
mod catalog;
pub mod checkout;
mod files;
mod follow;
pub mod record;
mod remote;
mod unpack;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

pub use catalog::{Activity, Catalog, Contents, Entry};
pub use files::reason;
pub use unpack::Limits;

pub const STANDARD_INPUT: &str = "standard input";

#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    Url(String),
    Stdin,
}

/// When the logs of a CI's passing jobs are fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Now,
    OnDemand,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub follow: bool,
    /// How many earlier runs to add to a CI's URL.
    pub history: usize,
    pub limits: Limits,
    pub passing: Passing,
}

/// Starts reading `inputs` into `catalog`. What is plainly unreadable is an error at once; the rest comes later.
pub fn open(catalog: &Arc<Catalog>, inputs: &[Input], options: Options) -> Result<()> {
    let mut stored = Vec::new();
    for (order, input) in inputs.iter().enumerate() {
        match input {
            Input::Stdin => stream(catalog, order, STANDARD_INPUT.into(), options, || {
                Ok(std::io::stdin())
            }),
            Input::Url(url) => {
                let follow = options.follow || options.passing == Passing::OnDemand;
                remote::open(catalog, order, url, Options { follow, ..options })?;
            }
            Input::Path(path) if options.follow && !(path.exists() && files::is_stream(path)?) => {
                let path = path.clone();
                catalog.work(move |catalog| follow::follow(catalog, order, &path, options.limits));
            }
            Input::Path(path) if files::is_stream(path)? => {
                let path = path.clone();
                stream(catalog, order, files::label(&path), options, move || {
                    files::open_stream(path, options.follow)
                });
            }
            Input::Path(path) => stored.push((order, path.clone())),
        }
    }
    catalog.work(move |catalog| {
        stored
            .iter()
            .try_for_each(|(order, path)| files::load(catalog, *order, path, options.limits))
    });
    Ok(())
}

fn stream<R: Read>(
    catalog: &Arc<Catalog>,
    order: usize,
    name: String,
    options: Options,
    open: impl FnOnce() -> Result<R> + Send + 'static,
) {
    catalog.work(move |catalog| {
        let entry = Entry {
            activity: Activity::Writing,
            ..Entry::new(order, name)
        };
        unpack::Unpacker::new(catalog, options.limits).stream(entry, &mut open()?)
    });
}

/// Calls `handle` on a thread of its own for each request to end, with whether that was an interrupt.
pub fn on_termination(handle: impl Fn(bool) + Send + 'static) {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) {
            std::thread::spawn(move || {
                signals
                    .forever()
                    .for_each(|signal| handle(signal == SIGINT))
            });
        }
    }
    #[cfg(not(unix))]
    drop(handle);
}
