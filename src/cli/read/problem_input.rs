//! What the readers give, and how its two layers become one grid.

use anyhow::bail;

use super::held;
use super::layer::{Layer, Threshold};
use super::raster_header::RasterHeader;
use crate::cli::settings::Settings;
use crate::grid::{Grid, Position};

/// What a file or a line of JSON says about a problem. In either layer, 1 reads as unsafe and `#` as a wall.
#[derive(Default)]
pub struct ProblemInput {
    pub grid: Option<Layer>,
    pub walls: Option<Layer>,
    pub settings: Settings,
    /// What was passed over as certainly no part of the problem.
    pub notes: Vec<String>,
    pub raster_header: Option<Box<RasterHeader>>,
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
    let combined = grid.with_walls(walls)?;
    if layers[1].is_some_and(|layer| layer.is_no_data_unclear) && walls.has_walls() {
        check_no_data(&grid, walls)?;
    }
    Ok((Some(combined), are_cut))
}

/// NODATA in the `walls` makes no difference where the `grid` has a wall too.
fn check_no_data(grid: &Grid, walls: &Grid) -> anyhow::Result<()> {
    let mut cells = (0..grid.rows()).flat_map(|row| (0..grid.columns()).map(move |column| Position::new(row, column)));
    let Some(at) = cells.find(|&at| walls.damage(at).is_none() && grid.damage(at).is_some()) else { return Ok(()) };
    bail!(
        "the walls have NODATA at row {}, column {}, which may be a wall or only the background (say which, with \
         --walls-nodata wall or --walls-nodata open)",
        at.row,
        at.column
    )
}
