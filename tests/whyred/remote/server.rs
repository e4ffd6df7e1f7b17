//! An HTTP server on loopback that records what it is asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HashMap<String, String>,
    /// Which request for this path it is, from 1.
    pub nth: usize,
    /// The proxy's destination, if it came through a tunnel.
    pub tunnel: Option<String>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.query.get(name)?.parse().ok()
    }
}

pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    sent: usize,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: String::new(),
            body: body.into(),
            sent: usize::MAX,
        }
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, body).with("Content-Type", "text/plain")
    }

    pub fn html(body: &str) -> Self {
        Self::new(200, body).with("Content-Type", "text/html")
    }

    pub fn json(value: serde_json::Value) -> Self {
        Self::new(200, value.to_string()).with("Content-Type", "application/json")
    }

    pub fn refusal(status: u16, message: &str) -> Self {
        Self {
            status,
            ..Self::json(serde_json::json!({"message": message}))
        }
    }

    pub fn missing() -> Self {
        Self::refusal(404, "Not Found")
    }

    pub fn redirect(to: &str) -> Self {
        Self::new(302, "").with("Location", to)
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::new(0, "")
    }

    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Drops the connection after so much of the body.
    pub fn cut(self, sent: usize) -> Self {
        Self { sent, ..self }
    }
}

pub struct Server {
    pub origin: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn new(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(mut request) = read(&stream) else {
                    continue;
                };
                let mut requests = requests.lock().unwrap();
                request.nth += requests
                    .iter()
                    .filter(|earlier| earlier.path == request.path)
                    .count();
                requests.push(request.clone());
                drop(requests);
                let Reply {
                    status,
                    headers,
                    body,
                    sent,
                } = answer(&request);
                if status != 0 {
                    let length = body.len();
                    let head = format!(
                        "HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n"
                    );
                    let _ =
                        stream.write_all(&[head.as_bytes(), &body[..sent.min(length)]].concat());
                }
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The requests so far whose path ends with `end`.
    pub fn asked(&self, end: &str) -> Vec<Request> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.path.ends_with(end))
            .cloned()
            .collect()
    }

    pub fn saw_a_token(&self) -> bool {
        let has_token = |request: &Request| {
            ["authorization", "private-token"].map(|name| request.header(name)) != [""; 2]
        };
        self.asked("").iter().any(has_token)
    }
}

/// A `CONNECT` is granted, and the request inside it is answered here.
fn read(mut stream: &TcpStream) -> Option<Request> {
    let lines: Vec<_> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let target = lines.first()?.split(' ').nth(1)?;
    if lines[0].starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 -\r\n\r\n").ok()?;
        return Some(Request {
            tunnel: Some(target.into()),
            ..read(stream)?
        });
    }
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = lines.iter().filter_map(|line| line.split_once(": "));
    Some(Request {
        path: path.into(),
        query: url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.into()))
            .collect(),
        nth: 1,
        tunnel: None,
    })
}
