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

    /// The most that any cell costs.
    pub fn most_damage(&self) -> u8 {
        let row = |row| (0..self.grid.columns()).filter_map(move |column| self.grid.damage(Position::new(row, column)));
        (0..self.grid.rows()).flat_map(row).max().unwrap_or(0)
    }
}
