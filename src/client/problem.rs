//! What a client is asked.

use std::sync::Arc;

use tonic::Code;

use super::error::Error;
use crate::grid::{Grid, Position};
use crate::query::Query;
use crate::question::Question;

/// A query, and the grid that it is about. Clones share their storage.
#[derive(Clone, Debug)]
#[must_use]
pub struct Problem {
    /// Absent if the problem is on its session's shared grid.
    pub(crate) grid: Option<Grid>,
    #[doc(hidden)]
    pub question: Question,
}

impl Problem {
    /// A problem with a grid of its own.
    pub fn new(grid: Grid, query: Query) -> Self {
        Self::of(Some(grid), Question::new(query, None))
    }

    /// A problem on its session's shared grid.
    pub fn on_shared_grid(query: Query) -> Self {
        Self::of(None, Question::new(query, None))
    }

    #[doc(hidden)]
    pub fn of(grid: Option<Grid>, question: Question) -> Self {
        Self { grid, question }
    }

    /// Ends at whichever of `goals` takes the least damage, as [`Solver::solve_nearest`](crate::Solver::solve_nearest)
    /// does.
    pub fn goals(mut self, goals: impl Into<Arc<[Position]>>) -> Self {
        self.question.goal_list = Some(Arc::new(goals.into().to_vec()));
        self
    }

    /// The rows and the columns of its grid, once the question is known to suit that.
    pub(super) fn check(&self, shared_size: Option<(usize, usize)>) -> Result<(usize, usize), Error> {
        let size = self.grid.as_ref().map(Grid::size).or(shared_size).ok_or_else(no_grid)?;
        self.question.clone().resolve(size)?;
        Ok(size)
    }
}

pub fn no_grid() -> Error {
    Error::new(Code::InvalidArgument, "grid: found none, and the session has no shared grid")
}
