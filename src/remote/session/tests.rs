use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use url::Url;

use super::connections::{Connection, Links};
use super::*;
use crate::buffer::Buffer;
use crate::model::Commit;
use crate::remote::service::client::{Base, BaseHint, Ci};
use crate::remote::service::job::Job;
use crate::remote::service::logs::{Allowance, Logs};
use crate::remote::tokens::Access;
use crate::source::{Activity, Catalog, Passing};

/// Tells which logs are fetched.
struct Fake {
    fetched: Sender<String>,
}

impl Ci for Fake {
    fn list(&mut self) -> Result<Listing> {
        let job = |(number, name, status): (u64, &str, Status)| {
            let run = RunFacts {
                key: number.to_string(),
                numbers: vec![number],
                ..RunFacts::default()
            };
            Job {
                log: "unused:".parse().ok(),
                ..Job::new(format!("{name}{number}"), &run, name.into(), status)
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
        Ok(Listing::of(jobs.map(job).into(), is_live))
    }

    fn earlier(&mut self, _: usize) -> Result<Vec<Job>> {
        Ok(Vec::new())
    }

    fn base(&mut self, _: &BaseHint) -> Result<Base> {
        Err(Kind::Missing.because("none"))
    }

    fn commits(&mut self, _: &RunFacts, _: &RunFacts) -> Result<Vec<Commit>> {
        Ok(Vec::new())
    }

    fn load(&mut self, logs: &Logs, job: &Job, _: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.fetched.send(job.source.clone()).unwrap();
        logs.append(buffer, b"text\n")
    }
}

#[test]
fn a_passing_log_waits_until_it_is_wanted_or_compared_with() {
    let catalog = Arc::new(Catalog::default());
    let (sender, fetched) = channel();
    catalog.work(vec![0], |catalog| {
        let http = Rc::new(Client::new(catalog.clone(), Access::default(), None));
        let allowance = Rc::new(Allowance::new(u64::MAX));
        let links = Links::new(http.clone(), "unused:".parse()?, allowance.clone());
        let mut primary = Connection {
            ci: Box::new(Fake { fetched: sender }),
            logs: Logs::new(http, allowance),
        };
        let options = Options {
            passing: Passing::OnDemand,
            ..Options::default()
        };
        let listing = primary.ci.list()?;
        let session = Session::new(Connections::new(primary, links), 0, options);
        Ok(session.run(listing)?)
    });
    assert_eq!(fetched.iter().take(2).collect::<Vec<_>>(), ["a3", "a2"]);
    catalog.want([2]);
    assert_eq!(fetched.recv().unwrap(), "b3");
    catalog.stop();
    assert_eq!(fetched.recv().ok(), None);
    let activities: Vec<Activity> = catalog.change(|contents| {
        let entries = contents.entries.iter();
        entries.map(|entry| entry.activity).collect()
    });
    assert_eq!(
        activities,
        [
            Activity::Deferred,
            Activity::Finished,
            Activity::Finished,
            Activity::Finished
        ]
    );
}
