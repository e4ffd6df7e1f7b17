//! CI builds by URL. Each CI's client lists jobs; `session` decides what to fetch and when.

mod address;
mod cache;
mod ci;
mod download;
mod fault;
mod github;
mod gitlab;
mod http;
mod jenkins;
mod jenkins_console;
mod json;
mod logs;
mod session;
mod tokens;
mod transport;

use std::sync::Arc;

use anyhow::{Context, Result};
use url::Url;

use super::unpack::Unpacker;
use super::{Activity, Catalog, Entry, Options};
use crate::provider::layout;
use address::Address;
use ci::Ci;
use download::Download;
use fault::Kind;
use http::Client;
use session::Session;

pub fn open(catalog: &Arc<Catalog>, order: usize, url: &str, options: Options) -> Result<()> {
    // What cannot be parsed cannot be cleared of secrets, so it is not repeated.
    let url = Url::parse(url).with_context(|| format!("input {} is not a valid URL", order + 1))?;
    catalog.work(move |catalog| read(catalog, order, &url, options));
    Ok(())
}

fn read(catalog: &Catalog, order: usize, url: &Url, options: Options) -> Result<()> {
    let label = address::label(url);
    catalog.change(|contents| contents.doing = Some(format!("opening {label}")));
    let address = address::recognise(url, tokens::gitlab_root(&tokens::variable).as_ref());
    let http = Client::new(
        catalog,
        tokens::access(url, &address, &tokens::variable, &tokens::ask_gh),
    );
    let (mut ci, fallback): (Box<dyn Ci>, _) = match address {
        Address::Plain(url) => {
            return plain(order, Download::start(&http, &url).context(label)?, options);
        }
        Address::GitHub(run) => (Box::new(github::GitHub::new(&http, run)), None),
        Address::GitLab(pipeline) => {
            let raw = pipeline.job.map(|job| gitlab::raw_log(&pipeline, job));
            (Box::new(gitlab::GitLab::new(&http, pipeline)), raw)
        }
        Address::Jenkins(build) => (
            Box::new(jenkins::Jenkins::new(&http, build)),
            Some(url.clone()),
        ),
    };
    match ci.list() {
        Ok(listing) => Session::new(&http, ci, order, options)
            .run(listing)
            .context(label),
        Err(fault) => {
            // A log can be public where the API is not, and any server can have a path that looks like a CI's.
            let fallback = fallback
                .filter(|_| matches!(fault.kind, Kind::Anonymous | Kind::Missing | Kind::Strange));
            let Some(download) = fallback.and_then(|url| Download::start(&http, &url).ok()) else {
                return Err(fault).context(label);
            };
            if fault.kind == Kind::Anonymous {
                catalog.problem(
                    &label,
                    format!("showing this log alone; for its run, {fault}"),
                    false,
                );
            }
            plain(order, download, options)
        }
    }
}

/// A log or an archive. Nothing says whether it is final, so it is never cached.
fn plain(order: usize, mut download: Download, options: Options) -> Result<()> {
    let mut entry = Entry {
        activity: Activity::Writing,
        ..Entry::new(order, download.label().to_owned())
    };
    entry.job.fallback_name = download
        .file_name()
        .map(|name| layout::job_name(&name).to_owned());
    Unpacker::new(download.catalog(), options.limits).stream(entry, &mut download)
}
