//! All that these searches are asked.

use crate::grid::{Grid, Position};
use crate::query::ResolvedQuery;

/// Both lie in the grid. Neither is a wall, unless the start is free.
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
    pub fn new(grid: &Grid, query: &ResolvedQuery<'_>, goal: Position) -> Option<Self> {
        let (start, at_start) = (query.start, query.damage_at(grid, query.start)?);
        let at_goal = if start == goal { 0 } else { query.damage_at(grid, goal)? };
        Some(Self { start, goal, damage: at_start + at_goal })
    }
}
