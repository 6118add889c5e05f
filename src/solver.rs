//! The searches, and the solver that runs them. `docs/solver.md` explains each, and why it is exact.

#[cfg(any(all(test, feature = "cli"), feature = "__fuzz"))]
pub mod fuzz;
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
use crate::solution::{Path, Solution};
use general::General;
use kernels::board_damage::Fence;
use kernels::buffers::{Buffers, Sizes};
use kernels::tiled_grid::TiledGrid;
use kernels::{Ends, board_damage, board_path, corridors, path, tiles};
pub(crate) use limits::{Limits, Receipt, Stopped, unlimited};
pub(crate) use map::Map;
use plan::{Plan, plan, plan_levels};
pub use shared::SharedGrid;
pub(crate) use simd::Cpu;
use simd::{Block, LargeBlock};

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    fence: Box<Fence>,
    buffers: Box<Buffers>,
    general: Box<General>,
}

impl Solver {
    /// A solver that uses the fastest vector instructions of this CPU.
    #[must_use]
    pub fn new() -> Self {
        Self::portable().on(Cpu::fastest())
    }

    /// A solver that uses no optional CPU feature. Its answers and paths are the same.
    #[must_use]
    pub fn portable() -> Self {
        let (fence, buffers, general) = Default::default();
        Self { cpu: Cpu::Portable, fence, buffers, general }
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
            Ok(query) => return self.follow_plan(map, &query, true, limits),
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
            Some(_) => self.follow_plan(map, &query, true, limits)?,
            None => Ok(Solution::without_path(field.get(query.start).map(|least| least - 1))),
        };
        Ok(solution.map(|solution| Solution { field: Some(field), ..solution }))
    }

    pub(crate) fn on(self, cpu: Cpu) -> Self {
        Self { cpu, ..self }
    }

    /// The memory that the buffers take.
    pub(crate) fn bytes(&self) -> usize {
        self.buffers.sizes.bytes() + self.general.bytes()
    }

    fn follow_plan(
        &mut self,
        map: Map<'_>,
        query: &ResolvedQuery<'_>,
        may_be_maze: bool,
        limits: &mut dyn Limits,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        let damage = match plan(self.cpu, map, query, may_be_maze) {
            Plan::Known(damage) => damage,
            Plan::Board { grid, ends, at_ends } => self
                .cpu
                .run(board_damage::Search { fence: &mut self.fence, grid, ends })
                .map(|between| at_ends + between),
            Plan::Strip(strip) => strip.damage(limits)?,
            Plan::Tiles { ends, at_ends, at_most } => {
                self.damage_on_tiles(map, ends, at_most - at_ends, limits)?.map(|between| at_ends + between)
            }
            Plan::LargeTiles { grid, ends, at_ends } => {
                self.damage_on_large_tiles(grid, ends, limits)?.map(|between| at_ends + between)
            }
            Plan::BoardPath { grid, ends } => {
                return Ok(Ok(Solution::with_path(self.cpu.run(board_path::Search { grid, ends }))));
            }
            Plan::TilesPath { ends, is_safe } => {
                return Ok(Ok(Solution::with_path(self.path_on_tiles(map, ends, is_safe, limits)?)));
            }
            Plan::Corridors { ends, at_ends } => {
                let path = self.path_through_maze(map, ends, at_ends, limits)?;
                return if path.is_some() {
                    Ok(Ok(Solution::with_path(path)))
                } else {
                    self.follow_plan(map, query, false, limits)
                };
            }
            Plan::General(method) => {
                return self.general.search(self.cpu, map, self.buffers.sizes.bytes(), limits).solve(method, query);
            }
        };
        Ok(Ok(Solution::without_path(damage)))
    }

    /// The damage between the ends, which is known to be at most `ceiling`.
    fn damage_on_tiles(
        &mut self,
        map: Map<'_>,
        ends: Ends,
        ceiling: u32,
        limits: &mut dyn Limits,
    ) -> Result<Option<u32>, Stopped> {
        self.prepare_tiles(map, false, limits)?;
        let Buffers { tiled, regions, .. } = &mut *self.buffers;
        let tiled = map.tiled().unwrap_or(tiled);
        let between = self.cpu.run(tiles::Search { tiled, ends, ceiling, regions: regions.each_mut(), limits })?;
        if let Map::Shared(shared) = map {
            shared.count_avoidable_work(regions[0].visits());
        }
        Ok(between)
    }

    fn damage_on_large_tiles(
        &mut self,
        grid: &Grid,
        ends: Ends,
        limits: &mut dyn Limits,
    ) -> Result<Option<u32>, Stopped> {
        let large = TiledGrid::<LargeBlock>::tiles_for(grid);
        self.buffers.grow(Sizes { large, ..Sizes::default() }, self.general.bytes(), limits)?;
        let Buffers { large_tiled: tiled, large_regions: regions, .. } = &mut *self.buffers;
        tiled.lay_out(grid, limits)?;
        self.cpu.run(tiles::Search { tiled, ends, ceiling: u32::MAX, regions: regions.each_mut(), limits })
    }

    fn path_through_maze(
        &mut self,
        map: Map<'_>,
        ends: Ends,
        damage: u32,
        limits: &mut dyn Limits,
    ) -> Result<Option<Path>, Stopped> {
        let needed = Sizes { corridors: corridors::cells_for(map.size()), ..Sizes::default() };
        self.buffers.grow(needed, self.general.bytes(), limits)?;
        let corridors = &mut self.buffers.corridors;
        let safe = |row, word| {
            let end = |at: Position| u64::from((at.row, at.column / 64) == (row, word)) << (63 - at.column % 64);
            map.span(row, word).safe | end(ends.start) | end(ends.goal)
        };
        corridors.lay_out(map.size(), safe, limits)?;
        let Some(middle) = self.cpu.run_plain(
            #[inline(always)]
            || corridors.meet(ends, limits),
        )?
        else {
            return Ok(None);
        };
        Ok(Some(Path { start: ends.start, end: ends.goal, damage, letters: corridors.trace(ends, middle, limits)? }))
    }

    fn path_on_tiles(
        &mut self,
        map: Map<'_>,
        ends: Ends,
        is_safe: bool,
        limits: &mut dyn Limits,
    ) -> Result<Option<Path>, Stopped> {
        self.prepare_tiles(map, true, limits)?;
        let Buffers { tiled, regions: [region, _], path: buffers, .. } = &mut *self.buffers;
        let path = self.cpu.run(path::Search {
            tiled: map.tiled().unwrap_or(tiled),
            ends,
            is_safe,
            region,
            buffers,
            limits,
        })?;
        if let Map::Shared(shared) = map {
            // A visit that labels costs about two.
            shared.count_avoidable_work(2 * region.visits());
        }
        Ok(path)
    }

    fn prepare_tiles(&mut self, map: Map<'_>, include_path: bool, limits: &mut dyn Limits) -> Result<(), Stopped> {
        match map {
            Map::Plain(grid) => {
                let tiles = TiledGrid::<Block>::tiles_for(grid);
                self.buffers.grow(
                    Sizes { tiled: tiles, ..Sizes::for_search(tiles, include_path) },
                    self.general.bytes(),
                    limits,
                )?;
                self.buffers.tiled.lay_out(grid, limits)
            }
            Map::Shared(shared) => {
                self.buffers.grow(
                    Sizes::for_search(shared.tiled.tiles.len(), include_path),
                    self.general.bytes(),
                    limits,
                )?;
                shared.index_if_due(self.cpu, &mut self.buffers.regions[0], limits)
            }
        }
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
