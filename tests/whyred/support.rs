//! A private home and working directory for the binary.

// The benchmarks include this file by its path, which would change where a plain `mod` looks.
#[path = "support/asserts.rs"]
mod asserts;
#[path = "support/terminal.rs"]
mod terminal;
#[path = "support/waiting.rs"]
pub mod waiting;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use portable_pty::CommandBuilder;
use serde_json::Value;

pub use asserts::{assert_has, assert_lacks};
pub use terminal::Terminal;

pub const BINARY: &str = env!("CARGO_BIN_EXE_whyred");

/// Where a sandbox's runs are recorded, from its working directory.
pub const RECORDED_RUNS: &str = "../home/.local/state/whyred/runs";

pub struct Sandbox {
    root: tempfile::TempDir,
    /// The whole environment of the programs that it starts.
    env: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("work")).unwrap();
        let home = root.path().join("home").display().to_string();
        let path = std::env::var("PATH").unwrap();
        let env = Vec::new();
        Self { root, env }
            .with("HOME", &home)
            .with("PATH", &path)
            .with("TERM", "xterm-256color")
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// A path relative to the working directory. The home folder is `../home`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(self.path(name))
            .unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    /// What is in a folder. One that does not exist holds nothing.
    pub fn entries(&self, folder: &str) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(self.path(folder)) else {
            return Vec::new();
        };
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// Whether a test can use `program`, or must skip what needs it.
    #[track_caller]
    pub fn has_program(&self, program: &str) -> bool {
        if self.shell(&format!("command -v {program}")).status == 0 {
            return true;
        }
        asserts::skip_without(program);
        false
    }

    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.path(""))
            .env_clear()
            .envs(self.env.clone())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.program(BINARY, args).output().unwrap().into()
    }

    /// Runs a shell script, in which `$W` is the binary.
    pub fn shell(&self, script: &str) -> Ran {
        let mut command = self.program("sh", &["-c", script]);
        command.env("W", BINARY);
        command.output().unwrap().into()
    }

    /// The JSON report.
    #[track_caller]
    pub fn json(&self, inputs: &[&str]) -> Value {
        let args = [&["report", "--format", "json"], inputs].concat();
        let ran = self.run(&args);
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran.json()
    }

    /// Runs a shell script in a terminal. `$W` is the binary.
    pub fn terminal(&self, script: &str, columns: u16, rows: u16) -> Terminal {
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.cwd(self.path(""));
        command.env_clear();
        command.env("W", BINARY);
        for (name, value) in &self.env {
            command.env(name, value);
        }
        Terminal::start(command, columns, rows)
    }
}

/// How a program ended, and what it printed.
pub struct Ran {
    /// -1 if a signal ended it.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.out) {
            Ok(value) => value,
            Err(error) => panic!("{error} in:\n{}{}", self.out, self.err),
        }
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A file of the project.
pub fn project(path: &str) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    root.join(path).display().to_string()
}
