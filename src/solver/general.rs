//! The search that answers any problem: any damage, moves and goals, the field, and the fewest steps.
//!
//! It first finds each cell's level, by `dial` or more quickly by `sweeps`. A path is a second search, over those levels.

mod buckets;
mod cells;
mod dial;
mod fewest_steps;
mod levels;
mod meter;
mod nearest_first;
mod safest_path;
mod sweeps;
mod swept_tile;
#[cfg(test)]
mod tests;
mod tiling;

use super::limits::{Limits, Stopped, reallocate};
use super::map::Map;
use super::simd::Cpu;
use crate::query::{Moves, Objective, QueryError, ResolvedQuery};
use crate::solution::{Field, Solution};
use buckets::Buckets;
use cells::{CellId, Cells, View};
use levels::{TOO_MUCH, Task, UNREACHED};
use meter::Meter;
use sweeps::Sweeps;
pub use sweeps::suits_sweeps;

/// How the levels are found. The answer and the path are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dial,
    /// With Dial's algorithm to fall back on.
    Sweeps,
    /// Dial's algorithm, but a path is first looked for as if every cell between the ends were safe, as in most mazes.
    Corridors,
}

#[derive(Default)]
pub struct General {
    buffers: Buffers,
    bytes: usize,
}

#[derive(Default)]
struct Buffers {
    cells: Cells,
    sweeps: Sweeps,
    dial: Buckets<CellId>,
    safest_path: Buckets<safest_path::Entry>,
    fewest_steps: fewest_steps::Buffers,
}

pub struct Search<'a> {
    cpu: Cpu,
    map: Map<'a>,
    buffers: &'a mut Buffers,
    meter: Meter<'a>,
}

impl General {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `other_bytes` is what the rest of the solver takes.
    pub fn search<'a>(
        &'a mut self,
        cpu: Cpu,
        map: Map<'a>,
        other_bytes: usize,
        limits: &'a mut dyn Limits,
    ) -> Search<'a> {
        Search { cpu, map, buffers: &mut self.buffers, meter: Meter::new(limits, other_bytes, &mut self.bytes) }
    }
}

impl Search<'_> {
    /// Answers all of `query` but its field.
    pub fn solve(self, method: Method, query: &ResolvedQuery<'_>) -> Result<Result<Solution, QueryError>, Stopped> {
        if query.moves == Moves::Four { self.solve_by::<4>(method, query) } else { self.solve_by::<8>(method, query) }
    }

    pub fn field(mut self, method: Method, query: &ResolvedQuery<'_>) -> Result<Result<Field, QueryError>, Stopped> {
        let ((rows, columns), mut values) = (self.map.size(), Vec::new());
        self.meter.limits.hold_result(rows * columns * size_of::<u32>())?;
        let task = Task { sources: query.goals(), goals: &[], cheapest_goal: 0 };
        let is_swept = self.sweep(method, query.moves, task)?.is_some();
        let Buffers { cells, sweeps, dial, .. } = self.buffers;
        if !is_swept {
            let view = &mut View::new(cells, (self.cpu, self.map), query.moves, None, &mut self.meter)?;
            if query.moves == Moves::Four {
                dial::search::<4>(view, dial, task)
            } else {
                dial::search::<8>(view, dial, task)
            }?;
        }

        reallocate(&mut values, rows * columns, Field::NO_ROUTE, self.meter.limits)?;
        let (tiling, mut is_too_much) = (if is_swept { &sweeps.tiling } else { &cells.tiling }, false);
        for (slot, &corner) in tiling.corners.iter().enumerate() {
            let tile = &mut values[corner.row * columns + corner.column..];
            let copy = |row: usize, levels: &[u32]| is_too_much |= to_healths(levels, &mut tile[row * columns..]);
            if is_swept {
                sweeps.for_each_row(self.cpu, slot, copy);
            } else {
                cells.for_each_row(slot, copy);
            }
            self.meter.limits.checkpoint()?;
        }
        Ok(if is_too_much { Err(QueryError::TOO_MUCH_DAMAGE) } else { Ok(Field { columns, values }) })
    }

    fn solve_by<const STEPS: usize>(
        mut self,
        method: Method,
        query: &ResolvedQuery<'_>,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        let cheapest_goal = query.goals().iter().filter_map(|&goal| self.map.damage_at(goal)).min();
        let Some((at_start, cheapest_goal)) = self.map.damage_at(query.start).zip(cheapest_goal) else {
            return Ok(Ok(Solution::without_path(None)));
        };
        if (method, query.path, at_start) == (Method::Corridors, Some(Objective::LeastDamage), 0) {
            let view =
                &mut View::new(&mut self.buffers.cells, (self.cpu, self.map), query.moves, None, &mut self.meter)?;
            view.stop_at(0)?;
            if let Some(path) = safest_path::search::<STEPS>(view, &mut self.buffers.safest_path, query, cheapest_goal)?
            {
                return Ok(Ok(Solution::with_path(Some(path))));
            }
        }
        let task = Task { sources: &[query.start], goals: query.goals(), cheapest_goal };
        let swept = self.sweep(method, query.moves, task)?;
        let Buffers { cells, sweeps, dial, safest_path, fewest_steps } = self.buffers;
        let view = &mut View::new(cells, (self.cpu, self.map), query.moves, swept.map(|_| &*sweeps), &mut self.meter)?;
        let damage = match swept.map_or_else(|| dial::search::<STEPS>(view, dial, task), Ok)? {
            UNREACHED => return Ok(Ok(Solution::without_path(None))),
            TOO_MUCH.. => return Ok(Err(QueryError::TOO_MUCH_DAMAGE)),
            damage => damage,
        };

        // Either method may have gone further, but a path relies only on what both have done.
        if query.path.is_some() {
            view.stop_at(damage - cheapest_goal)?;
        }
        let path = match query.path {
            Some(Objective::LeastDamage) => safest_path::search::<STEPS>(view, safest_path, query, damage)?,
            Some(Objective::FewestSteps { health }) if health.is_none_or(|health| health > damage) => {
                match (fewest_steps::Search { view, buffers: fewest_steps, query }).run::<STEPS>(health)? {
                    Ok(path) if path.damage >= TOO_MUCH => return Ok(Err(QueryError::TOO_MUCH_DAMAGE)),
                    Ok(path) => Some(path),
                    Err(error) => return Ok(Err(error)),
                }
            }
            _ => None,
        };
        Ok(Ok(Solution { damage: Some(damage), path, field: None }))
    }

    /// The least level of a goal, unless Dial's algorithm is to find it.
    fn sweep(&mut self, method: Method, moves: Moves, task: Task<'_>) -> Result<Option<u32>, Stopped> {
        if method != Method::Sweeps {
            return Ok(None);
        }
        self.cpu.run(sweeps::Search {
            sweeps: &mut self.buffers.sweeps,
            map: self.map,
            moves,
            task,
            meter: &mut self.meter,
        })
    }
}

/// Returns whether any is too much.
#[inline(always)]
fn to_healths(levels: &[u32], healths: &mut [u32]) -> bool {
    let too_much = healths.iter_mut().zip(levels).map(|(health, &level)| {
        *health = level.min(Field::NO_ROUTE - 1) + 1;
        u32::from(level == TOO_MUCH)
    });
    too_much.sum::<u32>() > 0
}
