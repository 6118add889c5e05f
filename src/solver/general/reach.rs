//! Cuts a reach out of the levels that Dial's algorithm has found.

use super::cells::{Cells, TILE_BYTES};
use super::levels::TOO_MUCH;
use crate::grid::Position;
use crate::solution::Field;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

/// The origin and the healths of the rectangle around the cells whose levels are below `health`.
#[inline(always)]
pub fn gather(
    cells: &Cells,
    start: Position,
    health: u32,
    meter: &mut Meter<'_>,
) -> Result<(Position, Field), Failure> {
    let (mut first, mut end) = (Position::new(usize::MAX, usize::MAX), Position::default());
    for (slot, corner) in cells.tiling.corners.iter().enumerate() {
        cells.for_each_row(
            slot,
            #[inline(always)]
            |row, levels| {
                // The minimum has no early exit, so it is vectorised.
                if levels.iter().fold(u32::MAX, |least, &level| least.min(level)) < health {
                    let left = levels.iter().position(|&level| level < health).unwrap_or(0);
                    let right = levels.iter().rposition(|&level| level < health).unwrap_or(0);
                    first = Position::new(first.row.min(corner.row + row), first.column.min(corner.column + left));
                    end = Position::new(end.row.max(corner.row + row + 1), end.column.max(corner.column + right + 1));
                }
            },
        );
        meter.pass(TILE_BYTES)?;
    }
    let (rows, columns) = (end.row.saturating_sub(first.row), end.column.saturating_sub(first.column));
    let (mut values, mut is_too_much) = (meter.result(rows * columns)?, false);
    meter.fill_up(&mut values, rows * columns, Field::NO_ROUTE)?;
    for (slot, corner) in cells.tiling.corners.iter().enumerate() {
        cells.for_each_row(
            slot,
            #[inline(always)]
            |row, levels| {
                let (row, left) = (corner.row + row, first.column.max(corner.column));
                if (first.row..end.row).contains(&row) && left < end.column.min(corner.column + levels.len()) {
                    let healths = &mut values[(row - first.row) * columns..][left - first.column..columns];
                    for (least, &level) in healths.iter_mut().zip(&levels[left - corner.column..]) {
                        *least = if level < health { level + 1 } else { Field::NO_ROUTE };
                        is_too_much |= level < health && level == TOO_MUCH;
                    }
                }
            },
        );
        meter.pass(TILE_BYTES)?;
    }
    if is_too_much {
        Err(Failure::TooMuchDamage)
    } else {
        Ok((if rows == 0 { start } else { first }, Field { columns, values }))
    }
}
