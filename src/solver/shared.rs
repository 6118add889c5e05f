//! One grid, prepared for many queries.

use std::fmt;

use super::terrain::{Ground, Terrain};
use super::{Stopped, Supervisor, board, strip, unsupervised};
use crate::Grid;

/// A grid laid out once for many queries, which any number of threads may ask at the same time.
///
/// ```
/// use safewalk::{Position, Query, SharedGrid, Solver};
///
/// let map = SharedGrid::new(&"010/010/000".parse()?);
/// let mut solver = Solver::new();
/// for column in 0..3 {
///     let solution = solver.solve_shared(&map, Query::new().goal(Position::new(0, column)))?;
///     assert_eq!(solution.is_survivable(1), column != 1);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SharedGrid {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(super) terrain: Terrain,
    /// The grid itself, if it suits a kernel that needs no tiles.
    pub(super) untiled: Option<Grid>,
}

impl SharedGrid {
    /// Lays `grid` out, in about 2 bits a cell.
    #[must_use]
    pub fn new(grid: &Grid) -> Self {
        unsupervised(|supervisor| Self::supervised(grid, supervisor))
    }

    pub(crate) fn supervised(grid: &Grid, supervisor: &mut dyn Supervisor) -> Result<Self, Stopped> {
        let mut terrain = Terrain::default();
        terrain.reserve(Terrain::tiles_for(grid));
        terrain.lay_out(grid, supervisor)?;
        let untiled = suits_untiled(grid).then(|| grid.detached());
        Ok(Self { rows: grid.rows(), columns: grid.columns(), terrain, untiled })
    }

    /// The memory that sharing `grid` takes.
    pub(crate) fn bytes_for(grid: &Grid) -> usize {
        Terrain::tiles_for(grid) * size_of::<Ground>() + if suits_untiled(grid) { grid.bytes() } else { 0 }
    }

    #[cfg(test)]
    pub(super) fn for_test(grid: &Grid) -> Self {
        Self { untiled: None, ..Self::new(grid) }
    }
}

fn suits_untiled(grid: &Grid) -> bool {
    board::holds(grid) || strip::is_narrow(grid)
}

impl fmt::Debug for SharedGrid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("SharedGrid");
        fields.field("rows", &self.rows).field("columns", &self.columns).finish_non_exhaustive()
    }
}
