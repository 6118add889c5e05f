//! The path by four moves that turns at most once. If it is safe between its ends, no other can be better.

use std::iter::repeat_n;

use super::ends::Ends;
use crate::grid::{Cell, Step};
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::failure::Failure;

/// The longest trip that is tried. It is short enough to need no checkpoint.
pub const MAX_STEPS: usize = 1 << 16;

/// Finds none if there is something in the way, whichever direction comes first.
pub fn find(context: &mut Context<'_>, Ends { start, goal, damage, .. }: Ends) -> Result<Option<Path>, Failure> {
    let vertical = (if goal.row < start.row { Step::Up } else { Step::Down }, start.row.abs_diff(goal.row));
    let sideways =
        (if goal.column < start.column { Step::Left } else { Step::Right }, start.column.abs_diff(goal.column));
    let grid = context.map.grid();
    let is_clear = |from, (step, length): (Step, usize)| {
        (1..=length).map(|count| step.times(count, from)).all(|at| at == goal || grid.get(at) == Some(Cell::Safe))
    };
    for (first, second) in [(vertical, sideways), (sideways, vertical)] {
        if is_clear(start, first) && is_clear(first.0.times(first.1, start), second) {
            let mut letters = context.meter.letters(first.1 + second.1)?;
            letters.extend(repeat_n(first.0.letter(), first.1).chain(repeat_n(second.0.letter(), second.1)));
            return Ok(Some(Path { start, end: goal, damage: damage.into(), letters }));
        }
    }
    Ok(None)
}
