//! What the readers give.

use anyhow::bail;

use crate::grid::{Grid, Position};

/// What a file or a line of JSON says about a problem. In either layer, 1 reads as unsafe and `#` as a wall.
#[derive(Default)]
pub struct ProblemInput {
    pub grid: Option<Grid>,
    pub walls: Option<Grid>,
    pub health: Option<u32>,
    pub start: Option<Position>,
    pub goal: Option<Position>,
}

/// What a reader passed over, for the user to hear of.
pub type Notes = Vec<String>;

/// One grid from an unsafe layer and a layer of walls, of which either may stand alone.
pub fn combine(grid: Option<&Grid>, walls: Option<&Grid>) -> anyhow::Result<Option<Grid>> {
    let size = |layer: &Grid| format!("{} x {}", layer.rows(), layer.columns());
    Ok(match (grid, walls) {
        (Some(grid), Some(walls)) if (grid.rows(), grid.columns()) != (walls.rows(), walls.columns()) => {
            bail!("the layers differ in size: the grid is {} and the walls are {}", size(grid), size(walls))
        }
        (_, Some(walls)) => Some(walls.as_walls_over(grid)),
        (_, None) => grid.cloned(),
    })
}

/// The line, from 1, on which `part` of `text` begins.
pub fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    text[..offset].matches('\n').count() + 1
}
