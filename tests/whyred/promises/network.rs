//! The environment variables of versions 0.1 and 0.2 for tokens, proxies, certificates and the cache.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::remote::github::{RUN, logged_in, usual};
use crate::remote::server::{Reply, Request, Server};
use crate::support::{Sandbox, assert_has};

/// The first request for `page` to a server that the variable `host_variable` names.
fn first_request(page: &str, host_variable: &str, others: &[(&str, &str)]) -> Request {
    let server = Server::new(|_| Reply::missing());
    // With no PATH, gh cannot supply a token.
    let mut sandbox = Sandbox::new().with("PATH", "");
    sandbox = sandbox.with(host_variable, &server.origin);
    for (name, value) in others {
        sandbox = sandbox.with(name, value);
    }
    sandbox.run(&[&server.url(page)]);
    server.asked("").remove(0)
}

#[test]
fn github_s_tokens_go_to_the_server_that_is_named() {
    for (host, token) in [
        ("GH_HOST", "GH_ENTERPRISE_TOKEN"),
        ("GH_HOST", "GITHUB_ENTERPRISE_TOKEN"),
        ("GITHUB_SERVER_URL", "GH_TOKEN"),
        ("GITHUB_SERVER_URL", "GITHUB_TOKEN"),
    ] {
        let request = first_request(RUN, host, &[(token, "t0ken")]);
        assert!(
            request.header("authorization").ends_with(" t0ken"),
            "{token}"
        );
    }
}

#[test]
fn gitlab_s_tokens_go_to_the_server_that_is_named() {
    for host in ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"] {
        for (token, header, wanted) in [
            ("GITLAB_TOKEN", "private-token", "t0ken"),
            ("GITLAB_ACCESS_TOKEN", "private-token", "t0ken"),
            ("OAUTH_TOKEN", "authorization", "Bearer t0ken"),
        ] {
            let request = first_request("/g/p/-/pipelines/31", host, &[(token, "t0ken")]);
            assert_eq!(request.header(header), wanted, "{host} {token}");
        }
    }
}

#[test]
fn jenkins_s_login_goes_to_the_server_that_is_named() {
    let login = [("JENKINS_USER_ID", "ci"), ("JENKINS_API_TOKEN", "t0ken")];
    let request = first_request("/job/app/4/", "JENKINS_URL", &login);
    let wanted = format!("Basic {}", BASE64_STANDARD.encode("ci:t0ken"));
    assert_eq!(request.header("authorization"), wanted);
}

#[test]
fn azure_s_token_goes_only_to_the_server_that_is_named() {
    let page = "/org/shop/_build/results?buildId=8";
    let token = [("AZURE_DEVOPS_EXT_PAT", "t0ken")];
    let request = first_request(page, "SYSTEM_COLLECTIONURI", &token);
    let wanted = format!("Basic {}", BASE64_STANDARD.encode(":t0ken"));
    assert_eq!(request.header("authorization"), wanted);
    let unnamed = first_request(page, "UNRELATED", &token);
    assert_eq!(unnamed.header("authorization"), "");
}

#[test]
fn xdg_cache_home_holds_the_cache_and_whyred_cache_bytes_bounds_it() {
    let server = Server::new(usual);
    for (limit, kept) in [("", 2), ("WHYRED_CACHE_BYTES=0", 0)] {
        let sandbox = logged_in(&server);
        let url = server.url(RUN);
        let ran = sandbox.shell(&format!("XDG_CACHE_HOME=$PWD/cache {limit} $W {url}"));
        assert_eq!(ran.status, 0, "{}", ran.err);
        assert_eq!(sandbox.entries("cache/whyred/logs").len(), kept);
    }
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let server = Server::new(|_| Reply::text("direct\n"));
    let proxy = Server::new(|_| Reply::text("proxied\n"));
    let read = |sandbox: Sandbox| sandbox.run(&["grep", ".", &server.url("/log")]).out;
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"] {
        let with_proxy = || Sandbox::new().with(name, &proxy.origin);
        assert_eq!(read(with_proxy()), "1:proxied\n", "{name}");
        for exempt in ["NO_PROXY", "no_proxy"] {
            let sandbox = with_proxy().with(exempt, "127.0.0.1");
            assert_eq!(read(sandbox), "1:direct\n", "{name} {exempt}");
        }
    }
}

#[test]
fn https_proxy_is_asked_for_a_tunnel_to_an_https_url() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    for name in ["HTTPS_PROXY", "https_proxy"] {
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", proxy.local_addr().unwrap());
        let (sender, requests) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            for mut stream in proxy.incoming().flatten() {
                let _ = sender.send(read_head(&mut stream));
                let _ = stream.write_all(b"HTTP/1.1 403 -\r\nContent-Length: 0\r\n\r\n");
            }
        });
        let sandbox = Sandbox::new().with(name, &origin);
        sandbox.run(&[&format!("https://{address}/log")]);
        let request = requests.try_recv().expect(name);
        assert_has(&request, &[&format!("CONNECT {address}")]);
    }
}

/// A request's lines, up to the empty one.
fn read_head(stream: &mut impl Read) -> String {
    let mut head = Vec::new();
    let mut byte = [0];
    while !head.ends_with(b"\r\n\r\n") && stream.read_exact(&mut byte).is_ok() {
        head.extend(byte);
    }
    String::from_utf8_lossy(&head).into_owned()
}

/// Serves a log of one line with the sandbox's `cert.pem` and `key.pem`, and returns its URL.
fn serve_over_tls(sandbox: &Sandbox) -> String {
    let certificate = CertificateDer::from_pem_file(sandbox.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path("key.pem")).unwrap();
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let config = Arc::new(config);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/log", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, socket);
            read_head(&mut stream);
            let _ = stream.write_all(b"HTTP/1.1 200 -\r\nContent-Length: 8\r\n\r\ntrusted\n");
        }
    });
    url
}

#[test]
fn ssl_cert_file_names_other_certificates_on_linux() {
    let sandbox = Sandbox::new();
    if !cfg!(target_os = "linux") || !sandbox.has_program("openssl") {
        return;
    }
    let made = sandbox.shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
         -keyout key.pem -out cert.pem",
    );
    assert_eq!(made.status, 0, "{}", made.err);
    let url = serve_over_tls(&sandbox);
    assert_eq!(sandbox.run(&["grep", ".", &url]).status, 2);
    let trusting = sandbox.shell(&format!("SSL_CERT_FILE=cert.pem $W grep . {url}"));
    assert_eq!(trusting.out, "1:trusted\n", "{}", trusting.err);
}
