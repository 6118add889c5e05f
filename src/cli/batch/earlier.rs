//! The lines that an earlier run left in the output, for `--resume` to check.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::ensure;

use super::fingerprints::Fingerprint;
use crate::cli::read::held;

pub struct Earlier {
    lines: Box<dyn BufRead + Send>,
    fingerprints: Box<dyn Iterator<Item = Fingerprint> + Send>,
}

pub struct EarlierLine {
    /// Only the last can lack its line feed.
    pub text: Vec<u8>,
    pub fingerprint: Option<Fingerprint>,
}

pub fn mismatch(cause: impl std::fmt::Display) -> String {
    format!("cannot resume, as --output is not from this input with these flags: {cause}")
}

impl Earlier {
    pub fn of(
        output: impl Read + Send + 'static,
        fingerprints: impl Iterator<Item = Fingerprint> + Send + 'static,
    ) -> anyhow::Result<Self> {
        let mut lines = BufReader::new(output);
        ensure!(matches!(lines.fill_buf()?, [] | [b'{', ..]), mismatch("it does not begin with an answer"));
        Ok(Self { lines: Box::new(lines), fingerprints: Box::new(fingerprints) })
    }

    /// Up to `count` lines.
    pub fn next_lines(&mut self, count: usize, max_bytes: usize) -> io::Result<Vec<EarlierLine>> {
        let mut lines = Vec::new();
        while lines.len() < count && !self.lines.fill_buf()?.is_empty() {
            let mut text = Vec::new();
            held::read_line(&mut self.lines, &mut text, max_bytes)?;
            let fingerprint = self.fingerprints.next().filter(|_| text.ends_with(b"\n"));
            lines.push(EarlierLine { text, fingerprint });
        }
        Ok(lines)
    }

    pub fn expect_end(mut self) -> anyhow::Result<()> {
        ensure!(self.lines.fill_buf()?.is_empty(), mismatch("it has more lines than there are problems"));
        Ok(())
    }
}
