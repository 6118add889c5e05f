//! Where the lines go. No whole line of an output file is ever changed.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::earlier::Earlier;
use super::fingerprints::{Fingerprint, FingerprintFile};
use crate::text::shown;

pub enum Output {
    Standard,
    File(OutputFile),
}

pub struct OutputFile {
    path: PathBuf,
    file: File,
    fingerprints: Option<FingerprintFile>,
    /// The length of the earlier run's whole lines, as far as they are checked.
    kept_bytes: u64,
    is_new: bool,
    has_written: bool,
}

impl Output {
    pub fn open(path: Option<&Path>, resume: bool) -> anyhow::Result<(Self, Earlier)> {
        let Some(path) = path else { return Ok((Self::Standard, Earlier::of(io::empty(), std::iter::empty())?)) };
        let (file, earlier) = OutputFile::open(path, resume).with_context(|| name(path))?;
        Ok((Self::File(file), earlier))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Standard) && io::stdout().is_terminal()
    }

    /// Writes `lines` after `kept_bytes` more of the earlier run's.
    pub fn write(&mut self, kept_bytes: usize, lines: &str, fingerprints: &[Fingerprint]) -> anyhow::Result<()> {
        match self {
            Self::Standard => io::stdout().write_all(lines.as_bytes()).context("standard output"),
            Self::File(file) => file.write(kept_bytes, lines, fingerprints).with_context(|| name(&file.path)),
        }
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Self::File(mut file) = self else { return Ok(()) };
        file.file.sync_data().with_context(|| name(&file.path))?;
        file.has_written = true;
        file.fingerprints.take().into_iter().for_each(FingerprintFile::remove);
        Ok(())
    }
}

fn name(path: &Path) -> String {
    format!("--output {}", shown(path.display()))
}

impl OutputFile {
    fn open(path: &Path, resume: bool) -> anyhow::Result<(Self, Earlier)> {
        let is_regular = path.metadata().map_or(true, |metadata| metadata.is_file());
        ensure!(is_regular, "this is not a regular file (to write to a pipe or a device, redirect standard output)");
        // Windows can neither lock nor shorten a file that is opened only to append.
        let open = |is_new| File::options().read(true).write(true).create_new(is_new).open(path);
        let (file, is_new) = match open(true) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
            Err(_) if !resume => bail!("the file exists; add --resume to go on with it, or remove it"),
            Err(_) => (open(false)?, false),
            Ok(file) => (file, true),
        };
        let locked = file.try_lock();
        ensure!(!matches!(locked, Err(TryLockError::WouldBlock)), "another run is writing to it");
        // The clone shares the lock and the position. Its last byte is read before the first is written.
        let lines = file.try_clone()?.take(file.metadata()?.len());
        let (fingerprints, earlier) = FingerprintFile::open(path).ok().unzip();
        let output = Self { path: path.into(), file, fingerprints, kept_bytes: 0, is_new, has_written: false };
        match locked.map_err(io::Error::from) {
            // A file system without locks is no reason to stop.
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(error).context("cannot lock it"),
            _ => Ok((output, Earlier::of(lines, earlier.into_iter().flatten())?)),
        }
    }

    fn write(&mut self, kept_bytes: usize, lines: &str, fingerprints: &[Fingerprint]) -> io::Result<()> {
        self.kept_bytes += kept_bytes as u64;
        if !lines.is_empty() && !self.has_written {
            // This drops an unfinished line.
            self.file.set_len(self.kept_bytes)?;
            self.file.seek(SeekFrom::Start(self.kept_bytes))?;
            self.has_written = true;
        }
        self.fingerprints.iter_mut().for_each(|file| file.write(fingerprints));
        self.file.write_all(lines.as_bytes())
    }
}

/// A run that fails before it writes leaves no file of its own behind.
impl Drop for OutputFile {
    fn drop(&mut self) {
        if !self.has_written {
            self.fingerprints
                .take()
                .filter(|file| file.is_new || self.is_new)
                .into_iter()
                .for_each(FingerprintFile::remove);
            drop(self.is_new.then(|| std::fs::remove_file(&self.path)));
        }
    }
}
