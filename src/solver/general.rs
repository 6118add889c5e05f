//! The search that answers any problem: any damage, moves and goals, the field, and the fewest steps.
//!
//! It first finds each cell's level, by `dial` or more quickly by `sweeps`. A path is a second search, over those levels.

mod buckets;
mod cells;
mod costs;
mod dial;
mod dilation;
mod fewest_steps;
mod levels;
mod nearest_first;
mod reach;
mod safest_path;
mod sweeps;
mod swept_tile;
#[cfg(test)]
mod tests;

use super::context::{Context, Failure};
use super::limits::reallocate;
use crate::query::{Moves, Objective, QueryError, ResolvedQuery};
use crate::solution::{Field, Reach, Solution};
use buckets::Buckets;
use cells::{Cells, View};
use dilation::{Dilation, Output};
use fewest_steps::{FewestSteps, Walks};
use levels::{Levels, TOO_MUCH, Task, UNREACHED};
pub use sweeps::suits_sweeps;
use sweeps::{Sweeping, Sweeps};

/// How the levels are found. The answer and the safest path are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dial,
    /// With Dial's algorithm to fall back on.
    Sweeps,
    /// Dial's algorithm, but a path is first looked for as if every cell between the ends were safe, as in most mazes.
    AStarFirst,
    /// Only for a grid of 0s and 1s that fits the board.
    Dilation,
}

#[derive(Default)]
pub struct General {
    cells: Cells,
    sweeps: Sweeps,
    dial: dial::Queues,
    safest_path: Buckets<safest_path::Entry>,
    fewest_steps: Walks,
}

impl General {
    /// Answers all of `query` but its field.
    pub fn solve(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        query: &ResolvedQuery<'_>,
    ) -> Result<Solution, Failure> {
        if query.moves == Moves::Four {
            self.solve_by::<4>(context, method, query)
        } else {
            self.solve_by::<8>(context, method, query)
        }
    }

    pub fn field(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        query: &ResolvedQuery<'_>,
    ) -> Result<Field, Failure> {
        let (rows, columns) = context.map.grid().size();
        context.meter.limits.hold_result(rows * columns * size_of::<u32>())?;
        let task = Task::from(query.goals());
        if method == Method::Dilation {
            let mut values = vec![Field::NO_ROUTE; rows * columns];
            let output = Some(Output { values: &mut values, row_length: columns, base: 1 });
            context.cpu.run(Dilation { grid: context.map.grid(), moves: query.moves, task, output });
            return Ok(Field { columns, values });
        }
        let is_swept = self.sweep(context, method, query.moves, task)?.is_some();
        let Self { cells, sweeps, dial, .. } = self;
        if !is_swept {
            let search = if query.moves == Moves::Four { dial::search::<4> } else { dial::search::<8> };
            search(&mut View::new(cells, (query.moves, None), None, context)?, dial, task, usize::MAX)?;
        }

        let mut values = Vec::new();
        reallocate(&mut values, rows * columns, Field::NO_ROUTE, context.meter.limits)?;
        let (tiling, mut is_too_much) = (if is_swept { &sweeps.tiling } else { &cells.tiling }, false);
        for (slot, &corner) in tiling.corners.iter().enumerate() {
            let tile = &mut values[corner.row * columns + corner.column..];
            let copy = |row: usize, levels: &[u32]| is_too_much |= to_healths(levels, &mut tile[row * columns..]);
            if is_swept {
                sweeps.for_each_row(context.cpu, slot, copy);
            } else {
                cells.for_each_row(slot, copy);
            }
            context.meter.limits.checkpoint()?;
        }
        if is_too_much { Err(QueryError::TOO_MUCH_DAMAGE.into()) } else { Ok(Field { columns, values }) }
    }

    /// Where `health` can get to from the start.
    pub fn reach(
        &mut self,
        context: &mut Context<'_>,
        query: &ResolvedQuery<'_>,
        health: u32,
    ) -> Result<Reach, Failure> {
        let (sources, ceiling) = ([query.start], health.min(TOO_MUCH));
        let (task, cpu) = (Task { free: query.free_cell(), ceiling, ..Task::from(&sources) }, context.cpu);
        let search = if query.moves == Moves::Four { dial::search::<4> } else { dial::search::<8> };
        search(
            &mut View::new(&mut self.cells, (query.moves, task.free), None, context)?,
            &mut self.dial,
            task,
            usize::MAX,
        )?;
        Ok(cpu.run_plain(
            #[inline(always)]
            || reach::gather(&self.cells, query.start, ceiling, context.meter.limits),
        )?)
    }

