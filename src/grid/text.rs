//! The text encoding: a JSON array of rows, or one character a cell.

use std::str::FromStr;

use super::builder::GridBuilder;
use super::cells::{Cell, Grid, MAX_CELLS};
use super::error::{Fault, GridError};

/// The bytes read between two questions whether to go on.
const STRETCH: usize = 1 << 18;

impl Grid {
    /// Reads text of at most `max_cells`, asking `go_on` every so often whether the grid is still wanted.
    pub(crate) fn from_text(text: &str, max_cells: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Self, GridError> {
        parse(text, max_cells, go_on).map_err(|fault| fault.in_field("text"))
    }
}

impl FromStr for Grid {
    type Err = GridError;

    fn from_str(text: &str) -> Result<Self, GridError> {
        Self::from_text(text, MAX_CELLS, &mut || true)
    }
}

fn parse(text: &str, max_cells: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Grid, Fault> {
    let mut parser = Parser { text: text.trim_ascii(), next: 0, grid: GridBuilder::new(max_cells), go_on };
    if parser.text.starts_with('[') {
        parser.json_rows()?;
    } else {
        parser.character_rows()?;
    }
    parser.grid.finish()
}

struct Parser<'a> {
    text: &'a str,
    next: usize,
    grid: GridBuilder,
    go_on: &'a mut dyn FnMut() -> bool,
}

impl Parser<'_> {
    fn character_rows(&mut self) -> Result<(), Fault> {
        loop {
            match self.byte()? {
                Some(digit @ b'0'..=b'1') => self.grid.push(cell_of(digit))?,
                Some(b'#') => self.grid.push(Cell::Wall)?,
                Some(b'/' | b'\n') => self.grid.end_row()?,
                Some(b'\r') if self.text[self.next..].starts_with('\n') => {}
                Some(_) => return Err(self.unexpected("0, 1 or # with nothing between cells, or / or a line end")),
                None => return self.grid.end_row(),
            }
        }
    }

    fn json_rows(&mut self) -> Result<(), Fault> {
        self.next = 1;
        loop {
            match self.token()? {
                Some(b'[') => self.json_row()?,
                Some(b']') if self.grid.position().row == 0 => return Err(Fault::Empty),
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

    fn json_row(&mut self) -> Result<(), Fault> {
        loop {
            self.usual_cells()?;
            match self.token()? {
                Some(digit @ b'0'..=b'1') if !self.number_goes_on() => self.grid.push(cell_of(digit))?,
                Some(b']') if self.grid.position().column == 0 => return self.grid.end_row(),
                _ => return Err(self.unexpected("0 or 1")),
            }
            match self.token()? {
                Some(b',') => {}
                Some(b']') => return self.grid.end_row(),
                _ => return Err(self.unexpected("a comma or ] after a cell")),
            }
        }
    }

    /// Takes, with less ado, cells that a comma and at most one space follow.
    fn usual_cells(&mut self) -> Result<(), Fault> {
        // It stops short of the next question whether to go on.
        let end = self.text.len().min(self.next | (STRETCH - 1));
        let mut rest = self.text.as_bytes().get(self.next..end).unwrap_or_default();
        while let [digit @ b'0'..=b'1', b',', b' ', after @ ..] | [digit @ b'0'..=b'1', b',', after @ ..] = rest {
            self.grid.push(cell_of(*digit))?;
            (rest, self.next) = (after, end - after.len());
        }
        Ok(())
    }

    fn number_goes_on(&self) -> bool {
        matches!(self.text.as_bytes().get(self.next), Some(b'0'..=b'9' | b'.'))
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn token(&mut self) -> Result<Option<u8>, Fault> {
        loop {
            match self.byte()? {
                Some(b' ' | b'\t' | b'\n' | b'\r') => {}
                other => return Ok(other),
            }
        }
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<Option<u8>, Fault> {
        self.next += 1;
        if self.next.is_multiple_of(STRETCH) && !(self.go_on)() {
            return Err(Fault::Stopped);
        }
        Ok(self.text.as_bytes().get(self.next - 1).copied())
    }

    /// Reports the word, or else the one character, that starts at the byte just read.
    #[cold]
    fn unexpected(&self, expected: &'static str) -> Fault {
        let rest = self.text.get(self.next - 1..).unwrap_or_default();
        let in_word = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
        let word: String = rest.chars().take_while(in_word).take(12).collect();
        let found = match rest.chars().next() {
            None => "the end of the text".to_owned(),
            Some(_) if word.len() > 1 && self.text.starts_with('[') => format!("'{word}'"),
            Some(character) => format!("'{}'", character.escape_default()),
        };
        Fault::Syntax { at: self.grid.position(), found, expected }
    }
}

/// Digits are matched as a range, as a test for each would be a branch that random cells mispredict.
fn cell_of(digit: u8) -> Cell {
    if digit == b'1' { Cell::Unsafe } else { Cell::Safe }
}
