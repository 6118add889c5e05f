//! The searches, and the solver that runs them. `docs/solver.md` explains each, and why it is exact.

mod general;
mod kernels;
mod limits;
mod map;
mod plan;
mod shared;
mod simd;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::grid::{Grid, Position};
use crate::query::{Query, QueryError, ResolvedQuery};
use crate::solution::Solution;
use general::General;
use kernels::Ends;
use kernels::board::{self, Board, TooWinding};
use kernels::buffers::{Buffers, Sizes};
use kernels::tiled_grid::TiledGrid;
pub(crate) use limits::{Limits, Receipt, Stopped, unlimited};
pub(crate) use map::Map;
use plan::{Plan, plan, plan_levels};
pub use shared::SharedGrid;
use simd::Cpu;

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    board: Box<Board>,
    tiled: TiledGrid,
    buffers: Buffers,
    general: Box<General>,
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
        let (board, tiled, buffers, general) = Default::default();
        Self { cpu: Cpu::PORTABLE, board, tiled, buffers, general }
    }

    /// Answers `query` on `grid`.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid, or for another [kind](crate::QueryErrorKind) of query that has
    /// no answer.
    pub fn solve(&mut self, grid: &Grid, query: Query) -> Result<Solution, QueryError> {
        unlimited(|limits| self.solve_within(Map::Plain(grid), query, None, limits))
    }

    /// Answers `query` on a grid that was laid out in advance. The solution is the one that [`Self::solve`] gives.
    ///
    /// # Errors
    ///
    /// As for [`Self::solve`].
    pub fn solve_shared(&mut self, grid: &SharedGrid, query: Query) -> Result<Solution, QueryError> {
        unlimited(|limits| self.solve_within(Map::Shared(grid), query, None, limits))
    }

    /// Answers `query` for whichever of `goals` takes the least damage, and of those is the nearest. A goal on a wall
    /// is ignored.
    ///
    /// # Errors
    ///
    /// As for [`Self::solve`], and if `goals` is empty or the query has a goal of its own.
    pub fn solve_nearest(&mut self, grid: &Grid, query: Query, goals: &[Position]) -> Result<Solution, QueryError> {
        unlimited(|limits| self.solve_within(Map::Plain(grid), query, Some(goals), limits))
    }

    /// [`Self::solve_nearest`] on a grid that was laid out in advance.
    ///
    /// # Errors
    ///
    /// As for [`Self::solve_nearest`].
    pub fn solve_shared_nearest(
        &mut self,
        grid: &SharedGrid,
        query: Query,
        goals: &[Position],
    ) -> Result<Solution, QueryError> {
        unlimited(|limits| self.solve_within(Map::Shared(grid), query, Some(goals), limits))
    }

    pub(crate) fn solve_within(
        &mut self,
        map: Map<'_>,
        query: Query,
        goals: Option<&[Position]>,
        limits: &mut dyn Limits,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        let query = match query.resolve(goals, map.size()) {
            Ok(query) if query.include_field => query,
            Ok(query) => return self.follow_plan(map, &query, limits),
            Err(error) => return Ok(Err(error)),
        };
        let field = match self
            .general
            .search(self.cpu, map, self.buffers.sizes.bytes(), limits)
            .field(plan_levels(map, query.goals()[0]), &query)?
        {
            Ok(field) => field,
            Err(error) => return Ok(Err(error)),
        };
        let solution = match query.path {
            Some(_) => self.follow_plan(map, &query, limits)?,
            None => Ok(Solution::without_path(field.get(query.start).map(|least| least - 1))),
        };
        Ok(solution.map(|solution| Solution { field: Some(field), ..solution }))
    }

    /// The memory that the buffers take.
    pub(crate) fn bytes(&self) -> usize {
        self.buffers.sizes.bytes() + self.general.bytes()
    }

    fn follow_plan(
        &mut self,
        map: Map<'_>,
        query: &ResolvedQuery<'_>,
        limits: &mut dyn Limits,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        let damage = match plan(map, query) {
            Plan::Known(damage) => damage,
            Plan::Board { grid, ends, at_ends } => {
                match self.cpu.run(board::Search { board: &mut self.board, grid, ends }) {
                    Ok(between) => between.map(|between| at_ends + between),
                    Err(TooWinding) => self.damage_on_tiles(map, ends, at_ends, u32::MAX, limits)?,
                }
            }
            Plan::Strip(strip) => strip.damage(limits)?,
            Plan::Tiles { ends, at_ends, at_most } => self.damage_on_tiles(map, ends, at_ends, at_most, limits)?,
            Plan::Path(ends) => {
                self.prepare_tiles(map, true, limits)?;
                let path = self.buffers.find_path(self.cpu, map.tiled().unwrap_or(&self.tiled), ends, limits)?;
                return Ok(Ok(Solution::with_path(path)));
            }
            Plan::General(method) => {
                return self.general.search(self.cpu, map, self.buffers.sizes.bytes(), limits).solve(method, query);
            }
        };
        Ok(Ok(Solution::without_path(damage)))
    }

    fn damage_on_tiles(
        &mut self,
        map: Map<'_>,
        ends: Ends,
        at_ends: u32,
        at_most: u32,
        limits: &mut dyn Limits,
    ) -> Result<Option<u32>, Stopped> {
        self.prepare_tiles(map, false, limits)?;
        let tiled = map.tiled().unwrap_or(&self.tiled);
        let between = self.buffers.find_damage(self.cpu, tiled, ends, at_most - at_ends, limits)?;
        if let Map::Shared(shared) = map {
            shared.count_avoidable_work(self.buffers.from_start.visits());
        }
        Ok(between.map(|between| at_ends + between))
    }

    fn prepare_tiles(&mut self, map: Map<'_>, include_path: bool, limits: &mut dyn Limits) -> Result<(), Stopped> {
        match map {
            Map::Plain(grid) => {
                let tiles = TiledGrid::tiles_for(grid);
                self.grow_buffers(Sizes { tiled: tiles, ..Sizes::for_search(tiles, include_path) }, limits)?;
                self.tiled.lay_out(grid, limits)
            }
            Map::Shared(shared) => {
                self.grow_buffers(Sizes::for_search(shared.tiled.tiles.len(), include_path), limits)?;
                shared.index_if_due(self.cpu, &mut self.buffers.from_start, limits)
            }
        }
    }

    fn grow_buffers(&mut self, needed: Sizes, limits: &mut dyn Limits) -> Result<(), Stopped> {
        let wanted = self.buffers.sizes.max(needed);
        if wanted == self.buffers.sizes {
            return Ok(());
        }
        limits.hold_buffers(wanted.bytes() + self.general.bytes())?;
        self.tiled.reserve(wanted.tiled);
        self.buffers.resize(wanted, limits)
    }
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
