//! Why some bytes are not a grid.

use super::packing::Packing;
use super::position::Position;

/// Input that is not a grid. The message names the field, the place, what was found and what was expected.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{field}: {fault}")]
pub struct GridError {
    field: &'static str,
    pub(crate) fault: Box<Fault>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("found 0, expected at least 1 (cells and bits need both row_count and column_count)")]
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
    #[error("found {found} at row {}, column {}, expected 0 or 1{}", at.row, at.column, value_cause(*found))]
    Value { at: Position, found: u8 },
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
    #[error("reading was stopped")]
    Stopped,
}

impl Fault {
    pub fn is_over_limit(&self) -> bool {
        matches!(self, Self::TooLarge { .. } | Self::GrewTooLarge { .. })
    }

    pub fn in_field(self, field: &'static str) -> GridError {
        GridError { field, fault: Box::new(self) }
    }
}

fn length_cause(packing: Packing, rows: usize, columns: usize, found: usize) -> &'static str {
    let cells = rows * columns;
    let is_wide = [2, 4, 8].iter().any(|&width| Some(found) == cells.checked_mul(width));
    match packing {
        Packing::Cells if is_wide => " (each cell is wider than a byte: use grid.astype(uint8).tobytes())",
        Packing::Cells if found == Packing::Bits.length(rows, columns) => " (this is the length of packed bits)",
        Packing::Bits if found == cells => " (this is the length of one byte a cell)",
        Packing::Bits if found == cells.div_ceil(8) || found == rows.div_ceil(8) * columns => {
            " (each row is padded to a byte: use numpy.packbits(grid, axis=-1))"
        }
        _ => "",
    }
}

fn value_cause(found: u8) -> &'static str {
    match found {
        255 => " (for a 0/255 mask, send mask > 0)",
        b'0' | b'1' => " (this is an ASCII digit: send digits as text)",
        _ => "",
    }
}
