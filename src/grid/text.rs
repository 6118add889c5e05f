//! The text encoding: a JSON array of rows, or one character a cell.

use std::fmt;
use std::str::FromStr;

use super::builder::GridBuilder;
use super::cells::Grid;
use super::error::{Fault, GridError};

/// The bytes read between two calls of `go_on`.
const STRETCH: usize = 1 << 18;

/// The numbers that text may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Digits {
    Binary,
    Damage,
}

impl Grid {
    /// Reads text as [`str::parse`] does, but a JSON cell is from 0 to 255, and a character from `0` to `9` or `#`.
    ///
    /// # Errors
    ///
    /// If the text is anything else, or the grid is empty, too large or ragged.
    pub fn from_damage_text(text: &str) -> Result<Self, GridError> {
        Self::from_text(text, Digits::Damage, Self::MAX_CELLS, &mut || true)
    }

    /// Reads text of at most `max_cells`, asking `go_on` every so often whether the grid is still wanted.
    pub(crate) fn from_text(
        text: &str,
        digits: Digits,
        max_cells: usize,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<Self, GridError> {
        let mut parser = Parser { text: text.trim_ascii(), next: 0, digits, grid: GridBuilder::new(max_cells), go_on };
        let parsed = if parser.text.starts_with('[') { parser.json_rows() } else { parser.character_rows() };
        let field = if digits == Digits::Binary { "text" } else { "damage_text" };
        parsed.and_then(|()| parser.grid.finish()).map_err(|error| error.in_field(field))
    }
}

impl FromStr for Grid {
    type Err = GridError;

    fn from_str(text: &str) -> Result<Self, GridError> {
        Self::from_text(text, Digits::Binary, Self::MAX_CELLS, &mut || true)
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.cells().flatten().map(|damage| damage.to_string().len()).max().unwrap_or(1);
        for (index, cell) in self.cells().enumerate() {
            match index % self.columns() {
                0 if index > 0 => formatter.write_str("\n")?,
                1.. if width > 1 => formatter.write_str(" ")?,
                _ => {}
            }
            match cell {
                Some(damage) => write!(formatter, "{damage:width$}")?,
                None => write!(formatter, "{:>width$}", '#')?,
            }
        }
        Ok(())
    }
}

struct Parser<'a> {
    text: &'a str,
    next: usize,
    digits: Digits,
    grid: GridBuilder,
    go_on: &'a mut dyn FnMut() -> bool,
}

impl Parser<'_> {
    fn character_rows(&mut self) -> Result<(), GridError> {
        loop {
            match self.byte()? {
                // Digits are matched as a range, as a test for each would be a branch that random cells mispredict.
                Some(digit @ b'0'..=b'9') if digit - b'0' <= self.most() => self.grid.push(digit - b'0')?,
                Some(b'#') => self.grid.push(None)?,
                Some(b'/' | b'\n') => self.grid.end_row()?,
                Some(b'\r') if self.text[self.next..].starts_with('\n') => {}
                Some(b'2'..=b'9') => return Err(self.unexpected("0, 1 or # (for costs above 1, use damage_text)")),
                Some(_) if self.digits == Digits::Binary => {
                    return Err(self.unexpected("0, 1 or # with nothing between cells, or / or a line end"));
                }
                Some(_) => return Err(self.unexpected("0 to 9 or # with nothing between cells, or / or a line end")),
                None => return self.grid.end_row(),
            }
        }
    }

    fn json_rows(&mut self) -> Result<(), GridError> {
        self.next = 1;
        loop {
            match self.token()? {
                Some(b'[') => self.json_row()?,
                Some(b']') if self.grid.position().row == 0 => return Err(Fault::Empty.into()),
                _ => return Err(self.unexpected("[ to open a row")),
            }
            match self.token()? {
                Some(b',') => {}
                Some(b']') => break,
                _ => return Err(self.unexpected("a comma or ] after a row")),
            }
        }
        match self.token()? {
            Some(_) => Err(self.unexpected("nothing after the array")),
            None => Ok(()),
        }
    }

    fn json_row(&mut self) -> Result<(), GridError> {
        loop {
            self.usual_cells()?;
            match self.token()? {
                Some(b']') if self.grid.position().column == 0 => return self.grid.end_row(),
                _ => self.number()?,
            }
            match self.token()? {
                Some(b',') => {}
                Some(b']') => return self.grid.end_row(),
                _ => return Err(self.unexpected("a comma or ] after a cell")),
            }
        }
    }

    /// A fast path for cells that are followed by a comma and at most one space.
    fn usual_cells(&mut self) -> Result<(), GridError> {
        // It stops before the next call of `go_on` is due.
        let end = self.text.len().min(self.next | (STRETCH - 1));
        let mut rest = self.text.as_bytes().get(self.next..end).unwrap_or_default();
        let most = self.most();
        while let [digit, b',', b' ', after @ ..] | [digit, b',', after @ ..] = rest
            && digit.wrapping_sub(b'0') <= most.min(9)
        {
            self.grid.push(digit - b'0')?;
            (rest, self.next) = (after, end - after.len());
        }
        Ok(())
    }

    /// Takes the number that starts at the byte just read.
    fn number(&mut self) -> Result<(), GridError> {
        let rest = self.text.get(self.next - 1..).unwrap_or_default();
        let digits = &rest[..rest.bytes().take(4).take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count()];
        match digits.parse::<u8>().ok().filter(|_| digits == "0" || !digits.starts_with('0')) {
            Some(number) if number <= self.most() => {
                (1..digits.len()).try_for_each(|_| self.byte().map(drop))?;
                self.grid.push(number)
            }
            Some(_) => Err(self.unexpected("0 or 1 (for costs above 1, use damage_text)")),
            None if self.digits == Digits::Binary => Err(self.unexpected("0 or 1")),
            None => Err(self.unexpected("a whole number from 0 to 255")),
        }
    }

    fn most(&self) -> u8 {
        if self.digits == Digits::Binary { 1 } else { u8::MAX }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn token(&mut self) -> Result<Option<u8>, GridError> {
        loop {
            match self.byte()? {
                Some(b' ' | b'\t' | b'\n' | b'\r') => {}
                other => return Ok(other),
            }
        }
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<Option<u8>, GridError> {
        self.next += 1;
        if self.next.is_multiple_of(STRETCH) && !(self.go_on)() {
            return Err(Fault::Stopped.into());
        }
        Ok(self.text.as_bytes().get(self.next - 1).copied())
    }

    /// Reports the word, or else the one character, that starts at the byte just read.
    #[cold]
    fn unexpected(&self, expected: &'static str) -> GridError {
        let rest = self.text.get(self.next - 1..).unwrap_or_default();
        let in_word = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
        let word: String = rest.chars().take_while(in_word).take(12).collect();
        let found = match rest.chars().next() {
            None => "the end of the text".to_owned(),
            Some(_) if word.len() > 1 && self.text.starts_with('[') => format!("'{word}'"),
            Some(character) => format!("'{}'", character.escape_default()),
        };
        Fault::Syntax { at: self.grid.position(), found, expected }.into()
    }
}
