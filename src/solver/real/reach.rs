//! Cuts a reach out of a window.

use super::window::{Area, PIECE};
use crate::grid::Position;
use crate::solution::{Field, Reach};
use crate::solver::limits::{Limits, Stopped};

/// The cells of `area` whose `damages` are below `health`.
pub fn gather(
    area: Area,
    damages: &[f64],
    start: Position,
    health: f64,
    limits: &mut dyn Limits,
) -> Result<Reach, Stopped> {
    let (mut first, mut end) = (Position::new(usize::MAX, usize::MAX), Position::default());
    let rows_a_piece = PIECE.div_ceil(area.columns);
    for (row, damages) in damages.chunks(area.columns).enumerate() {
        if let Some(left) = damages.iter().position(|&damage| damage < health) {
            let right = damages.iter().rposition(|&damage| damage < health).unwrap_or(left);
            first = Position::new(first.row.min(row), first.column.min(left));
            end = Position::new(row + 1, end.column.max(right + 1));
        }
        if row % rows_a_piece == 0 {
            limits.checkpoint()?;
        }
    }
    let (rows, columns) = (end.row.saturating_sub(first.row), end.column.saturating_sub(first.column));
    limits.hold_result(rows * columns * size_of::<u32>())?;
    let mut values = Vec::with_capacity(rows * columns);
    for row in first.row..end.row {
        let least = |&damage: &f64| if damage < health { damage as u32 + 1 } else { Field::NO_ROUTE };
        values.extend(damages[row * area.columns + first.column..][..columns].iter().map(least));
        if row % rows_a_piece == 0 {
            limits.checkpoint()?;
        }
    }
    let origin = if rows == 0 { start } else { area.position(first.row * area.columns + first.column) };
    Ok(Reach { origin, healths: Field { columns, values } })
}
