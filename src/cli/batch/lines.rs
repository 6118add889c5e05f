//! Cuts JSON Lines into chunks, and refuses a file that is something else.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;

use super::item::{Content, Item};
use crate::cli::read::input::decoded;
use crate::cli::read::object::{Object, syntax_error};
use crate::cli::read::{Input, Rules, held};

pub const CHUNK_BYTES: usize = 1 << 20;
/// One of this many lines must be an object.
const FIRST_LINES: usize = 100;
/// A line that goes on for this much past the limit may never end.
const MAX_SKIPPED_BYTES: u64 = 2 << 30;
const EXPECTED: &str = "batch takes JSON Lines such as {\"grid\":[[0,1]]}, a JSON array of those or of grids, or a .npy \
                        stack; `safewalk solve` takes one grid";

pub struct Lines {
    name: String,
    reader: BufReader<Box<dyn Read + Send>>,
    max_bytes: usize,
    /// Whether this is a pipe that began with one line, whose writer may be waiting for the answer.
    is_fed_by_line: bool,
    count: usize,
    /// How many came before any object. Absent once one has come.
    before_an_object: Option<usize>,
    first_chunk: Vec<Item>,
}

impl Lines {
    /// Reads far enough to refuse the wrong kind of file before any output is made.
    pub fn open(input: Input, rules: &Rules, progress: &ProgressBar) -> anyhow::Result<Self> {
        if let Some(file) = &input.file {
            progress.set_length(file.metadata()?.len());
        }
        let (name, head) = (input.name.clone(), input.head_as_text()?);
        let is_fed_by_line = input.file.is_none() && head.trim().lines().count() <= 1;
        ensure!(
            !head.chars().take(2).any(|character| character == '\0'),
            "{name}: this is a binary file, or UTF-16 without a byte order mark, but {EXPECTED}"
        );
        let bytes = Box::new(decoded(progress.wrap_read(input.into_reader())));
        let (reader, max_bytes) = (BufReader::with_capacity(CHUNK_BYTES, bytes as _), rules.max_held_bytes());
        let mut lines = Self {
            name,
            reader,
            max_bytes,
            is_fed_by_line,
            count: 0,
            before_an_object: Some(0),
            first_chunk: Vec::new(),
        };
        lines.first_chunk = lines.next_chunk(1)?;
        Ok(lines)
    }

    /// Empty at the end.
    pub fn next_chunk(&mut self, max_items: usize) -> anyhow::Result<Vec<Item>> {
        let mut items = std::mem::take(&mut self.first_chunk);
        while items.is_empty() || self.wants_more(items.len(), max_items) {
            if !self.read_line(&mut items).with_context(|| self.name.clone())? {
                // One bad line alone is that line's error.
                ensure!(self.before_an_object.is_none() || items.len() <= 1, "{}: {}", self.name, no_object(&items));
                break;
            }
            ensure!(self.before_an_object != Some(FIRST_LINES), "{}: {}", self.name, no_object(&items));
        }
        Ok(items)
    }

    /// A chunk ends with the lines at hand, so that whoever feeds a pipe line by line gets each answer.
    fn wants_more(&self, items: usize, max_items: usize) -> bool {
        let is_at_hand = || memchr::memchr(b'\n', self.reader.buffer()).is_some();
        match self.before_an_object {
            None => items < max_items && is_at_hand(),
            Some(_) => !self.is_fed_by_line || items > 1 || is_at_hand(),
        }
    }

    /// Adds an item unless the line is blank. Returns false at the end.
    fn read_line(&mut self, items: &mut Vec<Item>) -> anyhow::Result<bool> {
        let (mut text, line) = (Vec::new(), self.count + 1);
        let content = match held::read_line(&mut self.reader, &mut text, self.max_bytes) {
            Ok(()) if text.is_empty() => return Ok(false),
            Ok(()) if text.trim_ascii().is_empty() => None,
            Ok(()) => Some(self.checked(text)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                let is_object = text.trim_ascii_start().starts_with(b"{");
                ensure!(
                    is_object || self.before_an_object.is_none(),
                    "line {line} is very long and no object, but {EXPECTED}"
                );
                drop(text);
                if self.reader.by_ref().take(MAX_SKIPPED_BYTES).skip_until(b'\n')? as u64 == MAX_SKIPPED_BYTES {
                    bail!("line {line}: {error}");
                }
                self.before_an_object = None;
                Some(Content::Fault(error.to_string()))
            }
            Err(error) => return Err(error).with_context(|| format!("line {line}")),
        };
        self.count = line;
        items.extend(content.map(|content| Item { line, content }));
        Ok(true)
    }

    fn checked(&mut self, text: Vec<u8>) -> Content {
        let Some(earlier) = self.before_an_object else { return Content::Json(text) };
        let fault = Object::of_line(&text).err().map(|error| Content::Fault(syntax_error(&error)));
        self.before_an_object = fault.is_some().then_some(earlier + 1);
        fault.unwrap_or(Content::Json(text))
    }
}

fn no_object(items: &[Item]) -> String {
    let first = match items.first() {
        Some(Item { line, content: Content::Fault(fault) }) => format!(" (line {line}: {fault})"),
        _ => String::new(),
    };
    format!("none of the first lines is a JSON object{first}; {EXPECTED}")
}
