//! What the readers give, and how its two layers become one grid.

use super::held;
use super::layer::{Layer, Threshold};
use crate::cli::problem::Asked;
use crate::grid::Grid;

/// What a file or a line of JSON says about a problem. In either layer, 1 reads as unsafe and `#` as a wall.
#[derive(Default)]
pub struct ProblemInput {
    pub grid: Option<Layer>,
    pub walls: Option<Layer>,
    pub asked: Asked,
    /// What was passed over as certainly no part of the problem.
    pub notes: Vec<String>,
    pub raster_header: Option<Box<RasterHeader>>,
}

/// The header of an ESRI raster, as it was written.
#[derive(Default)]
pub struct RasterHeader {
    pub no_data: Option<String>,
    pub other_lines: String,
}

impl From<Layer> for ProblemInput {
    fn from(grid: Layer) -> Self {
        Self { grid: Some(grid), ..Self::default() }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "every value of the {0} is 0 or 1, which --threshold would make all alike (leave --threshold out to read them as \
     they are, or say what each means with --legend)"
)]
pub struct UnclearThreshold(&'static str);

/// For the grid and the walls, whether the threshold was applied. Absent where that makes no difference.
pub type AreCut = [Option<bool>; 2];
pub const LAYER_NAMES: [&str; 2] = ["grid", "walls"];

/// One grid from an unsafe layer and a layer of walls, of which either may stand alone.
///
/// A layer that the threshold flattens is read without it if it is meant for the other layer. `meant_for` is the index
/// of the layer that a batch is made of, for which it is meant unless the other needs it.
pub fn combine(layers: [Option<&Layer>; 2], meant_for: Option<usize>) -> anyhow::Result<(Option<Grid>, AreCut)> {
    let (mut grids, mut are_cut) = (layers.map(|layer| layer.map(|layer| &layer.grid)), [None; 2]);
    let threshold = |index: usize| layers[index].map(|layer| &layer.threshold);
    for index in 0..2 {
        are_cut[index] = match (threshold(index), threshold(1 - index), meant_for) {
            (None | Some(Threshold::Idle), ..) => None,
            (Some(Threshold::Flattens(uncut)), other, _)
                if matches!(other, Some(Threshold::Needed)) || meant_for == Some(1 - index) =>
            {
                grids[index] = Some(uncut);
                Some(false)
            }
            (Some(Threshold::Needed), ..) | (.., Some(_)) => Some(true),
            (.., None) => return Err(UnclearThreshold(LAYER_NAMES[index]).into()),
        };
    }
    let [grid, Some(walls)] = grids else { return Ok((grids[0].cloned(), are_cut)) };
    let (rows, columns) = (walls.rows(), walls.columns());
    let plane_bytes = rows * columns.div_ceil(8);
    let all_safe = || anyhow::Ok(Grid::over_bits(rows, columns, held::zeroed(plane_bytes)?.into(), None)?);
    let grid = grid.cloned().map_or_else(all_safe, Ok)?;
    held::check_room(plane_bytes)?;
    Ok((Some(grid.with_walls(walls)?), are_cut))
}
