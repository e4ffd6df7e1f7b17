//! Opens one input: as a CI's run if it is one, or else as a plain download.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use url::Url;

use super::address::Address;
use super::address::github::Page;
use super::http::download::Download;
use super::http::fault::{Fault, Kind};
use super::http::{Client, settings, urls};
use super::service::logs::Allowance;
use super::session::Session;
use super::session::connections::{Connection, Connections, Links};
use super::{checkout, tokens};
use crate::provider::layout;
use crate::source::unpack::Unpacker;
use crate::source::{Activity, BaseWanted, Catalog, Entry, Options};

struct Opening {
    order: usize,
    /// For messages. It holds no secret.
    label: String,
    address: Address,
    /// As the user gave it, or that of the checkout's forge.
    url: Url,
    /// What to download if the address is not what it seems.
    fallback: Option<Url>,
    local_branch: Option<String>,
    options: Options,
}

pub fn open_url(catalog: &Arc<Catalog>, order: usize, url: &str, options: Options) -> Result<()> {
    // What cannot be parsed cannot be cleared of secrets, so it is not repeated.
    let url = Url::parse(url).with_context(|| format!("input {} is not a valid URL", order + 1))?;
    let gitlab = settings::gitlab_root(&settings::variable);
    let address = Address::of(&url, gitlab.as_ref());
    let fallback = match &address {
        Address::Plain(raw) => Some(raw.clone()),
        Address::GitLab(address) => address.raw_log(),
        Address::GitHub(address) if matches!(address.page, Page::Run(_)) => None,
        Address::GitHub(_) | Address::Jenkins(_) => Some(url.clone()),
        Address::Buildbot(_) | Address::Azure(_) => None,
    };
    let opening = Opening {
        order,
        label: urls::label(&url),
        address,
        url,
        fallback,
        local_branch: None,
        options,
    };
    catalog.work(vec![order], move |catalog| opening.read(catalog));
    Ok(())
}

/// `name` is what follows the `@`.
pub fn open_here(catalog: &Arc<Catalog>, order: usize, name: String, options: Options) {
    catalog.work(vec![order], move |catalog| {
        let label = format!("@{name}");
        let here = checkout::find(&name).context(label.clone())?;
        let opening = Opening {
            order,
            label,
            address: here.address,
            url: here.server,
            fallback: None,
            local_branch: here.branch,
            options,
        };
        opening.read(catalog)
    });
}

impl Opening {
    fn read(mut self, catalog: &Arc<Catalog>) -> Result<()> {
        let mut access = tokens::access(&self.address, &tokens::USERS_STORES);
        access.token = tokens::in_url(&self.url).or(access.token);
        let http = Rc::new(Client::new(catalog.clone(), access, None));
        http.doing(Some(format!("opening {}", self.label)));
        if self.options.base == BaseWanted::OfChanges && !self.address.is_change() {
            self.options.base = BaseWanted::No;
        }

        let allowance = Rc::new(Allowance::new(self.options.limits.expanded));
        let connection = Connection::to(self.address.clone(), http.clone(), allowance.clone());
        let Some(mut primary) = connection else {
            let url = self.fallback.as_ref().unwrap_or(&self.url);
            let download = Download::start(&http, url).context(self.label.clone())?;
            return self.read_plain(download);
        };
        let listing = match primary.ci.list() {
            Ok(listing) => listing,
            Err(fault) => return self.fall_back(&http, fault),
        };
        if let (Some(branch), Some(pushed)) = (&self.local_branch, &listing.pushed)
            && let Some(note) = checkout::note_of_unpushed(branch, pushed)
        {
            catalog.notice(note.clone());
            http.remark(&self.label, note);
        }
        let links = Links::new(http, self.url, allowance);
        let connections = Connections::new(primary, links);
        let session = Session::new(connections, self.order, self.options);
        session.run(listing).context(self.label)
    }

    /// A log can be public where the API is not, and any server can have a path that looks like a CI's.
    fn fall_back(self, http: &Client, fault: Fault) -> Result<()> {
        if matches!(fault.kind, Kind::Anonymous | Kind::Missing | Kind::Strange)
            && let Some(url) = &self.fallback
            && let Ok(download) = Download::start(http, url)
        {
            if fault.kind == Kind::Anonymous {
                let message = format!("showing this log alone; for its run, {fault}");
                http.remark(&self.label, message);
            }
            return self.read_plain(download);
        }
        Err(fault).context(self.label)
    }

    /// A log or an archive. Nothing says whether it is final, so it is never cached.
    fn read_plain(&self, mut download: Download) -> Result<()> {
        let catalog = download.catalog();
        if self.options.base == BaseWanted::Yes {
            let message = "this URL is of a log, not of a CI's run; --against INPUT names a base";
            catalog.remark("no base", message);
        }
        let mut entry = Entry::new(self.order, download.label().to_owned());
        entry.activity = Activity::Writing;
        if let Some(name) = download.file_name() {
            entry.job.fallback_name = Some(layout::job_name(&name).to_owned());
        }
        Unpacker::new(catalog, self.options.limits).stream(entry, &mut download)
    }
}
