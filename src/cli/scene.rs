//! What the terminal's sketch and the picture both show.

use crate::grid::{Grid, Position, Step};
use crate::query::ResolvedQuery;

pub struct Scene<'a> {
    pub grid: &'a Grid,
    pub query: ResolvedQuery,
    pub path: Option<&'a str>,
}

impl Scene<'_> {
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.path.unwrap_or_default().chars().filter_map(Step::of_letter)
    }

    /// Each cell of the path from start to goal, or none if there is no route.
    pub fn route(&self) -> impl Iterator<Item = Position> {
        let steps = self.steps().scan(self.query.start, |at, step| {
            *at = step.from(*at);
            Some(*at)
        });
        self.path.map(|_| self.query.start).into_iter().chain(steps)
    }
}
