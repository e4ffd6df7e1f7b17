//! URLs of a single log or archive.

use super::server::{Reply, Server};
use super::{ERROR, SECRET, complaint};
use crate::json::{cause, jobs};
use crate::logs::zip;
use crate::support::{Sandbox, assert_has};

fn failed() -> String {
    format!("cc -c src/queue.c\n{ERROR}make: *** [Makefile:4: queue.o] Error 1\n")
}

#[test]
fn a_signed_url_is_read_and_its_query_is_not_shown() {
    let server = Server::new(|request| {
        if request.query["sig"] == SECRET {
            Reply::text(failed())
        } else {
            Reply::missing()
        }
    });
    let report = Sandbox::new().json(&[&server.url(&format!("/build.log?sig={SECRET}"))]);
    assert_eq!(jobs(&report, 0), ["build failed"]);
    assert_eq!(cause(&report)["source"], server.url("/build.log"));
    assert!(!report.to_string().contains(SECRET));
}

#[test]
fn an_archive_survives_a_dropped_connection() {
    let log = failed();
    let archive = zip(&[("linux.log", log.as_bytes()), ("mac.log", log.as_bytes())]);
    let server =
        Server::new(move |request| Reply::new(200, archive.clone()).cut(request.nth * 300));
    assert_eq!(
        jobs(&Sandbox::new().json(&[&server.url("/logs.zip")]), 0),
        ["linux failed", "mac failed"]
    );
    assert_eq!(server.asked("").len(), 2);
}

#[test]
fn two_versions_of_a_log_are_not_spliced() {
    let server = Server::new(|request| {
        let sent = if request.nth == 1 { 10 } else { 99 };
        Reply::text(format!("version {}\nend\n", request.nth)).cut(sent)
    });
    let report = Sandbox::new().json(&[&server.url("/log")]);
    assert_has(
        &report["problems"].to_string(),
        &["changed on the server", "first 10 bytes"],
    );
}

#[test]
fn a_buildbot_log_is_read_from_its_page_s_address() {
    let server = Server::new(|request| match request.path.as_str() {
        "/api/v2/builders/1/builds/2/steps/3/logs/stdio/raw" => Reply::text(failed()).with(
            "Content-Disposition",
            "attachment; filename=compile_stdio.txt",
        ),
        _ => Reply::html("<!doctype html>"),
    });
    let report = Sandbox::new().json(&[&server.url("/#/builders/1/builds/2/steps/3/logs/stdio")]);
    assert_eq!(jobs(&report, 0), ["compile_stdio failed"]);
    let said = complaint(Sandbox::new().run(&[&server.url("/#/workers/1")]));
    assert_has(&said, &["web page in place of a raw log"]);
}

#[test]
fn a_path_that_only_looks_like_jenkins_is_plain() {
    let server = Server::new(|request| {
        if request.path == "/job/a/1" {
            Reply::text(failed())
        } else {
            Reply::missing()
        }
    });
    assert_eq!(
        cause(&Sandbox::new().json(&[&server.url("/job/a/1")]))["line"],
        2
    );
}

#[test]
fn the_size_limit_holds() {
    let server = Server::new(|_| Reply::text("a line\n".repeat(1000)));
    let said = complaint(Sandbox::new().run(&["--max-expanded", "100", &server.url("/log")]));
    assert_has(&said, &["--max-expanded"]);
}

#[test]
fn no_server_and_no_url_are_told_without_secrets() {
    // The near end of a connection holds a port on which nothing listens.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!(
        "http://u:{SECRET}@{}/log?sig={SECRET}",
        held.local_addr().unwrap()
    );
    let said = complaint(Sandbox::new().run(&[&url]));
    assert_has(&said, &["cannot reach", "network"]);
    let said = complaint(Sandbox::new().run(&[&format!("http://u:{SECRET}@[/")]));
    assert_has(&said, &["not a valid URL"]);
}

#[test]
fn the_scheme_s_proxy_is_used_unless_the_host_is_exempt() {
    let server = Server::new(|_| Reply::text("direct\n"));
    let proxy = Server::new(|_| Reply::text("proxied\n"));
    let read = |sandbox: Sandbox| sandbox.run(&["grep", ".", &server.url("/log")]);
    assert_eq!(
        read(Sandbox::new().with("http_proxy", &proxy.origin)).out,
        "1:proxied\n"
    );
    assert_eq!(
        proxy.asked("")[0].tunnel.as_deref(),
        server.origin.strip_prefix("http://")
    );
    assert_eq!(
        read(Sandbox::new().with("HTTPS_PROXY", &proxy.origin)).out,
        "1:direct\n"
    );
    assert_eq!(
        read(
            Sandbox::new()
                .with("ALL_PROXY", &proxy.origin)
                .with("NO_PROXY", "127.0.0.1")
        )
        .out,
        "1:direct\n"
    );
    let socks = Sandbox::new().with("ALL_PROXY", &proxy.origin.replace("http", "socks5"));
    assert_has(&complaint(read(socks)), &["ALL_PROXY must name"]);
}
