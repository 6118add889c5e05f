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

use super::aim::Aim;
use super::context::Context;
use super::failure::Failure;
use crate::grid::Position;
use crate::query::Moves;
use crate::question::Question;
use crate::solution::{Field, Solution};
use buckets::Buckets;
use cells::{Cells, View};
use dilation::{Dilation, Output};
use fewest_steps::{FewestSteps, Walks};
use levels::{Levels, TOO_MUCH, Task, UNREACHED};
use sweeps::{Sweeping, Sweeps};

/// How the levels are found. The answer and the path are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dial,
    /// They decline a grid that is too winding, or whose levels lie too far apart.
    Sweeps,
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
    /// Gives `None` if the method declines. The start and some goal must be open.
    pub fn walk(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        question: &Question,
    ) -> Result<Option<Solution>, Failure> {
        if question.moves == Moves::Four {
            self.walk_by::<4>(context, method, question)
        } else {
            self.walk_by::<8>(context, method, question)
        }
    }

    /// Fills `healths`, which has room for the field. Returns false if the method declines.
    pub fn field(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        question: &Question,
        healths: &mut Vec<u32>,
    ) -> Result<bool, Failure> {
        let ((rows, columns), task, moves) = (context.map.grid().size(), Task::from(question.goals()), question.moves);
        match method {
            Method::Sweeps if self.sweep(context, moves, task)?.is_none() => return Ok(false),
            Method::Dial => self.dial_all(context, moves, task)?,
            _ => {}
        }
        context.meter.fill_up(healths, rows * columns, Field::NO_ROUTE)?;
        if method == Method::Dilation {
            let output = Some(Output { values: healths, row_length: columns, base: 1 });
            context.cpu.run(Dilation { grid: context.map.grid(), moves, task, output });
            return Ok(true);
        }
        let (Self { cells, sweeps, .. }, is_swept, mut is_too_much) = (self, method == Method::Sweeps, false);
        for (slot, &corner) in if is_swept { &sweeps.tiling } else { &cells.tiling }.corners.iter().enumerate() {
            let tile = &mut healths[corner.row * columns + corner.column..];
            let copy = |row: usize, levels: &[u32]| is_too_much |= to_healths(levels, &mut tile[row * columns..]);
            if is_swept {
                sweeps.for_each_row(context.cpu, slot, copy);
            } else {
                cells.for_each_row(slot, copy);
            }
            context.meter.pass(cells::TILE_BYTES)?;
        }
        if is_too_much { Err(Failure::TooMuchDamage) } else { Ok(true) }
    }

    /// The origin and the healths of the rectangle that `health` can get to from the start.
    pub fn reach(
        &mut self,
        context: &mut Context<'_>,
        question: &Question,
        health: u32,
    ) -> Result<(Position, Field), Failure> {
        let (sources, ceiling) = ([question.start()], health.min(TOO_MUCH + 1));
        self.dial_all(context, question.moves, Task { free: question.free_cell(), ceiling, ..Task::from(&sources) })?;
        context.cpu.run_plain(
            #[inline(always)]
            || reach::gather(&self.cells, question.start(), ceiling, &mut context.meter),
        )
    }

    fn walk_by<const STEPS: usize>(
        &mut self,
        context: &mut Context<'_>,
        method: Method,
        question: &Question,
    ) -> Result<Option<Solution>, Failure> {
        let (grid, sources, goals, moves) = (context.map.grid(), [question.start()], question.goals(), question.moves);
        let cheapest_goal = goals.iter().filter_map(|&goal| question.damage_at(grid, goal)).min().unwrap_or(0);
        let mut task = Task { goals, cheapest_goal, free: question.free_cell(), ..Task::from(&sources) };
        let swept = match method {
            Method::Dilation if !question.include_path => {
                let damage = context.cpu.run(Dilation { grid, moves, task, output: None });
                return Ok(Some(Solution::without_path((damage != UNREACHED).then_some(damage))));
            }
            Method::Sweeps => {
                // The fewest steps need the levels away from the goals too.
                task.cheapest = if question.fewest_steps { 0 } else { grid.known_cheapest() as u8 };
                task.aim = Aim::new(question, goals, task.cheapest.into());
                let Some(damage) = self.sweep(context, moves, task)? else { return Ok(None) };
                Some(task.levels(damage))
            }
            _ => None,
        };
        let (Self { cells, sweeps, dial, safest_path, fewest_steps }, effort) = (self, context.effort);
        let view = &mut View::new(cells, (moves, task.free), swept.map(|_| &*sweeps), context)?;
        let levels = swept.map_or_else(|| find_levels::<STEPS>(view, dial, method, task, effort), Ok)?;
        let damage = match levels.damage {
            UNREACHED => return Ok(Some(Solution::NO_ROUTE)),
            TOO_MUCH.. => return Err(Failure::TooMuchDamage),
            damage => damage,
        };

        let health = question.health().filter(|_| question.fewest_steps).map(|health| health as u32);
        let mut solution = Solution::without_path(Some(damage));
        if question.include_path && health.is_none_or(|health| health > damage) {
            view.settle(levels)?;
            solution.path = Some(if question.fewest_steps {
                FewestSteps { view, buffers: fewest_steps, question }.run::<STEPS>(health)?
            } else {
                safest_path::search::<STEPS>(view, safest_path, question, damage)?
            });
        }
        Ok(Some(solution))
    }

    fn sweep(&mut self, context: &mut Context<'_>, moves: Moves, task: Task<'_>) -> Result<Option<u32>, Failure> {
        let Context { cpu, map, meter, effort } = context;
        cpu.run(Sweeping { sweeps: &mut self.sweeps, grid: map.grid(), effort: *effort, moves, task, meter })
    }

    /// Finds all levels below the task's ceiling.
    fn dial_all(&mut self, context: &mut Context<'_>, moves: Moves, task: Task<'_>) -> Result<(), Failure> {
        let search = if moves == Moves::Four { dial::search::<4> } else { dial::search::<8> };
        search(&mut View::new(&mut self.cells, (moves, task.free), None, context)?, &mut self.dial, task, usize::MAX)
            .map(drop)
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
