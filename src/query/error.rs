//! Why a query has no answer.

use crate::grid::Position;

/// A query that has no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct QueryError(pub(crate) Fault);

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QueryErrorKind {
    /// The start or a goal is outside the grid.
    OutsideGrid,
    /// The list of goals is empty, or the query has a goal of its own beside it, or asks for the closest cell.
    BadGoals,
    /// A cell's size, or the damage that bounds a reach, is out of range.
    BadNumber,
    /// A least health would be over 2,147,483,646: in a field, in a reach, or where all damages are whole.
    TooMuchDamage,
    /// The search for the fewest steps had too many walks to compare.
    TooHard,
    /// Two parts of the query do not go together, or the fewest steps do not go with the grid.
    Conflict,
    /// The system has no memory for the search.
    OutOfMemory,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error(
        "{field}: found row {}, column {}, expected a row below {rows} and a column below {columns}{}",
        found.row, found.column, usual_cause(*found, *rows, *columns)
    )]
    Outside { field: &'static str, found: Position, rows: usize, columns: usize },
    #[error("goals: found none, expected at least one")]
    NoGoals,
    #[error("goals: found beside goal, expected only one of the two")]
    GoalAndGoals,
    #[error("closest: found beside goals, expected it only with one goal")]
    ClosestAndGoals,
    #[error("health: found one for the reach and another for the fewest steps, expected the same")]
    TwoHealths,
    #[error("health: found none, expected one for include_reach, or a max_damage")]
    UnboundedReach,
    #[error("max_damage: found {0:?}, expected 0 or more")]
    BadMaxDamage(f64),
    #[error("max_damage: found in a question that asks for no reach, expected it only with one")]
    MaxDamageAlone,
    #[error("cell_size: found {:?} by {:?}, expected a height and a width from 1e-9 to 1e9", .0[0], .0[1])]
    BadCellSize([f64; 2]),
    #[error("cell_size: found with the metric of cells, expected it only with that of distance")]
    CellSizeByCells,
    #[error("the fewest steps need whole damages from 0 to 255 and the metric of cells: ask for the least damage")]
    FewestStepsOfReal,
    #[error(
        "this takes a health of over 2147483646, the most that the answer can hold: ask for the damage field instead, \
         or scale the damage down"
    )]
    TooMuchDamage,
    #[error("there are too many walks to find the fewest steps that this health survives: ask for the least damage")]
    TooHard,
    #[error("this takes more memory than there is")]
    OutOfMemory,
}

impl QueryError {
    /// Why there is no answer.
    #[must_use]
    pub fn kind(&self) -> QueryErrorKind {
        match self.0 {
            Fault::Outside { .. } => QueryErrorKind::OutsideGrid,
            Fault::NoGoals | Fault::GoalAndGoals | Fault::ClosestAndGoals => QueryErrorKind::BadGoals,
            Fault::BadMaxDamage(_) | Fault::BadCellSize(_) => QueryErrorKind::BadNumber,
            Fault::TooMuchDamage => QueryErrorKind::TooMuchDamage,
            Fault::TooHard => QueryErrorKind::TooHard,
            Fault::TwoHealths
            | Fault::UnboundedReach
            | Fault::MaxDamageAlone
            | Fault::CellSizeByCells
            | Fault::FewestStepsOfReal => QueryErrorKind::Conflict,
            Fault::OutOfMemory => QueryErrorKind::OutOfMemory,
        }
    }

    /// Whether the query is sound, and only too large.
    pub(crate) fn is_about_resources(&self) -> bool {
        matches!(self.0, Fault::TooHard | Fault::OutOfMemory)
    }
}

fn usual_cause(Position { row, column }: Position, rows: usize, columns: usize) -> &'static str {
    if row <= rows && column <= columns {
        " (positions count from 0)"
    } else if column < rows && row < columns {
        " (the row comes first: it is y, and the column is x)"
    } else {
        ""
    }
}
