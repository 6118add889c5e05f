//! What a client is asked.

use std::sync::Arc;

use tonic::Code;

use super::error::Error;
use crate::grid::{Grid, Position};
use crate::query::Query;

/// A query, and the grid that it is about. Clones share their storage.
#[derive(Clone, Debug)]
#[must_use]
pub struct Problem {
    pub(super) grid: Option<Grid>,
    pub(super) query: Query,
    pub(super) goals: Option<Arc<[Position]>>,
}

impl Problem {
    /// A problem with a grid of its own.
    pub fn new(grid: Grid, query: Query) -> Self {
        Self { grid: Some(grid), query, goals: None }
    }

    /// A problem on its session's shared grid.
    pub fn on_shared_grid(query: Query) -> Self {
        Self { grid: None, query, goals: None }
    }

    /// Ends at whichever of `goals` takes the least damage, as [`Solver::solve_nearest`](crate::Solver::solve_nearest)
    /// does.
    pub fn goals(self, goals: impl Into<Arc<[Position]>>) -> Self {
        Self { goals: Some(goals.into()), ..self }
    }

    /// The rows and the columns of its grid, once its ends are known to lie in that.
    pub(super) fn check(&self, shared_size: Option<(usize, usize)>) -> Result<(usize, usize), Error> {
        let size = self.grid.as_ref().map(|grid| (grid.rows(), grid.columns())).or(shared_size).ok_or_else(no_grid)?;
        self.query.resolve(self.goals.as_deref(), size)?;
        Ok(size)
    }
}

pub fn no_grid() -> Error {
    Error::new(Code::InvalidArgument, "grid: found none, and the session has no shared grid")
}
