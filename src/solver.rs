//! Breadth-first search by damage level on bit planes. `docs/solver.md` explains it, and why it is exact.

mod board;
mod components;
mod cpu;
mod index;
mod path;
mod region;
mod scratch;
mod shared;
mod strip;
mod supervisor;
mod terrain;
#[cfg(test)]
mod tests;
mod tiles;
mod vector;
mod worklist;

use std::fmt;

use crate::query::Walk;
use crate::{Cell, Grid, Query, QueryError, Solution};
use board::Board;
use cpu::Cpu;
use index::Verdict;
use scratch::{Scratch, Sizes};
pub use shared::SharedGrid;
use strip::Strip;
pub(crate) use supervisor::{Receipt, Stopped, Supervisor, unsupervised};
use terrain::Terrain;

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    board: Box<Board>,
    terrain: Terrain,
    scratch: Scratch,
}

impl Solver {
    /// A solver that uses the fastest vector instructions of this CPU.
    #[must_use]
    pub fn new() -> Self {
        Self { cpu: Cpu::fastest(), ..Self::portable() }
    }

    /// A solver that uses no optional CPU feature. Its answers and paths are the same.
    #[must_use]
    pub fn portable() -> Self {
        Self { cpu: Cpu::PORTABLE, board: Box::default(), terrain: Terrain::default(), scratch: Scratch::default() }
    }

    /// Answers `query` on `grid`.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid.
    pub fn solve(&mut self, grid: &Grid, query: Query) -> Result<Solution, QueryError> {
        let walk = query.on_grid(grid.rows(), grid.columns())?;
        Ok(unsupervised(|supervisor| self.solve_supervised(grid, walk, supervisor)))
    }

    /// Answers `query` on a grid that was laid out in advance. The solution is the one that [`Self::solve`] gives.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid.
    pub fn solve_shared(&mut self, grid: &SharedGrid, query: Query) -> Result<Solution, QueryError> {
        let walk = query.on_grid(grid.rows, grid.columns)?;
        Ok(unsupervised(|supervisor| self.solve_shared_supervised(grid, walk, supervisor)))
    }

    pub(crate) fn solve_supervised(
        &mut self,
        grid: &Grid,
        walk: Walk,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Solution, Stopped> {
        let Some(at_ends) = damage_at_ends(walk, grid.get(walk.start), grid.get(walk.goal)) else {
            return Ok(Solution::NO_ROUTE);
        };
        if let Some(solution) = self.solve_untiled(grid, walk, at_ends, supervisor)? {
            return Ok(solution);
        }
        let tiles = Terrain::tiles_for(grid);
        self.make_room(Sizes { terrain: tiles, ..Sizes::for_search(tiles, walk) }, supervisor)?;
        self.terrain.lay_out(grid, supervisor)?;
        self.scratch.search(self.cpu, &self.terrain, walk, at_ends..=u32::MAX, supervisor)
    }

    pub(crate) fn solve_shared_supervised(
        &mut self,
        grid: &SharedGrid,
        walk: Walk,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Solution, Stopped> {
        let terrain = &grid.terrain;
        let Some(at_ends) = damage_at_ends(walk, Some(terrain.cell(walk.start)), Some(terrain.cell(walk.goal))) else {
            return Ok(Solution::NO_ROUTE);
        };
        let at_most = match grid.verdict(walk) {
            Verdict::NoRoute => return Ok(Solution::NO_ROUTE),
            // The path must not depend on the index, so its search gets no help.
            _ if walk.include_path => u32::MAX,
            Verdict::Exactly(damage) => return Ok(Solution::without_path(Some(damage))),
            Verdict::AtMost(damage) if damage == at_ends => return Ok(Solution::without_path(Some(damage))),
            Verdict::AtMost(damage) => damage,
            Verdict::Unknown => u32::MAX,
        };
        if let Some(untiled) = &grid.untiled
            && let Some(solution) = self.solve_untiled(untiled, walk, at_ends, supervisor)?
        {
            return Ok(solution);
        }
        self.make_room(Sizes::for_search(terrain.tiles.len(), walk), supervisor)?;
        grid.index_if_due(self.cpu, &mut self.scratch.from_start, supervisor)?;
        let solution = self.scratch.search(self.cpu, terrain, walk, at_ends..=at_most, supervisor)?;
        if solution.path.is_none() {
            grid.count_avoidable_work(self.scratch.from_start.visits());
        }
        Ok(solution)
    }

    /// Tries the kernels that read the grid as it is stored.
    fn solve_untiled(
        &mut self,
        grid: &Grid,
        walk: Walk,
        at_ends: u32,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Option<Solution>, Stopped> {
        if walk.include_path {
            return Ok(None);
        }
        if let Ok(between) = self.cpu.run(board::Search { board: &mut self.board, grid, walk }) {
            return Ok(Some(Solution::without_path(between.map(|between| at_ends + between))));
        }
        Strip::new(grid, walk).map(|strip| strip.damage(supervisor).map(Solution::without_path)).transpose()
    }

    /// Grows the buffers to `needed`. If memory is short, gives up what earlier problems left.
    fn make_room(&mut self, needed: Sizes, supervisor: &mut dyn Supervisor) -> Result<(), Stopped> {
        let held = self.scratch.sizes;
        let mut wanted = held.max(needed);
        if wanted == held {
            return Ok(());
        }
        if supervisor.hold_scratch(wanted.bytes()).is_err() {
            (self.terrain, self.scratch) = Default::default();
            wanted = needed;
            supervisor.hold_scratch(wanted.bytes())?;
        }
        self.terrain.reserve(wanted.terrain);
        self.scratch.resize(wanted, supervisor)
    }
}

/// What start and goal cost between them, or `None` if either is a wall.
fn damage_at_ends(walk: Walk, start: Option<Cell>, goal: Option<Cell>) -> Option<u32> {
    let (start, goal) = (start?.damage()?, goal?.damage()?);
    Some(if walk.start == walk.goal { start } else { start + goal })
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Solver").field("cpu", &self.cpu).finish_non_exhaustive()
    }
}
