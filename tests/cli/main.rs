//! `solve` and `batch`, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod files;
mod flow;
mod formats;
mod keys;
mod large;
mod legend;
#[cfg(unix)]
mod outputs;
mod pictures;
mod questions;
mod rasters;
mod real;
mod remote;
mod resume;
mod solve;
mod tables;
#[cfg(unix)]
mod terminal;
mod threshold;
#[cfg(target_os = "linux")]
mod ulimit;

use std::io::Write;
use std::process::{Command, Stdio};

use support::server::BINARY;
use tempfile::TempDir;

/// A folder to run the binary in.
struct Folder(TempDir);

#[derive(Debug, PartialEq)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap_or_default()
    }

    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are apart by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        self.pipe("", arguments)
    }

    fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Ran {
        let mut process = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (process.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        process.wait_with_output().unwrap().into()
    }
}

/// The `min_health` of `file`, or "null" for no route.
#[track_caller]
fn least(file: impl AsRef<[u8]>, flags: &str) -> String {
    Folder::new().pipe(file, &format!("solve - --json {flags}")).least()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, flags: &str, part_of_error: &str) {
    let ran = Folder::new().pipe(file, &format!("solve - {flags}"));
    ran.assert_fails(1, part_of_error);
    assert_eq!(ran.out, "");
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), out, err }
    }
}

impl Ran {
    #[track_caller]
    fn assert_fails(&self, status: i32, part_of_error: &str) {
        assert!(self.status == status && self.err.contains(part_of_error), "expected {part_of_error:?}: {self:?}");
    }

    /// The `min_health` of each line of a run that answered them all.
    #[track_caller]
    fn least(&self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        let least = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["min_health"].to_string();
        self.out.lines().map(least).collect::<Vec<_>>().join(" ")
    }

    /// The output of a run that had nothing to complain of.
    #[track_caller]
    fn quiet(self) -> String {
        assert!(self.status == 0 && self.err.is_empty(), "{self:?}");
        self.out
    }
}
