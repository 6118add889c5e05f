//! The answer to a query.

use std::num::NonZeroU64;

use crate::grid::{Position, Step};

/// The answer to a [`Query`](crate::Query).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// Rounded down, as is the path's.
    pub(crate) damage: Option<u32>,
    /// The bits of the exact damage, if rounding changed it. With no route it is the path's.
    pub(crate) exact: Option<NonZeroU64>,
    pub(crate) path: Option<Path>,
    pub(crate) field: Option<Field>,
    pub(crate) damage_field: Option<Box<DamageField>>,
    pub(crate) reach: Option<Box<Reach>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub start: Position,
    pub end: Position,
    pub damage: u32,
    pub letters: String,
}

impl Solution {
    /// One more than the most damage that an answer can hold.
    pub(crate) const TOO_MUCH: u32 = i32::MAX as u32 - 1;

    pub(crate) fn without_path(damage: Option<u32>) -> Self {
        Self { damage, exact: None, path: None, field: None, damage_field: None, reach: None }
    }

    /// For a path of least damage, or none if there is no route.
    pub(crate) fn with_path(path: Option<Path>) -> Self {
        let damage = path.as_ref().map(|path| path.damage);
        Self { path, ..Self::without_path(damage) }
    }

    /// For the `exact` least damage, which becomes the path's too.
    pub(crate) fn of_real(exact: f64, path: Option<Path>) -> Self {
        let damage = exact as u32;
        let exact = NonZeroU64::new(exact.to_bits()).filter(|_| exact > damage.into());
        Self { exact, path: path.map(|path| Path { damage, ..path }), ..Self::without_path(Some(damage)) }
    }

    fn exactly(&self, rounded: u32) -> f64 {
        self.exact.map_or(rounded.into(), |bits| f64::from_bits(bits.get()))
    }

    /// The least health with which the walker arrives alive, or `None` if walls leave no route.
    #[must_use]
    pub fn min_health(&self) -> Option<u32> {
        self.damage.map(|damage| damage + 1)
    }

    /// The least damage of any walk, rounded down, or `None` if walls leave no route.
    #[must_use]
    pub fn damage(&self) -> Option<u32> {
        self.damage
    }

    /// That [damage](Self::damage) with its fraction.
    #[must_use]
    pub fn real_damage(&self) -> Option<f64> {
        self.damage.map(|damage| self.exactly(damage))
    }

    /// Whether a walker who starts with `health` can arrive alive.
    #[must_use]
    pub fn is_survivable(&self, health: u32) -> bool {
        self.damage.is_some_and(|damage| health > damage)
    }

    /// The path, a character a step: `U`, `D`, `L` and `R`, and as on a keypad `7` up-left, `9` up-right, `1`
    /// down-left and `3` down-right.
    ///
    /// `None` if the query did not ask for it, if the health that it gave survives none, or if there is no route
    /// and it did not ask for the [closest](crate::Query::closest) cell.
    #[must_use]
    pub fn path(&self) -> Option<&str> {
        self.path.as_ref().map(|path| &*path.letters)
    }

    /// Each cell of the [path](Self::path), both ends included. There are none if there is no path.
    pub fn positions(&self) -> impl Iterator<Item = Position> + Clone {
        self.path.iter().flat_map(|path| {
            let steps = path.letters.chars().filter_map(Step::of_letter);
            std::iter::once(path.start).chain(steps.scan(path.start, |at, step| {
                *at = step.from(*at);
                Some(*at)
            }))
        })
    }

    /// The cell at which the [path](Self::path) ends.
    #[must_use]
    pub fn path_end(&self) -> Option<Position> {
        self.path.as_ref().map(|path| path.end)
    }

    /// The damage of the [path](Self::path), rounded down. It is the least, unless the path is of the fewest steps or
    /// only gets close.
    #[must_use]
    pub fn path_damage(&self) -> Option<u32> {
        self.path.as_ref().map(|path| path.damage)
    }

    /// That [damage](Self::path_damage) with its fraction.
    #[must_use]
    pub fn real_path_damage(&self) -> Option<f64> {
        self.path_damage().map(|damage| self.exactly(damage))
    }

    /// The damage field, if the query asked for it.
    #[must_use]
    pub fn damage_field(&self) -> Option<&DamageField> {
        self.damage_field.as_deref()
    }

    /// The field, if the query asked for it.
    #[must_use]
    pub fn field(&self) -> Option<&Field> {
        self.field.as_ref()
    }

    /// The reach, if the query asked for it.
    #[must_use]
    pub fn reach(&self) -> Option<&Reach> {
        self.reach.as_deref()
    }
}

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

/// Where a health can get to from the start: the smallest rectangle that holds every such cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub(crate) origin: Position,
    pub(crate) healths: Field,
}

impl Reach {
    /// The top left cell.
    #[must_use]
    pub fn origin(&self) -> Position {
        self.origin
    }

    /// The number of rows, which is 0 if the health does not survive the start.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.healths.values.len().checked_div(self.columns()).unwrap_or(0)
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

    /// The cells that can be reached, row after row.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let reached = self.values().iter().enumerate().filter(|&(_, &health)| health != Field::NO_ROUTE);
        reached.map(|(index, _)| {
            Position::new(self.origin.row + index / self.columns(), self.origin.column + index % self.columns())
        })
    }
}
