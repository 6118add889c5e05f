//! Cuts an array in brackets into its items as it is read, so that only one is held at a time.

use std::io::BufRead;

use anyhow::{Context, ensure};

use super::held;

const UNCLOSED: &str = "the text ends before the closing ]";

pub struct Items<R> {
    reader: R,
    max_bytes: usize,
    /// The line ends before the latest item, or before the closing bracket.
    pub lines: usize,
    item: Vec<u8>,
}

impl<R: BufRead> Items<R> {
    pub fn open(reader: R, max_bytes: usize) -> anyhow::Result<Self> {
        let mut items = Self { reader, max_bytes, lines: 0, item: Vec::new() };
        ensure!(items.take(b'[')?, "expected an array of rows, an array of digit strings, or text");
        Ok(items)
    }

    /// The text of the next item. Commas between items are optional, as numpy prints none.
    pub fn next_item(&mut self) -> anyhow::Result<Option<String>> {
        if !self.item.is_empty() {
            self.take(b',')?;
        }
        if self.take(b']')? {
            return Ok(None);
        }
        let (mut depth, mut quote, mut is_escaped, mut is_whole) = (0_usize, None, false, false);
        let is_after_item = |&byte: &u8| {
            match (quote, byte) {
                _ if is_whole => return true,
                (Some(_), _) if is_escaped || byte == b'\\' => is_escaped = !is_escaped,
                (Some(closing), _) if byte == closing => (quote, is_whole) = (None, depth == 0),
                (None, b'"' | b'\'') => quote = Some(byte),
                (None, b'[' | b'{') => depth += 1,
                (None, b']' | b'}') if depth > 0 => (depth, is_whole) = (depth - 1, depth == 1),
                (None, b',' | b']' | b' ' | b'\t' | b'\r' | b'\n') if depth == 0 => return true,
                _ => {}
            }
            false
        };
        self.read_until(is_after_item)?;
        ensure!(!self.item.is_empty(), "found a comma with nothing before it");
        Ok(Some(held::into_text(held::copy(&self.item)?)?))
    }

    /// Passes white space, and then `wanted` if that is next.
    fn take(&mut self, wanted: u8) -> anyhow::Result<bool> {
        self.read_until(|byte| !byte.is_ascii_whitespace())?;
        self.pass_item();
        let is_wanted = *self.reader.fill_buf()?.first().context(UNCLOSED)? == wanted;
        self.reader.consume(is_wanted.into());
        Ok(is_wanted)
    }

    fn pass_item(&mut self) {
        self.lines += memchr::memchr_iter(b'\n', &self.item).count();
        self.item.clear();
    }

    fn read_until(&mut self, mut is_end: impl FnMut(&u8) -> bool) -> anyhow::Result<()> {
        self.pass_item();
        let find_end = |piece: &[u8]| piece.iter().position(&mut is_end);
        ensure!(held::read_until(&mut self.reader, &mut self.item, self.max_bytes, find_end)?, UNCLOSED);
        Ok(())
    }
}
