//! The searches, and the solver that runs them. `docs/solver.md` explains each, and why it is exact.

mod aim;
mod answer;
mod bits;
mod closest;
mod context;
mod failure;
mod floor;
mod flow;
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

use crate::grid::{Grid, Position, memory};
use crate::query::{Fault, Query, QueryError};
use crate::question::Question;
use crate::solution::Solution;
use context::Context;
pub(crate) use failure::Failure;
pub(crate) use limits::Unlimited;
pub use limits::{Limits, Receipt, Stopped};
pub use map::Map;
use meter::Meter;
use searches::Searches;
pub use shared::SharedGrid;
pub(crate) use simd::Cpu;

/// Solves grids, one at a time. It keeps its buffers between calls, so give each thread one and reuse it.
pub struct Solver {
    cpu: Cpu,
    /// Absent until the first search.
    searches: Option<Box<Searches>>,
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
        Self { cpu: Cpu::Portable, searches: None, bytes: 0 }
    }

    /// Answers `query` on `grid`.
    ///
    /// # Errors
    ///
    /// If the start or the goal is outside the grid, or for another [kind](crate::QueryErrorKind) of query that has
    /// no answer.
    pub fn solve(&mut self, grid: &Grid, query: Query) -> Result<Solution, QueryError> {
        self.solve_to_the_end(Map::Plain(grid), query, None)
    }

    /// Answers `query` on a grid that was laid out in advance. The solution is the one that [`Self::solve`] gives.
    ///
    /// # Errors
    ///
    /// As for [`Self::solve`].
    pub fn solve_shared(&mut self, grid: &SharedGrid, query: Query) -> Result<Solution, QueryError> {
        self.solve_to_the_end(Map::Shared(grid), query, None)
    }

    /// Answers `query` for whichever of `goals` takes the least damage, and of those is the nearest. A goal on a wall
    /// is ignored.
    ///
    /// # Errors
    ///
    /// As for [`Self::solve`], and if `goals` is empty or the query has a goal of its own.
    pub fn solve_nearest(&mut self, grid: &Grid, query: Query, goals: &[Position]) -> Result<Solution, QueryError> {
        self.solve_to_the_end(Map::Plain(grid), query, Some(goals))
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
        self.solve_to_the_end(Map::Shared(grid), query, Some(goals))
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
        match goals.map(|goals| memory::collect(goals.iter().copied())).transpose() {
            Ok(goals) => self.answer(map, &mut Question::new(query, goals), limits),
            Err(_) => Ok(Err(QueryError(Fault::OutOfMemory))),
        }
    }

    /// Resolves `question`, and answers it as [`Self::solve_within`] does.
    #[inline]
    pub(crate) fn answer(
        &mut self,
        map: Map<'_>,
        question: &mut Question,
        limits: &mut dyn Limits,
    ) -> Result<Result<Solution, QueryError>, Stopped> {
        if let Err(error) = question.resolve(map.grid().size()) {
            return Ok(Err(error));
        } else if question.fewest_steps && question.is_real_valued(map.grid()) {
            return Ok(Err(QueryError(Fault::FewestStepsOfReal)));
        }
        let fault =
            match self.with_context(map, limits, |searches, context| answer::answer(searches, context, question)) {
                Ok(solution) => return Ok(Ok(solution)),
                Err(Failure::Stopped) => return Err(Stopped),
                Err(Failure::GaveUp) => unreachable!("a search that gives up is tried again"),
                Err(Failure::TooMuchDamage) => Fault::TooMuchDamage,
                Err(Failure::TooHard) => Fault::TooHard,
                Err(Failure::OutOfMemory) => {
                    // Even reporting the error takes memory.
                    (self.searches, self.bytes) = (None, 0);
                    Fault::OutOfMemory
                }
            };
        Ok(Err(QueryError(fault)))
    }

    pub(crate) fn on(self, cpu: Cpu) -> Self {
        Self { cpu, ..self }
    }

    /// The memory that the buffers take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    fn solve_to_the_end(
        &mut self,
        map: Map<'_>,
        query: Query,
        goals: Option<&[Position]>,
    ) -> Result<Solution, QueryError> {
        self.solve_within(map, query, goals, &mut Unlimited).expect("only limits stop a search")
    }

    #[inline]
    fn with_context<T>(
        &mut self,
        map: Map<'_>,
        limits: &mut dyn Limits,
        work: impl FnOnce(&mut Searches, &mut Context<'_>) -> T,
    ) -> T {
        let mut context = Context { cpu: self.cpu, map, meter: Meter::new(limits, self.bytes), effort: usize::MAX };
        let searches = self.searches.get_or_insert_default();
        searches.forget_grid();
        let outcome = work(searches, &mut context);
        self.bytes = context.meter.used();
        outcome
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
