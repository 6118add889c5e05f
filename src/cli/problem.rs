//! One problem, read and checked.

use crate::grid::Grid;
use crate::query::ResolvedQuery;

pub struct Problem {
    /// Absent if the problem is on the run's shared grid.
    pub grid: Option<Grid>,
    pub query: ResolvedQuery,
}
