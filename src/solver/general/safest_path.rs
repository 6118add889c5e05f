//! The shortest of the paths with the least damage.
//!
//! A step is *tight* if it raises the level by just what the cell entered costs, and the safest walks are those of
//! tight steps alone. So this is A* over tight steps, back from the goals to the start.

use super::buckets::Buckets;
use super::cells::{CellId, View, WALL};
use super::nearest_first::NearestFirst;
use crate::grid::{Position, Step};
use crate::query::ResolvedQuery;
use crate::solution::Path;
use crate::solver::limits::Stopped;

/// Their ratio is within 1 in 19,000 of the root of 2.
const STRAIGHT: u64 = 70;
const DIAGONAL: u64 = 99;
/// A cell that is done with has, in place of its level, this plus the step that leads on from it.
const LEADS_ON: u32 = WALL + 1;
const ARRIVED: u32 = LEADS_ON + Step::ALL.len() as u32;

/// A cell, and what it will have in place of its level.
pub type Entry = (CellId, u32);

/// Finds no path if `damage` is less than the least.
pub fn search<const STEPS: usize>(
    view: &mut View<'_, '_>,
    queue: &mut Buckets<Entry>,
    query: &ResolvedQuery<'_>,
    damage: u32,
) -> Result<Option<Path>, Stopped> {
    let remaining = |at: Position| {
        let (rows, columns) = (at.row.abs_diff(query.start.row) as u64, at.column.abs_diff(query.start.column) as u64);
        let saved = if STEPS == 8 { (2 * STRAIGHT - DIAGONAL) * rows.min(columns) } else { 0 };
        STRAIGHT * (rows + columns) - saved
    };
    let mut goals = NearestFirst::new(query.goals(), remaining);
    queue.clear(view.meter);
    loop {
        // The key is a walk's length so far plus what remains at least. Taking the newest keeps a walk going straight.
        let Some((cell, mark)) = queue.pop_newest() else {
            if !queue.advance(goals.next_distance().unwrap_or(u64::MAX), view.meter) {
                view.tick()?;
                let Some(goal) = goals.pop() else { return Ok(None) };
                let goal = view.cell(goal)?;
                if view.cells.levels[goal as usize] == damage {
                    queue.push(queue.key, (goal, ARRIVED), view.meter)?;
                }
            }
            continue;
        };
        let level = view.cells.levels[cell as usize];
        if level > damage {
            continue;
        }
        view.cells.levels[cell as usize] = mark;
        let (at, before) = (view.cells.position(cell), level - u32::from(view.cells.costs[cell as usize]));
        if at == query.start {
            return trace(view, query.start, damage, (queue.key / STRAIGHT) as usize).map(Some);
        }
        let length = queue.key - remaining(at);
        for (step, next) in view.steps::<STEPS, _>(cell, |level| level == before)? {
            let key = length + if step.is_diagonal() { DIAGONAL } else { STRAIGHT } + remaining(step.from(at));
            queue.push(key, (next, LEADS_ON + step.opposite() as u32), view.meter)?;
        }
    }
}

fn trace(view: &mut View<'_, '_>, start: Position, damage: u32, most_steps: usize) -> Result<Path, Stopped> {
    view.meter.limits.hold_result(most_steps)?;
    let (mut letters, mut at) = (String::with_capacity(most_steps), start);
    loop {
        view.tick()?;
        let cell = view.cell(at)?;
        let Some(step) = Step::ALL.get((view.cells.levels[cell as usize] - LEADS_ON) as usize) else {
            return Ok(Path { start, end: at, damage, letters });
        };
        letters.push(step.letter());
        at = step.from(at);
    }
}
