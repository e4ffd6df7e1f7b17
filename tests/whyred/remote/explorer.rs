//! The explorer on a build that is being fetched.

use std::sync::{Arc, mpsc};

use parking_lot::Mutex;

use super::github::{RUN, logged_in, usual};
use super::server::Server;
use super::{ERROR, jenkins};
use crate::support::Sandbox;

#[test]
fn a_passing_job_is_fetched_when_it_is_opened_and_keys_work_meanwhile() {
    let (release, held) = mpsc::channel::<()>();
    let server = Server::new(move |request| {
        if request.path.ends_with("/2/logs") {
            let _ = held.recv();
        }
        usual(request)
    });
    let sandbox = logged_in(&server);
    let mut terminal = sandbox.terminal(&format!("exec $W {}", server.url(RUN)), 120, 30);
    terminal.shows("output of 1").shows("test (mac)");
    assert_eq!(server.asked("/logs").len(), 1);
    terminal
        .keys("}")
        .shows("downloading test (mac)")
        .lacks("output of 1");
    terminal
        .keys("{")
        .shows("output of 1")
        .keys("}")
        .lacks("output of 1");
    drop(release);
    assert_eq!(
        terminal.shows("Current runner version").keys("q").status(),
        0
    );
}

#[test]
fn a_running_build_is_tailed_to_its_cause() {
    struct Build {
        console: String,
        is_running: bool,
    }
    let build = Arc::new(Mutex::new(Build {
        console: "Started by timer\n".to_owned(),
        is_running: true,
    }));
    let shared = build.clone();
    let server = Server::new(move |request| {
        let build = shared.lock();
        jenkins::live(request, "2.520", &build.console, build.is_running)
    });
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal(
        &format!("exec $W {}", server.url("/job/app/1/console")),
        120,
        30,
    );
    terminal.shows("Started by timer").shows("running");
    build.lock().console += "compiling the queue\n";
    terminal.shows("compiling the queue");
    *build.lock() = Build {
        console: format!("Started by timer\ncompiling the queue\n{ERROR}Finished: FAILURE\n"),
        is_running: false,
    };
    terminal
        .shows("'depth' undeclared")
        .shows("failed")
        .lacks("running");
    assert_eq!(terminal.keys("q").status(), 0);
}
