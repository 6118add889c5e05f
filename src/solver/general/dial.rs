//! Dial's algorithm: Dijkstra's, with a bucket for each level in place of a heap. It finds levels in linear time.
//!
//! A cell costs the same from every side, so the level that it gets when it is first reached is final.

use super::buckets::Buckets;
use super::cells::{CellId, GOAL, View, WALL};
use super::levels::{TOO_MUCH, Task, UNREACHED};
use crate::solver::limits::Stopped;

/// Returns the least level of a goal, or [`UNREACHED`].
pub fn search<const STEPS: usize>(
    view: &mut View<'_, '_>,
    queue: &mut Buckets<CellId>,
    task: Task<'_>,
) -> Result<u32, Stopped> {
    queue.clear(view.meter);
    for &goal in task.goals {
        let cell = view.cell(goal)? as usize;
        if view.cells.levels[cell] != WALL {
            view.cells.levels[cell] = GOAL;
        }
    }
    let mut best = UNREACHED;
    for &source in task.sources {
        let cell = view.cell(source)?;
        if view.cells.levels[cell as usize] >= GOAL {
            reach(view, queue, cell, 0, &mut best)?;
        }
    }
    while queue.advance(u64::MAX, view.meter) {
        let level = queue.key as u32;
        while let Some(cell) = queue.pop_oldest() {
            if task.is_settled(level, best) {
                return Ok(best);
            }
            for (_, next) in view.steps::<STEPS, _>(cell, |level| level >= GOAL)? {
                reach(view, queue, next, level, &mut best)?;
            }
        }
    }
    Ok(best)
}

/// Steps onto `cell` from the level `before`.
#[inline(always)]
fn reach(
    view: &mut View<'_, '_>,
    queue: &mut Buckets<CellId>,
    cell: CellId,
    before: u32,
    best: &mut u32,
) -> Result<(), Stopped> {
    let level = (before + u32::from(view.cells.costs[cell as usize])).min(TOO_MUCH);
    if std::mem::replace(&mut view.cells.levels[cell as usize], level) == GOAL {
        *best = level.min(*best);
    }
    queue.push(level.into(), cell, view.meter)
}
