//! A job's log, whole or as it grows.

use std::sync::Arc;

use url::Url;

use crate::buffer::Buffer;
use crate::remote::download::piece;
use crate::remote::fault::{Kind, Result};
use crate::remote::job::Job;
use crate::remote::logs::Logs;
use crate::remote::urls::below;

/// Below the cap that servers put on `byte_limit`.
const PIECE: u64 = 500_000;
const PIECES_PER_POLL: usize = 16;

/// Without a token, a public project's log is still at its job's page.
pub fn load(logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
    let fault = match logs.load(job, url, buffer) {
        Err(fault) if fault.kind == Kind::Anonymous => fault,
        loaded => return loaded,
    };
    match Url::parse(&job.source) {
        Ok(page) if page.origin() == url.origin() => {
            logs.load(job, &below(&page, "raw"), buffer).or(Err(fault))
        }
        _ => Err(fault),
    }
}

#[derive(Default)]
pub struct Tail {
    /// Whether the server takes `byte_offset`, once that is known.
    takes_offsets: Option<bool>,
}

impl Tail {
    pub fn advance(
        &mut self,
        logs: &Logs,
        job: &Job,
        url: &Url,
        buffer: &mut Arc<Buffer>,
    ) -> Result<()> {
        let read = |offset: u64, limit: u64| {
            let mut url = url.clone();
            url.set_query(Some(&format!("byte_offset={offset}&byte_limit={limit}")));
            piece(&logs.http, &url, limit + 1).map(|piece| piece.bytes)
        };
        // An old server ignores the limit, which shows only once the log is longer than that.
        if self.takes_offsets.is_none() && buffer.len() > 1 {
            self.takes_offsets = match read(0, 1) {
                Err(fault) if fault.is_transient() => return Err(fault),
                probe => Some(probe.is_ok_and(|bytes| bytes.len() == 1)),
            };
        }
        if self.takes_offsets != Some(true) {
            return load(logs, job, url, buffer);
        }
        for _ in 0..PIECES_PER_POLL {
            let bytes = read(buffer.len(), PIECE)?;
            if bytes.is_empty() {
                break;
            }
            logs.append(buffer, &bytes)?;
        }
        Ok(())
    }
}
