//! An HTTP server on loopback that records what it is asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;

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

    /// The parts of the path between its slashes, without `prefix`.
    pub fn route(&self, prefix: &str) -> Vec<&str> {
        self.path.trim_start_matches(prefix).split('/').collect()
    }

    /// Whether the query leaves `name` out, or gives it this value.
    pub fn allows(&self, name: &str, value: &serde_json::Value) -> bool {
        self.query.get(name).is_none_or(|wanted| value == wanted)
    }
}

pub struct Reply {
    /// `None` for no reply at all.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
    /// How much of the body is sent.
    sent: usize,
    framing: Framing,
}

/// How a reply marks the end of its body.
#[derive(Clone, Copy)]
pub enum Framing {
    Length,
    /// They are closed properly even if the body is cut, as by a proxy.
    Chunks,
    Close,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: Some(status),
            headers: String::new(),
            body: body.into(),
            sent: usize::MAX,
            framing: Framing::Length,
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
        let body = serde_json::json!({"message": message});
        Self {
            status: Some(status),
            ..Self::json(body)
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
        Self {
            status: None,
            ..Self::text("")
        }
    }

    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn replacing(mut self, old: &str, new: &str) -> Self {
        let body = String::from_utf8(self.body).unwrap();
        self.body = body.replace(old, new).into();
        self
    }

    /// Drops the connection after so much of the body.
    pub fn cut(self, sent: usize) -> Self {
        Self { sent, ..self }
    }

    pub fn framed(self, framing: Framing) -> Self {
        Self { framing, ..self }
    }

    fn send(&self, mut stream: TcpStream) {
        let Some(status) = self.status else {
            return;
        };
        let length = self.body.len();
        let mut head = format!("HTTP/1.1 {status} -\r\n{}", self.headers);
        let mut body = self.body[..self.sent.min(length)].to_vec();
        match self.framing {
            Framing::Length => head += &format!("Content-Length: {length}\r\n"),
            Framing::Chunks => {
                head += "Transfer-Encoding: chunked\r\n";
                let size = format!("{:x}\r\n", body.len());
                body = [size.as_bytes(), &body, b"\r\n0\r\n\r\n"].concat();
            }
            Framing::Close => {}
        }
        head += "Connection: close\r\n\r\n";
        // The client may have left.
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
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
            for stream in listener.incoming().flatten() {
                let Some(mut request) = read_request(&stream) else {
                    continue;
                };
                record(&mut request, &mut requests.lock());
                answer(&request).send(stream);
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The requests so far whose path ends with `end`.
    pub fn asked(&self, end: &str) -> Vec<Request> {
        let mut requests = self.requests.lock().clone();
        requests.retain(|request| request.path.ends_with(end));
        requests
    }

    pub fn saw_a_token(&self) -> bool {
        let has_token = |request: &Request| {
            !request.header("authorization").is_empty()
                || !request.header("private-token").is_empty()
        };
        self.requests.lock().iter().any(has_token)
    }
}

/// Numbers the request among those for its path, and adds it to `earlier`.
fn record(request: &mut Request, earlier: &mut Vec<Request>) {
    let for_same_path = earlier.iter().filter(|other| other.path == request.path);
    request.nth = for_same_path.count() + 1;
    earlier.push(request.clone());
}

/// A `CONNECT` is granted, and the request inside it is returned.
fn read_request(mut stream: &TcpStream) -> Option<Request> {
    let lines: Vec<_> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let (request_line, header_lines) = lines.split_first()?;
    let target = request_line.split(' ').nth(1)?;
    if request_line.starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 -\r\n\r\n").ok()?;
        let mut request = read_request(stream)?;
        request.tunnel = Some(target.into());
        return Some(request);
    }

    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query = url::form_urlencoded::parse(query.as_bytes());
    let mut headers = HashMap::new();
    for line in header_lines {
        if let Some((name, value)) = line.split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
    }
    Some(Request {
        path: path.into(),
        query: query.into_owned().collect(),
        headers,
        nth: 1,
        tunnel: None,
    })
}
