//! All that these searches are asked.

use crate::grid::{Grid, Position};

/// Both lie in the grid, and neither is a wall.
#[derive(Clone, Copy, Debug)]
pub struct Ends {
    pub start: Position,
    pub goal: Position,
    /// What the two cost themselves.
    pub damage: u32,
}

impl Ends {
    /// There are none if either is a wall.
    #[inline]
    pub fn new(grid: &Grid, start: Position, goal: Position) -> Option<Self> {
        let (at_start, at_goal) = (u32::from(grid.damage(start)?), u32::from(grid.damage(goal)?));
        Some(Self { start, goal, damage: if start == goal { at_start } else { at_start + at_goal } })
    }
}
