//! A hash of each problem with its line of output, kept beside the output until the run ends.
//!
//! Where it still matches, `--resume` need not solve the problem again. Losing the file costs only time.

use std::fs::File;
use std::hash::Hash;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3Default;

use super::entry::Entry;
use crate::grid::Grid;

const MAGIC: &[u8] = b"safewalk resume\n";

pub type Fingerprint = [u8; 8];

pub struct FingerprintFile {
    path: PathBuf,
    /// Absent after a failed write.
    file: Option<File>,
    pub is_new: bool,
}

/// Another release solves every line again.
pub fn of_shared(grid: Option<&Grid>) -> Fingerprint {
    of((env!("CARGO_PKG_VERSION"), grid.map(cells)))
}

pub fn of_line(shared: Fingerprint, entry: &Entry, output: &[u8]) -> Fingerprint {
    let problem = entry.problem.as_ref().ok().map(|problem| (problem.grid.as_ref().map(cells), &problem.question));
    of((shared, problem, entry.line, &entry.id, output))
}

fn cells(grid: &Grid) -> impl Hash {
    (grid.columns(), grid.to_bits(), grid.damage_bytes(), grid.real_bytes())
}

fn of(value: impl Hash) -> Fingerprint {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest().to_le_bytes()
}

impl FingerprintFile {
    /// Opens the file that goes with `output`, and gives what an earlier run left in it.
    pub fn open(output: &Path) -> io::Result<(Self, impl Iterator<Item = Fingerprint> + Send + use<>)> {
        let path = output.with_file_name(format!(".{}.resume", output.file_name().unwrap_or_default().display()));
        let is_new = path
            .symlink_metadata()
            .map(|found| found.is_file())
            .map_or(Ok(true), |is_file| if is_file { Ok(false) } else { Err(io::ErrorKind::AlreadyExists) })?;
        let mut file = File::options().write(true).create_new(is_new).open(&path)?;
        let (mut earlier, mut magic) = (BufReader::new(File::open(&path)?), Vec::new());
        earlier.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        // Someone else's file of this name is left alone.
        if !MAGIC.starts_with(&magic) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let is_begun = file.write_all(MAGIC).is_ok();
        let next = move || {
            let mut fingerprint = Fingerprint::default();
            (magic == MAGIC && earlier.read_exact(&mut fingerprint).is_ok()).then_some(fingerprint)
        };
        Ok((Self { path, file: is_begun.then_some(file), is_new }, std::iter::from_fn(next).fuse()))
    }

    /// Writes over the earlier run's, each of which has been read by then.
    pub fn write(&mut self, fingerprints: &[Fingerprint]) {
        self.file.take_if(|file| file.write_all(fingerprints.as_flattened()).is_err());
    }

    pub fn remove(self) {
        drop(self.file);
        drop(std::fs::remove_file(self.path));
    }
}
