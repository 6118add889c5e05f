//! A cell's *level* is the least damage of a walk from a source to it, both included.

use crate::grid::Position;
pub use crate::solution::rounding::TOO_MUCH;
use crate::solver::aim::Aim;

/// In place of the level of a cell that has not been reached.
pub const UNREACHED: u32 = u32::MAX;

/// What a search for levels is asked. It finds the least level of any goal, or with no goals all levels. Any level
/// above [`TOO_MUCH`] counts as that.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub sources: &'a [Position],
    pub goals: &'a [Position],
    /// The least that a goal itself costs.
    pub cheapest_goal: u32,
    /// No cell costs less, and the aim goes by this cost. Only the sweeps use the two.
    pub cheapest: u8,
    pub aim: Aim,
    /// A source that costs nothing, whatever it is.
    pub free: Option<Position>,
    /// No level from this one up is of interest.
    pub ceiling: u32,
}

impl<'a> Task<'a> {
    /// To find all levels.
    pub fn from(sources: &'a [Position]) -> Self {
        Self { sources, goals: &[], cheapest_goal: 0, cheapest: 0, aim: Aim::default(), free: None, ceiling: UNREACHED }
    }

    /// The least that a walk on from a cell pays before it steps onto a goal.
    #[inline(always)]
    pub fn before_goal(&self, row: f64, column: f64) -> f64 {
        (self.aim.rest(row, column) - f64::from(self.cheapest)).max(0.0)
    }

    /// Whether a cell with this `estimate`, its level and [that](Self::before_goal), can be left once a goal is at `best`.
    ///
    /// A search that aims goes on through the ties, since its path needs the true level of every cell on a safest walk.
    #[inline(always)]
    pub fn is_settled(&self, estimate: u64, best: u32) -> bool {
        best != UNREACHED && estimate + u64::from(self.cheapest_goal) >= u64::from(best) + u64::from(self.cheapest > 0)
    }

    /// For a search from the sources alone, which has found `damage`.
    pub fn levels(&self, damage: u32) -> Levels {
        Levels { damage, floor: if self.cheapest > 0 { damage } else { damage - self.cheapest_goal } }
    }
}

/// How a search for levels ended.
#[derive(Clone, Copy)]
pub struct Levels {
    /// The least level of a goal, or [`UNREACHED`].
    pub damage: u32,
    /// The search from the start is complete below this level, and the search from the goals above it.
    pub floor: u32,
}
