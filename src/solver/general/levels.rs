//! A cell's *level* is the least damage of a walk from a source to it, both included.

use crate::grid::Position;
use crate::solution::Solution;

/// Higher levels count as this.
pub const TOO_MUCH: u32 = Solution::TOO_MUCH;
/// In place of the level of a cell that has not been reached.
pub const UNREACHED: u32 = u32::MAX;

/// What a search for levels is asked. It finds the least level of any goal.
///
/// It may stop once nothing that is left has a level below that less `cheapest_goal`. With no goals, it finds all.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub sources: &'a [Position],
    pub goals: &'a [Position],
    /// The least that a goal itself costs.
    pub cheapest_goal: u32,
    /// A source that costs nothing, whatever it is.
    pub free: Option<Position>,
    /// No level from this one up is of interest.
    pub ceiling: u32,
}

impl<'a> Task<'a> {
    /// To find all levels.
    pub fn from(sources: &'a [Position]) -> Self {
        Self { sources, goals: &[], cheapest_goal: 0, free: None, ceiling: UNREACHED }
    }

    /// Whether no walk on from a cell at `level` can get to a goal with less than `best`.
    #[inline(always)]
    pub fn is_settled(&self, level: u32, best: u32) -> bool {
        level + self.cheapest_goal >= best
    }

    /// For a search from the sources alone, which has found `damage`.
    pub fn levels(&self, damage: u32) -> Levels {
        Levels { damage, floor: damage - self.cheapest_goal }
    }
}

/// How a search for levels ended.
#[derive(Clone, Copy)]
pub struct Levels {
    /// The least level of a goal, or [`UNREACHED`].
    pub damage: u32,
    /// A level up to which the search from the start is complete, and from which on that from the goals is.
    pub floor: u32,
}
