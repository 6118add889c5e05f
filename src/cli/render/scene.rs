//! What there is to show.

use crate::grid::{Grid, Position};
use crate::solution::Solution;

pub struct Scene<'a> {
    pub grid: &'a Grid,
    pub start: Position,
    pub goals: Vec<Position>,
    pub solution: &'a Solution,
}

impl Scene<'_> {
    /// Each step of the path, as the cells before and after it.
    pub fn steps(&self) -> impl Iterator<Item = (Position, Position)> {
        self.solution.positions().zip(self.solution.positions().skip(1))
    }

    pub fn is_in_reach(&self, at: Position) -> bool {
        self.solution.reach().is_some_and(|reach| reach.get(at).is_some())
    }

    /// Whether each cell costs 0 or 1.
    pub fn is_binary(&self) -> bool {
        self.grid.is_binary() && !self.grid.is_real_valued()
    }
}
