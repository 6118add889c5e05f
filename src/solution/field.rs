//! A number for each cell of a grid.

use crate::grid::Position;

/// For each cell of a grid, the least health of a walk that starts there.
///
/// A walk costs the same both ways, so the field *from* some cells is asked for by making them the goals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) columns: usize,
    pub(crate) values: Vec<u32>,
}

impl Field {
    /// Stands for a wall, or a cell with no route, in [`Self::values`].
    pub const NO_ROUTE: u32 = i32::MAX as u32;

    /// The number of rows.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The least health from `position`, or `None` on a wall, with no route, and outside the grid.
    #[must_use]
    pub fn get(&self, position: Position) -> Option<u32> {
        let value = *self.values.chunks(self.columns).nth(position.row)?.get(position.column)?;
        (value != Self::NO_ROUTE).then_some(value)
    }

    /// The least health from each cell, row after row.
    #[must_use]
    pub fn values(&self) -> &[u32] {
        &self.values
    }
}

/// For each cell of a grid, the least damage of a walk that starts there. Unlike a health, it has no upper limit.
#[derive(Clone, Debug, PartialEq)]
pub struct DamageField {
    pub(crate) columns: usize,
    pub(crate) values: Vec<f64>,
}

// No value is NaN.
impl Eq for DamageField {}

impl DamageField {
    /// The number of rows.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The least damage from `position`, or `None` on a wall, with no route, and outside the grid.
    #[must_use]
    pub fn get(&self, position: Position) -> Option<f64> {
        self.values.chunks(self.columns).nth(position.row)?.get(position.column).copied().filter(|it| it.is_finite())
    }

    /// The least damage from each cell, row after row, with infinity where there is none.
    #[must_use]
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}
