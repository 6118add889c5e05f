//! The answer to a query.

mod field;
mod flow;
mod reach;
pub(crate) mod rounding;

pub use field::{DamageField, Field};
pub use flow::Flow;
pub use reach::Reach;

use crate::grid::{Position, Step};

/// The answer to a [`Query`](crate::Query).
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub(crate) damage: Option<f64>,
    pub(crate) path: Option<Path>,
    pub(crate) field: Option<Field>,
    pub(crate) damage_field: Option<Box<DamageField>>,
    pub(crate) flow: Option<Box<Flow>>,
    pub(crate) reach: Option<Box<Reach>>,
}

// No damage is NaN.
impl Eq for Solution {}

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub start: Position,
    pub end: Position,
    pub damage: f64,
    pub letters: String,
}

impl Solution {
    pub(crate) const NO_ROUTE: Self =
        Self { damage: None, path: None, field: None, damage_field: None, flow: None, reach: None };

    pub(crate) fn without_path(damage: Option<impl Into<f64>>) -> Self {
        Self { damage: damage.map(Into::into), ..Self::NO_ROUTE }
    }

    /// For a path of least damage, or none if there is no route.
    pub(crate) fn with_path(path: Option<Path>) -> Self {
        Self { damage: path.as_ref().map(|path| path.damage), path, ..Self::NO_ROUTE }
    }

    /// The least health with which the walker arrives alive, or `None` if walls leave no route. It saturates, as do the
    /// other whole numbers here.
    #[must_use]
    pub fn min_health(&self) -> Option<u32> {
        self.damage().map(|damage| damage.saturating_add(1))
    }

    /// The least damage of any walk, rounded down, or `None` if walls leave no route. One that is below a whole number
    /// by at most 1 part in 10⁷, and by at most 0.001, counts as that number, so that decimals add up.
    #[must_use]
    pub fn damage(&self) -> Option<u32> {
        self.damage.map(rounding::whole)
    }

    /// That [damage](Self::damage) as the plain sum.
    #[must_use]
    pub fn real_damage(&self) -> Option<f64> {
        self.damage
    }

    /// [`Self::damage`] with no upper limit.
    #[doc(hidden)]
    #[must_use]
    pub fn whole_damage(&self) -> Option<f64> {
        self.damage.map(|damage| rounding::with_slack(damage).floor())
    }

    /// Whether a walker who starts with `health` can arrive alive.
    #[must_use]
    pub fn is_survivable(&self, health: u32) -> bool {
        self.damage().is_some_and(|damage| health > damage)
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
        self.real_path_damage().map(rounding::whole)
    }

    /// That [damage](Self::path_damage) as the plain sum.
    #[must_use]
    pub fn real_path_damage(&self) -> Option<f64> {
        self.path.as_ref().map(|path| path.damage)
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

    /// The flow, if the query asked for it.
    #[must_use]
    pub fn flow(&self) -> Option<&Flow> {
        self.flow.as_deref()
    }

    /// The reach, if the query asked for it.
    #[must_use]
    pub fn reach(&self) -> Option<&Reach> {
        self.reach.as_deref()
    }
}
