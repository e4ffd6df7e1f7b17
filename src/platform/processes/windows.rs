//! Windows, where processes are not listed.

use std::process::Command;

use super::ProcessInfo;

pub fn list() -> Option<Vec<ProcessInfo>> {
    None
}

pub fn is_alive(id: u32) -> bool {
    let mut tasklist = Command::new("tasklist");
    tasklist.args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {id}")]);
    let rows = tasklist.output().map(|output| output.stdout);
    String::from_utf8_lossy(&rows.unwrap_or_default()).contains(&format!("\"{id}\""))
}
