//! A file of text, as a stream with LF between its lines. Its start is at hand, to tell the format by.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Context, bail};

use super::held;
use super::input::{Input, decoded};
use super::notes::Notes;
use super::rules::Rules;

const HEAD_BYTES: usize = 4 << 20;
/// Twice the rows of a spreadsheet, which may save them all.
const MAX_BLANK_LINES: usize = 1 << 21;
const FENCE: &str = "```";
const BINARY: &str = "this is a binary file, but not .npy, PNG, PGM or PBM (save a picture as PNG, or a sheet as CSV)";

pub struct Head {
    pub text: String,
    /// Whether there is nothing more in the file.
    pub is_whole: bool,
}

/// All of the file, the head included.
pub struct Text {
    pub reader: Box<dyn BufRead>,
    line_number: usize,
    max_held_bytes: usize,
}

pub struct Line {
    pub text: String,
    pub number: usize,
    pub gap_above: Option<Gap>,
}

/// The first of some lines that have no cell.
#[derive(Clone, Copy)]
pub struct Gap {
    pub number: usize,
    pub has_separators: bool,
}

impl Text {
    pub fn open(input: Input, rules: &Rules) -> io::Result<(Head, Self)> {
        let encoding = input.encoding();
        // numpy's default text takes 25 characters a cell.
        let (bytes, room) = (decoded(input.into_reader(), encoding), 16 * rules.max_held_bytes());
        let mut rest = BufReader::with_capacity(1 << 16, Checked { bytes, room, is_after_return: false });
        let mut bytes = Vec::new();
        let is_whole = rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut bytes)? < HEAD_BYTES;
        // The head ends with a whole character.
        while !is_whole
            && let &[byte @ 0x80..0xC0, ..] = rest.fill_buf()?
            && bytes.len() < HEAD_BYTES + 3
        {
            bytes.push(byte);
            rest.consume(1);
        }
        let mut text = into_text(bytes);
        if text.contains(FENCE) && rules.legend().is_none_or(|legend| !legend.lists('`')) {
            // Markdown's fence is blanked, not cut, so that line numbers hold.
            text = text.split_inclusive('\n').map(|line| if line.starts_with(FENCE) { "\n" } else { line }).collect();
        }
        let (reader, head) = (Box::new(Cursor::new(text.clone()).chain(rest)), Head { text, is_whole });
        Ok((head, Self { reader, line_number: 0, max_held_bytes: rules.max_held_bytes() }))
    }

    /// The next line that has more than separators in it.
    pub fn next_line(&mut self) -> anyhow::Result<Option<Line>> {
        let (mut bytes, mut gap_above) = (Vec::new(), None);
        for _ in 0..=MAX_BLANK_LINES {
            self.line_number += 1;
            let number = self.line_number;
            held::read_line(&mut self.reader, &mut bytes, self.max_held_bytes)
                .with_context(|| format!("line {number}"))?;
            if bytes.pop_if(|&mut last| last == b'\n').is_none() && bytes.is_empty() {
                return Ok(None);
            }
            let text = into_text(bytes);
            if !text.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"')) {
                return Ok(Some(Line { text, number, gap_above }));
            }
            gap_above = gap_above.or(Some(Gap { number, has_separators: text.contains([',', ';', '\t']) }));
            bytes = text.into_bytes();
        }
        bail!("line {}: found more than {MAX_BLANK_LINES} blank lines in a row", self.line_number)
    }

    /// Whatever is not read yet.
    pub fn rest(mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        held::read_until(&mut self.reader, &mut bytes, self.max_held_bytes, |_| None)?;
        Ok(into_text(bytes))
    }
}

impl Gap {
    /// For a gap between two rows.
    pub fn note(self, notes: &mut Notes) {
        let number = self.number;
        if self.has_separators {
            notes.push_on("empty row", format!("skipped line {number}, whose cells are all empty, and any like it"));
        } else {
            let advice = "for several grids, use `safewalk batch`";
            notes.push_on("blank line", format!("read one grid across the blank line {number} ({advice})"));
        }
    }
}

/// What is not UTF-8 is replaced, as it may be only in a title.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Refuses what is binary or endless, and turns CR and CRLF into LF.
struct Checked<R> {
    bytes: R,
    room: usize,
    is_after_return: bool,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let too_long = || io::Error::other("the file is too long for a grid within the limit (raise --max-cells)");
        self.room = self.room.checked_sub(length).ok_or_else(too_long)?;
        if length == 0 || (!self.is_after_return && memchr::memchr2(0, b'\r', &buffer[..length]).is_none()) {
            return Ok(length);
        }
        let mut kept = 0;
        for index in 0..length {
            let byte = buffer[index];
            if byte == 0 {
                return Err(io::Error::other(BINARY));
            }
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(byte != b'\n' || !self.is_after_return);
            self.is_after_return = byte == b'\r';
        }
        // No bytes would mean the end.
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}
