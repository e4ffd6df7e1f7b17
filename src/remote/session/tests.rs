use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use super::connections::Connection;
use super::*;
use crate::buffer::Buffer;
use crate::model::Commit;
use crate::remote::http::ServerAccess;
use crate::remote::service::{
    BaseHint, BaseJobs, ByteBudget, CiClient, CiJob, LogLoader, LogSource,
};
use crate::source::{Catalog, FetchPassing, LogActivity};

/// Sends the name of each log that is fetched.
struct Fake {
    fetched: Sender<String>,
}

impl CiClient for Fake {
    fn list(&mut self) -> Result<Listing> {
        let job = |(number, name, status): (u64, &str, Status)| {
            let run = RunFacts {
                key: number.to_string(),
                numbers: vec![number],
                ..RunFacts::default()
            };
            CiJob {
                log: "unused:".parse().ok(),
                ..CiJob::new(format!("{name}{number}"), &run, name.into(), status)
            }
        };
        let passed = Status::Passed;
        let jobs = [
            (1, "a", passed),
            (2, "a", passed),
            (3, "b", passed),
            (3, "a", Status::Failed),
        ];
        let is_live = false;
        Ok(Listing::new(jobs.map(job).into(), is_live))
    }

    fn earlier(&mut self, _: usize) -> Result<Vec<CiJob>> {
        Ok(Vec::new())
    }

    fn base(&mut self, _: &BaseHint) -> Result<BaseJobs> {
        Err(FaultKind::NotFound.because("none"))
    }

    fn commits(&mut self, _: &RunFacts, _: &RunFacts) -> Result<Vec<Commit>> {
        Ok(Vec::new())
    }

    fn load(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.fetched.send(source.job.source.clone()).unwrap();
        source.logs.append(buffer, b"text\n")
    }
}

#[test]
fn a_passing_log_waits_until_it_is_wanted_or_compared_with() {
    let catalog = Arc::new(Catalog::default());
    let (sender, fetched) = channel();
    catalog.spawn_source(vec![0], |catalog| {
        let http = Rc::new(HttpClient::new(
            catalog.clone(),
            ServerAccess::default(),
            None,
        ));
        let budget = ByteBudget::new(u64::MAX);
        let mut primary = Connection {
            ci: Box::new(Fake { fetched: sender }),
            logs: LogLoader::new(http, budget),
        };
        let options = SourceOptions {
            passing: FetchPassing::OnDemand,
            ..SourceOptions::default()
        };
        let listing = primary.ci.list()?;
        let session = RemoteSession::new(Connections::new(primary, "unused:".parse()?), 0, options);
        Ok(session.run(listing)?)
    });
    assert_eq!(fetched.iter().take(2).collect::<Vec<_>>(), ["a3", "a2"]);
    catalog.want([2]);
    assert_eq!(fetched.recv().unwrap(), "b3");
    catalog.stop();
    assert_eq!(fetched.recv().ok(), None);
    let activities: Vec<LogActivity> = catalog.change(|contents| {
        let entries = contents.entries.iter();
        entries.map(|entry| entry.activity).collect()
    });
    assert_eq!(
        activities,
        [
            LogActivity::Deferred,
            LogActivity::Finished,
            LogActivity::Finished,
            LogActivity::Finished
        ]
    );
}
