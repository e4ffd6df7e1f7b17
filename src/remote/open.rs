//! Opens one input: as a CI's run if it is one, or else as a plain download.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use url::Url;

use super::checkout;
use super::http::{
    AuthToken, Download, Expected, Fault, FaultKind, HttpClient, ServerAccess, settings, urls,
};
use super::registry::{self, USER_TOKEN_SOURCES};
use super::service::{Address, ByteBudget, Listing};
use super::session::RemoteSession;
use super::session::connections::{Connection, Connections};
use crate::provider::layout;
use crate::source::unpack::Unpacker;
use crate::source::{BaseWanted, Catalog, LogActivity, LogEntry, SourceOptions};

struct RemoteInput {
    catalog: Arc<Catalog>,
    /// The input's position on the command line.
    input_index: usize,
    /// The input's name in messages. It holds no secret.
    label: String,
    /// The URL that the user gave, or the server of the checkout's remote.
    url: Url,
    options: SourceOptions,
}

pub fn open_url(
    catalog: &Arc<Catalog>,
    input_index: usize,
    url: &str,
    options: SourceOptions,
) -> Result<()> {
    // The message omits the URL: secrets cannot be removed from one that does not parse.
    let url =
        Url::parse(url).with_context(|| format!("input {} is not a valid URL", input_index + 1))?;
    catalog.spawn_source(vec![input_index], move |catalog| {
        let input = RemoteInput {
            catalog: catalog.clone(),
            input_index,
            label: urls::label(&url),
            url,
            options,
        };
        let Some(address) = registry::recognise(&input.url, &settings::variable) else {
            return input.download();
        };
        input.read_page(&*address)
    });
    Ok(())
}

/// `name` is the text after the `@`.
pub fn open_here(catalog: &Arc<Catalog>, input_index: usize, name: String, options: SourceOptions) {
    catalog.spawn_source(vec![input_index], move |catalog| {
        let label = format!("@{name}");
        let anonymous = HttpClient::new(catalog.clone(), ServerAccess::default(), None);
        let resolved = checkout::resolve(&name, &anonymous).context(label.clone())?;
        let input = RemoteInput {
            catalog: catalog.clone(),
            input_index,
            label,
            url: resolved.server,
            options,
        };
        let (primary, listing) = input.list(&*resolved.address);
        let listing = listing.context(input.label.clone())?;
        input.read_run(&*resolved.address, primary, listing, resolved.branch)
    });
}

impl RemoteInput {
    fn connect(&self, mut access: ServerAccess) -> Rc<HttpClient> {
        access.token = AuthToken::from_url(&self.url).or(access.token);
        let http = HttpClient::new(self.catalog.clone(), access, None);
        http.show_activity(Some(format!("opening {}", self.label)));
        http.into()
    }

    fn download(self) -> Result<()> {
        let url = registry::download_url(&self.url);
        let http = self.connect(registry::download_access(&url, &USER_TOKEN_SOURCES));
        let download = Download::start(&http, &url, Expected::Log).context(self.label.clone())?;
        self.read_plain(download)
    }

    fn list(&self, address: &dyn Address) -> (Connection, Result<Listing, Fault>) {
        let http = self.connect(address.access(&USER_TOKEN_SOURCES));
        let budget = ByteBudget::new(self.options.limits.expanded);
        let mut connection = Connection::new(address, http, budget);
        let listing = connection.ci.list();
        (connection, listing)
    }

    /// A URL's form may be that of another service than its server's, so the server is asked if its API is not there.
    fn read_page(self, address: &dyn Address) -> Result<()> {
        let (mut primary, mut listing) = self.list(address);
        let mut asked = None;
        if listing
            .as_ref()
            .is_err_and(|fault| fault.kind == FaultKind::NotFound)
        {
            asked =
                registry::recognise_by_asking(&self.connect(ServerAccess::default()), &self.url);
        }
        if let Some(asked) = &asked {
            (primary, listing) = self.list(&**asked);
        }
        let address = asked.as_deref().unwrap_or(address);
        match listing {
            Ok(listing) => self.read_run(address, primary, listing, None),
            Err(fault) => {
                let fallback = address.fallback_url(&urls::without_login(&self.url));
                self.fall_back(&primary.logs.http, fallback, fault)
            }
        }
    }

    fn read_run(
        mut self,
        address: &dyn Address,
        primary: Connection,
        listing: Listing,
        local_branch: Option<String>,
    ) -> Result<()> {
        if self.options.base == BaseWanted::OfChanges && !address.is_change() {
            self.options.base = BaseWanted::No;
        }
        if let (Some(branch), Some(pushed)) = (&local_branch, &listing.pushed)
            && let Some(note) = checkout::note_of_unpushed(branch, pushed)
        {
            self.catalog.notice(note.clone());
            primary.logs.http.remark(&self.label, note);
        }
        let connections = Connections::new(primary, self.url);
        let session = RemoteSession::new(connections, self.input_index, self.options);
        session.run(listing).context(self.label)
    }

    /// A log can be public where the API is not, and any server can have a path that looks like a CI's.
    fn fall_back(self, http: &HttpClient, fallback: Option<Url>, fault: Fault) -> Result<()> {
        if matches!(
            fault.kind,
            FaultKind::NeedsToken | FaultKind::NotFound | FaultKind::Unexpected
        ) && let Some(url) = &fallback
            && let Ok(download) = Download::start(http, url, Expected::Log)
        {
            if fault.kind == FaultKind::NeedsToken {
                let message = format!("showing this log alone; for its run, {fault}");
                http.remark(&self.label, message);
            }
            return self.read_plain(download);
        }
        Err(fault).context(self.label)
    }

    /// A log or an archive. Nothing says whether it is final, so it is never cached.
    fn read_plain(&self, mut download: Download) -> Result<()> {
        let catalog = &self.catalog;
        if self.options.base == BaseWanted::Yes {
            let message = "this URL is of a log, not of a CI's run; --against INPUT names a base";
            catalog.remark("no base", message);
        }
        let mut entry = LogEntry::new(self.input_index, urls::label(&download.url));
        entry.activity = LogActivity::Writing;
        if let Some(name) = download.file_name() {
            Arc::make_mut(&mut entry.job).fallback_name = Some(layout::job_name(&name).to_owned());
        }
        Unpacker::new(catalog, self.options.limits).stream(entry, &mut download)
    }
}
