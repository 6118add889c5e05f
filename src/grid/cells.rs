//! The grid itself, and what stands in it.

use bytes::Bytes;

use super::error::{Fault, GridError};
use super::packing::Packing;
use super::plane::{Plane, first_columns};
use super::position::Position;

/// The most cells that a grid can have. Any least health then stays below `i32::MAX`, the wire's "no route".
pub(crate) const MAX_CELLS: usize = 2_147_483_645;

/// What stands at one place of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// Free to stand on.
    Safe,
    /// Costs 1 health.
    Unsafe,
    /// Cannot be stood on.
    Wall,
}

impl Cell {
    /// The damage of standing here, or `None` for a wall.
    pub(crate) fn damage(self) -> Option<u32> {
        match self {
            Self::Safe => Some(0),
            Self::Unsafe => Some(1),
            Self::Wall => None,
        }
    }
}

/// A rectangle of 1 to 2,147,483,645 [`Cell`]s, stored as bits. Clones share their storage.
///
/// As text, a grid is a JSON array of rows of 0 and 1, or one character a cell (`0`, `1`, or `#` for a wall)
/// with `/`, LF or CRLF between rows.
#[derive(Clone, Debug)]
pub struct Grid {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) hazards: Plane,
    pub(super) walls: Option<Plane>,
}

impl Grid {
    /// Reads one byte a cell, row after row. In `cells` 1 is unsafe, and in `walls` 1 is a wall.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, or a byte is neither 0 nor 1.
    pub fn from_cells(rows: usize, columns: usize, cells: &[u8], walls: Option<&[u8]>) -> Result<Self, GridError> {
        check_size(rows, columns, MAX_CELLS)?;
        let pack = |field, bytes| Plane::from_cells(field, rows, columns, bytes);
        let hazards = pack("cells", cells)?;
        let walls = walls.map(|walls| pack("walls", walls)).transpose()?;
        Ok(Self { rows, columns, hazards, walls })
    }

    /// Reads one bit a cell: the first column in the high bit, and each row padded to a byte with zeros.
    /// In `bits` 1 is unsafe, and in `walls` 1 is a wall.
    ///
    /// # Errors
    ///
    /// If the grid is empty or too large, a length is not exact, or a padding bit is set.
    pub fn from_bits(rows: usize, columns: usize, bits: &[u8], walls: Option<&[u8]>) -> Result<Self, GridError> {
        Self::over_bits(rows, columns, Bytes::copy_from_slice(bits), walls.map(Bytes::copy_from_slice))
    }

    /// [`Self::from_bits`] without the copy.
    pub(crate) fn over_bits(rows: usize, columns: usize, bits: Bytes, walls: Option<Bytes>) -> Result<Self, GridError> {
        check_size(rows, columns, MAX_CELLS)?;
        let adopt = |field, bytes| Plane::from_bits(field, rows, columns, bytes);
        let hazards = adopt("bits", bits)?;
        let walls = walls.map(|walls| adopt("walls", walls)).transpose()?;
        Ok(Self { rows, columns, hazards, walls })
    }

    /// The number of rows.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The cell at `position`, or `None` outside the grid.
    #[must_use]
    pub fn get(&self, position: Position) -> Option<Cell> {
        if position.row >= self.rows || position.column >= self.columns {
            None
        } else if self.walls.as_ref().is_some_and(|walls| walls.is_set(position)) {
            Some(Cell::Wall)
        } else if self.hazards.is_set(position) {
            Some(Cell::Unsafe)
        } else {
            Some(Cell::Safe)
        }
    }

    /// The memory that the cells take.
    pub(crate) fn bytes(&self) -> usize {
        Packing::Bits.length(self.rows, self.columns) * (1 + usize::from(self.walls.is_some()))
    }

    /// A copy that does not keep alive the buffer from which this grid was read.
    pub(crate) fn detached(&self) -> Self {
        Self { hazards: self.hazards.detached(), walls: self.walls.as_ref().map(Plane::detached), ..*self }
    }

    /// Columns `64 * word..` of `row`, the first in the high bit. Columns past the edge are closed.
    #[inline(always)]
    pub(crate) fn span(&self, row: usize, word: usize) -> Span {
        let inside = first_columns(self.columns.saturating_sub(64 * word));
        let open = match &self.walls {
            Some(walls) => inside & !walls.word(row, word),
            None => inside,
        };
        Span { open, safe: open & !self.hazard_word(row, word) }
    }

    /// The unsafe cells of a [`Self::span`], with any bits where it is not open.
    #[inline(always)]
    pub(crate) fn hazard_word(&self, row: usize, word: usize) -> u64 {
        self.hazards.word(row, word)
    }

    /// Whether it is plain without looking that the first `rows` and `columns` can all be stood on.
    #[inline(always)]
    pub(crate) fn is_all_open(&self, rows: usize, columns: usize) -> bool {
        self.walls.is_none() && rows <= self.rows && columns <= self.columns
    }
}

/// 64 cells of one row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    /// The cells that can be stood on.
    pub open: u64,
    /// The open cells that cost nothing.
    pub safe: u64,
}

/// Refuses a size before anything is allocated for it.
pub(crate) fn check_size(rows: usize, columns: usize, max_cells: usize) -> Result<(), GridError> {
    for (field, count) in [("row_count", rows), ("column_count", columns)] {
        if count == 0 {
            return Err(Fault::ZeroCount.in_field(field));
        }
    }
    if rows.saturating_mul(columns) > max_cells {
        return Err(Fault::TooLarge { rows, columns, max_cells }.in_field("row_count"));
    }
    Ok(())
}