    fn solve_by<const STEPS: usize>(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        query: &ResolvedQuery<'_>,
    ) -> Result<Solution, Failure> {
        let damage_at = |at| query.damage_at(context.map.grid(), at);
        let cheapest_goal = query.goals().iter().copied().filter_map(damage_at).min();
        let Some((at_start, cheapest_goal)) = damage_at(query.start).zip(cheapest_goal) else {
            return Ok(Solution::without_path(None));
        };
        if (method, query.path, at_start) == (Method::AStarFirst, Some(Objective::LeastDamage), 0) {
            let view = &mut View::new(&mut self.cells, (query.moves, query.free_cell()), None, context)?;
            view.settle(Levels { damage: cheapest_goal, floor: 0 })?;
            if let Some(path) = safest_path::search::<STEPS>(view, &mut self.safest_path, query, cheapest_goal)? {
                return Ok(Solution::with_path(Some(path)));
            }
        }
        let sources = [query.start];
        let task = Task { goals: query.goals(), cheapest_goal, free: query.free_cell(), ..Task::from(&sources) };
        if (method, query.path) == (Method::Dilation, None) {
            let damage = context.cpu.run(Dilation { grid: context.map.grid(), moves: query.moves, task, output: None });
            return Ok(Solution::without_path((damage != UNREACHED).then_some(damage)));
        }
        let (swept, effort) = (self.sweep(context, method, query.moves, task)?, context.effort);
        let Self { cells, sweeps, dial, safest_path, fewest_steps } = self;
        let view = &mut View::new(cells, (query.moves, task.free), swept.map(|_| &*sweeps), context)?;
        let levels = swept.map_or_else(|| find_levels::<STEPS>(view, dial, method, task, effort), Ok)?;
        let damage = match levels.damage {
            UNREACHED => return Ok(Solution::without_path(None)),
            TOO_MUCH.. => return Err(QueryError::TOO_MUCH_DAMAGE.into()),
            damage => damage,
        };

        if query.path.is_some() {
            view.settle(levels)?;
        }
        let path = match query.path {
            Some(Objective::LeastDamage) => safest_path::search::<STEPS>(view, safest_path, query, damage)?,
            Some(Objective::FewestSteps { health }) if health.is_none_or(|health| health > damage) => {
                Some(FewestSteps { view, buffers: fewest_steps, query }.run::<STEPS>(health)?)
            }
            _ => None,
        };
        if path.as_ref().is_some_and(|path| path.damage >= TOO_MUCH) {
            return Err(QueryError::TOO_MUCH_DAMAGE.into());
        }
        Ok(Solution { path, ..Solution::without_path(Some(damage)) })
    }

    /// Gives nothing if Dial's algorithm is to find the levels.
    fn sweep(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        moves: Moves,
        task: Task<'_>,
    ) -> Result<Option<Levels>, Failure> {
        if method != Method::Sweeps {
            return Ok(None);
        }
        let Context { cpu, map, meter, effort } = context;
        let damage =
            cpu.run(Sweeping { sweeps: &mut self.sweeps, grid: map.grid(), effort: *effort, moves, task, meter })?;
        Ok(damage.map(|damage| task.levels(damage)))
    }
}

/// Writes the levels into `view`.
fn find_levels<const STEPS: usize>(
    view: &mut View<'_, '_>,
    queues: &mut dial::Queues,
    method: Method,
    task: Task<'_>,
    effort: usize,
) -> Result<Levels, Failure> {
    if method != Method::Dilation {
        return dial::search::<STEPS>(view, queues, task, effort);
    }
    view.cell(task.sources[0])?;
    let output = Some(Output { row_length: view.cells.row_length(), values: &mut view.cells.levels, base: 0 });
    Ok(task.levels(view.cpu.run(Dilation { grid: view.grid, moves: view.moves, task, output })))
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
