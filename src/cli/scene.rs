//! What the terminal's sketch and the picture both show.

use crate::query::ResolvedQuery;
use crate::{Grid, Position};

pub struct Scene<'a> {
    pub grid: &'a Grid,
    pub walk: ResolvedQuery,
    pub path: Option<&'a str>,
}

impl Scene<'_> {
    /// Each cell of the path from start to goal, or none if there is no route.
    pub fn route(&self) -> impl Iterator<Item = Position> {
        let steps = self.path.unwrap_or_default().bytes().scan(self.walk.start, |at, letter| {
            match letter {
                b'U' => at.row = at.row.saturating_sub(1),
                b'D' => at.row += 1,
                b'L' => at.column = at.column.saturating_sub(1),
                _ => at.column += 1,
            }
            Some(*at)
        });
        self.path.map(|_| self.walk.start).into_iter().chain(steps)
    }
}
