//! What the flags say about reading a file.

use std::sync::Arc;

use anyhow::bail;

use super::legend::Legend;

#[derive(Clone)]
pub struct Rules {
    pub scale: Scale,
    /// Guessed if absent.
    pub labels: Option<Labels>,
    pub max_cells: usize,
    pub is_walls: bool,
}

/// What a file's values mean.
#[derive(Clone)]
pub enum Scale {
    Binary(Binary),
    Damage,
    Legend(Arc<Legend>),
}

#[derive(Clone, Copy, Default)]
pub struct Binary {
    pub threshold: Option<f64>,
    pub invert: bool,
    /// Set for a stack in which some grid has other values than 0 and 1, so that all its grids are read alike.
    pub is_always_cut: bool,
}

/// The labels that a table has.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Labels {
    /// Every row and column holds cells
    None,
    /// The first column labels the rows
    Rows,
    /// The first row labels the columns
    Columns,
    /// Both of those
    Both,
}

#[derive(Clone)]
pub struct LayerRules {
    pub grid: Rules,
    pub walls: Rules,
}

impl Rules {
    pub fn threshold(&self) -> Option<f64> {
        if let Scale::Binary(binary) = self.scale { binary.threshold } else { None }
    }

    pub fn is_damage(&self) -> bool {
        matches!(self.scale, Scale::Damage)
    }

    pub fn legend(&self) -> Option<&Legend> {
        if let Scale::Legend(legend) = &self.scale { Some(legend) } else { None }
    }

    /// These rules, with `round` applied to each number that a value is compared with.
    pub fn rounded(&self, round: fn(f64) -> f64) -> Self {
        let scale = match &self.scale {
            &Scale::Binary(binary) => Scale::Binary(Binary { threshold: binary.threshold.map(round), ..binary }),
            Scale::Damage => Scale::Damage,
            Scale::Legend(legend) => Scale::Legend(Arc::new(legend.rounded(round))),
        };
        Self { scale, ..*self }
    }

    /// For a format that has no numbers.
    pub fn without_threshold(&self) -> Self {
        let Scale::Binary(binary) = self.scale else { return self.clone() };
        Self { scale: Scale::Binary(Binary { threshold: None, ..binary }), ..*self }
    }

    /// What else must change in the command before a legend applies to this file.
    pub fn legend_caveat(&self) -> &'static str {
        match self.scale {
            _ if self.is_walls => " with this as the grid instead of the walls",
            Scale::Damage => " in place of --damage",
            Scale::Binary(Binary { invert: true, .. }) => " in place of --invert",
            _ => "",
        }
    }

    /// The most bytes of one thing that is held whole, such as a line. Python's JSON takes three for a cell.
    pub fn max_held_bytes(&self) -> usize {
        4 * self.max_cells + (32 << 20)
    }

    pub fn check_size(&self, rows: usize, columns: usize) -> anyhow::Result<()> {
        let max_cells = self.max_cells;
        match rows.saturating_mul(columns) {
            0 => bail!("found no cells, expected at least one"),
            cells if cells > max_cells => {
                bail!("found {rows} x {columns} cells, over the limit of {max_cells} (raise --max-cells)")
            }
            _ => Ok(()),
        }
    }
}
