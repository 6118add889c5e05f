//! Why some bytes are not a grid.

use super::memory::OutOfMemory;
use super::packing::Packing;
use super::position::Position;

/// Input that is not a grid. The message names the field, the place, what was found and what was expected.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{fault}", field.map(|field| format!("{field}: ")).unwrap_or_default())]
pub struct GridError {
    field: Option<&'static str>,
    fault: Box<Fault>,
}

/// What is wrong with a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GridErrorKind {
    /// It has no cells.
    Empty,
    /// It has too many cells.
    TooLarge,
    /// A row, a layer or some bytes are not as long as the rest makes them.
    WrongLength,
    /// A cell's value is not allowed, or a padding bit is set.
    BadValue,
    /// An edit is outside the grid.
    OutsideGrid,
    /// Text is malformed, or holds something other than a cell.
    BadText,
    /// The system has no memory for it.
    OutOfMemory,
}

impl GridError {
    /// What is wrong.
    #[must_use]
    pub fn kind(&self) -> GridErrorKind {
        match *self.fault {
            Fault::ZeroCount | Fault::Empty => GridErrorKind::Empty,
            Fault::TooLarge { .. } | Fault::GrewTooLarge { .. } => GridErrorKind::TooLarge,
            Fault::Length { .. } | Fault::Ragged { .. } | Fault::OtherSize { .. } => GridErrorKind::WrongLength,
            Fault::Value { .. } | Fault::NoDamage { .. } | Fault::NoRealDamage { .. } | Fault::Padding { .. } => {
                GridErrorKind::BadValue
            }
            Fault::Syntax { .. } | Fault::Stopped => GridErrorKind::BadText,
            Fault::Outside { .. } => GridErrorKind::OutsideGrid,
            Fault::OutOfMemory => GridErrorKind::OutOfMemory,
        }
    }

    pub(super) fn in_field(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }
}

impl From<Fault> for GridError {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self { field: None, fault: Box::new(fault) }
    }
}

impl From<OutOfMemory> for GridError {
    fn from(OutOfMemory: OutOfMemory) -> Self {
        Fault::OutOfMemory.into()
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("found 0, expected at least 1 (a grid that is not text needs both row_count and column_count)")]
    ZeroCount,
    #[error("found no cells, expected at least one")]
    Empty,
    #[error("found {rows} x {columns} cells, over the limit of {max_cells}")]
    TooLarge { rows: usize, columns: usize, max_cells: usize },
    #[error("found more cells than the limit of {max_cells}")]
    GrewTooLarge { max_cells: usize },
    #[error(
        "found {found} bytes, expected {} for {rows} x {columns} cells{}",
        packing.length(*rows, *columns),
        length_cause(*packing, *rows, *columns, *found)
    )]
    Length { packing: Packing, rows: usize, columns: usize, found: usize },
    #[error("found {found} at row {}, column {}, expected 0 or 1{}", at.row, at.column, value_cause(*found, *could_be_damage))]
    Value { at: Position, found: u8, could_be_damage: bool },
    #[error("found a value at row {}, column {} that is not a damage from 0 to 255", at.row, at.column)]
    NoDamage { at: Position },
    #[error("found {found:?} at row {}, column {}, expected 0 or more (infinity is a wall)", at.row, at.column)]
    NoRealDamage { at: Position, found: f32 },
    #[error("the layers differ in size: the grid is {} x {} and the walls are {} x {}", grid.0, grid.1, walls.0, walls.1)]
    OtherSize { grid: (usize, usize), walls: (usize, usize) },
    #[error(
        "found a padding bit set at row {}, column {}, expected zeros after the last column \
         (pack along the last axis, first column in the high bit: numpy.packbits(grid, axis=-1))",
        at.row, at.column
    )]
    Padding { at: Position },
    #[error("found {found} cells in row {row}, expected {expected} as in the first row")]
    Ragged { row: usize, found: usize, expected: usize },
    #[error("found {found} at row {}, column {}, expected {expected}", at.row, at.column)]
    Syntax { at: Position, found: String, expected: &'static str },
    #[error("found row {}, column {}, expected a row below {rows} and a column below {columns}", at.row, at.column)]
    Outside { at: Position, rows: usize, columns: usize },
    #[error("reading was stopped")]
    Stopped,
    #[error("the grid takes more memory than there is")]
    OutOfMemory,
}

impl Fault {
    pub fn in_field(self, field: &'static str) -> GridError {
        GridError::from(self).in_field(field)
    }
}

fn length_cause(packing: Packing, rows: usize, columns: usize, found: usize) -> &'static str {
    let cells = rows * columns;
    let is_wide = [2, 4, 8].iter().any(|&width| Some(found) == cells.checked_mul(width));
    match packing {
        Packing::Cells if is_wide => " (each cell is wider than a byte: use grid.astype(uint8).tobytes())",
        Packing::Cells if found == Packing::Bits.length(rows, columns) => " (this is the length of packed bits)",
        Packing::Reals if found == 8 * cells => " (each cell is 8 bytes wide: use grid.astype('<f4').tobytes())",
        Packing::Bits | Packing::Reals if found == cells => " (this is the length of one byte a cell)",
        Packing::Bits if found == cells.div_ceil(8) || found == rows.div_ceil(8) * columns => {
            " (each row is padded to a byte: use numpy.packbits(grid, axis=-1))"
        }
        _ => "",
    }
}

fn value_cause(found: u8, could_be_damage: bool) -> &'static str {
    match (found, could_be_damage) {
        (b'0' | b'1', _) => " (this is an ASCII digit: send digits as text)",
        (255, false) => " (for a 0/255 mask, send mask > 0)",
        (255, true) => " (for a 0/255 mask, send mask > 0; for costs above 1, use damage)",
        (_, true) => " (for costs above 1, use damage)",
        (_, false) => "",
    }
}
