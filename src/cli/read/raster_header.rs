//! The header of an ESRI raster: its text, which a field is written with, and where on the ground it lies.

use anyhow::bail;

use crate::query::Metric;
use crate::question::Question;

/// Two rasters lie in the same place if their edges are within this part of a cell, as programs round them differently.
const SAME_PLACE: f64 = 0.1;

#[derive(Default)]
pub struct RasterHeader {
    pub no_data: Option<String>,
    pub other_lines: String,
    /// From west to east, and from south to north.
    pub axes: [Axis; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub cells: Option<usize>,
    pub cell_size: Option<f64>,
    /// Where the first cell begins, or else where its centre is.
    pub corner: Option<f64>,
    pub centre: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the raster's cells are {height} high and {width} wide, so a step's length depends on its direction (give \
     --cell-size {height},{width}, or --cell-size 1 to take them for squares)"
)]
pub struct OblongCells {
    height: f64,
    width: f64,
}

impl RasterHeader {
    /// The NODATA value for a field, which must be no number that a field holds, such as 0 or 255. GDAL misreads one
    /// that is not finite.
    pub fn gap(&self) -> &str {
        let is_fit = |gap: &&str| gap.parse().is_ok_and(|gap: f64| gap.is_finite() && (gap as f32) < 0.0);
        self.no_data.as_deref().filter(is_fit).unwrap_or("-9999")
    }

    /// Refuses to measure distances as if oblong cells were square.
    pub fn check_cells(&self, question: &Question) -> Result<(), OblongCells> {
        let [Some(width), Some(height)] = self.axes.map(|axis| axis.cell_size) else { return Ok(()) };
        let is_clear =
            question.metric == Metric::Cells || question.cell_size.is_some() || (width / height - 1.0).abs() < 1e-6;
        if is_clear || width.eq(&height) { Ok(()) } else { Err(OblongCells { height, width }) }
    }

    /// For these walls, and the `grid` that they are to be laid over.
    pub fn check_same_place(&self, grid: &Self) -> anyhow::Result<()> {
        const CURE: &str = "resample one of them to the other's extent and cell size";
        let both = |get: fn(Axis) -> Option<f64>| {
            let of = |header: &Self| get(header.axes[0]).zip(get(header.axes[1])).map(<[f64; 2]>::from);
            of(self).zip(of(grid))
        };
        let Some((sizes, other_sizes)) = both(|axis| axis.cell_size) else { return Ok(()) };
        let is_off = |axis: usize, by: f64| by.abs() > SAME_PLACE * sizes[axis].abs();
        let cells = |axis: usize| self.axes[axis].cells.unwrap_or(1) as f64;
        let mut faults = Vec::new();
        if let Some(([x, y], [other_x, other_y])) = both(Axis::start)
            && (is_off(0, x - other_x) || is_off(1, y - other_y))
        {
            faults.push(format!("its lower left corner is at {x}, {y}, and the grid's at {other_x}, {other_y}"));
        }
        if (0..2).any(|axis| is_off(axis, (sizes[axis] - other_sizes[axis]) * cells(axis))) {
            let ([width, height], [other_width, other_height]) = (sizes, other_sizes);
            faults.push(format!("its cells are {width} by {height}, and the grid's {other_width} by {other_height}"));
        }
        if faults.is_empty() {
            Ok(())
        } else {
            bail!("the walls are of another place: {:.600} ({CURE})", faults.join("; "))
        }
    }
}

impl Axis {
    fn start(self) -> Option<f64> {
        self.corner.or(self.centre.zip(self.cell_size).map(|(centre, size)| centre - size / 2.0))
    }
}
