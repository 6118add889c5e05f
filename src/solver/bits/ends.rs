//! The start and the goal, which are all that the searches on bits need of a question.

use crate::grid::{Grid, Position};
use crate::question::Question;

/// Both lie in the grid. Neither is a wall, unless the start is free.
#[derive(Clone, Copy, Debug)]
pub struct Ends {
    pub start: Position,
    pub goal: Position,
    /// What the two cost themselves.
    pub damage: u32,
    pub floor: Floor,
}

/// The cells that a search takes for safe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Floor {
    #[default]
    Safe,
    /// All but the walls.
    Open,
}

impl Ends {
    #[inline]
    pub fn new(grid: &Grid, question: &Question, goal: Position) -> Self {
        let (start, cost) = (question.start(), |at| question.damage_at(grid, at).expect("an end is no wall"));
        Self { start, goal, damage: cost(start) + if start == goal { 0 } else { cost(goal) }, floor: Floor::Safe }
    }
}

impl Floor {
    /// Picks one of two sets of cells.
    #[inline(always)]
    pub fn of<T>(self, safe: T, open: T) -> T {
        if self == Self::Safe { safe } else { open }
    }
}
