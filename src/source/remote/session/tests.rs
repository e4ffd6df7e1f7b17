use std::sync::mpsc::{Sender, channel};

use url::Url;

use super::*;
use crate::source::remote::tokens::Access;

/// Tells which logs are fetched.
struct Fake(Sender<String>);

impl Ci for Fake {
    fn list(&mut self) -> Result<Listing> {
        let job = |(number, name, status): (u64, &str, Status)| {
            let run = RunFacts {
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
        Ok(Listing {
            jobs: jobs.map(job).into(),
            is_live: false,
        })
    }

    fn earlier(&mut self, _: usize) -> Result<Vec<Job>> {
        Ok(Vec::new())
    }

    fn load(&mut self, logs: &Logs, job: &Job, _: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.0.send(job.source.clone()).unwrap();
        logs.append(buffer, b"text\n")
    }
}

#[test]
fn a_passing_log_waits_until_it_is_wanted_or_compared_with() {
    let (catalog, (sender, fetched)) = (Arc::new(Catalog::default()), channel());
    catalog.work(|catalog| {
        let http = Client::new(
            catalog,
            Access {
                token: None,
                remedy: String::new(),
                is_github: false,
            },
        );
        let (mut ci, options) = (
            Fake(sender),
            Options {
                passing: Passing::OnDemand,
                ..Options::default()
            },
        );
        let listing = ci.list()?;
        Ok(Session::new(&http, Box::new(ci), 0, options).run(listing)?)
    });
    assert_eq!(fetched.iter().take(2).collect::<Vec<_>>(), ["a3", "a2"]);
    catalog.want([2]);
    assert_eq!(fetched.recv().unwrap(), "b3");
    catalog.stop();
    assert_eq!(fetched.recv().ok(), None);
    let activities = catalog.change(|contents| {
        contents
            .entries
            .iter()
            .map(|entry| entry.activity)
            .collect::<Vec<_>>()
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
