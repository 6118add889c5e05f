//! Where the lines go. No whole line of an output file is ever changed.

use std::fs::{File, TryLockError};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, bail, ensure};

use super::earlier::{Earlier, mismatch};
use crate::text::shown;

pub struct Output {
    name: String,
    /// Absent for standard output.
    file: Option<File>,
    /// Where the unfinished last line of an earlier run begins. It is written afresh.
    unfinished_from: Option<u64>,
}

impl Output {
    pub fn open(path: Option<&Path>, resume: bool) -> anyhow::Result<(Self, Earlier)> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            let output = Self { name: "standard output".into(), file: None, unfinished_from: None };
            return Ok((output, Earlier::none()));
        };
        let name = format!("--output {}", shown(path.display()));
        let open = || {
            let is_regular = path.metadata().map_or(true, |metadata| metadata.is_file());
            ensure!(
                is_regular,
                "this is not a regular file (to write to a pipe or a device, redirect standard output)"
            );
            let file = match File::options().append(true).create(true).create_new(!resume).open(path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    bail!("the file exists; add --resume to go on with it, or remove it")
                }
                opened => opened?,
            };
            // Some file systems have no locks, which is no reason to stop.
            ensure!(!matches!(file.try_lock(), Err(TryLockError::WouldBlock)), "another run is writing to it");
            let earlier = Earlier::of(File::open(path)?)?;
            let unfinished_from = (earlier.length < file.metadata()?.len()).then_some(earlier.length);
            Ok((Self { name: name.clone(), file: Some(file), unfinished_from }, earlier))
        };
        open().with_context(|| name.clone())
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_none() && io::stdout().is_terminal()
    }

    pub fn write(&mut self, lines: &str) -> anyhow::Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let written = match (&mut self.file, self.unfinished_from.take()) {
            (Some(file), Some(length)) => file.set_len(length).and_then(|()| file.write_all(lines.as_bytes())),
            (Some(file), None) => file.write_all(lines.as_bytes()),
            (None, _) => io::stdout().write_all(lines.as_bytes()),
        };
        written.with_context(|| self.name.clone())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        ensure!(self.unfinished_from.is_none(), mismatch("it has more lines than there are problems"));
        self.file.map_or(Ok(()), |file| file.sync_data()).context(self.name)
    }
}
