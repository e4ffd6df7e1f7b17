//! Fills one slot: its log, whole or as it grows, and its test reports.

use std::sync::Arc;

use super::slot::{Slot, State};
use crate::buffer::Buffer;
use crate::model::{JobFacts, Status};
use crate::remote::connection::Connection;
use crate::remote::fault::{Fault, Kind, Result};
use crate::source::Entry;

/// Returns the fault, if the log should be there and is not.
pub fn fetch(slot: &mut Slot, connection: &mut Connection) -> Result<()> {
    slot.state = State::Done;
    slot.trouble = None;
    let http = connection.logs.http.clone();
    http.doing(Some(format!("downloading {}", slot.job.name())));
    // The analysis is shown nothing of a finished log until all of it is there.
    if slot.buffer.len() == 0 {
        slot.buffer = Buffer::spool().into();
    }
    let mut loaded = load(slot, connection);
    if loaded.is_ok() && !slot.job.is_running() && slot.job.ending.is_missing_from(&slot.buffer) {
        slot.trouble = Some("The log may be cut: it lacks its closing line.".into());
    }
    let is_absent = loaded.as_ref().is_err_and(Fault::is_absence);
    if is_absent && slot.job.is_check {
        // A check's own words are all that it has.
        loaded = Ok(());
    }
    let mut last_words = slot.job.last_words.clone();
    if last_words.is_none() && is_absent && slot.job.status() == Status::Failed {
        last_words = connection.ci.last_words(&slot.job);
    }
    if let Some(words) = last_words
        && (loaded.is_ok() || is_absent)
    {
        loaded = slot.add_last_words(&words).map_err(Fault::from);
    }
    http.doing(None);

    let Err(fault) = loaded else {
        return Ok(());
    };
    let ran_to_its_end = slot.job.status().is_passed_or_failed();
    if fault.kind == Kind::Missing && !ran_to_its_end {
        slot.trouble = Some("This job has no log.".into());
    } else if matches!(fault.kind, Kind::Missing | Kind::Cut) && slot.grace > 0 {
        slot.state = State::Late;
        slot.grace -= 1;
    } else if !http.catalog.is_stopped() {
        slot.trouble = Some(fault.to_string());
        return Err(fault);
    }
    Ok(())
}

fn load(slot: &mut Slot, connection: &mut Connection) -> Result<()> {
    let Some(url) = &slot.job.log else {
        return Ok(());
    };
    let Connection { ci, logs } = connection;
    ci.load(logs, &slot.job, url, &mut slot.buffer)?;
    if slot.buffer.len() == 0 {
        let message = "the log is empty: it was erased, has expired or was never sent";
        return Err(Kind::Missing.because(message));
    }
    slot.owners = ci.owners(logs, &slot.job, url, &slot.buffer);
    Ok(())
}

/// Says whether there is anything new to show.
pub fn tail(slot: &mut Slot, connection: &mut Connection) -> bool {
    let Some(url) = &slot.job.log else {
        return false;
    };
    let buffer_before = slot.buffer.clone();
    let length_before = slot.buffer.len();
    let trouble_before = slot.trouble.take();
    let Connection { ci, logs } = connection;
    let tailed = ci.tail(logs, &slot.job, url, &mut slot.buffer);
    slot.trouble = tailed.err().map(|fault| fault.to_string());
    !Arc::ptr_eq(&buffer_before, &slot.buffer)
        || length_before != slot.buffer.len()
        || trouble_before != slot.trouble
}

/// Lists a finished job's test reports beside its log, for the input at `order`.
pub fn add_test_reports(slot: &mut Slot, connection: &mut Connection, order: usize) {
    slot.has_asked_for_tests = true;
    let http = &connection.logs.http;
    let reports = match connection.ci.test_reports(&slot.job) {
        Ok(reports) => reports,
        Err(fault) => {
            // A token is worth asking for only where the job failed.
            if fault.kind != Kind::Anonymous || slot.job.status() == Status::Failed {
                http.remark("the CI's test reports", fault);
            }
            return;
        }
    };
    for report in reports {
        report.text.close();
        http.catalog.add(Entry {
            buffer: report.text.into(),
            run: slot.entry(order).run,
            job: JobFacts {
                report_of: Some(slot.job.source.clone()),
                ..JobFacts::default()
            },
            ..Entry::new(order, report.source)
        });
    }
}
