//! The lines that an earlier run left in the output, for `--resume` to check.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::ensure;

use crate::cli::read::held;

/// The lines are cut into this many equal parts, and the last line of each part is solved again.
const SAMPLE_PARTS: u64 = 100;

/// The whole lines.
pub struct Earlier {
    lines: Box<dyn BufRead + Send>,
    offset: u64,
    pub length: u64,
}

pub struct EarlierLine {
    pub text: Vec<u8>,
    pub is_sampled: bool,
}

pub fn mismatch(cause: impl std::fmt::Display) -> String {
    format!("cannot resume, as --output is not from this input with these flags: {cause}")
}

impl Earlier {
    pub fn none() -> Self {
        Self { lines: Box::new(io::empty()), offset: 0, length: 0 }
    }

    pub fn of(mut file: impl Read + Seek + Send + 'static) -> anyhow::Result<Self> {
        let length = whole_lines_length(&mut file)?;
        file.rewind()?;
        let mut lines = BufReader::new(file);
        ensure!(matches!(lines.fill_buf()?, [] | [b'{', ..]), mismatch("it does not begin with an answer"));
        Ok(Self { lines: Box::new(lines.take(length)), offset: 0, length })
    }

    /// Up to `count` lines.
    pub fn next_lines(&mut self, count: usize, max_bytes: usize) -> io::Result<Vec<EarlierLine>> {
        let mut lines = Vec::new();
        while lines.len() < count && !self.lines.fill_buf()?.is_empty() {
            let (mut text, start) = (Vec::new(), self.offset);
            held::read_line(&mut self.lines, &mut text, max_bytes)?;
            self.offset += text.len() as u64;
            let part = |offset: u64| offset * SAMPLE_PARTS / self.length;
            lines.push(EarlierLine { text, is_sampled: start == 0 || part(start) < part(self.offset) });
        }
        Ok(lines)
    }

    pub fn expect_end(mut self) -> anyhow::Result<()> {
        ensure!(self.lines.fill_buf()?.is_empty(), mismatch("it has more lines than there are problems"));
        Ok(())
    }
}

fn whole_lines_length(file: &mut (impl Read + Seek)) -> io::Result<u64> {
    let (mut end, mut block) = (file.seek(SeekFrom::End(0))?, vec![0; 1 << 16]);
    while end > 0 {
        let start = file.seek(SeekFrom::Start(end.saturating_sub(block.len() as u64)))?;
        block.truncate((end - start) as usize);
        file.read_exact(&mut block)?;
        if let Some(newline) = memchr::memrchr(b'\n', &block) {
            return Ok(start + newline as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}
