//! The searches, and the solver that runs them. `docs/solver.md` explains each, and why it is exact.

mod answer;
mod bits;
mod closest;
mod context;
#[cfg(any(test, feature = "__fuzz"))]
pub mod fuzz;
mod general;
mod limits;
mod map;
mod meter;
mod plan;
mod real;
mod searches;
mod shared;
mod simd;
#[cfg(test)]
mod tests;
mod tiling;

use std::fmt;

use crate::grid::{Grid, Position};
use crate::query::{Query, QueryError};
use crate::solution::Solution;
use context::{Context, Failure};
pub(crate) use limits::unlimited;
pub use limits::{Limits, Receipt, Stopped};
pub use map::Map;
use meter::Meter;
use searches::Searches;
pub use shared::SharedGrid;
pub(crate) use simd::Cpu;

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    searches: Box<Searches>,
    /// The memory that their buffers take.
    bytes: usize,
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
        Self { cpu: Cpu::Portable, searches: Box::default(), bytes: 0 }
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

    /// Any of the above, within `limits` on its time and its memory.
    ///
    /// # Errors
    ///
    /// If the limits stopped the search, after which the solver can be used again. The inner error is as above.
    #[inline]
    pub fn solve_within(
        &mut self,
        map: Map<'_>,
        query: Query,
        goals: Option<&[Position]>,
        limits: &mut dyn Limits,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        let solve = |searches: &mut Searches, context: &mut Context<'_>| {
            answer::answer(searches, context, &query.resolve(goals, map.grid().size())?)
        };
        match self.with_context(map, limits, solve) {
            Ok(solution) => Ok(Ok(solution)),
            Err(Failure::NoAnswer(error)) => Ok(Err(error)),
            Err(Failure::Stopped) => Err(Stopped),
            Err(Failure::GaveUp) => unreachable!("only a search with a rival has a limit on its effort"),
        }
    }

    pub(crate) fn on(self, cpu: Cpu) -> Self {
        Self { cpu, ..self }
    }

    /// The memory that the buffers take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    fn with_context<T>(
        &mut self,
        map: Map<'_>,
        limits: &mut dyn Limits,
        work: impl FnOnce(&mut Searches, &mut Context<'_>) -> T,
    ) -> T {
        let meter = Meter::new(limits, &mut self.bytes);
        work(&mut self.searches, &mut Context { cpu: self.cpu, map, meter, effort: usize::MAX })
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
