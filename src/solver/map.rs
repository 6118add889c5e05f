//! The grid that a query is about.

use super::shared::SharedGrid;
use crate::grid::Grid;

/// Either kind of grid, for [`Solver::solve_within`](crate::Solver::solve_within).
#[derive(Clone, Copy, Debug)]
pub enum Map<'a> {
    /// A grid for one query.
    Plain(&'a Grid),
    /// A grid that was laid out for many.
    Shared(&'a SharedGrid),
}

impl<'a> Map<'a> {
    pub(crate) fn grid(self) -> &'a Grid {
        match self {
            Self::Plain(grid) => grid,
            Self::Shared(shared) => shared.grid(),
        }
    }

    pub(super) fn shared(self) -> Option<&'a SharedGrid> {
        if let Self::Shared(shared) = self { Some(shared) } else { None }
    }
}
