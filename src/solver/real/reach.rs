//! Cuts a reach out of a window.

use super::window::{Area, for_each_piece};
use crate::grid::Position;
use crate::solution::rounding::health;
use crate::solution::{DamageField, Field, Reach};
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

/// Those `damages` of `area` that are in reach.
pub fn gather(
    area: Area,
    damages: &[f64],
    start: Position,
    is_in_reach: impl Fn(f64) -> bool,
    with_damages: bool,
    meter: &mut Meter<'_>,
) -> Result<Reach, Failure> {
    let (mut first, mut end) = (Position::new(usize::MAX, usize::MAX), Position::default());
    for_each_piece(0..area.rows, 0..area.columns, meter, |row, columns| {
        let damages = &damages[row * area.columns..][columns.clone()];
        if let Some(left) = damages.iter().position(|&damage| is_in_reach(damage)) {
            let right = damages.iter().rposition(|&damage| is_in_reach(damage)).unwrap_or(left);
            first = Position::new(first.row.min(row), first.column.min(columns.start + left));
            end = Position::new(row + 1, end.column.max(columns.start + right + 1));
        }
    })?;
    let (rows, columns) = (end.row.saturating_sub(first.row), end.column.saturating_sub(first.column));
    let (mut healths, mut kept) =
        (meter.result(rows * columns)?, meter.result(usize::from(with_damages) * rows * columns)?);
    let mut is_too_much = false;
    for_each_piece(first.row..end.row, first.column..end.column, meter, |row, columns| {
        let within = |&damage: &f64| if is_in_reach(damage) { damage } else { f64::INFINITY };
        let damages = damages[row * area.columns..][columns].iter().map(within);
        healths.extend(damages.clone().map(|damage| health(damage, &mut is_too_much)));
        kept.extend(damages.take_while(|_| with_damages));
    })?;
    let origin = if rows == 0 { start } else { area.position(first.row * area.columns + first.column) };
    let damages = with_damages.then_some(DamageField { columns, values: kept });
    if is_too_much {
        Err(Failure::TooMuchDamage)
    } else {
        Ok(Reach { origin, healths: Field { columns, values: healths }, damages })
    }
}
