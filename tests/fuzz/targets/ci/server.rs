//! An HTTP server on loopback, which no reply can lead the client away from.
//!
//! It sends no redirect, its one paging header is fixed, and every web address in a reply is moved to its own origin.
//! It is also the client's proxy, so a request for any other address would end here, as a find.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use url::{Position, Url};

const NEXT_PAGE: &str = "page=2";
/// Those after which the client does not wait and try again.
const REFUSALS: [u64; 5] = [400, 401, 403, 404, 410];

pub struct Server {
    pub origin: String,
    listener: TcpListener,
    replies: Mutex<Map<String, Value>>,
}

struct Reply {
    status: u64,
    body: String,
}

impl Reply {
    fn refusal(status: u64) -> Self {
        let body = r#"{"message": "No"}"#.into();
        Self { status, body }
    }
}

impl Server {
    pub fn bind() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port on loopback");
        Self {
            origin: format!("http://{}", listener.local_addr().expect("its address")),
            listener,
            replies: Mutex::default(),
        }
    }

    pub fn start(&'static self) {
        thread::spawn(move || {
            for stream in self.listener.incoming().flatten() {
                thread::spawn(move || self.converse(&stream));
            }
        });
    }

    /// Each of `tables` has replies by the end of their path, where `*` stands for a segment and a last `+` for the
    /// second page. A string is a log, and a number is a refusal's status.
    pub fn serve(&self, tables: Vec<Value>) {
        let mut replies = self.replies.lock();
        replies.clear();
        for table in tables {
            if let Value::Object(table) = table {
                replies.extend(table);
            }
        }
    }

    fn converse(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        loop {
            let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            let Some(request) = head.first() else {
                return Ok(());
            };
            let target = request.split(' ').nth(1).unwrap_or_default();
            if request.starts_with("CONNECT") {
                assert_eq!(format!("http://{target}"), self.origin, "another address");
                stream.write_all(b"HTTP/1.1 200 -\r\n\r\n")?;
            } else {
                assert!(target.starts_with('/'), "another address: {target}");
                stream.write_all(self.response(target).as_bytes())?;
            }
        }
    }

    fn response(&self, target: &str) -> String {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let second_page = self.find(&format!("{path}/+"));
        let mut link = String::new();
        let value = if query == NEXT_PAGE {
            second_page
        } else {
            if second_page.is_some() {
                link = format!("Link: <?{NEXT_PAGE}>; rel=\"next\"\r\n");
            }
            self.find(path)
        };
        let Reply { status, body } = self.reply(value.unwrap_or(404.into()));
        let length = body.len();
        format!("HTTP/1.1 {status} -\r\n{link}Content-Length: {length}\r\n\r\n{body}")
    }

    /// The reply whose key fits `path` with the most literal segments.
    fn find(&self, path: &str) -> Option<Value> {
        let replies = self.replies.lock();
        let fitting = replies.iter().filter(|(key, _)| fits(key, path));
        let literals = |key: &str| key.split('/').filter(|&segment| segment != "*").count();
        let (_, value) = fitting.max_by_key(|(key, _)| literals(key))?;
        Some(value.clone())
    }

    fn reply(&self, mut value: Value) -> Reply {
        if let Some(status) = value.as_u64().filter(|status| REFUSALS.contains(status)) {
            return Reply::refusal(status);
        }
        // The client may ask for JSON where a log is.
        if let Value::String(text) = &value {
            match serde_json::from_str(text) {
                Ok(json) => value = json,
                // It would wait, and ask again for a reply that seems cut.
                Err(error) if error.is_eof() => return Reply::refusal(404),
                Err(_) => {
                    let body = text.clone();
                    return Reply { status: 200, body };
                }
            }
        }
        self.move_links_here(&mut value);
        let body = value.to_string();
        Reply { status: 200, body }
    }

    fn move_links_here(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Ok(url) = Url::parse(text)
                    && ["http", "https"].contains(&url.scheme())
                {
                    *text = format!("{}{}", self.origin, &url[Position::BeforePath..]);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.move_links_here(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.move_links_here(field);
                }
            }
            _ => {}
        }
    }
}

fn fits(key: &str, path: &str) -> bool {
    let mut segments = path.rsplit('/');
    key.rsplit('/').all(|wanted| match segments.next() {
        Some("+") => wanted == "+",
        Some(segment) => wanted == "*" || wanted == segment,
        None => false,
    })
}
