//! Builds a grid cell by cell, for input whose size is not known in advance.

use super::cells::{Cell, Grid};
use super::error::Fault;
use super::plane::Plane;
use super::position::Position;

pub(crate) struct GridBuilder {
    hazards: Vec<u8>,
    walls: Vec<u8>,
    /// The cells of the byte being filled, the latest lowest: unsafe ones in the low half, walls in the high.
    partial: u16,
    at: Position,
    /// The length of the first row, once it has ended.
    columns: usize,
    cells: usize,
    max_cells: usize,
}

impl GridBuilder {
    pub fn new(max_cells: usize) -> Self {
        let at = Position::default();
        Self { hazards: Vec::new(), walls: Vec::new(), partial: 0, at, columns: 0, cells: 0, max_cells }
    }

    /// Where the next cell goes.
    pub fn position(&self) -> Position {
        self.at
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) -> Result<(), Fault> {
        if self.cells == self.max_cells {
            return Err(Fault::GrewTooLarge { max_cells: self.max_cells });
        }
        self.cells += 1;
        self.partial = self.partial << 1 | u16::from(cell == Cell::Unsafe) | u16::from(cell == Cell::Wall) << 8;
        self.at.column += 1;
        if self.at.column.is_multiple_of(8) {
            self.flush(0);
        }
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<(), Fault> {
        let Position { row, column: found } = self.at;
        if row == 0 {
            self.columns = found;
        } else if found != self.columns {
            return Err(Fault::Ragged { row, found, expected: self.columns });
        }
        if !found.is_multiple_of(8) {
            self.flush(8 - found % 8);
        }
        self.at = Position::new(row + 1, 0);
        Ok(())
    }

    /// The grid of the rows that have ended.
    pub fn finish(self) -> Result<Grid, Fault> {
        if self.cells == 0 {
            return Err(Fault::Empty);
        }
        let columns = self.columns;
        let has_walls = self.walls.iter().any(|&byte| byte != 0);
        Ok(Grid {
            rows: self.at.row,
            columns,
            hazards: Plane::new(self.hazards.into_boxed_slice(), columns),
            walls: has_walls.then(|| Plane::new(self.walls.into_boxed_slice(), columns)),
        })
    }

    fn flush(&mut self, padding: usize) {
        let [walls, hazards] = (self.partial << padding).to_be_bytes();
        self.hazards.push(hazards);
        self.walls.push(walls);
        self.partial = 0;
    }
}
