//! The cells that are in reach of the start.

use super::field::{DamageField, Field};
use crate::grid::Position;

/// Where a walk from the start can get to, within a health or a damage: the smallest rectangle that holds every such cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub(crate) origin: Position,
    pub(crate) healths: Field,
    pub(crate) damages: Option<DamageField>,
}

impl Reach {
    /// The top left cell.
    #[must_use]
    pub fn origin(&self) -> Position {
        self.origin
    }

    /// The number of rows, which is 0 if even the start is out of reach.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.healths.rows()
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.healths.columns
    }

    /// The least health of a walk from the start to `position` in the grid, or `None` if that is out of reach.
    #[must_use]
    pub fn get(&self, position: Position) -> Option<u32> {
        let (row, column) =
            (position.row.checked_sub(self.origin.row)?, position.column.checked_sub(self.origin.column)?);
        (row < self.rows()).then(|| self.healths.get(Position::new(row, column)))?
    }

    /// That for each cell of the rectangle, row after row, with [`Field::NO_ROUTE`] for those out of reach.
    #[must_use]
    pub fn values(&self) -> &[u32] {
        self.healths.values()
    }

    /// The least damage for each cell of the rectangle, row after row, with infinity for those out of reach. Only a
    /// reach [within a damage](crate::Query::with_reach_within) has them.
    #[must_use]
    pub fn damages(&self) -> Option<&[f64]> {
        self.damages.as_ref().map(DamageField::values)
    }

    /// The cells that can be reached, row after row.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let reached = self.values().iter().enumerate().filter(|&(_, &health)| health != Field::NO_ROUTE);
        reached.map(|(index, _)| {
            Position::new(self.origin.row + index / self.columns(), self.origin.column + index % self.columns())
        })
    }
}
