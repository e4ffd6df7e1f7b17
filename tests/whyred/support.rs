//! A private home and working directory for the binary, and a terminal to run it in.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_whyred");

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Sandbox {
    root: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("work")).unwrap();
        let home = root.path().join("home").display().to_string();
        let env = [
            ("HOME", home.as_str()),
            ("PATH", &std::env::var("PATH").unwrap()),
            ("TERM", "xterm-256color"),
        ];
        Self {
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            root,
        }
    }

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
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    pub fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let mut file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.path(name))
            .unwrap();
        file.write_all(bytes.as_ref()).unwrap();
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
        self.program("sh", &["-c", script])
            .env("W", BINARY)
            .output()
            .unwrap()
            .into()
    }

    pub fn json(&self, inputs: &[&str]) -> Value {
        let ran = self.run(&[&["report", "--format", "json"], inputs].concat());
        assert_eq!(ran.status, 0, "{}", ran.err);
        serde_json::from_str(&ran.out).unwrap()
    }

    /// Runs a shell script in a terminal. `$W` is the binary.
    pub fn terminal(&self, script: &str, columns: u16, rows: u16) -> Terminal {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.cwd(self.path(""));
        command.env_clear();
        command.env("W", BINARY);
        self.env
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();

        let seen = Arc::new(Mutex::new((
            vt100::Parser::new(extent(rows), extent(columns), 0),
            Vec::new(),
        )));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(count @ 1..) = reader.read(&mut chunk) {
                let (parser, bytes) = &mut *shared.lock().unwrap();
                parser.process(&chunk[..count]);
                bytes.extend_from_slice(&chunk[..count]);
            }
        });
        Terminal {
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            seen,
        }
    }
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl Terminal {
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().0.screen().clone()
    }

    pub fn text(&self) -> String {
        let screen = self.screen();
        screen
            .rows(0, screen.size().1.get())
            .map(|row| row.trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// All that the program has written, escapes included.
    pub fn bytes(&self) -> Vec<u8> {
        self.seen.lock().unwrap().1.clone()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, test: impl Fn(&Self) -> bool) -> &mut Self {
        assert!(
            eventually(|| test(self)),
            "waited in vain for {what}:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| terminal.text().contains(text))
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text}"), |terminal| {
            !terminal.text().contains(text)
        })
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.seen
            .lock()
            .unwrap()
            .0
            .screen_mut()
            .set_size(extent(rows), extent(columns));
        self.master
            .resize(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
        self
    }

    #[track_caller]
    pub fn status(&mut self) -> u32 {
        let mut status = None;
        let ended = eventually(|| {
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        assert!(ended, "still running:\n{}", self.text());
        status.unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

fn extent(cells: u16) -> std::num::NonZeroU16 {
    cells.max(2).try_into().unwrap()
}

pub fn eventually(mut test: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !test() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
    true
}

/// A file of the project.
pub fn project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(path)
        .display()
        .to_string()
}

/// `NAME STATUS` for each job of a run in a JSON report.
pub fn jobs(report: &Value, run: usize) -> Vec<String> {
    let jobs = report["runs"][run]["jobs"].as_array().unwrap().iter();
    jobs.map(|job| {
        format!(
            "{} {}",
            job["name"].as_str().unwrap(),
            job["status"].as_str().unwrap()
        )
    })
    .collect()
}

/// The first cause in a JSON report, or null.
pub fn cause(report: &Value) -> &Value {
    let jobs = report["runs"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|run| run["jobs"].as_array().unwrap());
    jobs.map(|job| &job["findings"][0])
        .find(|finding| finding["role"] == "cause")
        .unwrap_or(&Value::Null)
}
