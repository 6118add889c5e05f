//! Breadth-first search by damage level on bit planes. `docs/solver.md` explains it, and why it is exact.

mod kernels;
mod limits;
mod plan;
mod shared;
mod simd;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::grid::Grid;
use crate::query::{Query, QueryError, ResolvedQuery, Solution};
use kernels::board::{self, Board, TooWinding};
use kernels::buffers::{Buffers, Sizes};
use kernels::tiled_grid::TiledGrid;
pub(crate) use limits::{Limits, Receipt, Stopped, unlimited};
pub(crate) use plan::Map;
use plan::{Plan, plan};
pub use shared::SharedGrid;
use simd::Cpu;

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    board: Box<Board>,
    tiled: TiledGrid,
    buffers: Buffers,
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
        Self { cpu: Cpu::PORTABLE, board: Box::default(), tiled: TiledGrid::default(), buffers: Buffers::default() }
    }

    /// Answers `query` on `grid`.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid.
    pub fn solve(&mut self, grid: &Grid, query: Query) -> Result<Solution, QueryError> {
        let query = query.resolve(grid.rows(), grid.columns())?;
        Ok(unlimited(|limits| self.solve_within(Map::Plain(grid), query, limits)))
    }

    /// Answers `query` on a grid that was laid out in advance. The solution is the one that [`Self::solve`] gives.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid.
    pub fn solve_shared(&mut self, grid: &SharedGrid, query: Query) -> Result<Solution, QueryError> {
        let query = query.resolve(grid.rows, grid.columns)?;
        Ok(unlimited(|limits| self.solve_within(Map::Shared(grid), query, limits)))
    }

    pub(crate) fn solve_within(
        &mut self,
        map: Map<'_>,
        query: ResolvedQuery,
        limits: &mut dyn Limits,
    ) -> Result<Solution, Stopped> {
        let damage = match plan(map, query) {
            Plan::Known(damage) => damage,
            Plan::Board { grid, at_ends } => {
                match self.cpu.run(board::Search { board: &mut self.board, grid, query }) {
                    Ok(between) => between.map(|between| at_ends + between),
                    Err(TooWinding) => self.damage_on_tiles(map, query, at_ends, u32::MAX, limits)?,
                }
            }
            Plan::Strip(strip) => strip.damage(limits)?,
            Plan::Tiles { at_ends, at_most } => self.damage_on_tiles(map, query, at_ends, at_most, limits)?,
            Plan::Path => {
                self.prepare_tiles(map, query, limits)?;
                return self.buffers.find_path(self.cpu, map.tiled().unwrap_or(&self.tiled), query, limits);
            }
        };
        Ok(Solution::without_path(damage))
    }

    /// The memory that the buffers take.
    pub(crate) fn bytes(&self) -> usize {
        self.buffers.sizes.bytes()
    }

    fn damage_on_tiles(
        &mut self,
        map: Map<'_>,
        query: ResolvedQuery,
        at_ends: u32,
        at_most: u32,
        limits: &mut dyn Limits,
    ) -> Result<Option<u32>, Stopped> {
        self.prepare_tiles(map, query, limits)?;
        let tiled = map.tiled().unwrap_or(&self.tiled);
        let between = self.buffers.find_damage(self.cpu, tiled, query, at_most - at_ends, limits)?;
        if let Map::Shared(shared) = map {
            shared.count_avoidable_work(self.buffers.from_start.visits());
        }
        Ok(between.map(|between| at_ends + between))
    }

    fn prepare_tiles(&mut self, map: Map<'_>, query: ResolvedQuery, limits: &mut dyn Limits) -> Result<(), Stopped> {
        match map {
            Map::Plain(grid) => {
                let tiles = TiledGrid::tiles_for(grid);
                self.grow_buffers(Sizes { tiled: tiles, ..Sizes::for_search(tiles, query) }, limits)?;
                self.tiled.lay_out(grid, limits)
            }
            Map::Shared(shared) => {
                self.grow_buffers(Sizes::for_search(shared.tiled.tiles.len(), query), limits)?;
                shared.index_if_due(self.cpu, &mut self.buffers.from_start, limits)
            }
        }
    }

    fn grow_buffers(&mut self, needed: Sizes, limits: &mut dyn Limits) -> Result<(), Stopped> {
        let wanted = self.buffers.sizes.max(needed);
        if wanted == self.buffers.sizes {
            return Ok(());
        }
        limits.hold_buffers(wanted.bytes())?;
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
