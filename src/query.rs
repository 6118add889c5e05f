//! What is asked about a grid.

mod error;
mod number;
mod steps;

pub(crate) use error::Fault;
pub use error::{QueryError, QueryErrorKind};
pub(crate) use number::Number;
pub(crate) use steps::Pricing;
pub use steps::{Metric, Moves};

use crate::grid::Position;

/// A walk to solve. By default it runs from the top left to the bottom right by four moves, and no path is traced.
// The hidden fields are for the Python binding, which parses its keywords into them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Query {
    #[doc(hidden)]
    pub start: Option<Position>,
    #[doc(hidden)]
    pub goal: Option<Position>,
    #[doc(hidden)]
    pub moves: Moves,
    #[doc(hidden)]
    pub metric: Metric,
    #[doc(hidden)]
    pub cell_size: Option<[Number; 2]>,
    #[doc(hidden)]
    pub include_path: bool,
    #[doc(hidden)]
    pub fewest_steps: bool,
    #[doc(hidden)]
    pub closest: bool,
    #[doc(hidden)]
    pub free_start: bool,
    #[doc(hidden)]
    pub include_reach: bool,
    #[doc(hidden)]
    pub max_damage: Option<Number>,
    pub(crate) include_field: bool,
    pub(crate) include_damage_field: bool,
    pub(crate) include_flow: bool,
    /// The healths that were given with the fewest steps and with the reach. A question has only one.
    pub(crate) healths: [Option<u32>; 2],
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

    /// Ends at `goal` instead. For several goals, see [`Solver::solve_nearest`](crate::Solver::solve_nearest).
    pub fn goal(self, goal: Position) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Takes these `moves` instead.
    pub fn moves(self, moves: Moves) -> Self {
        Self { moves, ..self }
    }

    /// Pays by this `metric` instead.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Gives a cell this height and width, each from 10⁻⁹ to 10⁹, instead of 1. It takes [`Metric::Distance`].
    pub fn cell_size(self, height: f64, width: f64) -> Self {
        Self { cell_size: Some([height.into(), width.into()]), ..self }
    }

    /// Asks for the path too, which takes a few times longer. Of those with the least damage, it is the shortest.
    pub fn with_path(self) -> Self {
        Self { include_path: true, ..self }
    }

    /// Asks for another path: the one with the fewest steps that `health` survives, and of those one with the least
    /// damage. With no health, any damage is allowed. The least health is not changed by this. It takes whole
    /// damages and [`Metric::Cells`].
    pub fn with_fewest_steps(self, health: Option<u32>) -> Self {
        Self { include_path: true, fewest_steps: true, healths: [health, self.healths[1]], ..self }
    }

    /// Asks for the [field](crate::Field) too: the least health that it takes to reach a goal from each cell.
    pub fn with_field(self) -> Self {
        Self { include_field: true, ..self }
    }

    /// Asks for the [damage field](crate::DamageField) too: the least damage on the way to a goal from each cell.
    pub fn with_damage_field(self) -> Self {
        Self { include_damage_field: true, ..self }
    }

    /// Asks for the [flow](crate::Flow) too: which way to go from each cell, and to which goal that leads.
    pub fn with_flow(self) -> Self {
        Self { include_flow: true, ..self }
    }

    /// With no route, lets the path lead to the reachable cell that is nearest to the goal in a straight line. Of several,
    /// it takes the safest, and of those the one with the shortest path. This does nothing unless a path is asked for.
    pub fn closest(self) -> Self {
        Self { closest: true, ..self }
    }

    /// Counts the start as a safe cell, even if it is a wall. A field or a flow is not changed by this.
    pub fn free_start(self) -> Self {
        Self { free_start: true, ..self }
    }

    /// Asks for the [reach](crate::Reach) too: where `health` can get to. With no goal given, the goal is then the start.
    pub fn with_reach(self, health: u32) -> Self {
        Self { include_reach: true, max_damage: None, healths: [self.healths[0], Some(health)], ..self }
    }

    /// As [`Self::with_reach`], for the cells that take at most `max_damage`. The reach then has their damages too.
    pub fn with_reach_within(self, max_damage: f64) -> Self {
        Self { include_reach: true, max_damage: Some(max_damage.into()), healths: [self.healths[0], None], ..self }
    }
}
