//! What the readers give.

use super::layer::Layer;
use crate::cli::problem::{Goal, Question};
use crate::grid::{Grid, Position};

/// What a file or a line of JSON says about a problem. In either layer, 1 reads as unsafe and `#` as a wall.
#[derive(Default)]
pub struct ProblemInput {
    pub grid: Option<Layer>,
    pub walls: Option<Layer>,
    pub health: Option<u32>,
    pub start: Option<Position>,
    pub goal: Option<Goal>,
}

impl ProblemInput {
    /// What this asks, and what `defaults` ask where it is silent.
    pub fn over(&self, defaults: &Question) -> Question {
        let goal = self.goal.as_ref().or(defaults.goal.as_ref()).cloned();
        Question { health: self.health.or(defaults.health), start: self.start.or(defaults.start), goal, ..*defaults }
    }
}

impl From<Layer> for ProblemInput {
    fn from(grid: Layer) -> Self {
        Self { grid: Some(grid), ..Self::default() }
    }
}

/// One grid from an unsafe layer and a layer of walls, of which either may stand alone.
pub fn combine(grid: Option<&Layer>, walls: Option<&Layer>) -> anyhow::Result<Option<Grid>> {
    Ok(match (grid.map(|layer| &layer.grid), walls.map(|layer| &layer.grid)) {
        (Some(grid), Some(walls)) => Some(grid.with_walls(walls)?),
        (None, Some(walls)) => {
            let (rows, columns) = (walls.rows(), walls.columns());
            Some(Grid::from_bits(rows, columns, &vec![0; rows * columns.div_ceil(8)], None)?.with_walls(walls)?)
        }
        (grid, None) => grid.cloned(),
    })
}

/// The line, from 1, on which `part` of `text` begins.
pub fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    text[..offset].matches('\n').count() + 1
}
