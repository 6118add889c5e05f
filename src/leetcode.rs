//! The original puzzle.

use crate::grid::{Grid, GridError, OutOfMemory};
use crate::query::{Query, QueryErrorKind};
use crate::solver::Solver;

/// Whether a walker with `health` gets from the top left of `grid` to its bottom right alive: LeetCode 3286.
///
/// ```
/// assert!(safewalk::find_safe_walk(&[[0, 1, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 1, 0]], 1)?);
/// # Ok::<(), safewalk::GridError>(())
/// ```
///
/// # Errors
///
/// As for [`Grid::from_rows`].
pub fn find_safe_walk<T: Copy + TryInto<u8>>(grid: &[impl AsRef<[T]>], health: i32) -> Result<bool, GridError> {
    match Solver::new().solve(&Grid::from_rows(grid)?, Query::new()) {
        Ok(solution) => Ok(solution.is_survivable(health.max(0) as u32)),
        Err(error) if error.kind() == QueryErrorKind::OutOfMemory => Err(OutOfMemory.into()),
        // The only error left is more damage than any health survives.
        Err(_) => Ok(false),
    }
}
