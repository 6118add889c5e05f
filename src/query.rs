//! What is asked about a grid, and the answer.

use crate::grid::Position;

/// A walk to solve. By default it runs from the top left to the bottom right, and no path is traced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Query {
    pub(crate) start: Option<Position>,
    pub(crate) goal: Option<Position>,
    pub(crate) include_path: bool,
}

impl Query {
    /// The walk from the top left to the bottom right.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts at `start` instead.
    pub fn start(self, start: Position) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Ends at `goal` instead.
    pub fn goal(self, goal: Position) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Asks for the path too, which takes a few times longer.
    pub fn with_path(self) -> Self {
        Self { include_path: true, ..self }
    }

    /// Fixes both ends on a grid of this size.
    pub(crate) fn resolve(self, rows: usize, columns: usize) -> Result<ResolvedQuery, QueryError> {
        let start = self.start.unwrap_or_default();
        let goal = self.goal.unwrap_or(Position::new(rows - 1, columns - 1));
        for (field, found) in [("start", start), ("goal", goal)] {
            if found.row >= rows || found.column >= columns {
                return Err(QueryError { field, found, rows, columns });
            }
        }
        Ok(ResolvedQuery { start, goal, include_path: self.include_path })
    }
}

/// A query whose ends are known to lie in the grid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResolvedQuery {
    pub start: Position,
    pub goal: Position,
    pub include_path: bool,
}

/// A start or goal outside the grid.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{field}: found row {}, column {}, expected a row below {rows} and a column below {columns}{}",
    found.row, found.column, self.cause()
)]
pub struct QueryError {
    field: &'static str,
    found: Position,
    rows: usize,
    columns: usize,
}

impl QueryError {
    fn cause(&self) -> &'static str {
        let Position { row, column } = self.found;
        if row <= self.rows && column <= self.columns {
            " (positions count from 0)"
        } else if column < self.rows && row < self.columns {
            " (the row comes first: it is y, and the column is x)"
        } else {
            ""
        }
    }
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    pub(crate) damage: Option<u32>,
    pub(crate) path: Option<String>,
}

impl Solution {
    pub(crate) const NO_ROUTE: Self = Self { damage: None, path: None };

    pub(crate) fn without_path(damage: Option<u32>) -> Self {
        Self { damage, path: None }
    }

    /// The least health with which the walker arrives alive, or `None` if walls leave no route.
    #[must_use]
    pub fn min_health(&self) -> Option<u32> {
        self.damage.map(|damage| damage + 1)
    }

    /// Whether a walker who starts with `health` can arrive alive.
    #[must_use]
    pub fn is_survivable(&self, health: u32) -> bool {
        self.damage.is_some_and(|damage| health > damage)
    }

    /// The path of least damage, then fewest steps: one of `U`, `D`, `L` and `R` a step.
    /// `None` if there is no route or the query did not ask for it.
    #[must_use]
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }
}
