//! Where the lines go, and what an earlier run left there. No whole line of an output file is ever changed.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, bail, ensure};

use crate::text::shown;

pub struct Output {
    name: String,
    /// Absent for standard output.
    file: Option<File>,
    /// Where the unfinished last line of an earlier run begins. It is written afresh.
    unfinished_from: Option<u64>,
}

/// The whole lines of an earlier run.
pub struct Earlier(Box<dyn BufRead + Send>);

pub fn mismatch(cause: impl std::fmt::Display) -> String {
    format!("cannot resume, as --output is not from this input with these flags: {cause}")
}

impl Output {
    pub fn open(path: Option<&Path>, resume: bool) -> anyhow::Result<(Self, Earlier)> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            let output = Self { name: "standard output".into(), file: None, unfinished_from: None };
            return Ok((output, Earlier(Box::new(io::empty()))));
        };
        let name = format!("--output {}", shown(path.display()));
        let open = || {
            let file = match File::options().append(true).create(true).create_new(!resume).open(path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    bail!("the file exists; add --resume to go on with it, or remove it")
                }
                opened => opened?,
            };
            // Some file systems have no locks, which is no reason to stop.
            ensure!(!matches!(file.try_lock(), Err(TryLockError::WouldBlock)), "another run is writing to it");
            let mut earlier = File::open(path)?;
            let (whole_lines, partial_line) = split_last_line(&mut earlier)?;
            let is_ours = whole_lines > 0 || partial_line.first().is_none_or(|&first| first == b'{');
            ensure!(is_ours, mismatch("it does not begin with an answer"));
            let unfinished_from = (!partial_line.is_empty()).then_some(whole_lines);
            let earlier = Earlier(Box::new(BufReader::new(earlier.take(whole_lines))));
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

impl Earlier {
    /// Up to `count` lines.
    pub fn next_lines(&mut self, count: usize) -> io::Result<Vec<Vec<u8>>> {
        let lines = self.0.by_ref().split(b'\n').take(count);
        lines.map(|line| line.map(|line| [&line[..], b"\n"].concat())).collect()
    }

    pub fn expect_end(mut self) -> anyhow::Result<()> {
        ensure!(self.0.fill_buf()?.is_empty(), mismatch("it has more lines than there are problems"));
        Ok(())
    }
}

/// Returns the length of the whole lines and the bytes after them, and rewinds.
fn split_last_line(file: &mut File) -> io::Result<(u64, Vec<u8>)> {
    let length = file.metadata()?.len();
    let mut window = 1 << 16;
    loop {
        let start = file.seek(SeekFrom::Start(length.saturating_sub(window)))?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail)?;
        let line_start = tail.iter().rposition(|&byte| byte == b'\n').map(|newline| newline + 1);
        if let Some(line_start) = line_start.or((start == 0).then_some(0)) {
            file.rewind()?;
            return Ok((start + line_start as u64, tail.split_off(line_start)));
        }
        window *= 4;
    }
}
