//! All that these searches are asked.

use crate::grid::Position;

/// Both lie in the grid, and neither is a wall.
#[derive(Clone, Copy, Debug)]
pub struct Ends {
    pub start: Position,
    pub goal: Position,
}
