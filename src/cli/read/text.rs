//! A file of text, as a stream with LF between its lines. Its start is at hand, to tell the format by.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Context, bail, ensure};

use super::held;
use super::input::{Input, decoded};
use super::rules::Rules;

const HEAD_BYTES: usize = 4 << 20;
/// Twice the rows of a spreadsheet, which may save them all.
const MAX_BLANK_LINES: usize = 1 << 21;
const FENCE: &str = "```";
const BINARY: &str = "this is UTF-16 without a byte order mark, or a binary file other than .npy, PNG, PGM and PBM \
                      (save text as UTF-8, a picture as PNG, and a sheet as CSV)";

/// All of the file, the head included.
pub struct Text {
    pub reader: Box<dyn BufRead>,
    line_number: usize,
    max_held_bytes: usize,
}

pub struct Line {
    pub text: String,
    pub number: usize,
    /// The number of a line of empty cells between this and the line before.
    pub empty_row_above: Option<usize>,
}

/// Checks that blank lines come after every row or after none, as any others may part two grids.
#[derive(Default)]
pub struct Spacing {
    /// The first row's line, the latest's, and the distance between the first two.
    lines: Option<(usize, usize, Option<usize>)>,
}

impl Text {
    /// Gives the head too.
    pub fn open(input: Input, rules: &Rules) -> io::Result<(String, Self)> {
        // numpy's default text takes 25 characters a cell.
        let (bytes, room) = (decoded(input.into_reader()), 16 * rules.max_held_bytes());
        let mut rest = BufReader::with_capacity(1 << 16, Checked { bytes, room, is_after_return: false });
        // The head ends with a whole character.
        let (mut bytes, mut room) = (Vec::new(), HEAD_BYTES);
        held::read_until(&mut rest, &mut bytes, usize::MAX, |piece| {
            let end = (room..piece.len()).find(|&at| !matches!(piece[at], 0x80..0xC0) || at >= room + 3);
            room = room.saturating_sub(piece.len());
            end
        })?;
        let mut text = held::into_text(bytes)?;
        held::check_room(3 * text.len())?;
        if text.contains(FENCE) && rules.legend().is_none_or(|legend| !legend.lists('`')) {
            // Markdown's fence is blanked, not cut, so that line numbers hold.
            text = text.split_inclusive('\n').map(|line| if line.starts_with(FENCE) { "\n" } else { line }).collect();
        }
        let reader = Box::new(Cursor::new(text.clone()).chain(rest));
        Ok((text, Self { reader, line_number: 0, max_held_bytes: rules.max_held_bytes() }))
    }

    /// The next line that has more than separators in it.
    pub fn next_line(&mut self) -> anyhow::Result<Option<Line>> {
        let (mut bytes, mut empty_row_above) = (Vec::new(), None);
        for _ in 0..=MAX_BLANK_LINES {
            self.line_number += 1;
            let number = self.line_number;
            held::read_line(&mut self.reader, &mut bytes, self.max_held_bytes)
                .with_context(|| format!("line {number}"))?;
            if bytes.pop_if(|&mut last| last == b'\n').is_none() && bytes.is_empty() {
                return Ok(None);
            }
            let text = held::into_text(bytes)?;
            if !text.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"')) {
                return Ok(Some(Line { text, number, empty_row_above }));
            }
            empty_row_above = empty_row_above.or((!text.trim().is_empty()).then_some(number));
            bytes = text.into_bytes();
        }
        bail!("line {}: found more than {MAX_BLANK_LINES} blank lines in a row", self.line_number)
    }

    /// Whatever is not read yet.
    pub fn rest(mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        held::read_until(&mut self.reader, &mut bytes, self.max_held_bytes, |_| None)?;
        held::into_text(bytes)
    }
}

impl Spacing {
    pub fn check(&mut self, line: usize) -> anyhow::Result<()> {
        let (first, latest, usual) = self.lines.unwrap_or((line, line, None));
        let distance = line - latest;
        ensure!(
            usual.is_none_or(|usual| usual == distance),
            "line {}: found a blank line between rows (delete it, or fill it if it is a row; for several grids, use \
             `safewalk batch`)",
            if distance > 1 { latest + 1 } else { first + 1 }
        );
        self.lines = Some((first, line, (distance > 0).then_some(distance)));
        Ok(())
    }
}

/// The line, from 1, on which `part` of `text` begins.
pub fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    text[..offset].matches('\n').count() + 1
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
        // Returning no bytes would signal the end of the file, so read on.
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}
