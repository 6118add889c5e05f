//! Cuts a reach out of a window.

use super::window::{Area, for_each_piece};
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
    for_each_piece(0..area.rows, 0..area.columns, limits, |row, columns| {
        let damages = &damages[row * area.columns..][columns.clone()];
        if let Some(left) = damages.iter().position(|&damage| damage < health) {
            let right = damages.iter().rposition(|&damage| damage < health).unwrap_or(left);
            first = Position::new(first.row.min(row), first.column.min(columns.start + left));
            end = Position::new(row + 1, end.column.max(columns.start + right + 1));
        }
    })?;
    let (rows, columns) = (end.row.saturating_sub(first.row), end.column.saturating_sub(first.column));
    limits.hold_result(rows * columns * size_of::<u32>())?;
    let mut values = Vec::with_capacity(rows * columns);
    let least = |&damage: &f64| if damage < health { damage as u32 + 1 } else { Field::NO_ROUTE };
    for_each_piece(first.row..end.row, first.column..end.column, limits, |row, columns| {
        values.extend(damages[row * area.columns..][columns].iter().map(least));
    })?;
    let origin = if rows == 0 { start } else { area.position(first.row * area.columns + first.column) };
    Ok(Reach { origin, healths: Field { columns, values } })
}
