//! `solve` and `batch`, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod doubts;
mod files;
mod formats;
mod large;
mod legend;
mod questions;
mod rasters;
mod remote;
mod resume;
mod solve;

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

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }
}

impl Ran {
    #[track_caller]
    fn assert_fails(&self, status: i32, part_of_error: &str) {
        assert!(self.status == status && self.err.contains(part_of_error), "expected {part_of_error:?}: {self:?}");
    }

    /// The output of a run that had nothing to complain of.
    #[track_caller]
    fn quiet(self) -> String {
        assert!(self.status == 0 && self.err.is_empty(), "{self:?}");
        self.out
    }
}
